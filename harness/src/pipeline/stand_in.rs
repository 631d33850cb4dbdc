//! Built-in operators that take the place of foreign ones.
//!
//! The first of each has the name, inputs, guards and defaults of the operator that it replaces, so the engine does the
//! same work around it. They keep to ground on which every released engine is right: a script sees to small numbers and
//! plain words, and any other value is the default of a copy. So no engine fails a stand-in for a defect that the real
//! operator would not meet.

use std::fmt::Write;

use pine_reference::OperatorType;
use serde_json::{Value, json};

use super::foreign::{ALL_ROWS, Foreign, retyped, with};
use super::values::Values;
use crate::model::config::{ADDED, Field, Side, declared, insert_after};

/// Starts a script. It holds on to the library first, since an input may have any name.
const PRELUDE: &str = "local type, sub, floor, G = type, string.sub, math.floor, _G\n\
    local digits = {['1'] = 1, ['2'] = 2, ['3'] = 3, ['4'] = 4, ['5'] = 5, ['6'] = 6, ['7'] = 7, ['8'] = 8, ['9'] = 9}\n";
const FUNCTION: &str = "stand_in";
/// The most outputs of one script. A Lua function has only so many registers.
const MOST_OUTPUTS: usize = 40;

/// What stands in for an operator of this type.
pub(crate) fn describe(kind: OperatorType) -> &'static str {
    match kind {
        OperatorType::Recall => "recall_static",
        OperatorType::Transform => "transform_by_lua",
        OperatorType::Filter => "filter_condition",
        OperatorType::Merge => "merge_dedup",
        OperatorType::Reorder => "reorder_sort",
        OperatorType::Observe => "observe_log",
    }
}

pub(super) fn is_one(operator: &Value) -> bool {
    operator["function_for_item"] == FUNCTION || operator["function_for_common"] == FUNCTION
}

pub(super) fn replace(config: &mut Value, foreign: &[&Foreign], values: &Values, recall_rows: usize) {
    let mut recalls = 0;
    for Foreign { name, kind, .. } in foreign {
        let old = config["pipeline_config"]["operators"][name].take();
        let key = Side::Item.fields(&old, "input").next();
        let is_scalar =
            |key: &Field| values.of.get(key).is_none_or(|known| !known[0].is_array() && !known[0].is_object());
        let hidden = format!("{name}{ADDED}key");
        let acting = |param: &str, value: Value| {
            let mut rows = with(follower(&old, describe(*kind)), param, value);
            rows["$metadata"]["item_input"] = json!([hidden]);
            rows
        };
        let mut parts = match kind {
            OperatorType::Recall => {
                // Half of each Recall's ids are those of the one before, so that a Merge has something to remove.
                let first = recalls * (recall_rows / 2);
                recalls += 1;
                vec![recall(&old, values, first..first + recall_rows)]
            }
            OperatorType::Transform => transform(name, &old, values),
            OperatorType::Filter if key.is_some() => {
                vec![script(&old, &[(hidden.clone(), "n % 7".into())]), acting("value", json!(3))]
            }
            OperatorType::Reorder if key.is_some() => {
                vec![script(&old, &[(hidden.clone(), "n * 7 % 11".into())]), acting("order", json!("asc"))]
            }
            OperatorType::Merge if key.as_ref().is_some_and(is_scalar) => vec![retyped(&old, "merge_dedup")],
            OperatorType::Observe => vec![retyped(&old, "observe_log")],
            _ => vec![with(retyped(&old, "filter_truncate"), "top_n", json!(ALL_ROWS))],
        };
        if [OperatorType::Recall, OperatorType::Transform].contains(kind) {
            parts.extend(copy(name, &old, Side::Common, |field| values.of[field][0].clone()));
        }
        for (number, part) in parts.drain(1..).enumerate().rev() {
            insert_after(config, name, &format!("{name}{ADDED}{}", number + 2), with(part, "sources", json!([name])));
        }
        config["pipeline_config"]["operators"][name] = parts.remove(0);
        // The real operator would act on what it reads, and its stand-in hardly does. So that goes into the result.
        Field::all(&old, "input").iter().for_each(|field| field.show_in(config));
    }
}

