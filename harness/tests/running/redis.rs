//! The Redis that the harness gives a job. Only one test here runs `redis-server`, and only if it is installed.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::project::Project;

/// Adapts the reference in another process, so that it talks to a real Redis.
const ADAPTER: &str = "--adapter 'pine-conform adapter' --timeout 120";

/// A case that writes `new` to a key that held `old`.
fn writing(params: Value) -> Value {
    json!({
        "title": "A value is written",
        "config": {
            "resource_config": {"cache": {"type": "redis_connection", "params": params}},
            "pipeline_config": {"operators": {"set": {"type_name": "transform_redis_set", "resource_name": "cache",
                "key_prefix": "k:", "fail_on_error": true, "$metadata": {"common_input": ["id", "value"]}}}},
            "pipeline_group": {"main": {"pipeline": ["set"]}},
        },
        "redis": {"keys": {"k:1": {"string": "old"}, "other": {"set": ["b", "a"], "ttl_minutes": 60}}},
        "data": {"common": {"id": 1, "value": "new"}, "items": []},
        "expect": {"output": {"common": {}, "items": []},
            "redis": {"k:1": {"string": "new"}, "other": {"set": ["a", "b"], "ttl_minutes": 60}}},
    })
}

/// Runs a command line with nothing on the PATH but `pine-conform`.
fn without_redis(project: &Project, line: &str) -> crate::project::Ran {
    project.shell(&format!("PATH=${{PATH%%:*}}; {line}"))
}

#[test]
fn without_redis_server_only_the_reference_in_process_runs_the_cases() {
    let project = Project::new(&[("plain", "ok")]);
    project.add("write", &writing(json!({"addr": "127.0.0.1:0"})));
    let run = "pine-conform run --cases cases --spec spec.md";
    without_redis(&project, run).exits(0).says("4 passed");
    let skip = "2 skipped: needs the program redis-server on the PATH; install Redis";
    without_redis(&project, &format!("{run} {ADAPTER}")).exits(0).says(skip);
}

#[test]
fn valkey_serves_too_and_is_started_in_the_c_locale() {
    let project = Project::new(&[]);
    project.add("write", &writing(json!({"addr": "127.0.0.1:0"})));
    project.write("bin/valkey-server", "#!/bin/sh\necho \"my locale is $LC_ALL\"");
    let run = format!("pine-conform run --cases cases --spec spec.md {ADAPTER}");
    let line = format!("chmod +x bin/*; PATH=${{PATH%%:*}}:$PWD/bin; LANG=xx_XX {run}");
    project.shell(&line).exits(2).warns("valkey-server did not start").warns("my locale is C");
}

#[test]
fn what_redis_holds_afterwards_is_compared_whole() {
    let (project, mut case) = (Project::new(&[]), writing(json!({"addr": "127.0.0.1:0"})));
    case["expect"]["redis"].as_object_mut().unwrap().remove("other");
    project.add("write", &case);
    project.run("").exits(1).says("redis.other: expected missing");
}

#[test]
fn an_engine_never_reaches_the_redis_that_a_config_names() {
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    stranger.set_nonblocking(true).unwrap();
    let params = json!({"addr": stranger.local_addr().unwrap().to_string(), "password": "secret", "db": 3});
    let (project, mut unreachable) = (Project::new(&[]), writing(params.clone()));
    (unreachable["redis"], unreachable["expect"]) =
        (json!({"unreachable": true}), json!({"error": {"phase": "execute"}}));
    project.add("unreachable", &unreachable);
    project.add("write", &writing(params));

    let has_redis = project.shell("command -v redis-server").stdout.contains("redis-server");
    project.run(ADAPTER).exits(0);
    assert_eq!(
        project.statuses(),
        if has_redis { "unreachable:pass write:pass" } else { "unreachable:pass write:skip" }
    );
    assert_eq!(stranger.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    assert_eq!(std::fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_search_tries_a_get_on_both_sides_of_a_set() {
    let (project, mut case) = (Project::new(&[]), writing(json!({"addr": "127.0.0.1:0"})));
    let config = &mut case["config"];
    config["pipeline_config"]["operators"]["get"] = json!({"type_name": "transform_redis_get", "resource_name": "cache",
        "key_prefix": "k:", "$metadata": {"common_input": ["id"], "common_output": ["got", "hit"]}});
    config["pipeline_group"]["main"]["pipeline"] = json!(["set", "get"]);
    config["flow_contract"] = json!({"common_output": ["got"]});
    for part in ["config", "data", "redis"] {
        project.write(part, case[part].to_string());
    }
    project.shell("pine-conform new a.json --config config --request data --redis redis").exits(0);
    let got = |word: &str| json!({"output": {"common": {"got": word}, "items": []}});
    assert_eq!(project.json("a.json")["expect"], json!({"any_of": [got("new"), got("old")]}));
}

#[test]
fn new_records_what_is_written() {
    let (project, case) = (Project::new(&[]), writing(json!({"addr": "127.0.0.1:0"})));
    for part in ["config", "data", "redis"] {
        project.write(part, case[part].to_string());
    }
    project.shell("pine-conform new a.json --config config --request data --redis redis").exits(0);
    assert_eq!(project.json("a.json")["expect"], case["expect"]);
}

#[test]
fn a_fixture_that_fills_redis_is_imported() {
    let (project, case) = (Project::new(&[]), writing(json!({"addr": "anywhere"})));
    let question = json!({"prepopulate": [["SET", "kept", "v"]], "request": case["data"],
        "expected": case["expect"]["output"], "expected_redis_key": "k:1"});
    project
        .write("write.json", json!({"requires": ["redis"], "config": case["config"], "cases": [question]}).to_string());
    project.shell("pine-conform import write.json --out imported").exits(0);
    let imported: Value = serde_json::from_str(&project.shell("cat $(find imported -type f)").stdout).unwrap();
    assert_eq!(imported["redis"], json!({"keys": {"kept": {"string": "v"}}}));
    assert_eq!(imported["expect"]["redis"], json!({"k:1": {"string": "new"}, "kept": {"string": "v"}}));
}
