use serde_json::{Value, json};

use crate::support::*;

/// The expectation after blessing, which must then pass.
#[track_caller]
fn blessed(case: Value) -> Value {
    let folder = Folder::new();
    assert_says(&folder.write("case.json", case).run("bless case.json", 0), &["1 blessed"]);
    assert_says(&folder.run("bless case.json", 0), &["0 blessed, 0 refused, 1 passing"]);
    folder.json("case.json")["expect"].clone()
}

#[track_caller]
fn assert_refused(folder: &Folder, case: Value, flags: &str, cause: &str) {
    assert_says(&folder.write("case.json", &case).run(&format!("bless case.json {flags}"), 1), &["refused:", cause]);
    assert_eq!(folder.text("case.json"), case.to_string());
}

#[test]
fn only_the_expect_of_a_failing_case_changes() {
    let text = |expected: &str| {
        let data = r#"{"common":{},   "items":[{"x":1.50},{"x":2.0}]}"#;
        let expect = format!(r#"{{"output": {{"items": [{{"x": 2.0}}, {{"x": {expected}}}], "common": {{}}}}}}"#);
        format!("{{\"data\":{data},\r\n\"expect\": {expect},\r\n\t\"title\":\"\\u0041\",\"config\":{}}}", sort())
    };
    let folder = Folder::new();
    folder.write("cases/fails.json", text("7")).write("cases/passes.json", text("15e-1"));
    assert_says(&folder.run("bless cases --dry-run", 1), &["-\"expect\"", "+\"expect\"", "1 to bless"]);
    assert_eq!(folder.text("cases/fails.json"), text("7"));

    assert_says(&folder.run("bless cases cases/fails.json", 0), &["1 blessed, 0 refused, 1 passing"]);
    assert_eq!(folder.text("cases/fails.json"), text("1.5"));
    assert_eq!(folder.text("cases/passes.json"), text("15e-1"));
}

#[test]
fn a_canonical_case_stays_canonical() {
    let folder = Folder::new();
    folder.write("case.json", case(sort(), (0..40).collect(), output(json!([])))).run("fmt case.json", 0);
    folder.run("bless case.json", 0);
    folder.run("fmt --check case.json", 0);
}

#[test]
fn an_error_is_expected_in_as_much_detail_as_before() {
    let line = format!("execution error: pine: execution error in {NIL_X}");
    for (before, after) in [
        (json!({"phase": "load"}), json!({"phase": "execute"})),
        (json!({"phase": "execute", "operator": "old"}), json!({"phase": "execute", "operator": "sort"})),
        (json!({"phase": "any", "message": "old"}), json!({"phase": "any", "message": NIL_X})),
        (json!({"phase": "execute", "stderr": "old"}), json!({"phase": "execute", "stderr": line})),
    ] {
        let case = with(case(sort(), json!([null]), json!({"error": before})), "profiles", json!(["strict"]));
        assert_eq!(blessed(case), json!({"error": after}));
    }
    let unspecified = case(lua("return x + {}"), json!([1]), json!({"error": {"phase": "execute", "message": "old"}}));
    assert_eq!(blessed(unspecified), json!({"error": {"phase": "execute", "operator": "script"}}));
}

#[test]
fn extras_are_updated_and_none_is_added() {
    let probe = |label: &str| {
        json!({"type_name": "transform_probe", "label": label, "debug": true, "$metadata": {"item_input": ["x"]},
            "calls": [["read_column", "x"], ["set_warning", "new"]]})
    };
    let expect = |text: &str, x: i32| {
        json!({"output": rows(json!([5])), "warnings": ["operator \"a\"", format!("operator \"b\": {text}")],
            "snapshots": {"a": {"input": {"items": [{"x": x}]}}}, "probes": {"b": {"executes": 1, "saw": [[[x]]]}}})
    };
    let probes = config(json!({"a": probe("a"), "b": probe("b")}));
    assert_eq!(blessed(case(probes, json!([5]), expect("old", 4))), expect("new", 5));
}

#[test]
fn a_case_that_fails_on_some_schedule_gets_any_of() {
    let (first, second) = (output(json!([1, 2])), output(json!([2, 1])));
    assert_eq!(blessed(case(two_recalls(), json!([]), first.clone())), json!({"any_of": [first, second]}));
    let stale = json!({"any_of": [second, output(json!([3]))]});
    assert_eq!(blessed(case(two_recalls(), json!([]), stale)), json!({"any_of": [second, first]}));
}

#[test]
fn an_alternative_for_the_other_profile_stays() {
    let nil = json!({"error": {"phase": "execute", "message": NIL_X.replace("sort", "script")}});
    let stale = json!({"any_of": [nil, output(json!([0]))]});
    assert_eq!(blessed(case(lua("return 7"), json!([null]), stale)), json!({"any_of": [nil, output(json!([7]))]}));
}

#[test]
fn a_change_that_would_break_the_other_profile_is_refused() {
    let folder = Folder::new();
    assert_refused(&folder, case(lua("return 7"), json!([null]), output(json!([7]))), "", "would fail under nullable");

    let engine = folder.runner(&format!("echo '{}'", rows(json!([9]))));
    let case = case(sort(), json!([1]), output(json!([1])));
    assert_refused(&folder, case.clone(), engine, "record it with `pine-conform accept`");
    folder.write("case.json", with(case, "profiles", json!(["nullable"])));
    assert_says(&folder.run(&format!("bless case.json {engine}"), 0), &["the reference disagrees"]);
    assert_eq!(folder.json("case.json")["expect"], output(json!([9])));
}

#[test]
fn a_crash_and_storage_modes_that_disagree_are_refused() {
    let by_mode = r#"echo "{\"common\": {}, \"items\": [{\"x\": $(grep -c column "$2")}]}""#;
    for (script, cause) in [("kill -9 $$", "crashed"), (by_mode, "the storage modes disagree")] {
        let (folder, case) = (Folder::new(), case(sort(), json!([1]), output(json!([1]))));
        assert_refused(&folder, with(case, "profiles", json!(["nullable"])), folder.runner(script), cause);
    }
}

#[test]
fn the_reference_does_not_bless_a_case_of_a_teams_own_operator() {
    let own = case(config(json!({"op": {"type_name": "boost"}})), json!([1]), output(json!([2])));
    assert_refused(&Folder::new(), own, "", "no operator type \"boost\"");
}

#[test]
fn an_adapter_can_be_the_source() {
    let folder = Folder::new();
    let adapter = format!("{} adapter", shlex::try_quote(env!("CARGO_BIN_EXE_pine-conform")).unwrap());
    folder.write("case.json", case(sort(), json!([1, 2]), output(json!([]))));
    folder.run(&format!("bless case.json --adapter {}", shlex::try_quote(&adapter).unwrap()), 0);
    assert_eq!(folder.json("case.json")["expect"], output(json!([2, 1])));
}

#[test]
fn broken_files_are_all_named_and_nothing_changes() {
    let (folder, failing) = (Folder::new(), case(sort(), json!([1]), output(json!([]))));
    folder.write("cases/a.json", "{").write("cases/b.json", &failing).write("cases/c.json", "");
    assert_says(&folder.run("bless cases", 2), &["a.json", "c.json"]);
    assert_eq!(folder.json("cases/b.json"), failing);
}

#[test]
fn running_no_case_is_an_error() {
    let folder = Folder::new();
    folder.write("case.json", with(case(sort(), json!([1]), output(json!([]))), "profiles", json!(["strict"])));
    assert_says(&folder.run("bless case.json --profile nullable", 2), &["not part of the nullable profile"]);
}
