//! Looks up each row's `lookup_key` field in a resource that is a map, and writes the entry to `output_field`.

use super::{Outcome, resource};
use crate::data::text::{self, Quoted, type_name};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_resource_lookup";

struct Lookup {
    resource: String,
    from: String,
    to: String,
    /// With none, a row without an entry is not written.
    default: Option<Value>,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new(NAME, OperatorType::Transform).concurrent_safe().optional("default_value");
    registry.register(schema.required("resource_name").required("lookup_key").required("output_field"), |params| {
        Ok(Lookup {
            resource: params.string("resource_name", "")?.to_owned(),
            from: params.string("lookup_key", "")?.to_owned(),
            to: params.string("output_field", "")?.to_owned(),
            default: params.0.get("default_value").cloned(),
        })
    });
}

impl Operator for Lookup {
    fn execute(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let table = resource(context, NAME, &self.resource)?;
        let table = table.as_map().ok_or_else(|| {
            format!("{NAME}: resource {} is {}, want map[string]any", Quoted(&self.resource), type_name(table))
        })?;
        for (row, value) in input.column(&self.from).enumerate() {
            if let Some(found) = key(value).and_then(|key| table.get(&key)).or(self.default.as_ref()) {
                output.set_item(row, &self.to, found.clone());
            }
        }
        Ok(())
    }
}

/// A number's key never has an exponent.
fn key(value: &Value) -> Option<String> {
    match value {
        Value::Nil => None,
        Value::Int(int) => Some(int.to_string()),
        Value::Float(float) => Some(match *float as i64 {
            int if Value::Int(int).compare_numbers(value).is_some_and(|order| order.is_eq()) => int.to_string(),
            _ => float.to_string(),
        }),
        _ => Some(text::plain(value)),
    }
}
