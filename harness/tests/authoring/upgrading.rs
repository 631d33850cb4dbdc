//! What `check` tells a team of its own pipeline, and of the cases of its own operators.

use serde_json::{Value, json};

use crate::support::*;

fn config(operators: Value) -> Value {
    let names = Vec::from_iter(operators.as_object().unwrap().keys());
    json!({"pipeline_config": {"operators": operators}, "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"common_input": ["u", "w", "x", "score"], "item_input": ["x"]}})
}

fn warnings(config: Value, flags: &str) -> Vec<String> {
    let said = Folder::new().write("f.json", config).run(&format!("check f.json {flags}"), 0);
    said.lines().filter_map(|line| Some(line.split_once("warning: ")?.1.to_owned())).collect()
}

#[track_caller]
fn only_warning(config: Value) -> String {
    let [warning] = &warnings(config.clone(), "--profile nullable")[..] else { panic!("{:?}", warnings(config, "")) };
    warning.clone()
}

fn recall() -> Value {
    json!({"type_name": "recall_feed", "$metadata": {"item_output": ["id"]}})
}

fn script(body: &str, inputs: Value, output: &str) -> Value {
    json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"), "function_for_common": "f",
        "$metadata": {"common_input": inputs, "common_output": [output]}})
}

#[test]
fn recalls_that_race_are_named_with_the_sources_that_fix_it() {
    let warning = only_warning(config(json!({"a": recall(), "b": recall(), "c": recall()})));
    assert_says(
        &warning,
        &[r#""a" and "b" may add"#, r#"["a"] to the "sources" of "b", ["b"] to the "sources" of "c""#],
    );
    let after = |name: &str| with(recall(), "sources", json!([name]));
    assert_eq!(warnings(config(json!({"a": recall(), "b": after("a"), "c": after("b")})), ""), [""; 0]);
}

#[test]
fn recalls_in_two_branches_of_one_condition_do_not_race() {
    let condition = |inputs, guard| with(script("return true", inputs, guard), "for_branch_control", json!(true));
    let under = |guard: &str| {
        let mut recall = with(recall(), "skip", json!([guard]));
        recall["$metadata"]["common_input"] = json!([guard]);
        recall
    };
    let branches = |inputs| {
        let (first, second) = (condition(json!([]), "_if_1"), condition(inputs, "_else_2"));
        config(json!({"if": first, "a": under("_if_1"), "else": second, "b": under("_else_2")}))
    };
    assert_eq!(warnings(branches(json!(["_if_1"])), ""), [""; 0]);
    assert_says(&only_warning(branches(json!([]))), &["may add their rows in either order"]);
}

#[test]
fn a_read_and_a_write_of_one_redis_key_race() {
    let redis = |verb: &str, prefix: &str, lists: Value| json!({"type_name": format!("transform_redis_{verb}"), "resource_name": "r", "key_prefix": prefix, "$metadata": lists});
    let get = redis("get", "k:", json!({"common_input": ["u"], "common_output": ["v", "hit"]}));
    let set = |prefix| redis("set", prefix, json!({"common_input": ["u", "w"]}));
    assert_says(&only_warning(config(json!({"get": get, "set": set("k:")}))), &["one key of Redis"]);
    assert_eq!(warnings(config(json!({"get": get, "set": set("other:")})), "--profile nullable"), [""; 0]);
}

#[test]
fn what_an_engine_refuses_is_named() {
    let cut = |top_n: u64| json!({"type_name": "filter_truncate", "top_n": top_n, "$metadata": {}});
    assert_says(&only_warning(config(json!({"cut": cut(1 << 32)}))), &["C++ refuses a top_n"]);
    let remote = json!({"type_name": "transform_by_remote_pineapple", "host": "ranker", "$metadata": {}});
    assert_says(&Folder::new().write("f.json", config(json!({"call": remote}))).run("check f.json", 1), &["\"port\""]);
    let resource = |entry| with(config(json!({"cut": cut(5)})), "resource_config", json!({"r": entry}));
    assert_says(&only_warning(resource(json!({"type": "static", "params": {}}))), &["do not start"]);
    let interval = |interval| resource(json!({"type": "feed", "interval": interval, "params": {}}));
    assert_says(&warnings(interval(json!(30.0)), "").join("\n"), &["resource \"r\": Go refuses an interval"]);
    assert_eq!(warnings(interval(json!(30)), ""), [""; 0]);
}

#[test]
fn a_global_that_is_always_nil_is_named() {
    let with_body = |body| config(json!({"op": script(body, json!(["score"]), "y")}));
    assert_says(&only_warning(with_body("return scroe or 0")), &["line 1, \"scroe\"", "never set"]);
    let sound = "total = score local t = {n = total} for k, v in ipairs(t) do t.n = k + v end for i = 1, 2 do t.m = i end return t.n";
    assert_eq!(warnings(with_body(sound), "--profile nullable"), [""; 0]);
}

#[test]
fn one_cause_is_one_warning() {
    let log = |output| script("return math.log(x)", json!(["x", "_if_1"]), output);
    let all = warnings(config(json!({"a": log("y"), "b": log("z")})), "");
    assert_eq!(all.len(), 2, "{all:?}");
    assert!(all.iter().all(|warning| warning.contains("2 places: operator \"a\"") && !warning.contains("_if_1")));
}

#[test]
fn a_case_of_a_new_operator_or_param_gets_a_warning_and_a_misspelling_an_error() {
    let check = |operator: Value, expect: Value, status| {
        Folder::new()
            .write("f.json", case(config(json!({"op": operator})), json!([]), expect))
            .run("check f.json", status)
    };
    let refusal = json!({"error": {"phase": "load", "message": "window must be positive"}});
    assert_says(&check(recall(), refusal, 0), &["cannot check the expectation: it has no operator type"]);
    let sort = json!({"type_name": "reorder_sort", "$metadata": {"item_input": ["x"]}});
    assert_says(&check(with(sort.clone(), "nils", json!("last")), output(json!([])), 0), &["it has no param \"nils\""]);
    check(with(sort, "ordre", json!("asc")), output(json!([])), 1);
}

#[test]
fn a_file_of_requirements_adds_to_the_specification() {
    let folder = Folder::new();
    let own = with(case(sort(), json!([1]), output(json!([1]))), "covers", json!(["MINE-1", "SORT-1"]));
    folder
        .write("my/a.json", own)
        .write("spec.md", "- **MINE-1** (should, design) Mine.\n")
        .write("empty.md", "# Ours\n");
    folder.run("check my", 1);
    folder.run("check my --spec spec.md", 0);
    folder.run("run --extra my --spec spec.md MINE-1 size/", 0);
    assert_says(&folder.run("check my --spec empty.md", 2), &["it has no requirement"]);
}
