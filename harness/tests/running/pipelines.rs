//! `verify` and `fuzz` on a team's own pipeline.

use serde_json::{Value, json};

use crate::project::{MARKUP, Project, Ran, assert_inert};

pub const RIGHT: &str = "--adapter 'pine-conform adapter --profile nullable'";

pub fn config(operators: Value) -> Value {
    let names = Vec::from_iter(operators.as_object().unwrap().keys());
    json!({
        "storage_mode": "row",
        "pipeline_config": {"operators": operators, "pipeline_map": {"inner": {"pipeline": names}}},
        "pipeline_group": {"ranking": {"pipeline": ["inner"]}},
        "flow_contract": {"item_output": ["id"]},
    })
}

pub fn lua(body: &str, inputs: Value, output: &str) -> Value {
    json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"), "function_for_item": "f",
        "$metadata": {"item_input": inputs, "item_output": [output]}})
}

/// The result shows `half` only through the order of its rows.
pub fn ranking() -> Value {
    config(json!({
        "feed": {"type_name": "recall_feed", "dsn": "secret", "$metadata": {"item_output": ["id", "score"]}},
        "halve": lua("return math.floor(score / 2)", json!(["score"]), "half"),
        "rank": {"type_name": "reorder_sort", "order": "asc", "$metadata": {"item_input": ["half"]}},
    }))
}

/// Probes play the part of a team's operators, since the reference's adapter has them.
pub fn with_real_operators(ids: [i32; 3]) -> Value {
    let rows = ids.iter().zip([3, 2, 5]).map(|(id, score)| json!(["add_item", {"id": id, "score": score}]));
    let mut config = config(json!({
        "feed": {"type_name": "recall_probe", "calls": Vec::from_iter(rows), "$metadata": {"item_output": ["id", "score"]}},
        "turn": {"type_name": "reorder_probe", "calls": [["set_item_order", [2, 0, 1]]], "$metadata": {"item_input": ["id"]}},
        "halve": lua("return math.floor(score / 2)", json!(["score"]), "half"),
        "log": {"type_name": "observe_probe", "calls": [["set_warning", "slow"]], "$metadata": {"item_input": ["half"]}},
    }));
    config["flow_contract"]["item_output"] = json!(["id", "score"]);
    config
}

pub fn project(config: &Value) -> Project {
    let project = Project::new(&[]);
    project.write("config.json", config.to_string());
    project.write("request.json", "{\n  \"common\": {},\n  \"items\": [\n    ]\n}\n");
    project
}

/// The flags of an engine that is the reference, after `sed` has had its way with each job.
pub fn tampered(project: &Project, script: &str) -> &'static str {
    project.write("engine.sh", format!("tee -a jobs | sed -u '{script}' | pine-conform adapter --profile nullable"));
    "--adapter 'sh engine.sh'"
}

pub fn command(project: &Project, name: &str, flags: &str) -> Ran {
    project.shell(&format!("pine-conform {name} --config config.json --request request.json {flags}"))
}

fn only_finding(project: &Project) -> Value {
    let files = Vec::from_iter(std::fs::read_dir(project.path("found")).unwrap());
    assert_eq!(files.len(), 1);
    project.json(&format!("found/{}", files[0].as_ref().unwrap().file_name().display()))
}

#[test]
fn a_wrong_answer_is_traced_to_its_operator_and_saved_as_a_small_case() {
    let project = project(&ranking());
    command(&project, "verify", RIGHT).exits(0).says("2 answers found right by the reference");
    let engine = tampered(&project, "s/math.floor(score/math.ceil(score/");
    let ran = command(&project, "verify", &format!("{engine} --out found")).exits(1);
    ran.says("first wrong at operator \"halve\": items[0].half: expected 3, got 4").says("2 answers wrong");

    let case = only_finding(&project);
    assert!(case["config"]["pipeline_config"]["operators"].as_object().unwrap().len() <= 2, "{case}");
    assert!(case["data"]["items"].as_array().unwrap().len() <= 2, "{case}");
    project.shell(&format!("pine-conform run --cases found {engine}")).exits(1);
    project.shell(&format!("pine-conform run --cases found {RIGHT}")).exits(0);
}

#[test]
fn both_modes_run_whichever_the_config_names() {
    let project = project(&ranking());
    let engine = tampered(&project, "/column/s/asc/desc/");
    command(&project, "verify", engine).exits(1).says("in column mode").says("1 answer found right");
    command(&project, "verify", &format!("{engine} --storage row")).exits(0);
}

