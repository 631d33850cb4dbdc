use serde_json::{Value, json};

use crate::support::*;

const IMPORT: &str = "import fixtures --out cases";

fn pipeline(config: Value, values: Value, expected: Value) -> Value {
    json!({"name": "Flow", "config": config, "cases": [{"name": "One", "request": rows(values), "expected": expected}]})
}

fn error(config: Value, values: Value, part: &str) -> Value {
    json!({"config": config, "request": rows(values), "expected_error": {"message_contains": part}})
}

/// What the import says, and the case if it made one.
#[track_caller]
fn import(fixture: Value, status: i32) -> (String, Option<Value>) {
    let folder = Folder::new();
    let said = folder.write("fixtures/f.json", fixture).run(IMPORT, status);
    let file = ["cases/f.json", "cases/f/one.json"].into_iter().find(|file| folder.path(file).exists());
    if status == 0 {
        folder.run("run --cases cases --profile nullable", 0);
        folder.run("fmt --check cases", 0);
    }
    (said, file.map(|file| folder.json(file)))
}

#[test]
fn what_a_pipeline_fixture_leaves_out_is_completed() {
    let (_, case) = import(pipeline(lua("return x + 0.2"), json!([5, 0.8]), json!({"items": [{}, {"x": 1.0}]})), 0);
    let case = case.unwrap();
    assert_eq!(case["expect"], output(json!([5.2, 1.0])));
    assert_eq!((&case["title"], &case["needs"]), (&json!("Flow: One"), &json!(["lua"])));
}

#[test]
fn a_rounded_number_is_made_exact_and_listed() {
    let (said, case) = import(pipeline(lua("return x + 0.2"), json!([0.1]), rows(json!([0.3]))), 1);
    assert_says(&said, &["doubtful: a number is right only within rounding"]);
    assert_eq!(case.unwrap()["expect"], output(json!([0.30000000000000004])));
}

#[test]
fn a_fixture_that_the_reference_fails_keeps_its_own_expectation() {
    let (said, case) = import(pipeline(sort(), json!([1, 2]), rows(json!([1, 2]))), 1);
    assert_says(&said, &["f.json: One: doubtful: the reference disagrees: items[0].x: expected 1, got 2"]);
    assert_eq!(case.unwrap()["expect"], output(json!([1, 2])));
}

#[test]
fn a_teams_own_operator_comes_along_if_the_fixture_is_whole() {
    let own = || config(json!({"op": {"type_name": "boost"}}));
    let (said, case) = import(pipeline(own(), json!([1]), rows(json!([2]))), 1);
    assert_says(&said, &["no operator type \"boost\""]);
    assert_eq!(case.unwrap()["profiles"], json!(["nullable"]));
    let (said, case) = import(pipeline(own(), json!([1]), json!({"items": [{}]})), 1);
    assert_says(&said, &["not converted: it says nothing of the output \"x\""]);
    assert_eq!(case, None);
}

#[test]
fn a_free_order_becomes_any_of() {
    let fixture = pipeline(two_recalls(), json!([]), rows(json!([1, 2])));
    let (_, case) = import(with(fixture.clone(), "strict_order", json!(false)), 0);
    assert_eq!(case.unwrap()["expect"], json!({"any_of": [output(json!([1, 2])), output(json!([2, 1]))]}));
    assert_says(&import(with(fixture, "strict_order", json!(true)), 1).0, &["depends on the schedule"]);
}

#[test]
fn part_of_an_error_is_completed_only_if_the_reference_agrees() {
    let (_, case) = import(error(sort(), json!(["a"]), "CANNOT convert"), 0);
    let message = "operator \"sort\": reorder_sort: item[0].x: cannot convert string to float64";
    assert_eq!(case.unwrap()["expect"], json!({"error": {"phase": "execute", "message": message}}));

    for (values, instead) in [(json!(["a"]), message), (json!([1]), "gives a result")] {
        let (said, case) = import(error(sort(), values, "other words"), 1);
        assert_says(&said, &["not converted", "`other words`", instead]);
        assert_eq!(case, None);
    }
    let (said, case) = import(error(lua("return x + {}"), json!([1]), "arithmetic"), 1);
    assert_says(&said, &["doubtful: the wording of this error is unspecified"]);
    assert_eq!(case.unwrap()["expect"], json!({"error": {"phase": "execute", "operator": "script"}}));
}

