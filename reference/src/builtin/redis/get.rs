//! Reads one key into a common field, and says in another whether there was anything (REDIS-5).

use crate::base::operator_error::OperatorError;
use crate::builtin::redis::key::{Place, Stores, schema};
use crate::builtin::redis::store::DataType;
use crate::builtin::support::Outcome;
use crate::config::declarations::Metadata;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

const NAME: &str = "transform_redis_get";

pub(super) struct Get {
    pub place: Place,
    fields: Metadata,
}

pub(super) fn register(registry: &mut Registry, stores: Stores) {
    registry.register(schema(NAME), move |params| {
        Ok(Get { place: Place::new(NAME, params, &stores)?, fields: Metadata::default() })
    });
}

impl Get {
    /// `None` for a miss.
    fn read(&self, input: &OperatorInput, output: &mut OperatorOutput) -> Result<Option<Value>, OperatorError> {
        let Some(store) = &self.place.store else { return Ok(None) };
        let (key, data_type) = (self.place.key(input, &self.fields.common_input, output), self.place.data_type()?);
        let mut values = match store.read(&key, data_type) {
            Ok(values) => values,
            Err(cause) => return self.place.report(&key, &cause, output).map(|()| None),
        };
        if data_type == DataType::String {
            // An empty string is a miss too (REDIS-7).
            return Ok(values.pop().filter(|text| !text.is_empty()).map(Value::from));
        }
        if data_type == DataType::Set && values.len() > 1 {
            values.sort();
            output.depends_on("the order of the members of a Redis set");
        }
        Ok(if values.is_empty() { None } else { Some(values.into_iter().map(Value::from).collect()) })
    }
}

impl Operator for Get {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        if metadata.common_output.len() < 2 {
            return Err(OperatorError::unspecified("$metadata.common_output must name two fields")); // REDIS-19
        }
        self.fields = metadata;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let found = self.read(input, output)?;
        let is_hit = found.is_some();
        // A miss leaves the field as it was (REDIS-6).
        if let Some(value) = found {
            output.set_common(&self.fields.common_output[0], value);
        }
        output.set_common(&self.fields.common_output[1], is_hit);
        Ok(())
    }

    fn close(&self) -> Outcome {
        self.place.close()
    }
}
