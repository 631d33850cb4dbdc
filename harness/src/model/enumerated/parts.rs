//! What the families build their cases from.

use serde_json::{Map, Value, json};

/// A config that runs these operators in their order, and outputs these fields.
pub(super) fn config(operators: Map<String, Value>, common_output: &[String], item_output: &[String]) -> Value {
    let pipeline = Vec::from_iter(operators.keys().cloned());
    let mut config = json!({
        "pipeline_group": {"main": {"pipeline": pipeline}},
        "flow_contract": {"common_output": common_output, "item_output": item_output},
    });
    config["pipeline_config"]["operators"] = operators.into();
    config
}

/// A request or a result.
pub(super) fn frame(common: Map<String, Value>, items: Vec<Map<String, Value>>) -> Value {
    Value::from_iter([("common", Value::from(common)), ("items", items.into())])
}

/// Every list of this length that can be made from the choices.
pub(super) fn every_list<T: Clone>(choices: &[T], length: usize) -> Vec<Vec<T>> {
    every_way(&vec![choices.to_vec(); length])
}

/// Every list that takes its first entry from the first choices, its second from the second, and so on.
pub(super) fn every_way<T: Clone>(choices: &[Vec<T>]) -> Vec<Vec<T>> {
    let Some((last, earlier)) = choices.split_last() else { return vec![Vec::new()] };
    let mut lists = Vec::new();
    for start in every_way(earlier) {
        lists.extend(last.iter().map(|choice| start.iter().chain([choice]).cloned().collect()));
    }
    lists
}
