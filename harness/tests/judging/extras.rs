//! The trace, the caller's request and the runner's flags, and the features that hide them from older adapters.

use pine_conform::engine::{Driver, Job, ReferenceDriver};
use pine_conform::judge::{judge_outcome, judge_requests};
use pine_conform::model::{Case, Expect, Feature, Observation, Outcome, Step, Suite};
use pine_reference::Profile;
use serde_json::{Value, json};

/// How a result with these keys differs from an expectation with those, if it does.
fn difference(mut expect: Value, mut result: Value) -> Option<String> {
    let output = json!({"common": {}, "items": []});
    (result["output"], expect["output"]) = (output.to_string().into(), output);
    let reply = serde_json::from_value(json!({"reply": 0, "results": [result]})).unwrap();
    let observation = Observation::from_reply(&Job::single("{}".into(), "{}".into()), reply);
    let mismatch = judge_requests(&serde_json::from_value(expect).unwrap(), &observation, [0])?;
    Some(mismatch.differences[0].to_string())
}

#[test]
fn a_trace_is_compared_whole_and_in_order() {
    let (a, b) = (json!({"operator": "a", "skipped": false}), json!({"operator": "b", "skipped": true}));
    let against = |trace: Value| difference(json!({"trace": [a, b]}), json!({"trace": trace}));
    assert_eq!(against(json!([a, b])), None);
    let unflagged = against(json!([a, {"operator": "b", "skipped": false}]));
    assert_eq!(unflagged.unwrap(), "trace[1].skipped: expected true, got false");
    for wrong in [json!([b, a]), json!([a]), json!([a, b, a]), Value::Null] {
        assert!(against(wrong.clone()).is_some(), "{wrong}");
    }
}

#[test]
fn a_request_that_is_changed_or_not_shown_fails() {
    let request = |u: u8| json!({"request_after": {"common": {"u": u}, "items": []}});
    assert_eq!(difference(request(1), request(1)), None);
    assert_eq!(difference(request(1), request(2)).unwrap(), "request_after.common.u: expected 1, got 2");
    assert!(difference(request(1), json!({})).is_some());
}

#[test]
fn the_runners_line_has_to_start_as_expected() {
    let outcome = Outcome::from_stderr("error parsing request: unexpected end\n");
    let starts = |start: &str| {
        let expect: Expect =
            serde_json::from_value(json!({"error": {"phase": "any", "stderr_starts": start}})).unwrap();
        judge_outcome(&expect.outcomes, &outcome).is_none()
    };
    assert!(starts("error parsing request: "));
    assert!(!starts("error reading request: ") && !starts("unexpected end"));
}

#[test]
fn a_probe_needs_the_feature_of_each_call_and_param_that_an_older_adapter_lacks() {
    for (keys, feature) in [
        (json!({"calls": [["read_column", "x"]]}), Feature::Probe),
        (json!({"calls": [["item_count"], ["read_batch", "x"]]}), Feature::BatchColumns),
        (json!({"calls": [["when", "x", "a", ["when", "y", "b", ["meet", "here", 2]]]]}), Feature::Rendezvous),
        (json!({"calls": [["add_typed_item", "x", "int64", "1"]]}), Feature::TypedValues),
        (json!({"number": 1}), Feature::TemplatedProbe),
    ] {
        let mut probe = keys;
        probe["type_name"] = "transform_probe".into();
        let config = json!({"pipeline_config": {"operators": {"p": probe}}});
        let case = json!({"title": "t", "config": config, "data": {}, "expect": {"error": {"phase": "any"}}});
        assert_eq!(Case::parse("", &case.to_string()).unwrap().needs, [Feature::Probe, feature].into(), "{probe}");
    }
}

#[test]
fn an_engine_that_keeps_either_value_of_a_refreshed_resource_fails() {
    let suite = Suite::embedded().unwrap();
    for case in suite.select(&["RESOURCE-13".to_owned()]).unwrap() {
        assert!(case.needs.contains(&Feature::Refresh));
        let scenario = case.scenario();
        let passes_without = |lost: Option<usize>| {
            let mut job = Job::new(scenario.config.to_string(), scenario.steps());
            job.resources = scenario.resources.as_deref().map(str::to_owned);
            lost.inspect(|&step| assert!(matches!(job.steps.remove(step), Step::Refresh { .. })));
            let observation = ReferenceDriver::new(Profile::STRICT).run(&job).unwrap();
            judge_requests(&case.expect, &observation, [1]).is_none()
        };
        assert_eq!([None, Some(0), Some(2)].map(passes_without), [true, false, false], "{}", case.id);
    }
}

#[test]
fn a_refresh_needs_resources_and_a_request_before_it() {
    for (resources, session) in [
        (json!(null), json!({"resources_before": {}, "before": [{}]})),
        (json!({}), json!({"resources_before": {}})),
        (json!({}), json!({"resources_before": [], "before": [{}]})),
    ] {
        let case = json!({"title": "t", "config": {}, "resources": resources, "data": {}, "session": session,
            "expect": {"error": {"phase": "any"}}});
        let error = Case::parse("", &case.to_string()).unwrap_err();
        assert!(error.contains("session.resources_before must be an object, and needs"), "{error}");
    }
}
