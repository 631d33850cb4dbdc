//! About how many bytes of memory some data takes.
//!
//! A value that is shared counts each time that it appears, since that is what it takes to print or to hand to Lua.

use crate::base::limits;
use crate::data::value::{Row, Value};

/// Any value.
pub const VALUE: usize = size_of::<Value>();
/// More for a string or a list, beside its content.
pub const ALLOCATION: usize = 32;
/// More for a row or a map, beside its fields.
pub const ROW: usize = 576;
/// A field, beside its name and its value.
pub const FIELD: usize = 96;

pub fn of_value(value: &Value) -> usize {
    match value {
        Value::Nil | Value::Bool(_) | Value::Int(_) | Value::Float(_) => VALUE,
        Value::Str(text) => VALUE + ALLOCATION + text.len(),
        Value::List(list) => VALUE + ALLOCATION + total(list.iter().map(of_value)),
        Value::Map(map) => VALUE + of_row(map),
    }
}

pub fn of_field(name: &str, value: &Value) -> usize {
    FIELD + name.len() + of_value(value)
}

pub fn of_row(row: &Row) -> usize {
    ROW + total(row.iter().map(|(name, value)| of_field(name, value)))
}

/// The sum, or as much of it as passes the limit. Through sharing, a small value can stand for a vast one.
pub fn total(sizes: impl Iterator<Item = usize>) -> usize {
    let mut sum = 0;
    for size in sizes {
        sum += size;
        if sum > limits::REQUEST_MEMORY {
            break;
        }
    }
    sum
}
