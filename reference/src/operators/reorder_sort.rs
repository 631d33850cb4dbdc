//! Sorts rows by their first item input, a number. Ties keep their order.

use super::{Outcome, choice, first, numbers, row_changer};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

const NAME: &str = "reorder_sort";

struct Sort {
    ascending: bool,
    field: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer(NAME, OperatorType::Reorder).optional("order"), |params| {
        Ok(Sort { ascending: choice(params, NAME, "order", &["desc", "asc"])? == "asc", field: String::new() })
    });
}

impl Operator for Sort {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.field = first(metadata.item_input, "item_input")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        numbers(input, NAME, &self.field)?;
        // The values themselves are compared, since doubles would tie two large ids.
        let mut keys: Vec<_> = input.column(&self.field).enumerate().collect();
        keys.sort_by(|(_, a), (_, b)| {
            let order = a.compare_numbers(b).unwrap_or(std::cmp::Ordering::Equal);
            if self.ascending { order } else { order.reverse() }
        });
        output.set_item_order(keys.into_iter().map(|(index, _)| index));
        Ok(())
    }
}
