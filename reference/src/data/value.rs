//! Values (VALUE-1, VALUE-2), and the three states of a cell (PRESENCE-1).

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The fields of `common` or of one item. A missing field has no key.
pub type Row = BTreeMap<String, Value>;

/// What a field holds. Values never change, so copies share their content.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// JSON's `null`.
    #[default]
    Nil,
    /// A boolean.
    Bool(bool),
    /// An int64, with all its bits (VALUE-3).
    Int(i64),
    /// A float64. Negative zero is one of its own (VALUE-5).
    Float(f64),
    /// Unicode text.
    Str(Arc<str>),
    /// A list of values of any types.
    List(Arc<[Value]>),
    /// A map from strings to values of any types.
    Map(Arc<Row>),
}

/// One field of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// The row does not have the field.
    Missing,
    /// The row has the field, and it is nil.
    Nil,
    /// The row has the field, and it holds this, which is never [`Value::Nil`].
    Value(&'a Value),
}

impl<'a> Cell<'a> {
    /// The cell's content, if it is present.
    pub fn present(self) -> Option<&'a Value> {
        match self {
            Cell::Missing => None,
            Cell::Nil => Some(&Value::Nil),
            Cell::Value(value) => Some(value),
        }
    }
}

impl<'a> From<Option<&'a Value>> for Cell<'a> {
    fn from(content: Option<&'a Value>) -> Self {
        match content {
            None => Cell::Missing,
            Some(Value::Nil) => Cell::Nil,
            Some(value) => Cell::Value(value),
        }
    }
}

impl Value {
    /// A number, rounded to a double if need be.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Int(int) => Some(int as f64),
            Value::Float(float) => Some(float),
            _ => None,
        }
    }

    /// A number without its fraction, held within the range of int64.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Int(int) => Some(int),
            Value::Float(float) => Some(float as i64),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    /// The elements, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&Row> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    /// An entry of a map; nil if there is none, or this is no map.
    pub fn get(&self, key: &str) -> &Value {
        self.as_map().and_then(|map| map.get(key)).unwrap_or(&Value::Nil)
    }

    /// Orders two numbers by their exact values (SORT-4). The two zeros are equal (SORT-3).
    pub fn compare_numbers(&self, other: &Value) -> Option<Ordering> {
        let as_doubles = self.as_f64()?.partial_cmp(&other.as_f64()?)?;
        // Numbers that round to one double can differ only as large integers do.
        Some(as_doubles.then(self.whole_part().cmp(&other.whole_part())))
    }

    fn whole_part(&self) -> i128 {
        match *self {
            Value::Int(int) => i128::from(int),
            Value::Float(float) => float as i128,
            _ => 0,
        }
    }

    /// Whether it is, or has inside it, an int64 above 2^53. The specification leaves the text of those open.
    pub(crate) fn holds_a_large_int(&self) -> bool {
        match self {
            Value::Int(int) => int.unsigned_abs() > 1 << 53,
            Value::List(list) => list.iter().any(Value::holds_a_large_int),
            Value::Map(map) => map.values().any(Value::holds_a_large_int),
            _ => false,
        }
    }

    /// Whether it is a number outside the range of int64.
    pub(crate) fn is_beyond_int64(&self) -> bool {
        let bound = 2f64.powi(63);
        matches!(self, Value::Float(float) if !(-bound..bound).contains(float))
    }

    /// A map with these entries.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Row>().into()
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(content: $source) -> Self {
                Value::$variant(content.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i64 => Int, f64 => Float, &str => Str, String => Str, Vec<Value> => List, Row => Map);

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Value::List(elements.into_iter().map(Into::into).collect())
    }
}
