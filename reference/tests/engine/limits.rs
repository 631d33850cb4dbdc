use pine_reference::Registry;
use serde_json::{Value, json};

use crate::{answer, config};

fn refusal(config: &Value, items: Value) -> String {
    answer(&Registry::builtin(), config, items)
}

fn idle() -> Value {
    json!({"type_name": "observe_log"})
}

#[test]
fn sub_flows_that_double_at_each_level_are_refused() {
    let mut config = config([idle()]);
    let flows = (0..60).map(|n| (format!("f{n}"), json!({"pipeline": vec![format!("f{}", n + 1); 2]})));
    config["pipeline_config"]["pipeline_map"] = flows.chain([("f60".to_owned(), json!({}))]).collect();
    config["pipeline_group"]["main"]["pipeline"] = json!(["f0"]);
    assert_eq!(refusal(&config, json!([])), "over the limit of 100000 pipeline entries");
}

#[test]
fn sub_flows_nested_without_end_are_refused() {
    let mut config = config([idle()]);
    let flows = (0..5000).map(|n| (format!("f{n}"), json!({"pipeline": [format!("f{}", n + 1)]})));
    config["pipeline_config"]["pipeline_map"] = flows.collect();
    config["pipeline_group"]["main"]["pipeline"] = json!(["f0"]);
    assert_eq!(refusal(&config, json!([])), "over the limit of 256 levels of sub-flow");
}

#[test]
fn a_value_that_nests_deeper_with_each_operator_is_refused() {
    let gather = json!({"type_name": "transform_copy", "direction": "item_to_common",
        "$metadata": {"item_input": ["a"], "common_output": ["a"]}});
    let spread = json!({"type_name": "transform_dispatch", "$metadata": {"common_input": ["a"], "item_output": ["a"]}});
    let config = config([gather, spread].into_iter().cycle().take(400));
    assert_eq!(refusal(&config, json!([{"a": 1}])), "operator \"op200\": over the limit of 100 levels in a value");
}
