//! Removes the rows whose field has the same display form as `value`, so `1` matches `"1"` (CONDITION-1, CONDITION-2).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, first, row_changer};
use crate::config::declarations::Metadata;
use crate::data::text::{display_form, rounding_errors};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

struct Condition {
    value: Value,
    field: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer("filter_condition", OperatorType::Filter).required("value"), |params| {
        Ok(Condition { value: params.get("value").clone(), field: String::new() })
    });
}

impl Operator for Condition {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.field = first(metadata.item_input, "item_input")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let (wanted, wanted_errors) = (display_form(&self.value), rounding_errors(&self.value));
        for (index, value) in input.column(&self.field).enumerate() {
            if display_form(value) != wanted {
                continue;
            }
            // Two large integers can round to one double, and still do not match (TEXT-5).
            if rounding_errors(value).iter().zip(&wanted_errors).all(|(error, wanted)| error == wanted) {
                output.remove_item(index);
            }
        }
        Ok(())
    }
}
