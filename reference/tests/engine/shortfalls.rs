//! Which failures say nothing of other engines, and whose words are specified.

use pine_reference::{Context, Engine, Error, Profile, Registry, Request, Row, Shortfall};
use serde_json::{Value, json};

use crate::{config, load, request, with_probes};

fn failure(config: &Value) -> Error {
    let run = |engine: Engine| engine.execute(request(json!([{"b": "x"}, {"b": "y"}])), &Context::new()).result;
    load(&with_probes(), config).and_then(run).unwrap_err()
}

#[test]
fn an_error_that_every_engine_gives_has_no_shortfall_whatever_its_words() {
    let probe = json!({"type_name": "observe_probe", "calls": [["fail", "over the limit of 5 items"]]});
    for operator in [probe, json!({"type_name": "filter_truncate"}), json!({"type_name": ""})] {
        let error = failure(&config([operator]));
        assert_eq!((error.shortfall(), error.wording_is_specified()), (None, true), "{error}");
    }
}

#[test]
fn a_column_of_the_wrong_length_is_unspecified_in_a_shard_only() {
    let probe =
        |shards| json!({"type_name": "transform_probe", "data_parallel": shards, "calls": [["set_column", "a", []]]});
    assert_eq!(failure(&config([probe(1)])).shortfall(), None);
    assert!(matches!(failure(&config([probe(2)])).shortfall(), Some(Shortfall::Unspecified(_))));
}

#[test]
fn an_unknown_type_is_named() {
    let error = failure(&config([json!({"type_name": "transform_mine"})]));
    assert_eq!(error.shortfall(), Some(Shortfall::UnknownOperator("transform_mine".into())));
    assert!(error.wording_is_specified());
}

#[test]
fn a_redis_operator_is_not_supported() {
    let mut config = config([json!({"type_name": "transform_redis_get", "resource_name": "cache"})]);
    config["resource_config"] = json!({"cache": {"type": "redis_connection"}});
    let words =
        "operator \"op0\": type \"transform_redis_get\" is not supported by the reference engine: it needs Redis";
    assert_eq!(failure(&config).shortfall(), Some(Shortfall::Unsupported(words.into())));
}

#[test]
fn a_custom_type_of_resource_is_no_matter_if_static_resources_replace_it() {
    let mut config = config([json!({"type_name": "recall_resource", "resource_name": "pool"})]);
    config["resource_config"] = json!({"pool": {"type": "feed_store", "interval": 60}});
    assert!(matches!(failure(&config).shortfall(), Some(Shortfall::Unsupported(_))));

    let context = Context::new().with_resources(serde_json::from_value::<Row>(json!({"pool": [{"a": 1}]})).unwrap());
    let result = load(&Registry::builtin(), &config).unwrap().execute(request(json!([])), &context).result;
    assert_eq!(result.unwrap().to_string(), r#"{"common":{},"items":[{"a":1}]}"#);
}

#[test]
fn a_malformed_resource_is_unspecified() {
    for resource in [json!({"type": "static", "interval": "60"}), json!({"type": 1}), json!([])] {
        let mut config = config([json!({"type_name": "observe_log"})]);
        config["resource_config"] = json!({"unused": resource});
        assert!(matches!(failure(&config).shortfall(), Some(Shortfall::Unspecified(_))), "{config}");
    }
}

#[test]
fn too_few_fields_are_a_sure_error_only_in_an_operator_that_is_never_skipped() {
    let copy = json!({"type_name": "transform_copy", "direction": "item_to_item", "$metadata": {"item_input": ["a"]}});
    for mut operator in [copy, json!({"type_name": "transform_normalize"})] {
        assert_eq!(failure(&config([operator.clone()])).shortfall(), None);
        operator["skip"] = json!(["_if_1"]);
        operator["$metadata"]["common_input"] = json!(["_if_1"]);
        assert!(matches!(failure(&config([operator])).shortfall(), Some(Shortfall::Unspecified(_))));
    }
}

#[test]
fn a_write_to_another_shards_row_is_unspecified() {
    let probe = json!({"type_name": "transform_probe", "data_parallel": 2, "calls": [["when", "b", "x", ["set_item", 1, "a", 1]]], "$metadata": {"item_input": ["b"]}});
    assert!(matches!(failure(&config([probe])).shortfall(), Some(Shortfall::Unspecified(_))));
}

#[test]
fn json_that_engines_read_differently_is_told_from_what_is_not_json() {
    let shortfalls = |text: &str| {
        let refused_config = Engine::load(text, &Registry::builtin(), Profile::STRICT).err().unwrap();
        [refused_config.shortfall(), Request::parse(text).unwrap_err().shortfall()]
    };
    assert_eq!(shortfalls(r#"{"a": 1,}"#), [None, None]);
    let repeated = shortfalls(r#"{"a": 1, "a": 2}"#);
    assert!(matches!(repeated, [Some(Shortfall::Unspecified(_)), Some(Shortfall::Unspecified(_))]));
    let deep = shortfalls(&format!("{}{}", "[".repeat(200), "]".repeat(200)));
    assert!(matches!(deep, [Some(Shortfall::Limit(_)), Some(Shortfall::Limit(_))]));
}
