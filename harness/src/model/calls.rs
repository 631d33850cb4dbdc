//! A script that makes many calls to Lua's library, one for each row, from a few patterns.

use serde_json::{Value, json};

/// What `<?>` stands for: nil, a numeral, and a value of each other type that a field can hold.
const EACH_TYPE: &str = "nil|'2'|2|'word'|true|{}";

/// Each row has one call, in the field `call`.
pub(super) fn rows(patterns: &Value) -> Vec<Value> {
    calls(patterns).iter().map(|call| json!({"call": call})).collect()
}

/// Its function `f` makes the row's call, and says in words what that gave.
pub(super) fn script(patterns: &Value) -> String {
    let mut branches = String::new();
    for call in calls(patterns) {
        branches += &format!("  if call == \"{call}\" then a, b, c = {call} end\n");
    }
    include_str!("calls.lua").replace("  -- CALLS\n", &branches)
}

fn calls(patterns: &Value) -> Vec<String> {
    patterns.as_array().into_iter().flatten().filter_map(Value::as_str).flat_map(spelt_out).collect()
}

/// `f(<1|2>, <3|4>)` gives four calls.
fn spelt_out(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('<') else { return vec![pattern.to_owned()] };
    let (choices, after) = rest.split_once('>').expect("a test expands every recipe of calls");
    let choices = choices.replace('?', EACH_TYPE);
    choices.split('|').flat_map(|choice| spelt_out(&format!("{before}{choice}{after}"))).collect()
}
