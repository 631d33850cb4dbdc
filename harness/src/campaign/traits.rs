//! What sets one failure apart from another: how it shows, and what its sample has in it.
//!
//! Once a sample is shrunk, each trait that it still has is one that the failure needs.

use std::collections::BTreeSet;

use pine_reference::frame::StorageMode;
use serde_json::Value;

use super::edit::is_neutral;
use crate::compare::Mismatch;
use crate::generate::Sample;

pub(super) type Traits = BTreeSet<String>;

/// Starts the traits that are parts of a Lua script.
pub(super) const SCRIPT: &str = "script:";
pub(super) const WRONG_RESULT: &str = "a wrong result";
const STORAGE: &str = "storage:";

pub(super) fn of(sample: &Sample, storage: StorageMode) -> Traits {
    let mut found: BTreeSet<&str> = BTreeSet::new();
    let mut traits = Traits::from([format!("{STORAGE}{}", storage.name())]);
    let (config, data) = (&sample.json["config"], &sample.json["data"]);
    for operator in sample.operators() {
        found.extend(operator["type_name"].as_str());
        for (key, value) in entries(operator).chain(entries(&operator["$metadata"])) {
            match key.as_str() {
                "common_defaults" | "item_defaults" => {
                    found.insert("defaults");
                    of_row(value, &mut found);
                }
                "value" | "default_value" | "top_n" => of_value(value, &mut found),
                "set_common" => {
                    found.insert("set_common");
                    of_row(value, &mut found);
                }
                "calls" => value.as_array().into_iter().flatten().for_each(|call| of_call(call, &mut found)),
                "lua_script" => traits.extend(script_parts(value.as_str().unwrap_or(""))),
                "skip"
                | "sources"
                | "data_parallel"
                | "debug"
                | "strict_common"
                | "strict_item"
                | "common_input_skip"
                | "common_input_template" => _ = found.insert(key),
                _ => {}
            }
        }
    }
    found.extend(config["pipeline_config"].get("pipeline_map").map(|_| "sub-flow"));
    let tables = entries(&sample.json["resources"]).map(|(_, resource)| resource);
    sample.rows().chain([&data["common"]]).chain(tables).for_each(|row| of_row(row, &mut found));

    let projected = config["flow_contract"]["item_output"].as_array().into_iter().flatten().filter_map(Value::as_str);
    for field in projected {
        let cells: Vec<Option<&Value>> = sample.rows().map(|row| row.get(field)).collect();
        let mut types =
            cells.iter().flatten().filter(|value| !value.is_null()).map(|value| std::mem::discriminant(*value));
        found.extend(types.next().filter(|first| types.any(|other| other != *first)).map(|_| "mixed column"));
        found.extend((cells.iter().any(Option::is_some) && cells.contains(&None)).then_some("sparse column"));
    }
    let names =
        sample.operators().flat_map(|operator| entries(&operator["$metadata"])).filter_map(|(_, list)| list.as_array());
    let is_odd =
        |name: &Value| name.as_str().is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    found.extend(names.flatten().any(is_odd).then_some("odd name"));
    traits.extend(found.into_iter().map(str::to_owned));
    traits
}

/// Those of [`of`] that group failures. Which rows have which fields changes too easily as a sample shrinks.
pub(super) fn telling(sample: &Sample) -> Traits {
    let mut traits = of(sample, StorageMode::Row);
    let is_idle = |name: &str| {
        let mut of_type = sample.operators().filter(|operator| operator["type_name"] == name).peekable();
        of_type.peek().is_some() && of_type.all(is_neutral)
    };
    let is_fickle =
        |name: &str| name.starts_with(STORAGE) || ["sparse column", "mixed column", "defaults"].contains(&name);
    traits.retain(|name| !is_idle(name) && !is_fickle(name));
    traits
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn of_row(row: &Value, found: &mut BTreeSet<&str>) {
    entries(row).for_each(|(_, value)| of_value(value, found));
}

fn of_call<'a>(call: &'a Value, found: &mut BTreeSet<&'a str>) {
    found.extend(call[0].as_str());
    match call[0].as_str() {
        Some("set_item") => of_value(&call[3], found),
        Some("set_common") => of_value(&call[2], found),
        _ => of_row(&call[1], found),
    }
}

