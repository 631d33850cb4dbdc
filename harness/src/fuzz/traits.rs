//! What a sample has in it, by name. Once a failing sample is shrunk, each trait that is left is one that it needs.

use std::collections::BTreeSet;

use pine_reference::Error;
use pine_reference::error::ExecuteError;
use pine_reference::frame::StorageMode;
use serde_json::Value;

use super::edit::is_neutral;
use super::generate::Sample;
use super::script;
pub(super) use super::script::{SCRIPT, Traits};

pub(super) const ODD_NAME: &str = "odd name";
pub(super) const LARGE_INTEGER: &str = "large integer";
pub(super) const DEFAULTS: &str = "defaults";
pub(super) const SESSION: &str = "several requests";
/// No engine has a fast path that starts below this.
pub(super) const FEW_ROWS: usize = 12;
/// The keys of an operator that are traits, and that it works without.
pub(super) const OPTIONS: [&str; 7] =
    ["skip", "sources", "data_parallel", "debug", "strict_common", "strict_item", "set_common"];

/// All that a campaign's summary counts.
pub(super) fn of(sample: &Sample, storage: StorageMode) -> Traits {
    let mut traits = of_values(sample);
    traits.extend(sample.operators().flat_map(of_operator));
    let mut found = vec![if storage == StorageMode::Row { "storage:row" } else { "storage:column" }];

    let projected = sample.json["config"]["flow_contract"]["item_output"].as_array();
    for field in projected.into_iter().flatten().filter_map(Value::as_str) {
        let cells: Vec<Option<&Value>> = sample.rows().map(|row| row.get(field)).collect();
        let mut types =
            cells.iter().flatten().filter(|value| !value.is_null()).map(|value| std::mem::discriminant(*value));
        found.extend(types.next().filter(|first| types.any(|other| other != *first)).map(|_| "mixed column"));
        found.extend((cells.iter().any(Option::is_some) && cells.contains(&None)).then_some("sparse column"));
    }
    traits.extend(found.into_iter().map(str::to_owned));
    traits
}

/// Those that tell causes apart. Which rows have which fields changes too easily as a sample shrinks.
pub(super) fn telling(sample: &Sample) -> Traits {
    telling_outside_scripts(sample).into_iter().chain(script::traits(sample)).collect()
}

pub(super) fn telling_outside_scripts(sample: &Sample) -> Traits {
    let mut traits = of_values(sample);
    for operator in sample.operators() {
        let is_idle = |name: &String| is_neutral(operator) && (is_operator(name) || name.starts_with("direction:"));
        traits.extend(of_operator(operator).into_iter().filter(|name| !is_idle(name)));
    }
    traits
}

/// Whether a trait is the type of an operator.
pub(super) fn is_operator(name: &str) -> bool {
    ["transform_", "recall_", "filter_", "merge_", "reorder_", "observe_"].iter().any(|kind| name.starts_with(kind))
}

pub(super) fn of_operator(operator: &Value) -> Traits {
    let lists = &operator["$metadata"];
    let mut found: Vec<&str> = Vec::from_iter(operator["type_name"].as_str());
    found.extend(OPTIONS.iter().filter(|key| operator.get(key).is_some()));
    found.extend(["common_input_skip", "common_input_template"].iter().filter(|list| lists.get(list).is_some()));
    found.extend(operator["calls"].as_array().into_iter().flatten().filter_map(|call| call[0].as_str()));
    found.extend(["common_defaults", "item_defaults"].iter().find_map(|key| operator.get(key)).map(|_| DEFAULTS));
    found.extend(lists["item_input"].get(1).map(|_| "several item inputs"));

    let mut traits: Traits = found.into_iter().map(str::to_owned).collect();
    traits.extend(["order", "direction"].iter().filter_map(|key| Some(format!("{key}:{}", operator[key].as_str()?))));
    traits
}

/// The kinds of value and of name, wherever they are, and sub-flows.
pub(super) fn of_values(sample: &Sample) -> Traits {
    let mut found = BTreeSet::new();
    sample.each_value(&mut |value| at_any_depth(value, &mut found));
    found.extend(sample.json.get("session").map(|_| SESSION));
    found.extend(sample.rows().nth(FEW_ROWS).map(|_| "many rows"));
    found.extend((!odd_names(sample).is_empty()).then_some(ODD_NAME));
    found.extend(sample.json["config"]["pipeline_config"].get("pipeline_map").map(|_| "sub-flow"));
    found.into_iter().map(str::to_owned).collect()
}

/// What a sample comes to, where that cannot be seen in the sample itself.
pub(super) fn of_outcome(right: &Result<pine_reference::Value, Error>) -> Option<String> {
    fn has_negative_zero(value: &pine_reference::Value) -> bool {
        let inner =
            value.as_list().into_iter().flatten().chain(value.as_map().into_iter().flat_map(|map| map.values()));
        value.as_f64().is_some_and(|number| number == 0.0 && number.is_sign_negative())
            || inner.into_iter().any(has_negative_zero)
    }
    let name = match right {
        Ok(result) if has_negative_zero(result) => "negative zero",
        Err(Error::Execute { cause: ExecuteError::NotFinite { .. }, .. }) => "NaN or infinity",
        Err(Error::Execute { cause: ExecuteError::NilInput { .. } | ExecuteError::MissingInput { .. }, .. }) => {
            "bad input"
        }
        Err(error) if error.to_string().contains(" out of range [") => "bad index",
        _ => return None,
    };
    Some(name.to_owned())
}

/// The declared fields whose names are no identifiers.
pub(super) fn odd_names(sample: &Sample) -> BTreeSet<&str> {
    let owners =
        sample.operators().map(|operator| &operator["$metadata"]).chain([&sample.json["config"]["flow_contract"]]);
    let lists = owners.filter_map(Value::as_object).flat_map(|all| all.values());
    let names = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    names.filter(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).collect()
}

fn at_any_depth(value: &Value, found: &mut BTreeSet<&'static str>) {
    found.extend(of_value(value));
    value.as_array().into_iter().flatten().for_each(|element| at_any_depth(element, found));
    for (key, entry) in value.as_object().into_iter().flatten() {
        found.extend((!key.is_ascii()).then_some("non-ASCII text"));
        at_any_depth(entry, found);
    }
}

/// What sets a value apart from a small whole number or a plain word, if anything does.
pub(super) fn of_value(value: &Value) -> Option<&'static str> {
    let size = value.as_f64().unwrap_or(1.0).abs();
    match value {
        Value::Null => Some("nil"),
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) if !number.is_f64() && size >= 2f64.powi(53) => Some(LARGE_INTEGER),
        Value::Number(_) if size == 0.0 && value.as_f64().is_some_and(f64::is_sign_negative) => Some("negative zero"),
        Value::Number(_) if size >= 1e6 => Some("large number"),
        Value::Number(_) if size > 0.0 && size < 1e-3 => Some("tiny number"),
        Value::Number(_) if size.fract() != 0.0 => Some("fraction"),
        Value::Number(number) => number.is_f64().then_some("whole float"),
        Value::String(text) if !text.is_ascii() => Some("non-ASCII text"),
        Value::String(text) if text.trim().parse::<f64>().is_ok() => Some("numeric text"),
        Value::String(text) => {
            (!text.starts_with("{{") && !text.chars().all(char::is_alphanumeric)).then_some("punctuation")
        }
        Value::Array(_) => Some("list"),
        Value::Object(_) => Some("map"),
    }
}
