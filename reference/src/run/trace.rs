//! What a request reports beside its result: warnings and debug snapshots.

use std::collections::BTreeMap;

use crate::base::error::Error;
use crate::data::request::Response;
use crate::data::text::Quoted;
use crate::data::value::{Row, Value};
use crate::operator::input::OperatorInput;
use crate::operator::output::{ItemWrite, OperatorOutput};

/// How one request went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Execution {
    pub result: Result<Response, Error>,
    /// The operators that were skipped or came as far as their write-back, in pipeline order.
    pub trace: Vec<Trace>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    pub operator: String,
    pub skipped: bool,
    pub warning: Option<String>,
    /// With `debug`: `common` and `items` as the operator saw them.
    pub input_snapshot: Option<Value>,
    /// With `debug`: `common_writes`, `item_writes`, `added_items` and `removed_items`.
    pub output_snapshot: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    pub operator: String,
    pub message: String,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "operator {}: {}", Quoted(&self.operator), self.message)
    }
}

impl Execution {
    /// `trace` has a place for each operator of the pipeline.
    pub(crate) fn new(result: Result<Response, Error>, trace: Vec<Option<Trace>>) -> Self {
        Self { result, trace: trace.into_iter().flatten().collect() }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let warning = |step: &Trace| Some(Warning { operator: step.operator.clone(), message: step.warning.clone()? });
        self.trace.iter().filter_map(warning).collect()
    }
}

impl From<Error> for Execution {
    fn from(error: Error) -> Self {
        Self { result: Err(error), trace: Vec::new() }
    }
}

pub(crate) fn input_snapshot(input: &OperatorInput) -> Value {
    let common = Value::map(input.common_keys().into_iter().map(|field| (field, input.common(field).clone())));
    let fields = input.item_keys(0);
    let item = |index| Value::map(fields.iter().map(|&field| (field, input.item(index, field).clone())));
    let rows = if fields.is_empty() { 0 } else { input.item_count() };
    let items = (0..rows).map(item).collect();
    without_empty([("common", common), ("items", items)])
}

pub(crate) fn output_snapshot(output: &OperatorOutput) -> Value {
    let mut item_writes: BTreeMap<String, Row> = BTreeMap::new();
    for ItemWrite { index, field, value } in &output.item_writes {
        item_writes.entry(index.to_string()).or_default().insert(field.clone(), value.clone());
    }
    without_empty([
        ("common_writes", output.common_writes.clone().into()),
        ("item_writes", item_writes.into_iter().map(|(index, row)| (index, row.into())).collect::<Row>().into()),
        ("added_items", output.added_items.iter().cloned().collect()),
        ("removed_items", output.removed_items.iter().copied().collect()),
    ])
}

fn without_empty<const N: usize>(parts: [(&str, Value); N]) -> Value {
    let is_empty =
        |part: &Value| part.as_list().is_some_and(<[_]>::is_empty) || part.as_map().is_some_and(Row::is_empty);
    Value::map(parts.into_iter().filter(|(_, part)| !is_empty(part)))
}
