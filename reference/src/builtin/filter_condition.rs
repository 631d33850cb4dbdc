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
            if may_match_or_not(value, &self.value) {
                output.depends_on("whether an int64 above 2^53 matches a float or a string");
            }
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

/// Whether the two match just if an int64 above 2^53 is displayed in some way.
fn may_match_or_not(one: &Value, other: &Value) -> bool {
    if !one.holds_a_large_int() && !other.holds_a_large_int() {
        return false;
    }
    match (one, other) {
        (Value::Int(_), Value::Int(_)) => false, // TEXT-5
        (Value::List(one), Value::List(other)) if one.len() == other.len() => {
            one.iter().zip(other.iter()).any(|(one, other)| may_match_or_not(one, other))
        }
        (Value::Map(one), Value::Map(other)) if one.keys().eq(other.keys()) => {
            one.values().zip(other.values()).any(|(one, other)| may_match_or_not(one, other))
        }
        _ => with_doubles(one) == with_doubles(other),
    }
}

/// The words of the display form, with each that reads as a number in one spelling.
fn with_doubles(value: &Value) -> Vec<String> {
    let as_double = |word: &str| word.parse().map_or(word.to_owned(), |number: f64| number.to_string());
    display_form(value).split([' ', '[', ']', ':']).map(as_double).collect()
}