#[test]
fn nothing_that_a_config_names_reaches_the_engine() {
    let fields = json!({"common_input": ["user"], "common_output": ["seen", "hit"]});
    let mut config = config(json!({
        "feed": {"type_name": "recall_resource", "resource_name": "feed", "$metadata": {"item_output": ["id", "type"]}},
        "get": {"type_name": "transform_redis_get", "resource_name": "cache", "key_prefix": "secret", "$metadata": fields},
        "call": {"type_name": "transform_by_remote_pineapple", "host": "secret.invalid", "port": 1,
            "$metadata": {"item_input": ["type"], "item_output": ["ctr"], "common_output": ["model"]}},
        "drop": {"type_name": "filter_seen", "$metadata": {"common_input": ["seen"], "item_input": ["id", "ctr"]}},
        "join": {"type_name": "merge_mine", "$metadata": {"item_input": ["id"]}},
        "mix": {"type_name": "reorder_mmr", "$metadata": {}},
        "log": {"type_name": "kafka", "topic": "secret", "$metadata": {"item_input": ["ctr"]}},
    }));
    config["resource_config"] = json!({"feed": {"type": "mysql", "params": {"dsn": "secret"}},
        "cache": {"type": "redis_connection", "params": {"addr": "secret.invalid:1"}}});
    let project = project(&config);
    project.write("request.json", r#"{"common": {"user": "u"}, "items": []}"#);
    let ran = command(&project, "verify", tampered(&project, "")).exits(0).says("1 request\n");
    ran.says("of which the reference runs 0").says("log (kafka) does not run; observe_log stands in");
    assert!(project.read("jobs").contains("merge_dedup") && !project.read("jobs").contains("secret"));
}

#[test]
fn a_guess_of_the_wrong_type_is_mended_and_values_can_be_given() {
    let project = project(&config(json!({
        "feed": {"type_name": "recall_feed", "$metadata": {"item_output": ["id", "genre"]}},
        "count": lua("return genre[1] or #genre", json!(["genre"]), "n"),
    })));
    command(&project, "verify", RIGHT).exits(0).says("1 request\n");
    project.write("values.json", r#"{"genre": [1]}"#);
    let given = format!("{RIGHT} --stand-in-values values.json");
    command(&project, "verify", &given).exits(0).says("1 ended in an error, such as: operator \"count\"");
    project.write("values.json", r#"{"genres": [1]}"#);
    command(&project, "verify", &given).exits(2).warns("did you mean \"genre\"?");
}

#[test]
fn a_bad_line_is_reported_by_number_and_the_rest_go_on() {
    let (project, good) = (project(&ranking()), json!({"common": {"x": MARKUP}, "items": []}).to_string());
    let lines = [b"{\"common\": {", good.as_bytes(), b"", b"[1]", b"\xff"].map(|line| [line, b"\r\n"].concat());
    project.write("request.json", [lines.concat(), (good + "\n").repeat(300).into_bytes()].concat());
    let ran = command(&project, "verify", &format!("{RIGHT} --recall-rows 2")).exits(2).says("301 requests");
    let ran = ran.warns("line 1: ").warns("line 4: a request must be an object").warns("line 5: the text is not UTF-8");
    assert_inert(&ran.says("602 answers found right").warns("3 answers could not be judged").stdout);
}

#[test]
fn a_file_of_requests_may_be_saved_in_any_usual_way() {
    let (project, text) =
        (project(&ranking()), "\u{feff}{\"common\": {\"é\": 1}, \"items\": []}\r\n\r\n{\"common\": {}}");
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("request.json", bytes);
        command(&project, "verify", RIGHT).exits(0).says("2 requests");
    }
    project.write("request.json", "{\n  \"common\": {,\n}");
    command(&project, "verify", RIGHT).exits(2).warns("request.json: ").warns("line 2");
}

#[test]
fn a_crash_is_put_down_to_its_own_line() {
    let project = project(&ranking());
    let request = |word: &str| format!("{{\"common\": {{\"a\": \"{word}\"}}, \"items\": []}}\n");
    project.write("request.json", [request("fine").repeat(20), request("fatal"), request("fine").repeat(20)].concat());
    project.write("engine.sh", "sed -u '/fatal/Q' | pine-conform adapter --profile nullable");
    let engine = "--adapter 'sh engine.sh'";
    command(&project, "verify", &format!("{engine} --recall-rows 1")).exits(1).says("WRONG line 21").says("80 answers");
}

#[test]
fn real_operators_are_replayed_and_what_they_read_is_judged() {
    let project = project(&with_real_operators([1, 2, 3]));
    let ran = command(&project, "verify", &format!("{RIGHT} --real-operators")).exits(0);
    ran.says("turn (reorder_probe) runs in the engine").says("2 answers found right by the reference, which replayed");
    // Only `log` reads the field that is wrong.
    let engine = tampered(&project, "s/math.floor/math.ceil/");
    let ran = command(&project, "verify", &format!("{engine} --real-operators --out found")).exits(1);
    ran.says("first wrong at operator \"halve\": items[0].half: expected 2, got 3");
    assert!(!only_finding(&project).to_string().contains("_probe"));
}

#[test]
fn without_a_replay_row_is_compared_with_column() {
    let project = project(&with_real_operators([1, 1, 3]));
    let ran = command(&project, "verify", &format!("{RIGHT} --real-operators")).exits(0);
    ran.says("2 answers found right by comparing modes and engines");
    command(&project, "verify", &format!("{RIGHT} --real-operators --storage row")).exits(2).warns("no answer could");

    let engine = tampered(&project, r"/column/s/\[2, *0, *1\]/[2,1,0]/");
    let ran = command(&project, "verify", &format!("{engine} --real-operators --out found")).exits(1);
    ran.says("in the answer: items[1].score").says("THEY DIFFER").says("they part at operator \"turn\"");
}

#[test]
fn a_campaign_finds_what_the_sample_does_not_show() {
    let mut config = ranking();
    config["pipeline_config"]["operators"]["halve"]["item_defaults"] = json!({"score": 4});
    let project = project(&config);
    let engine = tampered(&project, r#"s/item_defaults\\":{\\"score\\":4/item_defaults\\":{\\"score\\":40/"#);
    command(&project, "verify", engine).exits(0);
    let [with_one_job, with_many] = [1, 8].map(|jobs| {
        command(&project, "fuzz", &format!("{engine} --seed 1 --rounds 30 --max-rows 70 --out found -j {jobs}"))
            .exits(1);
        let finding = only_finding(&project);
        std::fs::remove_dir_all(project.path("found")).unwrap();
        finding
    });
    assert!(with_one_job["title"].as_str().unwrap().contains("defaults"));
    assert_eq!(with_one_job, with_many);
}

#[test]
fn a_campaign_tells_which_branches_ran_and_which_fields_stop_a_request() {
    let condition = |guard: &str, test: &str| {
        json!({"type_name": "transform_by_lua", "for_branch_control": true, "function_for_common": "f",
            "lua_script": format!("function f() return not ({test}) end"),
            "$metadata": {"common_input": ["level"], "common_output": [guard]}})
    };
    let guarded = |guard: &str| {
        json!({"type_name": "observe_log", "skip": [guard], "strict_common": ["bonus"],
            "$metadata": {"common_input": [guard, "bonus"]}})
    };
    let project = project(&config(json!({
        "if_1": condition("_if_1", "level == 42"), "rare": guarded("_if_1"),
        "if_2": condition("_if_2", "level ~= level"), "dead": guarded("_if_2"),
    })));
    project.write("request.json", r#"{"common": {"level": 1, "bonus": 1, "unused": 1}, "items": []}"#);
    let ran = command(&project, "fuzz", &format!("{RIGHT} --seed 1 --rounds 400 --json summary.json")).exits(0);
    ran.says("Operators that ran: 3 of 4").says("never: dead");
    let reach = &project.json("summary.json")["summary"]["pipeline"];
    assert!(reach["branches"]["_if_1"]["ran"].as_u64() > Some(0) && reach["branches"]["_if_2"]["ran"] == 0);
    let stops = Vec::from_iter(reach["stops"].as_object().unwrap().keys());
    assert_eq!(stops, ["common.bonus is missing", "common.bonus is nil", "common.level is missing"]);
}

#[test]
fn storage_overrides_the_mode_that_a_case_of_ones_own_names() {
    let (project, mut case) = (Project::new(&[]), crate::project::case("ok"));
    case["config"]["storage_mode"] = json!("row");
    project.add("a", &case);
    project.runner("*column*) answer wrong;;");
    project.run("--cli 'sh runner.sh' --profile strict").exits(0);
    project.run("--cli 'sh runner.sh' --profile strict --storage column").exits(1).says("got \"wrong\"");
    let known = "--cli 'sh runner.sh' --profile strict --storage column --baseline known.json";
    project.run(&format!("{known} --update-baseline")).exits(0);
    project.run(known).exits(0).says("1 known");
}
