//! What a config says of an operator, in the forms that the operator's own code meets.

use crate::base::operator_error::OperatorError;
use crate::data::value::{Row, Value};

/// The four field lists that an operator, or the flow contract, declares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// The common fields that it reads.
    pub common_input: Vec<String>,
    /// The common fields that it writes.
    pub common_output: Vec<String>,
    /// The item fields that it reads.
    pub item_input: Vec<String>,
    /// The item fields that it writes.
    pub item_output: Vec<String>,
}

/// How an operator depends on the set of rows, beside the fields that it declares (DAG-4).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RowSetMarkers {
    /// ConsumesRowSet: it depends on which rows there are.
    pub consumes: bool,
    /// MutatesRowSet: it removes or reorders rows.
    pub mutates: bool,
    /// AdditiveWritesRowSet: it appends rows.
    pub additive: bool,
}

/// An operator's own keys in the config (LIFE-2).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params(pub Row);

impl Params {
    /// Nil if the param is absent.
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Nil)
    }

    /// A string param, or `default` if it is absent.
    pub fn string<'a>(&'a self, name: &str, default: &'a str) -> Result<&'a str, OperatorError> {
        match self.0.get(name) {
            None => Ok(default),
            Some(Value::Str(text)) => Ok(text),
            Some(other) => Err(OperatorError::unspecified(format!("{name} must be a string, got {other}"))),
        }
    }
}
