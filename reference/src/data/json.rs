//! JSON files and text, to and from [`Value`].

use std::fmt;
use std::io::Read;
use std::path::Path;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::limits;
use crate::data::value::{Row, Value};

/// Reads a text file as people save them: UTF-8, UTF-16 or UTF-32, with or without a byte order mark.
pub fn read(path: &Path) -> Result<String, String> {
    let too_large = || format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20);
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limits::FILE_BYTES) {
        return Err(too_large());
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    let length = file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if length as u64 > limits::FILE_BYTES { Err(too_large()) } else { decode(bytes) }
}

/// JSON starts with an ASCII character, so the zero bytes give away the encoding where there is no mark.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes),
        [0, 0, _, _, ..] => utf32(&bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, _, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            format!("the text is not UTF-8 at line {line}; save the file as UTF-8")
        }),
    }?;
    Ok(if text.starts_with('\u{feff}') { text.trim_start_matches('\u{feff}').to_owned() } else { text })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| "the text is broken UTF-16; save the file as UTF-8".into())
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text: Option<String> = units.iter().copied().map(unit).map(char::from_u32).collect();
    text.filter(|_| rest.is_empty()).ok_or_else(|| "the text is broken UTF-32; save the file as UTF-8".into())
}

/// Parses JSON. An error gives the cause, the line and the column.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or("");
        let from_fault = line.get(line.floor_char_boundary(error.column().saturating_sub(1))..).unwrap_or("");
        let cause = match from_fault.chars().next() {
            _ if text.trim().is_empty() => return "the file is empty".to_owned(),
            _ if error.to_string().starts_with("recursion limit") => "lists and objects nest more than 127 deep",
            _ if !error.is_syntax() || error.to_string().starts_with("invalid escape") => return error.to_string(),
            Some('/' | '#') => "JSON has no comments",
            Some('\'' | '‘' | '’' | '“' | '”') => "JSON strings need straight double quotes",
            Some('N' | 'I') if from_fault.starts_with("NaN") || from_fault.starts_with("Inf") => {
                "JSON has no NaN or Infinity"
            }
            Some('\u{a0}') => "JSON has no non-breaking spaces",
            _ => return error.to_string(),
        };
        format!("{cause} at line {} column {}", error.line(), error.column())
    })
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        /// Below this, a whole double is the same number whether it is read back as an integer or not.
        const EXACT: f64 = (1u64 << 53) as f64;
        match self {
            Value::Nil => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(int) => serializer.serialize_i64(*int),
            Value::Float(float) if float.abs() < EXACT && (*float as i64 as f64).to_bits() == float.to_bits() => {
                serializer.serialize_i64(*float as i64)
            }
            Value::Float(float) => serializer.serialize_f64(*float),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(list) => serializer.collect_seq(list.iter()),
            Value::Map(map) => serializer.collect_map(map.iter()),
        }
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Refuses a duplicate key, since the engines disagree on which one counts.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(i64::try_from(int).map_or(Value::Float(int as f64), Value::Int))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| elements.next_element::<Value>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Row::new();
        while let Some(key) = entries.next_key::<String>()? {
            if map.contains_key(&key) {
                return Err(de::Error::custom(format!("duplicate key {key:?}")));
            }
            map.insert(key, entries.next_value()?);
        }
        Ok(map.into())
    }
}
