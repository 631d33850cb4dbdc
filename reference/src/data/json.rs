//! JSON text, to and from [`Value`] (VALUE-3 to VALUE-7).

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::limits::{self, Limit};
use crate::data::value::{Row, Value};
use crate::data::{json_syntax, size};

/// Why some text gave no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// It is not JSON.
    #[error("{0}")]
    Malformed(String),
    /// Engines read it differently. It has one key twice in an object, a number too large for a float64, a lone
    /// surrogate or a byte order mark.
    #[error("{0}")]
    Unspecified(String),
    /// It is too large or too deep.
    #[error(transparent)]
    Limit(Limit),
}

/// Parses JSON. An error gives the cause, the line and the column.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| json_syntax::explain(text, &error))
}

/// Parses JSON into a value that takes at most `max_bytes` of memory.
pub fn parse_value(text: &str, max_bytes: usize) -> Result<Value, JsonError> {
    let mut builder = Builder::new(max_bytes);
    let mut parser = serde_json::Deserializer::from_str(text);
    let parsed = (&mut builder).deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    let error = match parsed {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    builder.check_size().map_err(JsonError::Limit)?;
    if builder.depth == limits::JSON_DEPTH {
        return Err(JsonError::Limit(Limit { limit: limits::JSON_DEPTH, what: "levels of list or object" }));
    }
    let cause = json_syntax::explain(text, &error);
    let is_open = builder.met_duplicate_key || json_syntax::some_engines_accept(text, &error);
    Err(if is_open { JsonError::Unspecified(cause) } else { JsonError::Malformed(cause) })
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Nil => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(int) => serializer.serialize_i64(*int),
            Value::Float(float) if can_be_spelt_as_integer(*float) => serializer.serialize_i64(*float as i64),
            Value::Float(float) => serializer.serialize_f64(*float),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(list) => serializer.collect_seq(list.iter()),
            Value::Map(map) => serializer.collect_map(map.iter()),
        }
    }
}

/// Whether it is the same number when it is read back as an integer (VALUE-6). Negative zero is not (VALUE-5).
fn can_be_spelt_as_integer(float: f64) -> bool {
    let is_negative_zero = float == 0.0 && float.is_sign_negative();
    float.fract() == 0.0 && float.abs() < 2f64.powi(53) && !is_negative_zero
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Refuses one key twice in an object, and a value that no request could hold.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Builder::new(limits::REQUEST_MEMORY).deserialize(deserializer)
    }
}

/// Makes a value of what the parser meets. After an error, its fields tell what kind that was.
struct Builder {
    max_bytes: usize,
    bytes: usize,
    /// How many lists and objects are open.
    depth: usize,
    met_duplicate_key: bool,
}

impl Builder {
    fn new(max_bytes: usize) -> Self {
        Self { max_bytes, bytes: 0, depth: 0, met_duplicate_key: false }
    }

    fn check_size(&self) -> Result<(), Limit> {
        Limit::check(self.bytes, self.max_bytes, "bytes of memory for parsed JSON")
    }

    fn count<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.bytes += bytes;
        self.check_size().map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.count(size::VALUE)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(Value::Int(int))
    }

    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(i64::try_from(int).map_or(Value::Float(int as f64), Value::Int))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(Value::Float(float))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.count(size::ALLOCATION + text.len())?;
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        self.count(size::ALLOCATION)?;
        self.depth += 1;
        let mut list = Vec::new();
        while let Some(element) = elements.next_element_seed(&mut *self)? {
            list.push(element);
        }
        self.depth -= 1;
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        self.count(size::ROW)?;
        self.depth += 1;
        let mut map = Row::new();
        while let Some(key) = entries.next_key::<String>()? {
            if map.contains_key(&key) {
                self.met_duplicate_key = true;
                return Err(de::Error::custom(format!("duplicate key {key:?}")));
            }
            self.count(size::FIELD + key.len())?;
            map.insert(key, entries.next_value_seed(&mut *self)?);
        }
        self.depth -= 1;
        Ok(map.into())
    }
}
