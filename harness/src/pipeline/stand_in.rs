//! Built-in operators that take the place of foreign ones. Each has the declared fields, guards and defaults of the
//! operator that it replaces, so the engine does the same work around it.

use std::fmt::Write;

use pine_reference::OperatorType;
use serde_json::{Map, Value, json};

use super::foreign::retyped;
use super::{Field, Foreign, Side, Values, declared, insert_after};

/// Starts the script of a Transform. It holds on to the library first, since an input may have any name.
const PRELUDE: &str = "local type, sub, tonumber, floor, G = type, string.sub, tonumber, math.floor, _G\n";

/// A `top_n` that keeps every row.
pub(super) const ALL_ROWS: i32 = i32::MAX;

pub(super) fn replace(config: &mut Value, foreign: &[&Foreign], values: &Values, recall_rows: usize) {
    let mut recalls = 0;
    for Foreign { name, kind, .. } in foreign {
        let old = config["pipeline_config"]["operators"][name].take();
        let has_key = declared(&old, "item_input").next().is_some();
        let new = match kind {
            OperatorType::Recall => {
                // Half of each Recall's ids are those of the one before, so that a Merge has something to remove.
                let first = recalls * (recall_rows / 2);
                recalls += 1;
                recall(&old, values, first..first + recall_rows)
            }
            OperatorType::Transform => {
                let [common, items] = Side::ALL.map(|side| side.fields(&old, "output").next().is_some());
                if common && items {
                    // One Lua operator writes to one side only.
                    insert_after(config, name, &format!("{name}::items"), transform(&old, Side::Item, values));
                }
                transform(&old, if items && !common { Side::Item } else { Side::Common }, values)
            }
            OperatorType::Filter if has_key => filter(&old, values),
            OperatorType::Merge if has_key => retyped(&old, "merge_dedup"),
            OperatorType::Reorder if has_key => retyped(&old, "reorder_shuffle_by_salt"),
            OperatorType::Observe => retyped(&old, "observe_log"),
            _ => with(retyped(&old, "filter_truncate"), "top_n", json!(ALL_ROWS)),
        };
        config["pipeline_config"]["operators"][name] = new;
        // The real operator would act on what it reads, and its stand-in hardly does. So that goes into the result.
        Field::all(&old, "input").iter().for_each(|field| field.show_in(config));
    }
}

pub(super) fn with(mut operator: Value, param: &str, value: Value) -> Value {
    operator[param] = value;
    operator
}

fn recall(old: &Value, values: &Values, rows: std::ops::Range<usize>) -> Value {
    let fields = Vec::from_iter(Side::Item.fields(old, "output"));
    let row = |row| Value::from_iter(fields.iter().map(|field| (&field.name, values.in_row(field, row))));
    let new = with(retyped(old, "recall_static"), "items", rows.map(row).collect());
    let common: Map<_, _> =
        Side::Common.fields(old, "output").map(|field| (field.name.clone(), values.of[&field][0].clone())).collect();
    if common.is_empty() { new } else { with(new, "set_common", common.into()) }
}

/// Removes the rows in which one input has one value. That input is no id, if there is a choice, so that several go.
fn filter(old: &Value, values: &Values) -> Value {
    let mut fields = Vec::from_iter(Side::Item.fields(old, "input"));
    fields.sort_by_key(|field| values.is_unique(field));
    let value = values.of.get(&fields[0]).and_then(|known| known.get(1)).cloned().unwrap_or_default();
    let mut new = with(retyped(old, "filter_condition"), "value", value);
    new["$metadata"]["item_input"] = fields.into_iter().map(|field| field.name).collect();
    new
}

/// Writes the outputs of one side. On rows, the first item input picks among each field's values.
fn transform(old: &Value, side: Side, values: &Values) -> Value {
    let mut new = retyped(old, "transform_by_lua");
    let other_side = if side == Side::Common { "item_output" } else { "common_output" };
    new.get_mut("$metadata").and_then(Value::as_object_mut).map(|lists| lists.shift_remove(other_side));

    let key = declared(old, "item_input").next().filter(|_| side == Side::Item);
    let written = side.fields(old, "output").map(|field| match &values.of[&field][..] {
        known @ [_, _, ..] if key.is_some() => format!("({})[n % {} + 1]", lua(&known.into()), known.len()),
        known => lua(&known[0]),
    });
    let written = Vec::from_iter(written).join(", ");
    new["lua_script"] = json!(match key {
        None => format!("function stand_in() return {written} end"),
        Some(key) => format!(
            "{PRELUDE}function stand_in()\n\
             local n = G[{}]\n\
             if type(n) == 'string' then n = tonumber(sub(n, -1)) end\n\
             if type(n) == 'number' and n > 0 and n < 1000000 then n = floor(n) else n = 0 end\n\
             return {written}\nend",
            lua(&key.into())
        ),
    });
    with(new, &format!("function_for_{side}"), json!("stand_in"))
}

/// A value as a Lua expression.
fn lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(", "));
    match value {
        Value::Null => "nil".to_owned(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => {
            let mut quoted = String::from('"');
            for byte in text.bytes() {
                match byte {
                    b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
                    _ => _ = write!(quoted, "\\{byte:03}"),
                }
            }
            quoted + "\""
        }
        Value::Array(list) => table(list.iter().map(lua).collect()),
        Value::Object(map) => {
            table(map.iter().map(|(key, entry)| format!("[{}] = {}", lua(&key.as_str().into()), lua(entry))).collect())
        }
    }
}
