//! Keeps the first row for each value of its first item input (DEDUP-1).

use std::collections::HashMap;

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, choice, first, row_changer};
use crate::config::declarations::Metadata;
use crate::data::text::{json_form, rounding_errors};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

struct Dedup {
    field: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer("merge_dedup", OperatorType::Merge).optional("strategy"), |params| {
        choice(params, "merge_dedup", "strategy", &["first"])?; // DEDUP-9
        Ok(Dedup { field: String::new() })
    });
}

impl Operator for Dedup {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.field = first(metadata.item_input, "item_input")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let mut seen = HashMap::<String, Vec<&Value>>::new();
        for (index, value) in input.column(&self.field).enumerate() {
            // The two zeros are one key, though their JSON differs (DEDUP-3).
            let key = if value.as_f64() == Some(0.0) { &Value::Int(0) } else { value };
            // DEDUP-2, DEDUP-4 to DEDUP-7.
            let alike = seen.entry(json_form(key)).or_default();
            let is_nested = matches!(key, Value::List(_) | Value::Map(_));
            if is_nested
                && alike.iter().any(|&kept| kept != key && (kept.holds_a_large_int() || key.holds_a_large_int()))
            {
                output.depends_on("the JSON form of an int64 above 2^53 inside a list or map");
            }
            if alike.iter().any(|kept| rounding_errors(kept) == rounding_errors(key)) {
                output.remove_item(index);
            } else {
                alike.push(key);
            }
        }
        Ok(())
    }
}
