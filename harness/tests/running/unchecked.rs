//! Where nothing ran, the status is 2 and the reports say so. What was seen is never dropped.

use serde_json::json;

use crate::pipelines::{RIGHT, command, config, lua, project, ranking, tampered, with_real_operators};
use crate::project::{Project, Ran, case, case_with};

#[track_caller]
fn assert_unchecked(ran: Ran, cause: &str) {
    let ran = ran.exits(2).warns(cause);
    assert!(!ran.stdout.contains("nothing wrong") && !ran.stdout.contains("no findings"), "{ran:?}");
}

#[test]
fn a_config_that_does_not_load_gets_2_with_its_error() {
    for (operator, error) in [
        (lua("return 1 +", json!([]), "a"), "lua"),
        (json!({"type_name": "reorder_sort", "order": "up", "$metadata": {"item_input": ["id"]}}), "\"up\""),
        (json!({"type_name": "transform_by_remote_pineapple", "host": "a.invalid", "$metadata": {}}), "port"),
    ] {
        let project = project(&config(json!({"broken": operator})));
        assert_unchecked(command(&project, "verify", RIGHT), error);
        assert_unchecked(command(&project, "fuzz", &format!("{RIGHT} --rounds 5")), error);
    }
}

#[test]
fn an_engine_that_lacks_a_real_operator_gets_2() {
    let project = project(&ranking());
    assert_unchecked(command(&project, "verify", &format!("{RIGHT} --real-operators")), "recall_feed");
}

#[test]
fn requests_that_are_all_refused_check_nothing() {
    let mut config = ranking();
    config["flow_contract"]["common_input"] = json!(["user"]);
    let project = project(&config);
    assert_unchecked(command(&project, "verify", RIGHT), "no operator ran");
    project.write("request.json", config.to_string());
    assert_unchecked(command(&project, "verify", RIGHT), "request.json");
}

#[test]
fn an_operator_that_never_answers_alike_is_not_judged() {
    let project = project(&with_real_operators([1, 1, 3]));
    let clock = r#"n=0; while read -r line; do n=$((n + 1)); printf '%s\n' "$line" | sed "s/score\\\\\":5/&$n/"; done"#;
    project.write("engine.sh", format!("{clock} | pine-conform adapter --profile nullable"));
    assert_unchecked(command(&project, "verify", "--adapter 'sh engine.sh' --real-operators --jobs 1"), "judged");
}

#[test]
fn a_soak_that_is_too_short_to_watch_gets_2() {
    let project = Project::new(&[("a", "ok")]);
    project.write("engine.sh", "pine-conform adapter");
    let ran = project.command("soak", "--adapter 'sh engine.sh' --requests 1");
    // On a busy machine even one request can take long enough.
    if !ran.stdout.contains("a leak of under") {
        assert_unchecked(ran, "raise --requests");
    }
}

#[test]
fn a_feature_that_a_baseline_pins_must_be_checked() {
    let project = Project::new(&[("a", "ok")]);
    let mut with_redis = case_with("ok", "redis", json!({}));
    with_redis["needs"] = json!(["redis", "redis_server"]);
    project.add("b", &with_redis);
    let known = json!({"format": 1, "suite": "0.1.0", "engine": "reference", "profile": "nullable", "features": ["redis"], "known": []});
    project.write("known.json", known.to_string());
    let without_redis = "PATH=${PATH%%:*} pine-conform run --cases cases --spec spec.md --baseline known.json";
    assert_unchecked(project.shell(&format!("{without_redis} {RIGHT}")), "redis-server");
    project.shell(&format!("{without_redis} {RIGHT} --allow-unjudged")).exits(0);
}

