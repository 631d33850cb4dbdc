//! The schema and the parser accept and refuse the same cases.

use pine_conform::model::{Case, Feature};
use pine_reference::Profile;
use serde_json::{Value, json};

use crate::support::*;

fn schema() -> Value {
    serde_json::from_str(pine_spec_cases::CASE_SCHEMA).unwrap()
}

/// Sound cases that use every key between them.
fn samples() -> [Value; 6] {
    let error = json!({"phase": "load", "operator": "a", "message": "m", "stderr": "s", "stderr_starts": "s"});
    let probe = json!({"inits": 1, "executes": 1, "closes": 1, "life": [], "params": [], "metadata": {}, "saw": []});
    let full = json!({
        "$schema": "s", "title": "t", "note": "n", "covers": ["A-1"], "profiles": ["strict"], "needs": ["lua"],
        "config": {}, "resources": {},
        "downstream": {"status": 200, "body": {}, "pad_to": 9, "delay_ms": 9, "refuses": true},
        "data": {}, "flags": ["config"],
        "session": {"compile": true, "before": [{}], "closed_first": true, "repeat": 2, "beside": [{}],
            "cancel_after_ms": 5, "closes": 2, "resources_before": {}},
        "expect": {"output": rows(json!([1])), "warnings": ["w"], "snapshots": {"a": {"input": null, "output": {}}},
            "probes": {"a": probe}, "sent": [{}], "trace": [{"operator": "a", "skipped": true}], "request_after": {}},
    });
    let any_of = case(json!({}), json!([]), json!({"any_of": [output(json!([])), {"error": error}]}));
    let with_text = with(case(json!({}), json!([]), json!({"error": error})), "downstream", json!({"text": "t"}));
    let keys = json!({"a": {"string": "s", "ttl_minutes": 1}, "b": {"list": ["s"]}, "c": {"set": ["s"]}});
    let with_redis = json!({
        "title": "t", "departs": "d", "switches": ["nullable_inputs"], "config": {}, "data": {},
        "redis": {"keys": keys, "unreachable": false}, "session": {"before": [{}], "beside": [{}]},
        "expect": {"output": rows(json!([])), "redis": keys, "tolerance": {"x": 1e-12},
            "before": [{"error": {"phase": "any"}}], "beside": [output(json!([]))]},
    });
    let served = |step: Value| {
        json!({
            "title": "t", "config": {}, "data": {}, "downstream": {},
            "session": {"http": {"method": "GET", "path": "/", "text": "t", "pad_to": 9}, "steps": [step]},
            "expect": {"output": rows(json!([])), "http": {"status": 200, "frame": {}, "trace": {}}, "steps": [{}]},
        })
    };
    let reload = served(json!({"do": "reload", "config": {}, "in_flight": true}));
    [full, with_text, any_of, with_redis, reload, served(json!({"do": "shutdown"}))]
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(entries) => entries.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(elements) => {
            elements.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(step, child)| pointers(child, format!("{at}/{step}"))).chain([at.clone()]).collect()
}

/// The sample with one value replaced, or one key added or taken away, in every way.
fn mutants(sample: &Value) -> Vec<Value> {
    let values = json!([null, true, -1, 0, 1, 199, 200, 599, 600, 1000, 1001, 1.5, 3.0, 300.0, 4294967296_u64, 1e30,
        "", " ", "x", "any", "nullable", "reload", "abandon", ["s", null, null, null], ["a", true], ["abandon", null, null],
        "runner", [], ["x"], [{}], vec![0; 64], vec![0; 65], {}, {"x": 1},
        [200, null, "t"], [rows(json!([]))], ["load", null, null, null]]);
    let added = json!({"unknown": 1, "output": rows(json!([])), "error": {"phase": "any"}, "text": "t", "body": 1,
        "any_of": [output(json!([]))], "sent": [], "config": null, "string": null, "list": ["s"], "steps": [],
        "before": [output(json!([]))]});
    let mut mutants = Vec::new();
    for pointer in pointers(sample, String::new()) {
        let mut mutate = |change: &dyn Fn(&mut Value)| {
            let mut mutant = sample.clone();
            change(mutant.pointer_mut(&pointer).unwrap());
            mutants.push(mutant);
        };
        for value in values.as_array().unwrap() {
            mutate(&|old| *old = value.clone());
        }
        let Some(entries) = sample.pointer(&pointer).unwrap().as_object() else { continue };
        entries.keys().for_each(|key| mutate(&|old| _ = old.as_object_mut().unwrap().remove(key)));
        added.as_object().unwrap().iter().for_each(|(key, value)| mutate(&|old| old[key] = value.clone()));
    }
    mutants
}

/// A schema can tell an empty list from another, but cannot compare two lengths.
fn has_lists_of_two_lengths(case: &Value) -> bool {
    ["before", "beside", "steps"].iter().any(|list| {
        let [sent, judged] = ["session", "expect"].map(|part| case[part][list].as_array().map_or(0, Vec::len));
        sent > 0 && judged > 0 && sent != judged
    })
}

#[test]
fn the_schema_and_the_parser_agree_on_every_mutant() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let (mut accepted, mut refused) = (0, 0);
    for sample in samples() {
        assert!(validator.is_valid(&sample) && Case::parse("", &sample.to_string()).is_ok(), "{sample}");
        for mutant in mutants(&sample) {
            let parsed = Case::parse("", &mutant.to_string());
            if parsed.is_err() && has_lists_of_two_lengths(&mutant) {
                continue;
            }
            // To JSON Schema 3.0 is an integer, and this validator forgets that where null is allowed too.
            let respelt = json!(serde_json::from_value::<pine_reference::Value>(mutant.clone()).unwrap());
            assert_eq!(validator.is_valid(&respelt), parsed.is_ok(), "{mutant}\nparser: {:?}", parsed.as_ref().err());
            *if parsed.is_ok() { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} accepted, {refused} refused");
}

#[test]
fn the_schema_accepts_every_embedded_case() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    for (path, bytes) in pine_spec_cases::cases() {
        let case = serde_json::from_slice(bytes).unwrap();
        assert_eq!(validator.validate(&case).map_err(|error| error.to_string()), Ok(()), "{}", path.display());
    }
}

#[test]
fn the_schema_lists_every_profile_and_feature() {
    let listed = |key: &str| schema()["properties"][key]["items"]["enum"].clone();
    assert_eq!(listed("profiles"), json!(Profile::ALL));
    assert_eq!(
        listed("needs"),
        json!(
            [Feature::OF_ENGINES, &[Feature::Runner], Feature::OF_ADAPTERS, &[Feature::RedisServer, Feature::Server]]
                .concat()
        )
    );
}
