//! Several engines are held to each other, where the reference cannot say who is right.

use serde_json::json;

use crate::knowing::engine;
use crate::pipelines::{command, config, lua, project, with_real_operators};
use crate::project::Project;

const CAMPAIGN: &str = "--seed 1 --rounds 20 --max-rows 5";

fn saved_files(project: &Project) -> String {
    project.shell("ls found | sed 's/^[^.]*//'").stdout
}

#[test]
fn a_real_operator_that_writes_another_value_is_found_though_no_result_shows_it() {
    let mut config = with_real_operators([1, 2, 3]);
    config["flow_contract"]["item_output"] = json!(["id"]);
    let project = project(&config);
    let (first, same) = (engine(&project, "first", ""), engine(&project, "same", ""));
    let port = engine(&project, "port", r#"s/score\\":5/score\\":42/"#);
    for (name, flags) in [("verify", ""), ("fuzz", CAMPAIGN)] {
        command(&project, name, &format!("{first} {same} --real-operators {flags}")).exits(0);
        let ran = command(&project, name, &format!("{first} {port} --real-operators --out found {flags}")).exits(1);
        ran.says("THEY DIFFER").says("they part at operator \"feed\": added[2].score: expected 5, got 42");
        // Neither answer is saved as the truth.
        assert_eq!(saved_files(&project), ".answers.txt\n.jobs.jsonl\n");
        project.shell("rm -r found").exits(0);
    }
}

#[test]
fn where_the_reference_can_say_who_is_wrong_it_does() {
    let project = project(&with_real_operators([1, 2, 3]));
    let (wrong, right) = (engine(&project, "wrong", "s/math.floor/math.ceil/"), engine(&project, "right", ""));
    let ran = command(&project, "verify", &format!("{wrong} {right} --real-operators")).exits(1);
    assert!(!ran.says("WRONG line 1 on wrong").stdout.contains("DIFFER"));
}

#[test]
fn two_profiles_that_answer_one_request_differently_differ() {
    let mut config = config(json!({"score": lua("return (clicks or 0) + math.random()", json!(["clicks"]), "score")}));
    config["flow_contract"]["item_output"] = json!(["score"]);
    let project = project(&config);
    let both = "--adapter 'pine-conform adapter --profile strict' --adapter 'pine-conform adapter --profile nullable'";
    project.write("request.json", r#"{"common": {}, "items": [{"clicks": 1}]}"#);
    command(&project, "verify", both).exits(0);
    project.write("request.json", r#"{"common": {}, "items": [{"clicks": null}]}"#);
    command(&project, "verify", &format!("{both} --out found")).exits(1).says("they part at operator \"score\"");
    assert_eq!(saved_files(&project), ".answers.txt\n.jobs.jsonl\n");
}

#[test]
fn last_digits_are_no_difference() {
    let project = project(&with_real_operators([1, 2, 3]));
    let writes = |name: &str, score: &str| engine(&project, name, &format!(r#"s/score\\":5/score\\":{score}/"#));
    let (one, near, far) = (writes("one", "5.1"), writes("near", "5.100000000000001"), writes("far", "5.1001"));
    command(&project, "verify", &format!("{one} {near} --real-operators")).exits(0);
    command(&project, "verify", &format!("{one} {far} --real-operators")).exits(1);
}

#[test]
fn a_param_that_the_reference_lacks_is_compared() {
    let sort =
        json!({"type_name": "reorder_sort", "nils": "last", "order": "asc", "$metadata": {"item_input": ["id"]}});
    let project = project(&config(json!({"rank": sort})));
    project.write("request.json", r#"{"common": {}, "items": [{"id": 2}, {"id": 1}]}"#);
    let takes_it = r#"s/\\"nils\\":\\"last\\",//"#;
    let (one, same) = (engine(&project, "one", takes_it), engine(&project, "same", takes_it));
    let other = engine(&project, "other", &format!("/nils/s/asc/desc/; {takes_it}"));
    command(&project, "verify", &one).exits(2).warns("nils");
    command(&project, "verify", &format!("{one} {same} --real-operators")).exits(0);
    command(&project, "verify", &format!("{one} {other} --real-operators")).exits(1).says("THEY DIFFER");
}

#[test]
fn what_a_request_leaves_in_redis_is_compared() {
    if which::which("redis-server").is_err() {
        return eprintln!("skipped: redis-server is not installed");
    }
    let set = json!({"type_name": "transform_redis_set", "resource_name": "r", "key_prefix": "seen:",
        "$metadata": {"common_input": ["user", "page"]}});
    let mut config = config(json!({"remember": set}));
    config["resource_config"] = json!({"r": {"type": "redis_connection", "params": {"addr": "127.0.0.1:0"}}});
    let project = project(&config);
    project.write("request.json", "{\"common\": {\"user\": \"u\", \"page\": \"p\"}}\n".repeat(2));
    let (first, same, other) =
        (engine(&project, "first", ""), engine(&project, "same", ""), engine(&project, "other", "s/seen:/saw:/"));
    command(&project, "verify", &format!("{first} {same} --real-operators")).exits(0);
    command(&project, "verify", &format!("{first} {other} --real-operators"))
        .exits(1)
        .says("THEY DIFFER")
        .says("saw:u");
}

#[test]
fn an_engine_whose_snapshots_show_no_rows_is_still_judged_and_compared() {
    let mut config = with_real_operators([1, 2, 3]);
    config["pipeline_config"]["operators"]["turn"] = json!({"type_name": "transform_probe", "calls": [["set_item", 0, "rank", 7]],
        "$metadata": {"item_input": ["id"], "item_output": ["rank"]}});
    let project = project(&config);
    let blind = |name: &str, script: &str| {
        let flags = engine(&project, name, script);
        let hides_rows = r#" | sed -u 's/"input":{"items":\[[^]]*\]/"input":{/g'"#;
        project.write(&format!("{name}.sh"), project.read(&format!("{name}.sh")) + hides_rows + " | tee -a replies");
        flags
    };
    let (first, same, port) =
        (engine(&project, "first", ""), blind("same", ""), blind("port", r#"s/rank\\",7/rank\\",8/"#));
    command(&project, "verify", &format!("{first} {same} --real-operators")).exits(0);
    assert!(project.read("replies").contains(r#""turn":{"input":{}"#));
    command(&project, "verify", &format!("{first} {port} --real-operators"))
        .exits(1)
        .says("they part at operator \"turn\"");
}
