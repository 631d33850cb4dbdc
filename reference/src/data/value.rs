//! Values, and the three states of a cell.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The fields of `common` or of one item. A missing field has no key.
pub type Row = BTreeMap<String, Value>;

/// What a field holds. Values never change, so copies share their content.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<Row>),
}

/// One field of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Missing,
    Nil,
    /// Never [`Value::Nil`].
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

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    pub fn as_map(&self) -> Option<&Row> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    /// An entry of a map; nil if there is none, or this is no map.
    pub fn get(&self, key: &str) -> &Value {
        self.as_map().and_then(|map| map.get(key)).unwrap_or(&Value::Nil)
    }

    /// Orders two numbers by their exact values. The two zeros are equal.
    pub fn compare_numbers(&self, other: &Value) -> Option<Ordering> {
        let whole = |value: &Value| match *value {
            Value::Int(int) => Some(i128::from(int)),
            _ => value.as_f64().map(|float| float as i128),
        };
        // Numbers that round to one double can differ only as large integers do.
        Some(self.as_f64()?.partial_cmp(&other.as_f64()?)?.then(whole(self)?.cmp(&whole(other)?)))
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
