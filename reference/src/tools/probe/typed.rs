//! Values of the nine types (VALUE-1), from the text that a probe's call spells them in.

use crate::data::value::{Row, Value};

/// `spelt` is a string, or a list or map of strings. `kind` says what each of those strings stands for.
pub(super) fn value(kind: &str, spelt: &Value) -> Option<Value> {
    match spelt {
        Value::List(list) => list.iter().map(|element| scalar(kind, element)).collect(),
        Value::Map(map) => {
            let mut entries = Row::new();
            for (key, element) in map.iter() {
                entries.insert(key.clone(), scalar(kind, element)?);
            }
            Some(entries.into())
        }
        _ => scalar(kind, spelt),
    }
}

fn scalar(kind: &str, spelt: &Value) -> Option<Value> {
    let text = spelt.as_str()?;
    match kind {
        "int64" => text.parse().ok().map(Value::Int),
        "float64" => text.parse().ok().map(Value::Float),
        "string" => Some(text.into()),
        _ => None,
    }
}
