//! A request and its result.

use std::sync::Arc;

use crate::base::error::Error;
use crate::base::limits;
use crate::base::run_error::RequestError;
use crate::data::json::{self, JsonError};
use crate::data::value::{Row, Value};

/// The data that a frame starts with (REQUEST-1).
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Request {
    /// The fields that belong to the whole request.
    pub common: Row,
    /// The rows, in order.
    pub items: Vec<Row>,
}

/// What the flow contract shows of the final frame (RESULT-1).
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Response {
    /// The present fields of `common_output`.
    pub common: Row,
    /// For each row, the present fields of `item_output`.
    pub items: Vec<Row>,
}

impl Request {
    /// Reads a request from JSON (REQUEST-2 to REQUEST-6).
    pub fn parse(text: &str) -> Result<Self, Error> {
        let root = json::parse_value(text, limits::REQUEST_MEMORY).map_err(|error| match error {
            JsonError::Malformed(cause) => RequestError::Malformed(cause),
            JsonError::Unspecified(cause) => RequestError::Unspecified(cause),
            JsonError::Limit(limit) => RequestError::Limit(limit),
        })?;
        let mut root = into_row(root).ok_or_else(|| not_an_object("the request"))?;

        let listed = match root.remove("items").unwrap_or(Value::Nil) {
            Value::Nil => Vec::new(),
            Value::List(items) => items.to_vec(),
            _ => return Err(RequestError::Malformed("items must be a list".into()).into()),
        };
        let mut items = Vec::new();
        for (index, item) in listed.into_iter().enumerate() {
            items.push(into_row(item).ok_or_else(|| not_an_object(&format!("items[{index}]")))?);
        }
        let common = match root.remove("common").unwrap_or(Value::Nil) {
            Value::Nil => return Err(RequestError::NoCommon.into()),
            common => into_row(common).ok_or_else(|| not_an_object("common"))?,
        };
        Ok(Self { common, items })
    }
}

/// `null` is a row with no fields (REQUEST-3).
fn into_row(value: Value) -> Option<Row> {
    match value {
        Value::Nil => Some(Row::new()),
        Value::Map(row) => Some(Arc::unwrap_or_clone(row)),
        _ => None,
    }
}

fn not_an_object(place: &str) -> RequestError {
    RequestError::Malformed(format!("{place} must be an object"))
}

impl From<Response> for Value {
    fn from(response: Response) -> Value {
        Value::map([("common", response.common.into()), ("items", response.items.into_iter().collect())])
    }
}

/// Compact JSON.
impl std::fmt::Display for Response {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}
