//! Sorts rows by their first item input, a number (SORT-1). Ties keep their order (SORT-2).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, choice, first, numbers, row_changer};
use crate::config::declarations::Metadata;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

const NAME: &str = "reorder_sort";

struct Sort {
    ascending: bool,
    field: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer(NAME, OperatorType::Reorder).optional("order"), |params| {
        let order = choice(params, NAME, "order", &["desc", "asc"])?; // SORT-8, SORT-9
        Ok(Sort { ascending: order == "asc", field: String::new() })
    });
}

impl Operator for Sort {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.field = first(metadata.item_input, "item_input")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        numbers(input, NAME, &self.field)?; // SORT-5
        let keys: Vec<&Value> = input.column(&self.field).collect();
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by(|&one, &other| {
            // The values themselves are compared, since doubles would tie two large ids (SORT-4).
            let ascending = keys[one].compare_numbers(keys[other]).unwrap_or(std::cmp::Ordering::Equal);
            if self.ascending { ascending } else { ascending.reverse() }
        });
        output.set_item_order(order);
        Ok(())
    }
}
