//! Fields that hold values of more than one type. Engines carry these along, but a field is meant to have one.

use std::collections::BTreeMap;

use pine_reference::Value;

use super::finding::Finding;
use super::walk::{entries, operators};

/// Looks at the rows and defaults that a config holds, and at `frames`: requests or results, each with its path.
pub(super) fn mixed(config: &Value, frames: &[(&str, &Value)]) -> Vec<Finding> {
    let mut rows: Vec<(&str, String, &Value)> = Vec::new();
    let items = |path: String, owner| {
        let items = Value::get(owner, "items").as_list().into_iter().flatten();
        items.enumerate().map(move |(index, row)| ("item", format!("{path}items[{index}]"), row))
    };
    for &(path, frame) in frames {
        rows.push(("common", format!("{path}common"), frame.get("common")));
        rows.extend(items(path.to_owned(), frame));
    }
    for (name, operator) in operators(config) {
        for (side, key) in [("common", "common_defaults"), ("common", "set_common"), ("item", "item_defaults")] {
            rows.push((side, format!("{name}.{key}"), operator.get(key)));
        }
        if operator.get("type_name").as_str() == Some("recall_static") {
            rows.extend(items(format!("{name}."), operator));
        }
    }

    // For each field, the first place of each type.
    let mut fields: BTreeMap<(&str, &str), Vec<(&str, &str)>> = BTreeMap::new();
    for (side, place, row) in &rows {
        for (field, kind) in entries(row).filter_map(|(field, value)| Some((field, kind(value)?))) {
            let kinds = fields.entry((side, field)).or_default();
            if kinds.iter().all(|(seen, _)| *seen != kind) {
                kinds.push((kind, place));
            }
        }
    }
    let finding = |((side, field), kinds): ((&str, &str), Vec<(&str, &str)>)| {
        let kinds: Vec<_> = kinds.iter().map(|(kind, place)| format!("{kind} in {place}")).collect();
        Finding::warning(format!("the {side} field {field:?} is of mixed type: {}", kinds.join(", ")))
    };
    fields.into_iter().filter(|(_, kinds)| kinds.len() > 1).map(finding).collect()
}

/// Integers and floats are one, since most JSON writers give a whole float as an integer.
fn kind(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Nil => return None,
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::Str(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
    })
}
