//! Removes the rows whose field has the same text form as `value`, so `1` matches `"1"`.

use super::{Outcome, first, row_changer};
use crate::data::text;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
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
        let (form, rounding) = (text::plain(&self.value), text::rounding(&self.value));
        for (index, value) in input.column(&self.field).enumerate() {
            if text::plain(value) == form && text::rounding(value).iter().zip(&rounding).all(|(a, b)| a == b) {
                output.remove_item(index);
            }
        }
        Ok(())
    }
}
