//! A request and its result.

use std::sync::Arc;

use crate::base::error::{Error, RequestError};
use crate::data::frame::check_cells;
use crate::data::json;
use crate::data::value::{Row, Value};
use crate::operator::interface::Metadata;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Request {
    pub common: Row,
    pub items: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Response {
    pub common: Row,
    pub items: Vec<Row>,
}

impl Request {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut root = into_row(json::parse(text).map_err(RequestError::Malformed)?, || "the request".into())?;
        let items = match root.remove("items").unwrap_or_default() {
            Value::Nil => Vec::new(),
            Value::List(items) => items.to_vec(),
            _ => return Err(RequestError::Malformed("items must be a list".into()).into()),
        };
        let items = items.into_iter().enumerate().map(|(index, item)| into_row(item, || format!("items[{index}]")));
        let items = items.collect::<Result<_, _>>()?;
        match root.remove("common").unwrap_or_default() {
            Value::Nil => Err(RequestError::NoCommon.into()),
            common => Ok(Self { common: into_row(common, || "common".into())?, items }),
        }
    }

    /// The flow contract's inputs must be present. Nil will do.
    pub(crate) fn check(&self, contract: &Metadata) -> Result<(), RequestError> {
        let absent = |row: &Row, fields: &[String]| fields.iter().find(|field| !row.contains_key(*field)).cloned();
        if let Some(field) = absent(&self.common, &contract.common_input) {
            return Err(RequestError::MissingCommon(field));
        }
        for (index, item) in self.items.iter().enumerate() {
            if let Some(field) = absent(item, &contract.item_input) {
                return Err(RequestError::MissingItem { index, field });
            }
        }
        Ok(check_cells(0, &self.items)?)
    }
}

fn into_row(value: Value, place: impl Fn() -> String) -> Result<Row, RequestError> {
    match value {
        Value::Nil => Ok(Row::new()),
        Value::Map(row) => Ok(Arc::unwrap_or_clone(row)),
        _ => Err(RequestError::Malformed(format!("{} must be an object", place()))),
    }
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
