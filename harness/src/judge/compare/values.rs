//! Comparison of JSON values, which is exact unless a case states a tolerance.

use std::collections::BTreeSet;
use std::fmt;

use pine_reference::{Row, Value};

use crate::model::Tolerance;

/// Comparison stops after this many, so that a huge wrong result costs little.
const MOST_DIFFERENCES: usize = 100;
/// As a share of a number.
const LAST_DIGITS: f64 = 1e-12;

/// One place where an engine departs from what is expected.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// Such as `items[2].price`. Empty if the outcome is of another kind altogether.
    pub path: String,
    /// What should be there, in words.
    pub expected: String,
    /// What is there.
    pub got: String,
    /// Whether the engine has something where nothing is expected.
    pub is_surplus: bool,
}

impl Difference {
    pub(crate) fn new(path: &str, expected: impl Into<String>, got: impl Into<String>) -> Self {
        Self { path: path.to_owned(), expected: expected.into(), got: got.into(), is_surplus: false }
    }

    /// The field of a result that it is in, as in `items[2].price` or `common["a b"][0]`.
    pub(crate) fn field(&self) -> Option<String> {
        let in_row = self
            .path
            .strip_prefix("common")
            .or(self.path.strip_prefix("items[").and_then(|rest| Some(rest.split_once(']')?.1)))?;
        match in_row.strip_prefix('.') {
            Some(plain) => plain.split(['.', '[']).next().map(str::to_owned),
            None => serde_json::Deserializer::from_str(in_row.strip_prefix('[')?).into_iter().next()?.ok(),
        }
    }
}

/// Long sides are cut short, unless the alternate flag is given.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let most = if f.alternate() { usize::MAX } else { 240 };
        let [path, expected, got] = [&self.path, &self.expected, &self.got].map(|text| match text.len() > most {
            true => format!("{}...", &text[..text.floor_char_boundary(most)]),
            false => text.clone(),
        });
        write!(f, "{path}{}expected {expected}, got {got}", if path.is_empty() { "" } else { ": " })
    }
}

/// Where `actual` departs from `expected`, with paths that start at `root`.
pub fn differences(root: &str, expected: &Value, actual: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    walk(&|| root.to_owned(), Some(expected), Some(actual), &mut found);
    found
}

/// An engine's result, in which each number that is within its field's tolerance has become the expected one.
pub(super) fn within(tolerance: &Tolerance, expected: &Value, actual: &Value) -> Value {
    let row = |expected: &Value, actual: &Value| {
        paired(expected, actual, &|field, expected, actual| match tolerance.get(field) {
            Some(&share) => near(share, expected, actual),
            None => actual.clone(),
        })
    };
    paired(expected, actual, &|part, expected, actual| match part {
        "items" => paired(expected, actual, &|_, expected, actual| row(expected, actual)),
        _ => row(expected, actual),
    })
}

/// `actual`, in which each fraction that differs from the expected one only in its last digits has become that one.
pub(crate) fn but_for_last_digits(expected: &Value, actual: &Value) -> Value {
    match (expected.as_f64(), actual.as_f64()) {
        (Some(right), Some(got)) if right.fract() != 0.0 || got.fract() != 0.0 => near(LAST_DIGITS, expected, actual),
        _ => paired(expected, actual, &|_, expected, actual| but_for_last_digits(expected, actual)),
    }
}

fn near(share: f64, expected: &Value, actual: &Value) -> Value {
    match (expected.as_f64(), actual.as_f64()) {
        (Some(right), Some(got)) if (got - right).abs() < share * right.abs() => expected.clone(),
        _ => paired(expected, actual, &|_, expected, actual| near(share, expected, actual)),
    }
}

/// `actual`, with each entry replaced by what `change` makes of its key, its counterpart in `expected`, and itself.
fn paired(expected: &Value, actual: &Value, change: &dyn Fn(&str, &Value, &Value) -> Value) -> Value {
    match (expected, actual) {
        (Value::List(expected), Value::List(actual)) if expected.len() == actual.len() => {
            expected.iter().zip(actual.iter()).map(|(expected, actual)| change("", expected, actual)).collect()
        }
        (_, Value::Map(actual)) => {
            let entries = actual.iter().map(|(key, entry)| (key.clone(), change(key, expected.get(key), entry)));
            entries.collect::<Row>().into()
        }
        _ => actual.clone(),
    }
}

fn walk(path: &dyn Fn() -> String, expected: Option<&Value>, actual: Option<&Value>, found: &mut Vec<Difference>) {
    match (expected, actual) {
        _ if found.len() == MOST_DIFFERENCES => {}
        (Some(Value::Map(expected)), Some(Value::Map(actual))) => {
            for key in expected.keys().chain(actual.keys()).collect::<BTreeSet<_>>() {
                walk(&|| path_to_key(&path(), key), expected.get(key), actual.get(key), found);
            }
        }
        (Some(Value::List(expected)), Some(Value::List(actual))) => {
            if expected.len() != actual.len() {
                found.push(Difference::new(&path(), format!("length {}", expected.len()), actual.len().to_string()));
            }
            for index in 0..expected.len().max(actual.len()) {
                walk(&|| format!("{}[{index}]", path()), expected.get(index), actual.get(index), found);
            }
        }
        (Some(expected), Some(actual)) if same_scalar(expected, actual) => {}
        _ => {
            let show = |side: Option<&Value>| side.map_or("missing".to_owned(), Value::to_string);
            let is_surplus = expected.is_none();
            found.push(Difference { is_surplus, ..Difference::new(&path(), show(expected), show(actual)) });
        }
    }
}

/// The expectation's spelling decides how numbers compare.
fn same_scalar(expected: &Value, actual: &Value) -> bool {
    let same_double = || expected.as_f64().map(f64::to_bits) == actual.as_f64().map(f64::to_bits);
    match expected {
        Value::Int(_) => same_double() && expected.compare_numbers(actual).is_some_and(|order| order.is_eq()),
        Value::Float(_) => same_double(),
        _ => expected == actual,
    }
}

pub(super) fn path_to_key(parent: &str, key: &str) -> String {
    if key.is_empty() || !key.chars().all(|c| c.is_alphanumeric() || c == '_') {
        format!("{parent}[{}]", Value::from(key))
    } else if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}
