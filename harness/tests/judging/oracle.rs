use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pine_conform::engine::Job;
use pine_conform::judge::{CannotTell, Oracle, Verdict};
use pine_conform::model::{Expect, Observation, Scenario, Symptom};
use pine_reference::frame::StorageMode::Row;
use pine_reference::{Profile, Shortfall};
use serde_json::{Value, json};

fn scenario(operators: Value) -> Scenario {
    let names: Vec<_> = operators.as_object().unwrap().keys().collect();
    let config = json!({"pipeline_config": {"operators": operators}, "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"item_output": ["_source"]}});
    Scenario::new(&config.to_string(), r#"{"common": {}}"#)
}

/// Recalls named `r0`, `r1` and so on, of one row each.
fn recalls(count: usize) -> Scenario {
    scenario((0..count).map(|n| (format!("r{n}"), json!({"type_name": "recall_static", "items": [{}]}))).collect())
}

fn probe(calls: Value) -> Value {
    json!({"type_name": "transform_probe", "debug": true, "calls": calls})
}

fn lua(body: &str) -> Scenario {
    let script = format!("function f() {body} end");
    scenario(json!({"l": {"type_name": "transform_by_lua", "lua_script": script, "function_for_common": "f"}}))
}

fn rows(order: &[usize]) -> Value {
    json!({"common": {}, "items": Vec::from_iter(order.iter().map(|n| json!({"_source": format!("r{n}")})))})
}

/// One run for each of an adapter's results.
fn observed(results: Value) -> Observation {
    let mut job = Job::single(String::new(), String::new());
    job.steps = vec![job.steps[0].clone(); results.as_array().unwrap().len()];
    Observation::from_reply(&job, serde_json::from_value(json!({"reply": 0, "results": results})).unwrap())
}

fn answer(order: &[usize]) -> Value {
    json!({"output": rows(order).to_string()})
}

fn failure(phase: &str, text: &str) -> Value {
    json!({"error": {"phase": phase, "text": text}})
}

fn oracle() -> Oracle {
    Oracle::new(Profile::NULLABLE)
}

fn expect(json: Value) -> Expect {
    serde_json::from_value(json).unwrap()
}

fn in_words(verdict: Verdict) -> String {
    match verdict {
        Verdict::Allowed => "allowed".to_owned(),
        Verdict::Wrong(mismatch) => mismatch.differences[0].to_string(),
        Verdict::CannotTell(reason) => format!("cannot tell: {reason}"),
    }
}

fn verdict(oracle: &Oracle, scenario: &Scenario, results: Value) -> String {
    in_words(oracle.judge(scenario, Row, &observed(results)).unwrap())
}

#[test]
fn every_legal_order_is_allowed_and_a_wrong_answer_is_held_to_the_closest() {
    for order in [[0, 1, 2], [2, 0, 1]] {
        assert_eq!(verdict(&oracle(), &recalls(3), json!([answer(&order)])), "allowed");
    }
    let wrong = verdict(&oracle(), &recalls(3), json!([answer(&[2, 1, 7])]));
    assert_eq!(wrong, r#"items[2]._source: expected "r0", got "r7""#);
    let hidden = scenario(
        json!({"r0": {"type_name": "recall_static", "items": [{}]}, "r1": {"type_name": "recall_static", "items": [{}]},
        "cut": {"type_name": "filter_truncate", "top_n": 1}}),
    );
    let one_of_two = Vec::from_iter([0, 1, 2].map(|n| verdict(&oracle(), &hidden, json!([answer(&[n])])) == "allowed"));
    assert_eq!(one_of_two, [true, true, false]);
}

#[test]
fn an_answer_that_shows_its_order_is_judged_at_the_first_try() {
    let (mut oracle, most) = (oracle(), Arc::new(AtomicUsize::new(0)));
    let tries = most.clone();
    oracle.progress = Some(Arc::new(move |found| tries.store(found, Ordering::Relaxed)));
    let order = [11, 3, 7, 0, 9, 1, 10, 2, 8, 4, 6, 5];
    assert_eq!(verdict(&oracle, &recalls(12), json!([answer(&order)])), "allowed");
    assert_eq!(most.load(Ordering::Relaxed), 1);
}

#[test]
fn progress_counts_the_outcomes() {
    let (mut oracle, heard) = (oracle(), Arc::new(Mutex::new(Vec::new())));
    let counts = heard.clone();
    oracle.progress = Some(Arc::new(move |found| counts.lock().unwrap().push(found)));
    assert_eq!(oracle.allowed(&recalls(3), Row).unwrap().unwrap().alternatives().len(), 6);
    assert_eq!(*heard.lock().unwrap(), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn what_it_cannot_tell_has_a_typed_reason() {
    let reason = |oracle: &Oracle, scenario: &Scenario| oracle.allowed(scenario, Row).unwrap().unwrap_err();
    let own = scenario(json!({"own": {"type_name": "transform_price"}}));
    assert_eq!(reason(&oracle(), &own), CannotTell::Reference(Shortfall::UnknownOperator("transform_price".into())));
    assert!(matches!(reason(&oracle(), &lua("return ('x'):rep(2^30)")), CannotTell::Reference(Shortfall::Limit(_))));

    let mut hasty = oracle();
    hasty.timeout = Duration::from_millis(50);
    assert_eq!(reason(&hasty, &lua("while true do end")), CannotTell::Reference(Shortfall::OutOfTime));
    hasty.timeout = Duration::from_secs(1);
    assert_eq!(reason(&hasty, &recalls(12)), CannotTell::TooManySchedules);

    let [mut cancelled, mut closed] = [recalls(1), recalls(1)];
    (cancelled.session.cancel_after_ms, closed.session.closed_first) = (Some(1), true);
    assert_eq!(
        [cancelled, closed].map(|scenario| reason(&oracle(), &scenario)),
        [CannotTell::Timing, CannotTell::Timing]
    );
}

#[test]
fn a_crash_is_wrong_whatever_it_can_tell_and_in_any_request() {
    let own = scenario(json!({"own": {"type_name": "transform_price"}}));
    assert!(verdict(&oracle(), &own, json!([answer(&[])])).starts_with("cannot tell: it has no operator type"));
    assert_eq!(
        verdict(&oracle(), &own, json!([failure("crash", "boom")])),
        "expected a result or an error, got a crash"
    );
    assert_eq!(verdict(&oracle(), &recalls(12), json!([failure("crash", "boom")])), "expected a result, got a crash");

    let mut second = recalls(1);
    second.session.before.push(serde_json::value::to_raw_value(&json!({})).unwrap());
    assert_eq!(verdict(&oracle(), &second, json!([answer(&[7]), answer(&[0])])), "allowed");
    assert_eq!(
        verdict(&oracle(), &second, json!([failure("crash", ""), answer(&[0])])),
        "expected a result, got a crash"
    );
}

#[test]
fn every_run_of_the_request_is_judged() {
    let mut twice = recalls(1);
    twice.session.repeat = Some(2);
    assert_eq!(verdict(&oracle(), &twice, json!([answer(&[0]), answer(&[0])])), "allowed");
    assert_ne!(verdict(&oracle(), &twice, json!([answer(&[0]), answer(&[1])])), "allowed");
}

#[test]
fn an_unknown_type_is_an_error_only_for_an_author_who_expects_one() {
    let own = scenario(json!({"own": {"type_name": "transform_price"}}));
    let admits = |scenario: &Scenario, expected| in_words(oracle().admits(scenario, Row, &expect(expected)).unwrap());
    assert_eq!(admits(&own, json!({"error": {"phase": "load"}})), "allowed");
    assert!(admits(&own, json!({"error": {"phase": "execute"}})).starts_with("cannot tell"));
    // That excuses no other shortfall.
    assert!(admits(&lua("return ('x'):rep(2^30)"), json!({"error": {"phase": "load"}})).starts_with("cannot tell"));
    assert_eq!(
        admits(&recalls(2), json!({"any_of": [{"output": rows(&[1, 0])}, {"output": rows(&[0, 1])}]})),
        "allowed"
    );
    let in_order = Vec::from_iter(0..12);
    assert!(admits(&recalls(12), json!({"output": rows(&in_order)})).contains("_source: expected"));
}

#[test]
fn only_specified_wording_is_demanded() {
    let said =
        |scenario: &Scenario, phase, text| verdict(&oracle(), scenario, json!([failure(phase, text)])) == "allowed";
    let fails = scenario(json!({"p": probe(json!([["fail", "boom"]]))}));
    assert!(said(&fails, "execute", r#"operator "p": boom"#) && !said(&fails, "execute", r#"operator "p": bang"#));
    let raises = lua("error('boom')");
    assert!(said(&raises, "execute", r#"operator "l": bang"#));
    assert!(!said(&raises, "execute", r#"operator "m": bang"#) && !said(&raises, "load", r#"operator "l": bang"#));
    let no_field = scenario(json!({"s": {"type_name": "reorder_sort", "order": 1}}));
    assert!(said(&no_field, "load", "no") && said(&no_field, "execute", "no"));
}

#[test]
fn warnings_and_snapshots_are_judged_only_where_they_can_be_seen() {
    let warns = scenario(json!({"p": probe(json!([["set_warning", "careful"], ["set_common", "a", 1]]))}));
    let mut sighted = oracle();
    sighted.with_extras = true;
    let result = |warning: &str, input: Value, a: i32| {
        let snapshots = json!({"p": {"input": input, "output": {"common_writes": {"a": a}}}});
        observed(json!([{"output": rows(&[]).to_string(), "warnings": [warning], "snapshots": snapshots}]))
    };
    let symptom = |oracle: &Oracle, observation| match oracle.judge(&warns, Row, &observation).unwrap() {
        Verdict::Wrong(mismatch) => Some(mismatch.symptom),
        _ => None,
    };
    let careful = r#"operator "p": careful"#;
    assert_eq!(symptom(&sighted, result(careful, json!({}), 1)), None);
    assert_eq!(symptom(&sighted, result("other", json!({}), 1)), Some(Symptom::WrongWarnings));
    assert_eq!(symptom(&sighted, result(careful, json!({"x": 1}), 1)), Some(Symptom::WrongInputSnapshot));
    assert_eq!(symptom(&sighted, result(careful, json!({}), 2)), Some(Symptom::WrongOutputSnapshot));
    assert_eq!(symptom(&oracle(), result("other", json!({}), 2)), None);

    let allowed = oracle().allowed(&warns, Row).unwrap().unwrap();
    assert_eq!([true, false].map(|extras| allowed.expect(extras).warnings.is_some()), [true, false]);
    assert!(allowed.first_unexpected(&expect(json!({"output": rows(&[]), "warnings": []}))).is_some());
    // A failed request has no trace to hold them to.
    let fails = scenario(json!({"p": probe(json!([["fail", "boom"]]))}));
    let late = json!([{"error": {"phase": "execute", "text": "operator \"p\": boom"}, "warnings": ["any"]}]);
    assert_eq!(verdict(&sighted, &fails, late), "allowed");
}

#[test]
fn a_case_expects_no_warning_that_depends_on_the_schedule() {
    let sees_rows = json!({"type_name": "transform_probe", "calls": [["set_item", 0, "x", 1], ["set_warning", "w"]]});
    let racy = scenario(json!({"r0": {"type_name": "recall_static", "items": [{}]}, "p": sees_rows}));
    let expected = oracle().allowed(&racy, Row).unwrap().unwrap().expect(true);
    assert_eq!((expected.outcomes.len(), expected.warnings), (2, None));
    let steady = oracle().allowed(&recalls(2), Row).unwrap().unwrap().expect(true);
    assert_eq!((steady.outcomes.len(), steady.warnings), (2, Some(Vec::new())));
}

#[test]
fn another_profile_gives_another_answer() {
    let sets_common = scenario(json!({"r": {"type_name": "recall_static", "items": [], "set_common": {"a": 1}}}));
    assert_eq!(verdict(&oracle(), &sets_common, json!([answer(&[])])), "allowed");
    assert_eq!(
        verdict(&oracle().under(Profile::STRICT), &sets_common, json!([answer(&[])])),
        "expected an error, got a result"
    );
}

#[test]
fn of_several_wrong_fits_one_of_the_same_kind_or_with_the_right_outcome_is_shown() {
    let sees_rows = probe(json!([["set_item", 0, "x", 1], ["set_warning", "w"]]));
    let racy = scenario(json!({"r0": {"type_name": "recall_static", "items": [{}]}, "p": sees_rows}));
    assert!(verdict(&oracle(), &racy, json!([answer(&[5, 6, 7])])).starts_with("items: expected length 1"));
    assert!(verdict(&oracle(), &racy, json!([failure("execute", "other")])).starts_with("error.message"));

    let mut sighted = oracle();
    sighted.with_extras = true;
    let noisy = json!([{"output": rows(&[1, 0]).to_string(), "warnings": ["a", "b", "c"]}]);
    assert!(verdict(&sighted, &recalls(2), noisy).starts_with("warnings"));
}