#[test]
fn a_campaign_holds_an_engine_to_the_features_and_profile_of_its_baseline() {
    let project = Project::new(&[("a", "ok")]);
    project.run(&format!("{RIGHT} --baseline known.json --update-baseline")).exits(0);
    let fuzz = |engine: &str| {
        project.shell(&format!("pine-conform fuzz {engine} --baseline known.json --seed 1 --rounds 60 --max-rows 5"))
    };
    fuzz(RIGHT).exits(0);
    fuzz(tampered(&project, "s/transform_by_lua/transform_by_moon/g")).exits(1).warns("no longer offers lua");
    fuzz("--adapter 'pine-conform adapter --profile strict'").exits(1).warns("the engine now acts as strict");
}

#[test]
fn an_engine_that_hangs_on_its_tenth_request_gets_1() {
    let project = project(&ranking());
    project.write("request.json", "{\"common\": {\"a\": \"tick\"}, \"items\": []}\n".repeat(12));
    let script = r#"while read -r line; do [ $(echo "$line" | grep -o tick | wc -l) -ge 10 ] && sleep 600; printf '%s\n' "$line"; done"#;
    project.write("engine.sh", format!("{script} | pine-conform adapter --profile nullable"));
    command(&project, "verify", "--adapter 'sh engine.sh' --recall-rows 1 --storage row --timeout 4").exits(1);
}

#[test]
fn ctrl_c_after_a_wrong_answer_saves_it_and_gives_1() {
    let project = project(&ranking());
    project.write("request.json", "{\"common\": {\"a\": \"first\"}, \"items\": []}\n".repeat(2));
    // The second job with that word is the first of the search for a cause.
    let script = r#"while read -r line; do case $line in *first*) mkdir one || kill -INT $PPID;; esac; printf '%s\n' "$line"; done"#;
    project.write("engine.sh", format!("{script} | sed -u s/floor/ceil/ | pine-conform adapter --profile nullable"));
    command(&project, "verify", "--adapter 'sh engine.sh' --storage row --out found").exits(1);
    project.shell(&format!("pine-conform run --cases found {RIGHT}")).exits(0);
}

#[test]
fn an_earlier_report_does_not_outlive_a_run_that_cannot_start() {
    let project = Project::new(&[("a", "ok")]);
    for (engine, error) in [("./nothing", "nothing"), ("sh -c \"kill -KILL \\$PPID\"", "did not finish")] {
        project.command("run", "--json r.json --junit r.xml").exits(0);
        project.command("run", &format!("--json r.json --junit r.xml --adapter '{engine}'"));
        assert!(project.json("r.json")["error"].as_str().unwrap().contains(error), "{}", project.read("r.json"));
        assert!(project.read("r.xml").contains("<error"));
    }
}

#[test]
fn shards_that_chose_from_different_lists_are_refused_and_a_partial_run_says_what_it_covers() {
    let project = Project::new(&[("a", "ok"), ("b", "ok"), ("c", "ok")]);
    project.write("more/0.json", case("ok").to_string());
    project.command("run", "--shard 1/2 --json 1.json").exits(0);
    for (flags, status) in [("", 0), ("--extra more", 2), ("a b", 2), ("--storage row", 2)] {
        project.command("run", &format!("--shard 2/2 --json 2.json {flags}")).exits(0);
        project.command("report", "1.json 2.json").exits(status);
    }
    project.command("run", "--json part.json --storage row a").exits(0);
    project.command("report", "part.json").exits(0).says("1 case, chosen by").says("row mode");
}

#[test]
fn a_report_holds_the_data_of_failing_cases_only() {
    let (project, mut passing) = (Project::new(&[("bad", "shown")]), case("ok"));
    passing["data"]["common"]["unread"] = json!("private");
    project.add("good", &passing);
    project.run("").exits(1);
    assert!(project.read("report.json").contains("shown") && !project.read("report.json").contains("private"));
}

#[test]
fn a_green_report_does_not_outlive_a_wrong_command_line() {
    let project = Project::new(&[]);
    project.shell("pine-conform run size/ --json report.json --junit=report.xml").exits(0);
    project.shell("pine-conform run size/ --json report.json --junit=report.xml --levle must").exits(2);
    assert_eq!(project.json("report.json")["error"], "the command line was wrong");
    assert!(project.read("report.xml").contains("the command line was wrong"));
}
