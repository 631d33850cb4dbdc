//! The text forms of values. They are Go's, because operators compare and hash them and errors show them.

use crate::data::value::Value;

/// Go's name for the type of a value that came from JSON (TEXT-13).
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Nil => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) | Value::Float(_) => "float64",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// Go's `%v` (TEXT-1 to TEXT-8).
pub fn display_form(value: &Value) -> String {
    match value {
        Value::Nil => "<nil>".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => display_number(*int as f64),
        Value::Float(float) => display_number(*float),
        Value::Str(text) => text.to_string(),
        Value::List(list) => {
            let elements: Vec<String> = list.iter().map(display_form).collect();
            format!("[{}]", elements.join(" "))
        }
        Value::Map(map) => {
            let mut entries = Vec::new();
            for (key, value) in map.iter() {
                entries.push(format!("{key}:{}", display_form(value)));
            }
            format!("map[{}]", entries.join(" "))
        }
    }
}

/// Plain decimal for an exponent from -4 to 5 (TEXT-2). Otherwise the exponent has at least two digits (TEXT-3).
fn display_number(number: f64) -> String {
    let (digits, exponent) = shortest_digits(number);
    if (-4..=5).contains(&exponent) {
        return number.to_string();
    }
    let sign = if exponent < 0 { '-' } else { '+' };
    format!("{digits}e{sign}{:02}", exponent.abs())
}

/// Go's `json.Marshal` (TEXT-9 to TEXT-12).
pub fn json_form(value: &Value) -> String {
    match value {
        Value::Nil => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => json_number(*int as f64),
        Value::Float(float) => json_number(*float),
        Value::Str(text) => json_string(text),
        Value::List(list) => {
            let elements: Vec<String> = list.iter().map(json_form).collect();
            format!("[{}]", elements.join(","))
        }
        Value::Map(map) => {
            let mut entries = Vec::new();
            for (key, value) in map.iter() {
                entries.push(format!("{}:{}", json_string(key), json_form(value)));
            }
            format!("{{{}}}", entries.join(","))
        }
    }
}

/// Plain decimal for an exponent from -6 to 20. Otherwise the exponent has no leading zero (TEXT-12).
fn json_number(number: f64) -> String {
    let (digits, exponent) = shortest_digits(number);
    if (-6..=20).contains(&exponent) {
        return number.to_string();
    }
    let sign = if exponent < 0 { '-' } else { '+' };
    format!("{digits}e{sign}{}", exponent.abs())
}

/// The usual JSON string, with five more characters escaped (TEXT-11).
fn json_string(text: &str) -> String {
    Value::from(text)
        .to_string()
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

/// The fewest digits that read back as this double, and their exponent: -1250 gives `-1.25` and 3.
fn shortest_digits(number: f64) -> (String, i32) {
    let scientific = format!("{number:e}");
    match scientific.split_once('e') {
        Some((digits, exponent)) => (digits.to_owned(), exponent.parse().expect("an exponent is an integer")),
        // NaN and the infinities have none.
        None => (scientific, 0),
    }
}

/// What the forms above lose: for each number in a value, how far it is from the nearest double. Two values with one
/// text form are the same only if this is the same too (TEXT-5, DEDUP-4).
pub fn rounding_errors(value: &Value) -> Vec<i128> {
    match value {
        Value::Int(int) => {
            let nearest_double = *int as f64;
            vec![i128::from(*int) - nearest_double as i128]
        }
        Value::Float(_) => vec![0],
        Value::List(list) => list.iter().flat_map(rounding_errors).collect(),
        Value::Map(map) => map.values().flat_map(rounding_errors).collect(),
        Value::Nil | Value::Bool(_) | Value::Str(_) => Vec::new(),
    }
}