/// An operator that has the guards of `old`, and none of its fields.
fn follower(old: &Value, type_name: &str) -> Value {
    let is_guard =
        |field: &&str| old["skip"] == **field || old["skip"].as_array().is_some_and(|all| all.contains(&json!(field)));
    let mut new = json!({"type_name": type_name, "$metadata": {}});
    for list in ["common_input", "common_input_skip"] {
        let guards = Vec::from_iter(declared(old, list).filter(is_guard));
        if !guards.is_empty() {
            (new["skip"], new["$metadata"][list]) = (old["skip"].clone(), json!(guards));
        }
    }
    new
}

fn recall(old: &Value, values: &Values, rows: std::ops::Range<usize>) -> Value {
    let fields = Vec::from_iter(Side::Item.fields(old, "output"));
    let row = |row| Value::from_iter(fields.iter().map(|field| (&field.name, values.in_row(field, row))));
    let mut new = with(retyped(old, "recall_static"), "items", rows.map(row).collect());
    new["$metadata"]["common_output"] = json!([]);
    new
}

/// Scripts pick among each item output's values, and leave nil for one that is not plain. A copy then fills that in.
fn transform(name: &str, old: &Value, values: &Values) -> Vec<Value> {
    let pick = |field: Field| {
        let known = Vec::from_iter(values.of[&field].iter().map(|value| literal(value).unwrap_or("nil".to_owned())));
        (format!("{name}{ADDED}{}", field.name), format!("({{{}}})[n % {} + 1]", known.join(", "), known.len()))
    };
    let outputs = Vec::from_iter(Side::Item.fields(old, "output").map(pick));
    let mut parts = Vec::from_iter(outputs.chunks(MOST_OUTPUTS).map(|outputs| script(old, outputs)));
    if parts.is_empty() {
        parts.push(script(old, &[]));
    }
    let odd =
        |field: &Field| values.of[field].iter().find(|value| literal(value).is_none()).cloned().unwrap_or_default();
    parts.extend(copy(name, old, Side::Item, odd));
    parts
}

/// Writes the outputs of one side from hidden fields, each of which has a default. `None` if there are none.
fn copy(name: &str, old: &Value, side: Side, default: impl Fn(&Field) -> Value) -> Option<Value> {
    let fields = Vec::from_iter(side.fields(old, "output"));
    let hidden = |field: &Field| format!("{name}{ADDED}{}", field.name);
    let mut new = with(follower(old, "transform_copy"), "direction", json!(format!("{side}_to_{side}")));
    new[format!("{side}_defaults")] = fields.iter().map(|field| (hidden(field), default(field))).collect();
    let guards = Vec::from_iter(side.fields(&new, "input").map(|guard| guard.name));
    new["$metadata"][format!("{side}_input")] = fields.iter().map(hidden).chain(guards).collect();
    new["$metadata"][format!("{side}_output")] = fields.iter().map(|field| field.name.as_str()).collect();
    (!fields.is_empty()).then_some(new)
}

/// Reads all that `old` does, and writes these fields. In their expressions `n` is a number made from the first item input.
fn script(old: &Value, outputs: &[(String, String)]) -> Value {
    let mut new = retyped(old, "transform_by_lua");
    new["$metadata"]["common_output"] = json!([]);
    new["$metadata"]["item_output"] = outputs.iter().map(|(field, _)| field.as_str()).collect();
    let key = declared(old, "item_input").next().map_or("0".to_owned(), |key| format!("G[{}]", quoted(key)));
    let written = Vec::from_iter(outputs.iter().map(|(_, expression)| expression.as_str())).join(", ");
    new["lua_script"] = json!(format!(
        "{PRELUDE}function {FUNCTION}()\n\
         local n = {key}\n\
         if type(n) == 'string' then n = digits[sub(n, -1)] end\n\
         if type(n) == 'number' and n > 0 and n < 1000000 then n = floor(n * 97) else n = 0 end\n\
         return {written}\nend"
    ));
    with(new, if outputs.is_empty() { "function_for_common" } else { "function_for_item" }, json!(FUNCTION))
}

/// A value as Lua, if every VM gives it back as it is.
fn literal(value: &Value) -> Option<String> {
    let is_plain = match value {
        Value::Bool(_) => true,
        Value::Number(number) => number.as_u64() == Some(0) || (1e-3..1e6).contains(&number.as_f64()?.abs()),
        Value::String(text) => {
            let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ".contains(&byte));
            is_word && text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_err()
        }
        _ => false,
    };
    is_plain.then(|| value.to_string())
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:03}"),
        }
    }
    quoted + "\""
}
