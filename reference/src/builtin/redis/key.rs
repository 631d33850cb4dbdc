//! What the two operators share: their params, and how they make a key.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::builtin::redis::store::{DataType, Redis};
use crate::builtin::support::Outcome;
use crate::config::declarations::Params;
use crate::data::text::{display_form, rounding_errors};
use crate::data::value::Value;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Schema;

/// By the name of a resource.
pub type Stores = BTreeMap<String, Arc<dyn Redis>>;

/// Where an operator reads or writes.
pub struct Place {
    operator: &'static str,
    /// `None` if no `redis_connection` has the name (REDIS-18).
    pub store: Option<Arc<dyn Redis>>,
    key_prefix: String,
    data_type: String,
    fail_on_error: bool,
}

pub fn schema(name: &str) -> Schema {
    Schema::new(name, OperatorType::Transform)
        .concurrent_safe()
        .required("resource_name")
        .required("key_prefix")
        .templatable_text("key_prefix")
        .optional("data_type")
        .optional("fail_on_error")
}

/// The display form, except that an integer which no double holds keeps its digits, and so its own key (TEXT-5).
pub fn text(value: &Value, output: &mut OperatorOutput) -> String {
    if value.holds_a_large_int() {
        output.depends_on("the text of an int64 above 2^53");
    }
    match value {
        Value::Int(int) if rounding_errors(value) != [0] => int.to_string(),
        _ => display_form(value),
    }
}

impl Place {
    pub fn new(operator: &'static str, params: &Params, stores: &Stores) -> Result<Self, OperatorError> {
        Ok(Self {
            operator,
            store: stores.get(params.string("resource_name", "")?).cloned(),
            key_prefix: params.string("key_prefix", "")?.to_owned(),
            data_type: params.string("data_type", "string")?.to_owned(),
            fail_on_error: *params.get("fail_on_error") == Value::Bool(true),
        })
    }

    /// REDIS-1 to REDIS-4.
    pub fn key(&self, input: &OperatorInput, fields: &[String], output: &mut OperatorOutput) -> String {
        let prefix = input.templated_param("key_prefix").and_then(Value::as_str).unwrap_or(&self.key_prefix);
        let parts: Vec<String> = fields.iter().map(|field| text(input.common(field), output)).collect();
        format!("{prefix}{}", parts.join(":"))
    }

    /// It is checked when the operator executes, not at load (REDIS-15).
    pub fn data_type(&self) -> Result<DataType, OperatorError> {
        let name = if self.data_type.is_empty() { "string" } else { &self.data_type };
        DataType::named(name).ok_or_else(|| format!("{}: unsupported data_type {}", self.operator, Quoted(name)).into())
    }

    /// A command that failed is a warning, or the operator's error (REDIS-16, REDIS-17).
    pub fn report(&self, key: &str, cause: &str, output: &mut OperatorOutput) -> Outcome {
        let error = OperatorError::unspecified(format!("{}: key {}: {cause}", self.operator, Quoted(key)));
        if self.fail_on_error {
            return Err(error);
        }
        output.warn_of(error);
        Ok(())
    }

    pub fn close(&self) -> Outcome {
        if let Some(store) = &self.store {
            store.close();
        }
        Ok(())
    }
}
