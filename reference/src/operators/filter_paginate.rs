//! Keeps one page of rows. Its first two common inputs are the page, from 0, and the page size.

use super::{Outcome, row_changer};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

const DEFAULT_SIZE: usize = 10;

struct Paginate(MetadataHolder);

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer("filter_paginate", OperatorType::Filter), |_| Ok(Paginate(Default::default())));
}

impl Operator for Paginate {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.0)
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let [page, size, ..] = &self.0.common_input[..] else { return Ok(()) };
        let count = |field| input.common(field).as_i64().and_then(|number| usize::try_from(number).ok()).unwrap_or(0);
        let (page, size) = (count(page), Some(count(size)).filter(|&size| size > 0).unwrap_or(DEFAULT_SIZE));
        (0..input.item_count()).filter(|index| index / size != page).for_each(|index| output.remove_item(index));
        Ok(())
    }
}
