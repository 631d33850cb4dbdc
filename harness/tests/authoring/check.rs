use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn check(file: impl ToString, flags: &str, status: i32) -> String {
    Folder::new().write("f.json", file).run(&format!("check f.json {flags}"), status)
}

fn sound() -> Value {
    case(sort(), json!([1, 2.5]), output(json!([2.5, 1])))
}

#[test]
fn the_embedded_cases_have_no_error() {
    assert_says(&Folder::new().run("check", 0), &[": 0 errors"]);
}

#[test]
fn sound_files_give_no_finding() {
    assert_eq!(check(sound(), "--deny-warnings", 0), "Checked 1 file: 0 errors, 0 warnings.\n");
    check(sort(), "--profile strict --deny-warnings", 0);
    check(rows(json!([1, null])), "--deny-warnings", 0);
}

#[test]
fn every_broken_file_is_reported() {
    let folder = Folder::new();
    folder.write("a.json", "{\n\"title\": 1,\n}").write("b.json", with(sound(), "profile", json!([])));
    folder.write("c.json", with(sound(), "covers", json!(["INPUT-0"]))).write("d.json", "[]");
    folder.write("e.json", json!({"operator": "x", "cases": []})).write("f.json", json!({"common": {}, "items": 1}));
    assert_says(
        &folder.run("check .", 1),
        &[
            "a.json: error: line 1: trailing comma at line 3",
            "did you mean `profiles`?",
            "c.json: error: covers",
            "d.json: error: there is no case, config or request in it",
            "pine-conform import",
            "f.json: error: items must be a list",
            "6 errors",
        ],
    );
    assert_says(&folder.run("check absent.json", 2), &["absent.json"]);
}

#[test]
fn a_case_is_held_to_every_legal_schedule() {
    let (first, second) = (output(json!([1, 2])), output(json!([2, 1])));
    assert_says(&check(case(two_recalls(), json!([]), first.clone()), "", 1), &["fails it on a legal schedule"]);
    let too_many = json!({"any_of": [first, output(json!([3])), second]});
    assert_says(
        &check(case(two_recalls(), json!([]), too_many), "", 0),
        &["no schedule gives expect.any_of[1]", "1 warning"],
    );
}

#[test]
fn an_alternative_may_be_for_the_other_profile() {
    let either = json!({"any_of": [output(json!([7])), {"error": {"phase": "execute"}}]});
    check(case(lua("return 7"), json!([null]), either), "--deny-warnings", 0);
}

#[test]
fn duplicates_are_found_whatever_their_title_and_layout() {
    let folder = Folder::new();
    folder.write("a.json", sound()).write("b.json", format!("{:#}", with(sound(), "title", json!("Other"))));
    folder.write("c.json", case(sort(), json!([1.0, 2.5]), output(json!([2.5, 1]))));
    assert_says(
        &folder.run("check a.json b.json c.json ./a.json", 0),
        &["b.json: warning: this asks", "3 files", "1 warning"],
    );
}

#[test]
fn misspelt_names_get_a_suggestion() {
    let mut config = config(json!({
        "a": {"type_name": "reorder_sort", "ordr": "asc", "item_defaults": {"xs": 0},
            "$metadata": {"item_input": ["x"], "item_ouput": []}},
        "b": {"type_name": "filter_truncat"},
    }));
    (config["storage_mode"], config["flow_contracts"]) = (json!("colum"), json!({}));
    let names = ["order", "item_output", "filter_truncate", "column", "flow_contract"];
    let said = check(config, "", 1);
    names.iter().for_each(|name| assert_says(&said, &[&format!("did you mean \"{name}\"?")]));
    assert_says(&said, &["warning: operator \"a\": item_defaults has \"xs\"", "5 errors"]);
}

#[test]
fn a_teams_own_operator_hides_no_load_error() {
    let own = json!({"type_name": "transform_boost", "factor": 2});
    assert_says(&check(config(json!({"own": own})), "", 0), &["0 errors, 0 warnings"]);
    let cut = json!({"type_name": "filter_truncate"});
    assert_says(
        &check(config(json!({"own": own, "cut": cut})), "", 1),
        &["does not load: required parameter \"top_n\""],
    );
    let case = case(config(json!({"own": own})), json!([1]), output(json!([2])));
    assert_says(&check(case, "", 0), &["warning: the reference cannot check"]);
}

#[test]
fn compile_time_rules_are_errors_in_a_config_and_warnings_in_a_case() {
    let config = with(sort(), "flow_contract", json!({"item_output": ["x", "_y"]}));
    assert_says(&check(&config, "", 1), &["'_y' starts with '_'", "'x' not provided", "2 errors"]);
    let case = case(config, json!([1]), output(json!([1])));
    assert_says(&check(&case, "", 0), &["warning: the compiler would refuse", "0 errors, 2 warnings"]);
    assert_eq!(check(&case, "--quiet", 0).lines().count(), 1);
    check(&case, "--deny-warnings", 1);
}

#[test]
fn a_field_of_mixed_type_is_reported_with_its_places() {
    assert_says(&check(rows(json!([1, null, "1"])), "", 0), &["a number in items[0], a string in items[2]"]);
    let mut case = sound();
    case["config"]["pipeline_config"]["operators"]["sort"]["item_defaults"] = json!({"x": "0"});
    assert_says(&check(case, "", 0), &["\"x\" is of mixed type", "a string in sort.item_defaults"]);
}

#[test]
fn what_differs_between_the_profiles_is_reported() {
    assert_says(&check(sort(), "", 0), &["operator \"sort\", item_input [\"x\"]: a nil is an error under strict"]);
    let changed = |key: &str, value| {
        let mut config = sort();
        config["pipeline_config"]["operators"]["sort"][key] = value;
        config
    };
    check(changed("item_defaults", json!({"x": 0})), "--deny-warnings", 0);
    assert_says(
        &check(changed("strict_item", json!(["x"])), "", 0),
        &["strict_item: this key does not load", "1 warning"],
    );
    check(changed("strict_item", json!(["x"])), "--profile strict", 1);

    let case = case(lua("return 7"), json!([null]), json!({"error": {"phase": "execute"}}));
    assert_says(&check(&case, "", 1), &["error: under nullable"]);
    assert_says(&check(with(case, "profiles", json!(["strict"])), "", 0), &["the outcome is different under nullable"]);
}

#[test]
fn a_files_text_cannot_act_on_the_terminal() {
    assert!(!check(with(sound(), "\u{1b}[2J\u{7}", json!(1)), "", 1).contains(['\u{1b}', '\u{7}']));
}

#[test]
fn a_teams_own_operator_is_accepted_and_a_test_only_one_is_flagged() {
    let (folder, check) = (Folder::new(), "check config.json --profile nullable --deny-warnings");
    let of_type = |name: &str| config(json!({"a": {"type_name": name, "$metadata": {"item_input": ["x"]}}}));
    folder.write("config.json", of_type("transform_price")).run(check, 0);
    assert_says(&folder.write("config.json", of_type("transform_probe")).run(check, 1), &["is only for tests"]);
    assert_says(
        &folder.write("config.json", of_type("reorder_port")).run(check, 1),
        &["\"reorder_sort\"", "--own-type"],
    );
    folder.run(&format!("{check} --own-type reorder_port"), 0);
}