#[test]
fn an_operator_fixture_becomes_a_pipeline_of_one() {
    let fixture = |operator: &str, params: Value, items: Value, expected: Value| {
        json!({"operator": operator, "cases": [{"name": "One", "params": params, "expected": expected,
            "metadata": {"item_input": ["x"], "item_output": ["y"]}, "input": {"common": {}, "items": items}}]})
    };
    let script = json!({"lua_script": "function f() return x or 0 end", "function_for_item": "f"});
    for (operator, params, items, calls, result) in [
        (
            "reorder_sort",
            json!({"order": "asc"}),
            json!([{"x": 2}, {"x": 3}, {"x": 1}]),
            json!({"item_order": [2, 0, 1]}),
            json!([{"x": 1}, {"x": 2}, {"x": 3}]),
        ),
        (
            "merge_dedup",
            json!({}),
            json!([{"x": 1}, {"x": 1}]),
            json!({"removed_indices": [1]}),
            json!([{"x": 1, "fixture_row": 0}]),
        ),
        (
            "recall_static",
            json!({"items": [{"y": 1}]}),
            json!([]),
            json!({"added_items": [{"y": 1}]}),
            json!([{"y": 1}]),
        ),
        (
            "transform_by_lua",
            script,
            json!([{"x": 4}, {}]),
            json!({"items": [{"y": 4}, {"y": 0}]}),
            json!([{"x": 4, "y": 4}, {"y": 0}]),
        ),
    ] {
        let (_, case) = import(fixture(operator, params, items, calls), 0);
        assert_eq!(case.unwrap()["expect"]["output"]["items"], result);
    }
    for (calls, reason) in [
        (json!({"item_order": [1]}), "no permutation"),
        (json!({"removed_indices": [1]}), "a row beyond"),
        (json!({"warnings": ["w"]}), "part of a warning"),
        (json!({"item_ordr": [0]}), "did you mean \"item_order\""),
    ] {
        assert_says(&import(fixture("reorder_sort", json!({}), json!([{"x": 1}]), calls), 1).0, &[reason]);
    }
}

#[test]
fn a_fixture_that_needs_a_service_is_listed() {
    let (said, case) = import(with(pipeline(sort(), json!([]), rows(json!([]))), "requires", json!(["bench"])), 1);
    assert_says(&said, &["not converted: it requires bench"]);
    assert_eq!(case, None);
}

#[test]
fn names_stay_apart_and_inside_the_folder() {
    let one = |name: &str| json!({"name": name, "request": rows(json!([])), "expected": {}});
    let folder = Folder::new();
    folder.write("fixtures/f.json", json!({"config": sort(), "cases": [one("../A b"), one("a/B"), one("?")]}));
    folder.run(IMPORT, 0);
    let said = folder.run("list --cases cases", 0);
    let ids: Vec<_> = said.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(ids, ["f/a-b", "f/a-b-2", "f/case"]);
}

#[test]
fn broken_files_are_named_and_edited_cases_are_kept() {
    let folder = Folder::new();
    folder.write("fixtures/f.json", pipeline(sort(), json!([1]), rows(json!([1]))));
    folder.run(IMPORT, 0);
    folder.run(IMPORT, 0);
    let mine = case(sort(), json!([2]), output(json!([2])));
    assert_says(&folder.write("cases/f/one.json", &mine).run(IMPORT, 2), &["one.json", "--force"]);
    assert_eq!(folder.json("cases/f/one.json"), mine);

    folder.write("fixtures/a.json", "[1,]").write("fixtures/z.json", "{}");
    let said = folder.run(&format!("{IMPORT} --force"), 2);
    assert_says(&said, &["a.json: trailing comma at line 1", "z.json: this is no fixture", "1 converted exactly"]);
    assert_eq!(folder.json("cases/f/one.json")["expect"], output(json!([1])));
}
