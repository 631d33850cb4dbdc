//! `audit`. The reference keeps most laws for its operators, so those are tried on the Python engine.

use serde_json::{Map, Value, json};

use crate::project::{MARKUP, Project, Ran, assert_inert};

const REFERENCE: &str = "pine-conform adapter --profile nullable";

fn script(body: &str) -> Value {
    json!({"type_name": "transform_by_lua", "function_for_item": "f", "lua_script": format!("n = 0 function f() {body} end"),
        "$metadata": {"item_input": ["score"], "item_output": ["out"]}})
}

fn probe(call: Value) -> Value {
    json!({"type_name": "transform_probe_bare", "calls": [call], "$metadata": {"item_input": ["name"], "item_output": ["out"]}})
}

fn with(mut operator: Value, key: &str, value: Value) -> Value {
    operator[key] = value;
    operator
}

fn project(operators: Value) -> Project {
    let (project, names) = (Project::new(&[]), Vec::from_iter(operators.as_object().unwrap().keys()));
    let config = json!({"pipeline_config": {"operators": operators}, "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"item_input": ["price"]}});
    project.write("config.json", config.to_string());
    let row = |score: f64| json!({"score": score, "name": "kettle", "history": [1, 2, 3]});
    project
        .write("request.json", json!({"common": {"user": "u1"}, "items": [row(0.5), row(0.25), row(2.0)]}).to_string());
    project.write("engine.sh", REFERENCE);
    project
}

/// Puts `sed` before the reference, to change each job.
fn spoil(project: &Project, edit: &str) {
    project.write("edit.sed", edit);
    project.write(
        "engine.sh",
        format!("while IFS= read -r job; do printf '%s\\n' \"$job\" | sed -f edit.sed; done | {REFERENCE}"),
    );
}

fn audit(project: &Project, flags: &str) -> Ran {
    project.shell(&format!(
        "pine-conform audit --config config.json --adapter 'sh engine.sh' --timeout 60 -j 4 --json report.json {flags}"
    ))
}

/// Each check that ended so, as `operator/law`.
fn checks(project: &Project, status: &str) -> Vec<String> {
    let results = project.results().into_iter().filter(|result| result["status"] == status);
    results.map(|result| result["case"].as_str().unwrap().replace("audit/", "")).collect()
}

#[test]
fn a_script_that_counts_rows_may_not_be_sharded() {
    let (counts, doubles) = (script("n = n + 1 return n"), script("return 2 * (score or 0)"));
    let sharded = |script: &Value| with(script.clone(), "data_parallel", json!(4));
    let project = project(json!({"whole": counts, MARKUP: sharded(&counts), "doubles": sharded(&doubles)}));
    let ran =
        audit(&project, "--law shards --out out").exits(1).says("not checked: the config does not shard this script");
    assert_inert(&ran.stdout);
    assert_eq!(checks(&project, "fail"), [format!("{MARKUP}/shards")]);
    assert_eq!(checks(&project, "pass"), ["doubles/shards"]);
    // Two rows are the fewest that can be sharded.
    let saved: Value = serde_json::from_str(&project.shell("cat out/*").stdout).unwrap();
    for run in [&saved["runs"][0], &saved["runs"][1]] {
        assert_eq!(run["requests"].as_array().unwrap().len(), 1);
        assert_eq!(run["requests"][0]["items"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_field_that_is_read_must_be_declared() {
    let project = project(json!({"leans": script("return price or 0"), "plain": script("return score")}));
    audit(&project, "--law reads").exits(0);
    // As Go, Java and C++ do, it now serves a field that is not declared.
    spoil(&project, r#"/\\"price\\":/s/\\"item_input\\":\[/&\\"price\\",/"#);
    audit(&project, "--law reads").exits(1).says(r#"{"price":7,"score":7,"audit_row":0}"#);
    assert_eq!(checks(&project, "fail"), ["leans/reads"]);
}

#[test]
fn a_write_must_be_declared_and_valid() {
    let project = project(json!({
        "right": probe(json!(["copy_item", "name", "out"])),
        "undeclared": probe(json!(["copy_item", "name", "spare"])),
        "removes": probe(json!(["when", "name", "", ["remove_item", 0]])),
        "first_row": probe(json!(["set_item", 0, "out", 1])),
        "nan": script("return (score or 1) / (score or 1)"),
        "mixed": script("return score or 'none'"),
    }));
    audit(&project, "--request request.json --law writes")
        .exits(1)
        .says("item.spare")
        .says("must not call [RemoveItem]");
    assert_eq!(checks(&project, "pass"), ["right/writes"]);
    assert_eq!(checks(&project, "fail").len(), 5);
}

#[test]
fn the_greatest_numbers_meet_and_every_row_of_every_sample_is_read() {
    let mut blend = script("if score == 9 and price == 9 then return 0 / 0 end return 1");
    blend["$metadata"]["item_input"] = json!(["score", "price"]);
    let project = project(json!({"blend": blend, "leans": script("return price == 9")}));
    let row = |score: u8, price: u8| json!({"score": score, "price": price});
    let rows = [vec![row(9, 1); 10], vec![row(1, 9)]].concat();
    project.write("request.json", json!({"common": {}, "items": rows}).to_string());
    audit(&project, "--request request.json --law writes --operator blend").exits(1);
    spoil(&project, r#"/\\"price\\":/s/\\"item_input\\":\[\\"score\\"\]/\\"item_input\\":[\\"score\\",\\"price\\"]/"#);
    audit(&project, "--request request.json --law reads --operator leans").exits(1);
}

#[test]
fn an_operator_may_fail_but_not_panic() {
    let on_empty = |call: &str| probe(json!(["when", "name", "", [call, "no name"]]));
    let project = project(json!({"fails": on_empty("fail"), "panics": on_empty("panic")}));
    audit(&project, "--law survives").exits(2).warns("panics: it panics on some guessed types");
    let ran = audit(&project, "--request request.json --law survives").exits(1).says("LAW-7: ");
    assert_eq!(checks(&project, "pass"), ["fails/survives"]);
    project.shell(ran.reproduce()).exits(1).says("1 law of 1 operator").says("FAIL audit/panics/survives");
}

#[test]
fn storage_and_defaults_may_not_show() {
    let project = project(json!({"op": with(script("return score + n"), "item_defaults", json!({"score": 4}))}));
    audit(&project, "--law storage").exits(0);
    spoil(&project, r#"/\\"column\\"/s/n = 0/n = 1/"#);
    audit(&project, "--law storage").exits(1).says("got something else in column mode");
    spoil(&project, r#"s/\\"item_defaults\\":{\\"score\\":4/&0/"#);
    audit(&project, "--law storage").exits(1).says("got something else with the default");
}

#[test]
fn what_a_driver_cannot_show_is_not_checked_and_says_why() {
    let project = project(json!({"op": script("return score")}));
    audit(&project, "")
        .exits(0)
        .says("guessed for op: score = 7")
        .says("not checked: only an adapter with the feature audit");
    assert_eq!(checks(&project, "pass"), ["op/state", "op/reads", "op/writes", "op/survives", "op/storage"]);
    project.shell("pine-conform report report.json --html page.html").exits(0);
}

#[test]
fn an_operator_reads_what_those_before_it_wrote_whatever_its_guards() {
    let recall =
        json!({"type_name": "recall_static", "items": [{"name": "boom"}], "$metadata": {"item_output": ["name"]}});
    let mut guarded = with(probe(json!(["when", "name", "boom", ["remove_item", 0]])), "skip", json!(["_off"]));
    guarded["$metadata"]["common_input"] = json!(["_off"]);
    let project = project(json!({"recall": recall, "guarded": guarded}));
    project.write("request.json", r#"{"common": {"_off": true}, "items": []}"#);
    audit(&project, "--request request.json --law writes").exits(1);
    assert_eq!(checks(&project, "fail"), ["guarded/writes"]);
}

#[test]
fn a_wrong_guess_of_a_type_is_made_again() {
    let project = project(json!({"op": script("return #score + score[1]")}));
    audit(&project, "--law survives").exits(0).says("guessed for op: score = [9,1,8]");
}

#[test]
fn an_operator_that_never_ran_keeps_no_law() {
    for (operator, cause) in [
        (probe(json!(["fail", "no database"])), "no database"),
        (with(script(""), "type_name", json!("transform_unlinked")), "it does not load"),
    ] {
        let project = project(json!({"op": operator, "right": script("return score")}));
        audit(&project, "--law survives --law reads").exits(2).warns(cause);
        assert_eq!(checks(&project, "pass"), ["right/reads", "right/survives"]);
        audit(&project, "--law survives --allow-unjudged").exits(0);
    }
}

#[test]
fn an_audit_of_nothing_is_refused() {
    let project = project(json!({"cut": {"type_name": "filter_truncate", "top_n": 1, "$metadata": {}}}));
    audit(&project, "").exits(2).warns("--built-in");
    audit(&project, "--operator cot").exits(2).warns("did you mean \"cut\"");
    audit(&project, "--built-in --law shards").exits(2);
    audit(&project, "--built-in --law survives").exits(0);
}

#[test]
fn a_baseline_excuses_only_its_own_failure() {
    let project = project(json!({"op": probe(json!(["copy_item", "name", "spare"]))}));
    audit(&project, "--law writes").exits(1);
    let report = project.json("report.json");
    let entry =
        json!({"case": "audit/op/writes", "fails": report["results"][0]["failure"]["summary"], "reason": "soon"});
    let baseline = json!({"format": 1, "suite": report["suite"], "engine": report["engine"], "profile": "nullable",
        "features": [], "known": [entry]});
    project.write("known.json", baseline.to_string());
    audit(&project, "--law writes --baseline known.json").exits(0).says("known (1)");
    project.shell(&format!("pine-conform run --adapter '{REFERENCE}' --baseline known.json size/")).exits(0);
    for (old, new) in [("spare", "other"), ("other", "out")] {
        project.write("config.json", project.read("config.json").replace(old, new));
        audit(&project, "--law writes --baseline known.json").exits(1).says("STALE audit/op/writes");
    }
}

/// Each operator of operators.py whose name does, or does not, start with `right`.
fn on_python(are_right: bool) -> (Project, Vec<&'static str>) {
    const SOURCE: &str = include_str!("data/operators.py");
    let names = SOURCE.lines().filter_map(|line| line.strip_prefix("@operator(\"")?.strip_suffix("\")"));
    let names = Vec::from_iter(names.filter(|name| name.starts_with("right") == are_right));
    let lists = json!({"common_input": ["user"], "item_input": ["score", "history"], "item_output": ["out"]});
    let entry = |name: &&str| (name.to_string(), json!({"type_name": format!("transform_{name}"), "$metadata": lists}));
    let project = project(Map::from_iter(names.iter().map(entry)).into());
    project.write("operators.py", SOURCE);
    project.write("engine.sh", "exec python operators.py");
    (project, names)
}

#[test]
#[ignore = "needs a python on the PATH that has the engine and the adapter"]
fn each_faulty_operator_breaks_its_own_law() {
    let (project, names) = on_python(false);
    for name in names {
        let law = name.split('_').next().unwrap();
        audit(&project, &format!("--request request.json --operator {name} --law {law}")).exits(1);
        assert_eq!(checks(&project, "fail"), [format!("{name}/{law}")]);
    }
}

#[test]
#[ignore = "needs a python on the PATH that has the engine and the adapter"]
fn right_operators_pass() {
    let (project, _) = on_python(true);
    audit(&project, "--request request.json").exits(0).says("two answers to one request");
    let kept = |name: &str| checks(&project, "pass").iter().filter(|check| check.starts_with(name)).count();
    assert_eq!(["right_cache", "right_needs_all_rows", "right_clock", "right_worker"].map(kept), [9, 8, 4, 8]);
}
