use pine_conform::case::{Case, Expect};
use pine_conform::compare::{differences, judge_outcome, judge_requests};
use pine_conform::outcome::{Observation, Outcome, read_exactly};
use pine_conform::protocol::Job;
use pine_conform::schedules;
use pine_reference::frame::StorageMode;
use pine_reference::{Profile, json};
use serde_json::json;

fn compared(expected: &str, actual: &str) -> Vec<String> {
    let found = differences("", &json::parse(expected).unwrap(), &read_exactly(actual).unwrap());
    found.iter().map(ToString::to_string).collect()
}

fn expect(json: serde_json::Value) -> Expect {
    serde_json::from_value(json).unwrap()
}

#[test]
fn the_expectations_spelling_decides_how_numbers_compare() {
    for (expected, actual, same) in [
        ("1", "1.0", true),
        ("1.0", "1", true),
        ("1000000000000000", "1e+15", true),
        ("9007199254740993", "9007199254740993", true),
        ("9007199254740993", "9007199254740992", false),
        ("9007199254740993", "9.007199254740993E15", true),
        ("9007199254740992", "9007199254740993.0", false),
        ("9223372036854775807", "9223372036854775808", false),
        ("1234567890123456768", "1234567890123456800", false),
        ("1.2345678901234568e18", "1234567890123456800", true),
        ("1.2345678901234568e18", "1234567890123456768", true),
        ("1.2345678901234568e18", "1.2345678901234568E18", true),
        ("0.3", "0.30000000000000004", false),
        ("-0.0", "-0", true),
        ("-0.0", "0", false),
        ("0", "-0", false),
        ("[9007199254740993, -0.0]", "[9007199254740993.0, -0.0]", true),
        ("1", "true", false),
        ("1", "\"1\"", false),
        ("[]", "{}", false),
    ] {
        assert_eq!(compared(expected, actual).is_empty(), same, "{expected} against {actual}");
    }
}

#[test]
fn missing_and_null_differ_both_ways() {
    assert_eq!(
        compared(r#"{"items": [{}]}"#, r#"{"items": [{"price": null}]}"#),
        ["items[0].price: expected missing, got null"]
    );
    assert_eq!(
        compared(r#"{"common": {"a b": null}}"#, r#"{"common": {}}"#),
        [r#"common["a b"]: expected null, got missing"#]
    );
}

#[test]
fn a_summary_changes_when_any_difference_does_and_not_with_an_address() {
    let expected = expect(json!({"output": {"common": {"a": 1, "b": 1}, "items": []}}));
    let summary = |b: &str| {
        let outcome = Outcome::from_stdout(&json!({"common": {"a": 2, "b": b}, "items": []}).to_string());
        judge_outcome(&expected.outcomes, &outcome).unwrap().summary()
    };
    // Baselines hold these digests, so this one must never change.
    assert_eq!(summary("x"), "common.a: expected 1, got 2 (and 1 more, #95c97b)");
    assert_ne!(summary("x"), summary("y"));
    assert_eq!(summary("table: 0x7f9518000bd0"), summary("table: 0x7fe0a0000bd0"));
}

#[test]
fn an_error_must_match_in_all_that_the_case_gives() {
    let outcome = Outcome::from_stderr("execution error: pine: execution error in operator \"s\": boom\n");
    for (error, passes) in [
        (json!({"phase": "execute", "message": "operator \"s\": boom"}), true),
        (json!({"phase": "execute", "message": "operator \"s\": boo"}), false),
        (json!({"phase": "load", "message": "operator \"s\": boom"}), false),
        (json!({"phase": "execute", "operator": "s"}), true),
        (json!({"phase": "execute", "operator": "t"}), false),
        (json!({"phase": "any"}), true),
        (json!({"phase": "any", "stderr": "execution error: operator \"s\": boom"}), false),
    ] {
        assert_eq!(judge_outcome(&expect(json!({"error": error})).outcomes, &outcome).is_none(), passes, "{error}");
    }
}

#[test]
fn nothing_but_an_error_passes_for_any_error() {
    let any = expect(json!({"error": {"phase": "any"}}));
    let result = Outcome::from_stdout(r#"{"common": {}, "items": []}"#);
    for outcome in
        [result, Outcome::from_stderr("panic: oops"), Outcome::from_stdout("?"), Outcome::TimedOut, Outcome::Flooded]
    {
        assert!(judge_outcome(&any.outcomes, &outcome).is_some(), "{outcome:?}");
    }
}

#[test]
fn what_is_expected_beside_the_outcome_is_compared_too() {
    let empty = json!({"common": {}, "items": []});
    let reply = json!({"reply": 0,
        "results": [{"output": empty.to_string(), "warnings": ["operator \"b\": y", "operator \"a\": x"],
            "snapshots": {"a": {"input": {"common": {"u": null}}, "output": {"removed_items": [2, 0]}}}}],
        "events": [{"probe": "p", "event": "execute", "saw": [2]}, {"probe": "p", "event": "execute", "saw": [1]},
            {"probe": "q", "event": "close"}]});
    let observed =
        Observation::from_reply(&Job::single(String::new(), String::new()), serde_json::from_value(reply).unwrap());
    for (key, expected, passes) in [
        ("warnings", json!(["operator \"a\": x", "operator \"b\""]), true),
        ("warnings", json!(["operator \"a\": x"]), false),
        ("warnings", json!(["operator \"a\": x", "operator \"b\": z"]), false),
        ("snapshots", json!({"a": {"input": {"common": {"u": null}}}, "b": {"input": null}}), true),
        ("snapshots", json!({"a": {"input": {"common": {}}}}), false),
        ("snapshots", json!({"a": {"output": {"removed_items": [0, 2]}}}), true),
        ("snapshots", json!({"a": {"output": {"removed_items": [0, 1]}}}), false),
        ("probes", json!({"p": {"saw": [[1], [2]], "closes": 0}, "q": {"life": ["close"]}}), true),
        ("probes", json!({"p": {"saw": [[1], [1]]}}), false),
        ("probes", json!({"p": {"executes": 1}}), false),
        ("sent", json!([]), true),
        ("sent", json!([{"path": "/execute"}]), false),
    ] {
        let expectation = expect(json!({"output": empty, key: expected}));
        assert_eq!(judge_requests(&expectation, &observed, [0]).is_none(), passes, "{key}: {expected}");
    }
}

#[test]
fn a_case_that_only_one_schedule_passes_is_rejected() {
    let recall = |a| json!({"type_name": "recall_static", "items": [{"a": a}]});
    let order = |a, b| json!({"output": {"common": {}, "items": [{"a": a}, {"a": b}]}});
    let unexpected = |expect| {
        let config = json!({"pipeline_config": {"operators": {"r": recall(1), "s": recall(2)}},
            "pipeline_group": {"main": {"pipeline": ["r", "s"]}}, "flow_contract": {"item_output": ["a"]}});
        let case = json!({"title": "t", "config": config, "data": {"common": {}}, "expect": expect});
        let case = Case::parse("c", &case.to_string()).unwrap();
        let allowed = schedules::allowed_for(&case, Profile::STRICT, StorageMode::Row).unwrap().unwrap();
        schedules::first_unexpected(&case, &allowed).map(|mismatch| mismatch.differences[0].to_string())
    };
    assert_eq!(unexpected(order(1, 2)).as_deref(), Some("items[0].a: expected 1, got 2"));
    assert_eq!(unexpected(json!({"any_of": [order(1, 2), order(2, 1)]})), None);
}
