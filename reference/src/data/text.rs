//! The text forms of values. They are Go's, because operators compare and hash them and errors show them.

use std::fmt::{self, Write};

use crate::data::value::Value;

/// A name in double quotes, as Go's `%q` gives it.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}"),
                '\x07'..='\r' => write!(f, "\\{}", char::from(b"abtnvfr"[c as usize - 7])),
                _ if c.is_ascii_control() => write!(f, "\\x{:02x}", c as u32),
                // Past a string's first character, Rust and Go agree on what is printable.
                _ if c.is_ascii() || format!(" {c}").escape_debug().count() == 2 => f.write_char(c),
                '\0'..='\u{ffff}' => write!(f, "\\u{:04x}", c as u32),
                _ => write!(f, "\\U{:08x}", c as u32),
            }?;
        }
        f.write_char('"')
    }
}

/// Go's name for the type of a value that came from JSON.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Nil => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) | Value::Float(_) => "float64",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// The shortest digits that give the double back, with an exponent of `width` digits if it is outside `plain`.
fn number(float: f64, plain: std::ops::Range<i32>, width: usize) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse().ok()?))) {
        Some((digits, exponent)) if !plain.contains(&exponent) => format!("{digits}e{exponent:+0w$}", w = width + 1),
        _ => float.to_string(),
    }
}

/// Go's `%v`.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Nil => "<nil>".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => plain(&Value::Float(*int as f64)),
        Value::Float(float) => number(*float, -4..6, 2),
        Value::Str(text) => text.to_string(),
        Value::List(list) => format!("[{}]", join(list.iter().map(plain), " ")),
        Value::Map(map) => format!("map[{}]", join(map.iter().map(|(key, v)| format!("{key}:{}", plain(v))), " ")),
    }
}

/// Go's `json.Marshal`.
pub(crate) fn json(value: &Value) -> String {
    match value {
        Value::Nil | Value::Bool(_) => value.to_string(),
        Value::Int(int) => json(&Value::Float(*int as f64)),
        Value::Float(float) => number(*float, -6..21, 1),
        Value::Str(_) => ['<', '>', '&', '\u{2028}', '\u{2029}']
            .into_iter()
            .fold(value.to_string(), |text, c| text.replace(c, &format!("\\u{:04x}", c as u32))),
        Value::List(list) => format!("[{}]", join(list.iter().map(json), ",")),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| format!("{}:{}", json(&key.as_str().into()), json(value)));
            format!("{{{}}}", join(entries, ","))
        }
    }
}

/// What the forms above lose: for each number in a value, how far it is from the nearest double. Two values with one
/// text form are the same only if this is the same too.
pub(crate) fn rounding(value: &Value) -> Vec<i128> {
    match value {
        Value::Int(int) => vec![i128::from(*int) - *int as f64 as i128],
        Value::Float(_) => vec![0],
        Value::List(list) => list.iter().flat_map(rounding).collect(),
        Value::Map(map) => map.values().flat_map(rounding).collect(),
        Value::Nil | Value::Bool(_) | Value::Str(_) => Vec::new(),
    }
}

pub(crate) fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
