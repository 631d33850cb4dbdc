//! Writes its last common input to the key that the others make (REDIS-9).

use crate::base::operator_error::OperatorError;
use crate::builtin::redis::key::{Place, Stores, schema, text};
use crate::builtin::redis::store::{DataType, Entry};
use crate::builtin::support::Outcome;
use crate::config::declarations::{Metadata, Params};
use crate::data::text::type_name;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;
use crate::run::template::bare_marker;

const NAME: &str = "transform_redis_set";

pub(super) struct Set {
    pub place: Place,
    ttl: i64,
    key_fields: Vec<String>,
    value_field: String,
}

pub(super) fn register(registry: &mut Registry, stores: Stores) {
    registry.register(schema(NAME).optional("ttl").templatable("ttl"), move |params| {
        let place = Place::new(NAME, params, &stores)?;
        Ok(Set { place, ttl: ttl(params)?, key_fields: Vec::new(), value_field: String::new() })
    });
}

/// REDIS-13, REDIS-14.
fn ttl(params: &Params) -> Result<i64, OperatorError> {
    match params.0.get("ttl") {
        None => Ok(0),
        Some(ttl) if ttl.as_str().and_then(bare_marker).is_some() => Ok(0),
        Some(ttl) => ttl
            .as_i64()
            .ok_or_else(|| OperatorError::unspecified(format!("{NAME}: ttl must be numeric, got {}", type_name(ttl)))),
    }
}

impl Operator for Set {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        let Some((value_field, key_fields @ [_, ..])) = metadata.common_input.split_last() else {
            return Err(OperatorError::unspecified("$metadata.common_input must name two fields")); // REDIS-19
        };
        (self.key_fields, self.value_field) = (key_fields.to_vec(), value_field.clone());
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let Some(store) = &self.place.store else { return Ok(()) };
        let (key, data_type) = (self.place.key(input, &self.key_fields, output), self.place.data_type()?);
        let values = match (data_type, input.common(&self.value_field)) {
            (DataType::String, Value::Str(string)) => vec![string.to_string()],
            (DataType::List | DataType::Set, Value::List(list)) if !list.is_empty() => {
                list.iter().map(|element| text(element, output)).collect() // REDIS-10
            }
            _ => return Ok(()), // REDIS-12
        };
        let ttl = input.templated_param("ttl").and_then(Value::as_i64).unwrap_or(self.ttl);
        if i32::try_from(ttl).is_err() {
            output.depends_on("a ttl beyond 32 bits");
        }
        let ttl_seconds = if ttl > 0 { Some(ttl as u64) } else { None };
        match store.write(&key, Entry::new(data_type, values, ttl_seconds)) {
            Ok(()) => Ok(()),
            Err(cause) => self.place.report(&key, &cause, output),
        }
    }

    fn close(&self) -> Outcome {
        self.place.close()
    }
}