fn of_value(value: &Value, found: &mut BTreeSet<&str>) {
    let size = value.as_f64().unwrap_or(1.0).abs();
    found.extend(match value {
        Value::Null => Some("nil"),
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) if !number.is_f64() && size >= 2f64.powi(53) => Some("large integer"),
        Value::Number(_) if size == 0.0 && value.as_f64().is_some_and(f64::is_sign_negative) => Some("negative zero"),
        Value::Number(_) if size >= 1e6 => Some("large number"),
        Value::Number(_) if size > 0.0 && size < 1e-3 => Some("tiny number"),
        Value::Number(_) => (size.fract() != 0.0).then_some("fraction"),
        Value::String(text) if !text.is_ascii() => Some("non-ASCII text"),
        Value::String(text) if text.trim().parse::<f64>().is_ok() => Some("numeric text"),
        Value::String(text) => {
            (!text.starts_with("{{") && !text.chars().all(char::is_alphanumeric)).then_some("punctuation")
        }
        Value::Array(_) => Some("list"),
        Value::Object(_) => Some("map"),
    });
    value.as_array().into_iter().flatten().for_each(|element| of_value(element, found));
    found.extend(entries(value).any(|(key, _)| !key.is_ascii()).then_some("non-ASCII text"));
    of_row(value, found);
}

fn script_parts(script: &str) -> impl Iterator<Item = String> {
    const PARTS: &[&str] = &["#", "..", "/", "*", "-", "+", "{", "tostring", "type", "math.", "string.", "error"];
    PARTS.iter().filter(move |part| script.contains(**part)).map(|part| format!("{SCRIPT}{part}"))
}

/// How a failure shows, without the names and numbers of its sample.
pub(super) fn symptom(mismatch: &Mismatch) -> String {
    let first = &mismatch.differences[0];
    let [expected, actual] =
        [&mismatch.expected, &mismatch.actual].map(|side| side.get("error").get("message").as_str());
    let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let escapes = |text: &str| text.contains('\\');
    match (first.path.split(['.', '[']).next().unwrap_or(""), expected, actual) {
        ("common" | "items", ..) => WRONG_RESULT.to_owned(),
        ("error", Some(expected), Some(actual)) if outline(expected) == outline(actual) => {
            if escapes(expected) != escapes(actual) {
                return "an error with other escapes".to_owned();
            }
            let what = if without_digits(expected) == without_digits(actual) { "numbers" } else { "details" };
            format!("the error {} with other {what}", outline(actual))
        }
        ("error" | "", _, Some(actual)) => format!("the error {}", outline(actual)),
        ("", expected, _) if first.got == "a result" => {
            format!("a result in place of {}", expected.map_or("an error".to_owned(), outline))
        }
        ("", ..) => first.got.clone(),
        ("snapshots", ..) if first.path.contains(".input") => "a wrong input snapshot".to_owned(),
        ("snapshots", ..) => "a wrong output snapshot".to_owned(),
        (other, ..) => format!("wrong {other}"),
    }
}

/// The words of a message that are no names, numbers or types.
fn outline(message: &str) -> String {
    const VARYING: &[&str] = &["bool", "string", "str", "list", "dict", "interface", "operator", "common", "in", "on"];
    let words = message.lines().next().unwrap_or("").split(' ').map(|word| word.trim_end_matches([':', ',']));
    let words = words.filter(|word| {
        word.starts_with(char::is_alphabetic)
            && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(&byte))
    });
    format!(
        "`{}`",
        words.filter(|word| word.len() > 1 && !VARYING.contains(word)).take(8).collect::<Vec<_>>().join(" ")
    )
}
