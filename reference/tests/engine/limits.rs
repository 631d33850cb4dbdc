use pine_reference::Registry;
use pine_reference::operators::Sandbox;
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
fn too_many_shards_are_refused() {
    let sharded = |shards: i64| config([json!({"type_name": "transform_dispatch", "data_parallel": shards})]);
    assert_eq!(refusal(&sharded(1024), json!([])), r#"{"common":{},"items":[]}"#);
    assert_eq!(refusal(&sharded(1025), json!([])), "operator \"op0\": over the limit of 1024 shards");
}

#[test]
fn rows_that_share_no_field_are_refused_before_columns_are_made() {
    let rows: Value = (0..8000).map(|n| json!({format!("f{n}"): 1})).collect();
    let limit = "over the limit of 50000000 cells (rows times distinct fields)";
    assert_eq!(refusal(&config([idle()]), rows.clone()), limit);
    let recall = config([json!({"type_name": "recall_static", "items": rows})]);
    assert_eq!(refusal(&recall, json!([])), format!("operator \"op0\": {limit}"));
}

#[test]
fn a_value_that_nests_deeper_with_each_operator_is_refused() {
    let gather = json!({"type_name": "transform_copy", "direction": "item_to_common",
        "$metadata": {"item_input": ["a"], "common_output": ["a"]}});
    let spread = json!({"type_name": "transform_dispatch", "$metadata": {"common_input": ["a"], "item_output": ["a"]}});
    let config = config([gather, spread].into_iter().cycle().take(400));
    assert_eq!(refusal(&config, json!([{"a": 1}])), "operator \"op200\": over the limit of 100 levels in a value");
}

#[test]
fn more_independent_operators_than_threads_all_run() {
    let recalls = vec![json!({"type_name": "recall_static", "items": [{}]}); 200];
    let size = json!({"type_name": "transform_size", "$metadata": {"common_output": ["a"]}});
    assert!(refusal(&config(recalls.into_iter().chain([size])), json!([])).starts_with(r#"{"common":{"a":200}"#));
}

#[test]
fn a_redis_operator_is_named_as_not_supported() {
    let mut config = config([json!({"type_name": "transform_redis_get", "resource_name": "cache"})]);
    config["resource_config"] = json!({"cache": {"type": "redis_connection"}});
    assert_eq!(
        refusal(&config, json!([])),
        "operator \"op0\": type \"transform_redis_get\" is not supported by the reference engine: it needs Redis"
    );
}

#[test]
fn a_marker_inside_a_templatable_param_is_refused() {
    let mut registry = Registry::default();
    struct Idle;
    impl pine_reference::Operator for Idle {
        fn execute(
            &self,
            _: &pine_reference::Context,
            _: &pine_reference::OperatorInput,
            _: &mut pine_reference::OperatorOutput,
        ) -> Result<(), pine_reference::OperatorError> {
            Ok(())
        }
    }
    let schema = pine_reference::Schema::new("idle", pine_reference::OperatorType::Observe);
    registry.register(schema.required("n").templatable("n"), |_| Ok(Idle));
    assert_eq!(
        answer(&registry, &config([json!({"type_name": "idle", "n": "1{{a}}"})]), json!([])),
        "operator \"op0\": param \"n\" value \"1{{a}}\" must be a bare {{field}} marker"
    );
}

/// These are all refused at load, so nothing is contacted.
#[test]
fn the_remote_operator_loads_only_for_an_allowed_address() {
    let mut sandbox = Sandbox::default();
    sandbox.allowed_hosts.push("127.0.0.1:1".into());
    let load = |port: u16, endpoint: &str| {
        let remote = json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": port,
            "endpoint": endpoint, "allow_private": true});
        crate::load(&Registry::builtin_in(&sandbox), &config([remote])).err().map(|error| error.to_string())
    };
    assert_eq!(load(1, "/execute"), None);
    assert!(load(2, "/execute").unwrap().ends_with("is not allowed to contact \"127.0.0.1:2\""));
    assert!(load(1, "0/execute").unwrap().ends_with("endpoint \"0/execute\" must start with /"));
}
