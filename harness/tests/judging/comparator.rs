use pine_conform::engine::Job;
use pine_conform::judge::{Baseline, differences, judge, judge_outcome, judge_requests};
use pine_conform::model::{Case, CaseResult, Expect, Observation, Outcome, Status};
use pine_conform::support::exact::read_exactly;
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
            {"probe": "q", "event": "close"}, {"probe": "r", "event": "init", "params": ["k"]},
            {"probe": "r", "event": "metadata", "item_input": ["x"]}]});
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
        (
            "probes",
            json!({"r": {"life": ["init", "metadata"], "params": ["k"], "metadata": {"item_input": ["x"]}}}),
            true,
        ),
        ("probes", json!({"r": {"life": ["metadata", "init"]}}), false),
        ("warnings", json!(["operator \"a\": x", "operator \"c\""]), false),
        ("sent", json!([]), true),
        ("sent", json!([{"path": "/execute"}]), false),
    ] {
        let expectation = expect(json!({"output": empty, key: expected}));
        assert_eq!(judge_requests(&expectation, &observed, [0]).is_none(), passes, "{key}: {expected}");
    }
}

fn result(a: serde_json::Value) -> serde_json::Value {
    json!({"output": {"common": {"a": a}, "items": []}})
}

fn summary(expected: serde_json::Value, outcome: &Outcome) -> String {
    judge_outcome(&expect(expected).outcomes, outcome).unwrap().summary()
}

fn giving(a: serde_json::Value) -> Outcome {
    Outcome::from_stdout(&result(a)["output"].to_string())
}

/// Baselines keep these lines, so a change in any of them would make an entry stale.
#[test]
fn summaries_stay_as_baselines_have_them() {
    let error = Outcome::from_stderr("execution error: two\nlines\n");
    let (long, many) = (|letter: &str, count| json!(letter.repeat(count)), |a: i32| json!(vec![a; 150]));
    let either = json!({"any_of": [{"error": {"phase": "load"}}, result(json!([1, 1]))]});
    for (expected, outcome, line) in [
        (result(json!(1)), giving(json!(2)), "common.a: expected 1, got 2".to_owned()),
        (result(json!(1)), error.clone(), r"expected a result, got the error `two\nlines`".to_owned()),
        (result(json!(1)), Outcome::TimedOut, "expected a result, got no answer in time".to_owned()),
        (either.clone(), error, r"error.phase: expected load, got `two\nlines` in another phase".to_owned()),
        (result(json!([1])), giving(json!([1, 2])), "common.a: expected length 1, got 2 (and 1 more, #".to_owned()),
        (either, giving(json!([2, 2])), "common.a[0]: expected 1, got 2 (and 1 more, #".to_owned()),
        (result(many(1)), giving(many(2)), "common.a[0]: expected 1, got 2 (and 99 more, #".to_owned()),
        (result(json!({"": 1})), giving(json!({"": 2})), r#"common.a[""]: expected 1, got 2"#.to_owned()),
        (result(json!({"b_c": 1})), giving(json!({"b_c": 2})), "common.a.b_c: expected 1, got 2".to_owned()),
        (result(json!(1)), giving(json!("0x1234567 z")), r#"common.a: expected 1, got "0x1234567 z""#.to_owned()),
        (result(json!(1)), giving(json!("0x12345678 z")), r#"common.a: expected 1, got "0x... z""#.to_owned()),
        (result(json!(1)), giving(long("x", 238)), format!("common.a: expected 1, got {}", long("x", 238))),
        (result(json!(1)), giving(long("x", 239)), format!("common.a: expected 1, got \"{}... (#", "x".repeat(239))),
    ] {
        let found = summary(expected, &outcome);
        assert!(if line.ends_with('#') { found.starts_with(&line) } else { found == line }, "{found}");
    }
}

#[test]
fn a_diff_shows_what_the_engine_did_and_is_cut_short() {
    let diff = |outcome| judge_outcome(&expect(result(json!(1))).outcomes, &outcome).unwrap().to_failure().diff;
    assert!(diff(giving(json!(2))).ends_with("+  \"output\": {\"common\": {\"a\": 2}, \"items\": []}\n }\n"));
    assert!(diff(giving(json!("x".repeat(9000)))).ends_with("x\n[...]\n"));
}

#[test]
fn a_value_that_nobody_expected_is_marked_as_surplus() {
    let found = differences("", &json::parse(r#"{"a": 1}"#).unwrap(), &json::parse(r#"{"b": 1}"#).unwrap());
    assert_eq!(Vec::from_iter(found.iter().map(|difference| difference.is_surplus)), [false, true]);
}

/// One request before the case's own, which runs twice with one beside it. They should give 1, 2 and 3.
fn session(judges_others: bool) -> Case {
    let mut expected = result(json!(2));
    if judges_others {
        (expected["before"], expected["beside"]) = (json!([result(json!(1))]), json!([result(json!(3))]));
    }
    let session = json!({"before": [{}], "repeat": 2, "beside": [{}]});
    let case = json!({"title": "t", "config": {}, "data": {}, "session": session, "expect": expected});
    Case::parse("c", &case.to_string()).unwrap()
}

#[test]
fn each_answer_of_a_session_is_judged_if_the_case_says_what_it_should_be() {
    let verdict = |case: &Case, answers: [i32; 5]| {
        let mut observation = Observation::default();
        observation.runs = answers.map(|a| if a < 0 { Outcome::TimedOut } else { giving(json!(a)) }.into()).into();
        judge(case, &observation).map_or("right".to_owned(), |mismatch| mismatch.summary())
    };
    for (answers, with_others, without) in [
        ([1, 2, 3, 2, 3], "right", "right"),
        ([9, 2, 3, 2, 3], "before[0].common.a: expected 1, got 9", "right"),
        ([1, 2, 3, 2, 9], "beside[0].common.a: expected 3, got 9", "right"),
        ([1, 2, 3, 9, 3], "common.a: expected 2, got 9", "common.a: expected 2, got 9"),
        ([-1, 2, 3, 2, 3], "expected a result, got no answer in time", "expected a result, got no answer in time"),
    ] {
        assert_eq!([true, false].map(|judged| verdict(&session(judged), answers)), [with_others, without]);
    }
    let lopsided = session(true).source.replace(r#""beside":[{}]"#, r#""beside":[]"#);
    assert!(Case::parse("c", &lopsided).unwrap_err().contains("must match the session's requests"));
}

#[test]
fn in_a_baseline_a_crash_and_a_time_out_stand_for_each_other_and_for_nothing_else() {
    let status = |recorded: &str, outcome: Outcome| {
        let entry = json!({"case": "c", "fails": format!("expected a result, got {recorded}"), "reason": "r"});
        let mut baseline = Baseline::empty("e", Profile::STRICT);
        baseline.known.push(serde_json::from_value(entry).unwrap());
        let failed = json!({"case": "c", "storage": "row", "level": "must", "status": "fail"});
        let mut failed: CaseResult = serde_json::from_value(failed).unwrap();
        failed.failure = judge_outcome(&expect(result(json!(1))).outcomes, &outcome).map(|found| found.to_failure());
        baseline.apply(&mut failed);
        failed.status
    };
    assert_eq!(status("a crash", Outcome::TimedOut), Status::Known);
    assert_eq!(status("no answer in time", Outcome::Crash(String::new())), Status::Known);
    assert_eq!(status("a crash", Outcome::Flooded), Status::Stale);
}
