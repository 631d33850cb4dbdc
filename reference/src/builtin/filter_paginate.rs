//! Keeps one page of rows. Its first two common inputs are the page, from 0, and the page size (PAGINATE-1).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, row_changer};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

const DEFAULT_SIZE: usize = 10;

#[derive(Default)]
struct Paginate {
    fields: MetadataHolder,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer("filter_paginate", OperatorType::Filter), |_| Ok(Paginate::default()));
}

impl Operator for Paginate {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.fields)
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let [page_field, size_field, ..] = &self.fields.common_input[..] else {
            return Ok(()); // PAGINATE-7
        };
        let page = count(input.common(page_field));
        let size = match count(input.common(size_field)) {
            0 => DEFAULT_SIZE,
            size => size,
        };
        let end = page.checked_add(1).and_then(|pages| pages.checked_mul(size)).and_then(|end| i64::try_from(end).ok());
        if end.is_none() || input.common(page_field).is_beyond_int64() || input.common(size_field).is_beyond_int64() {
            output.depends_on("a page that ends beyond the range of an int64");
        }
        for index in 0..input.item_count() {
            // Dividing cannot overflow, as `page * size` could (PAGINATE-4).
            if index / size != page {
                output.remove_item(index);
            }
        }
        Ok(())
    }
}

/// A number cut towards zero. A negative one is 0, and so is anything that is not a number (PAGINATE-2, PAGINATE-3).
fn count(value: &Value) -> usize {
    usize::try_from(value.as_i64().unwrap_or(0)).unwrap_or(0)
}
