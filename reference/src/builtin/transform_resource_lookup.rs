//! Looks up each row's `lookup_key` field in a resource that is a map, and writes the entry to `output_field`
//! (LOOKUP-1).

use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::builtin::support::{Outcome, resource};
use crate::data::text::{display_form, type_name};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_resource_lookup";

struct Lookup {
    resource: String,
    from: String,
    to: String,
    /// With none, a row without an entry is not written (LOOKUP-2).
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
        let value = resource(context, NAME, &self.resource)?;
        let Some(table) = value.as_map() else {
            let (name, found) = (Quoted(&self.resource), type_name(value));
            return Err(format!("{NAME}: resource {name} is {found}, want map[string]any").into()); // LOOKUP-10
        };
        for (row, value) in input.column(&self.from).enumerate() {
            if value.as_f64().is_none() && value.holds_a_large_int() {
                output.depends_on("the text of an int64 above 2^53 inside a list or map");
            }
            let entry = key(value).and_then(|key| table.get(&key));
            if let Some(found) = entry.or(self.default.as_ref()) {
                output.set_item(row, &self.to, found.clone());
            }
        }
        Ok(())
    }
}

/// Nil has no key (LOOKUP-3), and a number's key never has an exponent (LOOKUP-5 to LOOKUP-8).
fn key(value: &Value) -> Option<String> {
    match value {
        Value::Nil => None,
        Value::Int(int) => Some(int.to_string()),
        Value::Float(float) if float.fract() == 0.0 && !value.is_beyond_int64() => Some((*float as i64).to_string()),
        Value::Float(float) => Some(float.to_string()),
        _ => Some(display_form(value)),
    }
}
