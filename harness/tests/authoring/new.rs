use serde_json::{Value, json};

use crate::support::*;

const NEW: &str = "new case.json --config config.json --request request.json";

fn inputs(config: Value, values: Value) -> Folder {
    let folder = Folder::new();
    folder.write("config.json", config).write("request.json", rows(values));
    folder
}

#[test]
fn a_new_case_is_canonical_keeps_spellings_and_passes() {
    let folder = inputs(sort(), json!([]));
    folder.write(
        "request.json",
        "\u{feff}{\"common\": {},\r\n\t\"items\": [{\"x\": 1.50}, {\"x\": 9007199254740993}, {\"x\": 1E2}]}",
    );
    folder.run("new cases/best-first -config config.json -request=request.json", 0);
    assert_says(&folder.text("cases/best-first.json"), &[r#"[{"x": 1.50}, {"x": 9007199254740993}, {"x": 1E2}]"#]);
    let case = folder.json("cases/best-first.json");
    assert_eq!((&case["title"], case.get("profiles")), (&json!("Best first"), None));
    assert_eq!(case["expect"], output(json!([9007199254740993_i64, 100, 1.5])));
    folder.run("fmt --check cases", 0);
    folder.run("run --cases cases --profile nullable", 0);
}

#[test]
fn without_a_file_the_case_is_printed() {
    let said = inputs(sort(), json!([1, 2])).run("new --config config.json --request request.json --title T", 0);
    assert_eq!(serde_json::from_str::<Value>(&said).unwrap()["expect"], output(json!([2, 1])));
}

#[test]
fn a_case_is_held_to_one_profile_where_they_differ() {
    let folder = inputs(sort(), json!([null]));
    assert_says(&folder.run(NEW, 2), &["the profiles differ", "--profile nullable"]);
    assert!(!folder.path("case.json").exists());
    assert_says(
        &folder.run(&format!("{NEW} --profile strict"), 0),
        &["holds only under strict; under nullable", &format!("expects the error `{NIL_X}`")],
    );
    let case = folder.json("case.json");
    assert_eq!(case["profiles"], json!(["strict"]));
    assert_eq!(case["expect"], json!({"error": {"phase": "execute", "message": NIL_X}}));
}

#[test]
fn a_requirement_of_one_profile_sets_the_profile() {
    let folder = inputs(sort(), json!([1]));
    folder.write("spec.md", "- **A-1** (must, design, nullable) Text.\n");
    assert_says(&folder.run(&format!("{NEW} --spec spec.md --covers A-2"), 2), &["no requirement \"A-2\""]);
    folder.run(&format!("{NEW} --spec spec.md --covers a-1"), 0);
    assert_eq!(folder.json("case.json")["profiles"], json!(["nullable"]));
}

#[test]
fn schedules_that_differ_give_any_of_and_a_warning() {
    let folder = inputs(two_recalls(), json!([]));
    assert_says(&folder.run(NEW, 0), &["warning: the outcome depends on the schedule"]);
    let both = json!({"any_of": [output(json!([1, 2])), output(json!([2, 1]))]});
    assert_eq!(folder.json("case.json")["expect"], both);

    let engine = folder.runner(&format!("echo '{}'", rows(json!([2, 1]))));
    folder.run(&format!("{NEW} --force {engine}"), 0);
    assert_eq!(folder.json("case.json")["expect"], both);
}

#[test]
fn unspecified_wording_is_left_out_and_needs_are_filled_in() {
    let folder = inputs(lua("return x + {}"), json!([1]));
    folder.write("resources.json", "{}").run(&format!("{NEW} -static-resources resources.json"), 0);
    let case = folder.json("case.json");
    assert_eq!(case["expect"], json!({"error": {"phase": "execute", "operator": "script"}}));
    assert_eq!(case["needs"], json!(["lua", "resources"]));
}

#[test]
fn an_engines_numbers_are_recorded_so_that_it_passes() {
    let folder = inputs(sort(), json!([1]));
    let numbers =
        ["-0", "1.0", "9.007199254740993E15", "1234567890123456800", "18446744073709551615", "1e21", "5e-324"];
    let items = numbers.map(|number| format!("{{\"x\": {number}}}")).join(",");
    let engine = folder.runner(&format!(r#"echo '{{"common": {{}}, "items": [{items}]}}'"#));
    assert_says(&folder.run(&format!("{NEW} {engine}"), 0), &["the reference disagrees"]);
    assert_says(&folder.text("case.json"), &["-0.0", "9007199254740993", r#""profiles": ["nullable"]"#]);
    folder.run(&format!("run --cases case.json {engine}"), 0);
}

#[test]
fn what_no_case_may_expect_is_not_recorded() {
    let count = r#"echo >> runs; echo "{\"common\": {\"n\": $(($(wc -l < runs) / 3))}, \"items\": []}""#;
    let by_mode = r#"echo "{\"common\": {\"n\": $(grep -c column "$2")}, \"items\": []}""#;
    for (script, flags, cause) in [
        ("echo boom >&2; exit 3", "", "crashed"),
        ("exec sleep 60", "--timeout 2", "no answer in time"),
        ("echo garbage", "", "no JSON result"),
        ("echo '{\"common\": {}}'", "", "not just common"),
        (by_mode, "", "the storage modes disagree"),
        (count, "", "changes from run to run"),
    ] {
        let folder = inputs(sort(), json!([1]));
        assert_says(&folder.run(&format!("{NEW} {} {flags}", folder.runner(script)), 2), &[cause]);
        assert!(!folder.path("case.json").exists());
    }
}

#[test]
fn the_references_own_limits_are_not_recorded() {
    let of_type = |operator| config(json!({"op": operator}));
    for config in [
        lua("return string.rep('x', 2^30)"),
        of_type(json!({"type_name": "transform_of_our_own"})),
        of_type(json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": 0,
                "allow_private": true})),
    ] {
        assert_says(&inputs(config, json!([1])).run(NEW, 2), &["the reference cannot answer"]);
    }
}

#[test]
fn a_file_is_replaced_only_with_force() {
    let folder = inputs(sort(), json!([1]));
    let mine = case(sort(), json!([2]), output(json!([2])));
    assert_says(&folder.write("case.json", &mine).run(NEW, 2), &["case.json", "--force"]);
    assert_eq!(folder.json("case.json"), mine);
    folder.run(&format!("{NEW} --force"), 0);
    assert_eq!(folder.json("case.json")["expect"], output(json!([1])));
}

#[test]
fn every_broken_input_is_named() {
    let folder = Folder::new();
    folder.write("config.json", "{\n// why\n}").write("request.json", r#"{"common": {}, "common": {}}"#);
    assert_says(
        &folder.run(NEW, 2),
        &["config.json: JSON has no comments at line 2", "request.json: line 1: duplicate key"],
    );
}

#[test]
fn a_misspelt_key_of_the_request_gets_a_warning() {
    let folder = inputs(sort(), json!([]));
    folder.write("request.json", json!({"common": {}, "itmes": [{"x": 1}]}));
    let warning = r#"warning: the request has the key "itmes", which engines ignore; did you mean "items"?"#;
    for command in [NEW, "check request.json", "check case.json"] {
        assert_says(&folder.run(command, 0), &[warning]);
    }
}

#[test]
fn recalls_with_too_many_orders_are_pinned_to_one() {
    let recall = |x| json!({"type_name": "recall_static", "items": [{"x": x}], "$metadata": {"item_output": ["x"]}});
    let recalls = |count| (0..count).map(|x| (format!("r{x}"), recall(x))).collect();
    let folder = inputs(config(recalls(9)), json!([]));
    assert_says(&folder.run(NEW, 0), &["the case pins them to this one with `sources`"]);
    let case = folder.json("case.json");
    assert_eq!(case["config"]["pipeline_config"]["operators"]["r8"]["sources"], json!(["r7"]));
    assert_eq!(case["expect"], output((0..9).collect()));
    folder.run("check case.json --deny-warnings", 0);

    folder.write("config.json", config(recalls(4))).run(&format!("{NEW} --force"), 0);
    assert_eq!(folder.json("case.json")["expect"]["any_of"].as_array().unwrap().len(), 24);
}

#[test]
fn an_error_that_reads_like_a_limit_of_the_reference_is_an_ordinary_one() {
    let folder = inputs(lua("error('over the limit of 5 items')"), json!([1]));
    folder.run(NEW, 0);
    assert_eq!(folder.json("case.json")["expect"], json!({"error": {"phase": "execute", "operator": "script"}}));
}

#[test]
fn an_operator_that_the_reference_lacks_is_not_recorded_as_an_error() {
    let folder = inputs(config(json!({"own": {"type_name": "transform_price"}})), json!([1]));
    assert_says(&folder.run(NEW, 2), &[r#"no operator type "transform_price"; record it from an engine"#]);
}

#[test]
fn a_case_that_asserts_nothing_draws_a_warning() {
    let (folder, new) = (Folder::new(), "new --config config.json --request request.json");
    folder.write("config.json", with(sort(), "flow_contract", json!({}))).write("request.json", rows(json!([1, 2])));
    assert_says(&folder.run(new, 0), &["asserts nothing", "declares no common_output or item_output"]);
    assert!(!folder.write("config.json", sort()).run(new, 0).contains("warning"));
}

#[test]
fn a_case_for_one_profile_names_the_switch_that_it_depends_on() {
    let folder = Folder::new();
    folder.write("config.json", sort()).write("request.json", rows(json!([null])));
    folder.run("new case.json --config config.json --request request.json --profile strict", 0);
    assert_eq!(folder.json("case.json")["switches"], json!(["nullable_inputs"]));
}
