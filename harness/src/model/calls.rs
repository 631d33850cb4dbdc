//! A script that makes many calls to Lua's library, one for each row, from a few patterns.

use serde_json::{Value, json};

/// What `<?>` stands for: nil, a numeral, and a value of each other type that a field can hold.
const EACH_TYPE: &str = "nil|'2'|2|'word'|true|{}";
/// Java's time to compile a function grows much faster than its branches. With hundreds, a busy machine times out.
const CALLS_IN_A_FUNCTION: usize = 16;

/// Each row has one call, in the field `call`.
pub(super) fn rows(patterns: &Value) -> Vec<Value> {
    calls(patterns).iter().map(|call| json!({"call": call})).collect()
}

/// Its function `f` makes the row's call, and says in words what that gave.
pub(super) fn script(patterns: &Value) -> String {
    let mut parts = String::new();
    for some in calls(patterns).chunks(CALLS_IN_A_FUNCTION) {
        parts += "  function(t, a, b, c)\n";
        for call in some {
            parts += &format!("    if call == \"{call}\" then a, b, c = {call} end\n");
        }
        parts += "    return a, b, c\n  end,\n";
    }
    include_str!("calls.lua").replace("  -- PARTS\n", &parts)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_calls_are_spread_over_short_functions() {
        let script = script(&json!(["math.max(<?>, <?>, <?>)"]));
        let branches = Vec::from_iter(script.split("function").map(|body| body.matches("if call ==").count()));
        assert_eq!(branches.iter().sum::<usize>(), 216);
        assert!(branches.iter().all(|&count| count <= 20), "{branches:?}");
    }
}
