//! One answer of an operator, and how it differs from another.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::data::{MARK, fields, rows};
use crate::model::config::{Field, Side};
use crate::model::{Outcome, Run};

/// A part of an answer that can differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// Whether it is a result or an error. The texts of errors are not compared, as they may name a shard's row or a time.
    Outcome,
    /// Which rows there are, and their order.
    Rows,
    Field(Field),
}

impl Part {
    pub fn name(&self) -> String {
        match self {
            Part::Outcome => "the outcome".to_owned(),
            Part::Rows => "the rows".to_owned(),
            Part::Field(Field { side, name }) => format!("{side}.{name}"),
        }
    }
}

pub(super) struct Answer {
    /// Of its request, among those of the run.
    pub position: usize,
    pub request: Value,
    /// Null if it is no result.
    pub result: Value,
    pub run: Run,
}

/// A field in one row: as the request had it, and as the result has it.
pub(super) struct Cell<'a> {
    pub given: Option<&'a Value>,
    pub left: Option<&'a Value>,
}

impl Cell<'_> {
    pub fn is_untouched(&self) -> bool {
        is_same(self.given, self.left)
    }
}

impl Answer {
    pub fn new(position: usize, request: &Value, run: Run) -> Self {
        let result = if let Outcome::Output(output) = &run.outcome { json!(output) } else { Value::Null };
        Self { position, request: request.clone(), result, run }
    }

    pub fn is_result(&self) -> bool {
        !self.result.is_null()
    }

    /// What the engine caught, if the operator panicked or threw something that is no error of its own.
    pub fn panic(&self) -> Option<&str> {
        let Outcome::Error(error) = &self.run.outcome else { return None };
        let is_panic = error.line.contains("pine: panic in operator") || error.message.contains("\": unexpected panic");
        is_panic.then(|| self.error()).flatten()
    }

    /// The first line of its error, without the operator's name.
    pub fn error(&self) -> Option<&str> {
        let Outcome::Error(error) = &self.run.outcome else { return None };
        let detail = error.message.strip_prefix("operator \"").and_then(|rest| rest.split_once("\": "));
        detail.map_or(&*error.message, |(_, detail)| detail).lines().next().or(Some(""))
    }

    /// The engine's error, if it refused what the operator wrote.
    pub fn refused_write(&self) -> Option<&str> {
        const STARTS: [&str; 5] =
            ["type violation: ", "SetItem index ", "RemoveItem index ", "SetItemOrder ", "SetItemColumnFloat64 "];
        let is_unwritable =
            matches!(&self.run.outcome, Outcome::Error(error) if error.line.starts_with("error encoding"));
        let is_refusal = |error: &&str| {
            is_unwritable || STARTS.iter().any(|start| error.starts_with(start)) || error.contains(" write: field \"")
        };
        self.error().filter(is_refusal)
    }

    /// A field of its result that neither the request nor the operator's declared fields account for.
    pub fn stray(&self, declared: &[&[Field]]) -> Option<Field> {
        let given = fields(&self.request);
        fields(&self.result)
            .into_iter()
            .find(|field| !given.contains(field) && declared.iter().all(|list| !list.contains(field)))
    }

    /// In a result, which may be this answer's own or the request as the engine left it.
    pub fn cells<'a>(&'a self, result: &'a Value, field: &'a Field) -> Vec<Cell<'a>> {
        let cell =
            |given: &'a Value, left: &'a Value| Cell { given: given.get(&field.name), left: left.get(&field.name) };
        let given = |row: &Value| rows(&self.request).iter().find(|given| mark(given) == mark(row));
        match field.side {
            Side::Common => vec![cell(&self.request["common"], &result["common"])],
            Side::Item => rows(result).iter().map(|row| cell(given(row).unwrap_or(&Value::Null), row)).collect(),
        }
    }

    /// The two requests may differ in a field, so a cell that the operator left alone in both does not count.
    pub fn differences(&self, other: &Self, outputs: &[Field]) -> BTreeSet<Part> {
        if self.is_result() != other.is_result() {
            return [Part::Outcome].into();
        }
        if self.result == other.result {
            return BTreeSet::new();
        }
        if !rows(&self.result).iter().map(mark).eq(rows(&other.result).iter().map(mark)) {
            return [Part::Rows].into();
        }
        let differs = |field: &&Field| {
            let mut pairs = self.cells(&self.result, field).into_iter().zip(other.cells(&other.result, field));
            pairs.any(|(a, b)| !(is_same(a.left, b.left) || a.is_untouched() && b.is_untouched()))
        };
        outputs.iter().filter(differs).cloned().map(Part::Field).collect()
    }

    pub fn in_words(&self) -> String {
        if self.is_result() {
            self.result.to_string()
        } else {
            format!("an error: {}", self.error().unwrap_or_default())
        }
    }
}

/// `None` for a row that the operator added.
pub(super) fn mark(row: &Value) -> Option<f64> {
    row[MARK].as_f64()
}

/// Some engines hold every number as a double, and a sum may be taken in any order.
fn is_same(a: Option<&Value>, b: Option<&Value>) -> bool {
    match (a, b) {
        (Some(Value::Number(a)), Some(Value::Number(b))) => {
            let [a, b] = [a, b].map(|number| number.as_f64().unwrap_or_default());
            a == b || (a.fract() != 0.0 || b.fract() != 0.0) && (a - b).abs() <= 1e-14 * a.abs()
        }
        (Some(Value::Array(a)), Some(Value::Array(b))) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(Some(a), Some(b)))
        }
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            a.len() == b.len() && a.iter().all(|(key, a)| is_same(Some(a), b.get(key)))
        }
        _ => a == b,
    }
}
