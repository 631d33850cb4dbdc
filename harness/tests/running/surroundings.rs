//! The user's machine: its disk, its other processes, its limits and its proxies.

use serde_json::json;

use crate::project::{Project, case, case_with};

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_gives_status_2() {
    let project = Project::new(&[("a", "ok")]);
    project.write("config.json", case("ok")["config"].to_string());
    project.write("request.json", case("ok")["data"].to_string());
    project.run("> /dev/full").exits(2).warns("cannot write to stdout");
    assert_eq!(project.statuses(), "a:pass");
    for command in ["show INPUT-2", "list", "new --config config.json --request request.json", "report report.json"] {
        project.shell(&format!("pine-conform {command} > /dev/full")).exits(2).warns("No space left");
    }
}

#[test]
fn a_process_that_it_did_not_start_is_left_alone() {
    let project = Project::new(&[("a", "ok")]);
    let reader = "(cat pipe > early; sleep 1; cp early late) &";
    let run = "exec pine-conform run --cases cases --spec spec.md > pipe";
    // The reader holds stderr open, so this waits for it.
    project.shell(&format!("mkfifo pipe; {reader} {run}")).exits(0);
    assert!(project.read("late").contains("2 passed"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_hang_up_stops_a_campaign_unless_it_runs_under_nohup() {
    let project = Project::new(&[]);
    project.write("adapter.sh", "kill -HUP $PPID; exec pine-conform adapter");
    let fuzz = "pine-conform fuzz --adapter 'sh adapter.sh' --seed 1 --rounds 20 --out out";
    project.shell(&format!("nohup {fuzz}")).exits(0).says("20 rounds");
    project.shell(&format!("env --default-signal=HUP {fuzz}")).exits(2).warns("interrupted");
}

#[test]
fn a_server_and_its_children_end_when_the_harness_is_killed() {
    let project = Project::new(&[("a", "ok")]);
    // The harness can tell its watcher of a process only once that has started.
    project.write("server.sh", "exec 3> held; sleep 60 && touch outlived & sleep 2; kill -KILL $PPID; wait");
    // The reader ends once no process holds the pipe.
    let run = "pine-conform run --cases cases --spec spec.md --server 'sh server.sh {config} {port}'";
    project.shell(&format!("mkfifo held; {run} & cat held")).exits(0);
    assert!(!project.path("outlived").exists());
}

#[test]
fn a_coloured_sanitizer_report_is_seen() {
    let project = Project::new(&[("a", "deed")]);
    project.runner(r"*deed*) printf '\033[1ma.cpp:1:2:\033[1m\033[31m runtime error: \033[0moverflow\n' >&2;;");
    project.run_runner("").exits(1).says("a.cpp:1:2: runtime error: overflow");
}

#[test]
fn time_in_which_the_harness_is_stopped_is_not_the_engines() {
    // The engine needs a moment more once the harness is back, so its answer cannot be waiting in the pipe.
    let stop = "kill -STOP $PPID; sleep 4; kill -CONT $PPID; sleep 0.2";
    let project = Project::new(&[("a", "deed")]);
    project.adapter(&format!("*deed*) {stop};;"));
    project.run_adapter("--timeout 3").exits(0);
}

#[test]
fn a_stand_in_asks_its_client_to_hang_up_and_is_reached_without_a_proxy() {
    let project = Project::new(&[]);
    let mut remote = case_with("ok", "downstream", json!({"body": {}}));
    remote["config"]["pipeline_config"]["operators"]["copy"]["port"] = json!(0);
    project.add("a", &remote);
    project.write(
        "call.sh",
        r#"exec 3<> "/dev/tcp/127.0.0.1/$1"; printf 'POST / HTTP/1.1\r\nContent-Length: 0\r\n\r\n' >&3; cat <&3"#,
    );
    let call = r#"bash call.sh $(sed 's/.*"port": \([0-9]*\).*/\1/' "$2") > head; echo "$no_proxy $NO_PROXY" > hosts"#;
    project.runner(&format!(r#"*'"ok"'*) {call};;"#));
    let run = "pine-conform run --cases cases --spec spec.md --cli 'sh runner.sh' --storage row";
    project.shell(&format!("no_proxy=corp.example NO_PROXY= {run}")).exits(0);
    assert!(project.read("head").contains("connection: close"));
    assert_eq!(project.read("hosts"), "corp.example,127.0.0.1 corp.example,127.0.0.1\n");
    project.shell(&format!("no_proxy=a NO_PROXY=b {run}")).exits(0);
    assert_eq!(project.read("hosts"), "a,b,127.0.0.1 a,b,127.0.0.1\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_for_findings_that_cannot_be_written_is_refused_at_once() {
    let project = Project::new(&[]);
    project.adapter("");
    project.shell("pine-conform fuzz --adapter 'sh adapter.sh' --out /proc").exits(2).warns("cannot write in /proc");
    assert!(!project.path("pids").exists());
}

#[test]
fn two_files_with_one_id_are_an_error() {
    let project = Project::new(&[("a", "no")]);
    project.write("cases/a.JSON", case("ok").to_string());
    if project.read("cases/a.json") != project.read("cases/a.JSON") {
        project.run("").exits(2).warns("cases/a.JSON and cases/a.json are both the case a");
    }
}

#[test]
fn a_log_line_is_not_taken_for_the_error_whatever_its_prefix() {
    for prefix in ["resource: ", "execution error: "] {
        let (project, mut logged) = (Project::new(&[]), case("deed"));
        logged["config"]["log_prefix"] = json!(prefix);
        logged["expect"] = json!({"error": {"phase": "execute", "message": "boom"}});
        project.add("a", &logged);
        project.runner(&format!(
            "*deed*) echo '{prefix}12:00:00 a log line' >&2; echo 'execution error: boom' >&2; exit 1;;"
        ));
        project.run_runner("").exits(0);
    }
}

#[test]
fn the_reference_obeys_the_timeout_and_a_signal() {
    let (project, mut endless) = (Project::new(&[]), case("ok"));
    endless["config"]["pipeline_config"]["operators"]["copy"] = json!({"type_name": "transform_by_lua",
        "lua_script": "function f() return (('a'):rep(60)):find(('a*'):rep(30) .. 'b') end", "function_for_common": "f"});
    project.add("a", &endless);
    project.write("config.json", endless["config"].to_string());
    project.write("request.json", endless["data"].to_string());
    let new = "pine-conform new --config config.json --request request.json";

    project.run("--timeout 0.2 --storage row").exits(1).says("got no answer in time");
    project.shell(&format!("{new} --timeout 0.2")).exits(2).warns("see --timeout");
    project.shell("pine-conform check cases --spec spec.md --timeout 0.2").exits(0).says("it ran out of time");
    for command in [new, "pine-conform bless cases", "pine-conform run --cases cases --spec spec.md"] {
        let signalled = format!("timeout --preserve-status --kill-after 20 1 {command} --timeout 600");
        project.shell(&signalled).exits(2).warns("interrupted");
    }
}

/// Each `run` and `fuzz` of the workflow in the manual, on a team's repository with one known failure of its own.
#[test]
fn the_commands_of_the_documented_workflow_are_green() {
    let (project, page) = (Project::new(&[]), include_str!("../../../docs/ci.md"));
    let workflow = page.split("```").nth(1).unwrap().replace("\n          --", " --");
    assert!(!workflow.contains("vars."));
    let mut own = case("no");
    own.as_object_mut().unwrap().remove("covers");
    project.write("conformance/cases/own.json", own.to_string());
    project.write("runner.sh", "echo '{\"common\": {}, \"items\": []}'");
    let engines = "ENGINE=e ADAPTER='pine-conform adapter' RUNNER='sh runner.sh' GITHUB_RUN_ID=1 \
        SERVER='pine-conform serve --config {config} --addr 127.0.0.1:{port}'";
    let run = |line: &str| project.shell(&format!("{engines}; {line}")).exits(0).stdout;
    let known = "--extra conformance/cases --baseline conformance/e.json --update-baseline --profile strict";
    run(&format!(r#"pine-conform run --cli "$RUNNER" {known} error/"#));
    run(&format!(r#"pine-conform run --adapter "$ADAPTER" {known} own"#));
    run(r#"pine-conform run --server "$SERVER" --baseline conformance/e-server.json --update-baseline sort/asc"#);

    let commands = workflow.lines().map(str::trim).filter(|line| line.contains(" --baseline "));
    let shorter = commands.map(|line| {
        let line = line.replace("--time 3600", "--rounds 8").replace("http/ reload/ redis/", "sort/asc");
        line.replace("cases --timeout 30 --name", "cases sort/asc --name")
    });
    let ran = Vec::from_iter(shorter.map(|line| run(&line)));
    assert!(ran.len() == 4 && ran[1].contains("features: lua, remote") && ran[1].contains(", runner"));
    let report = workflow.lines().find_map(|line| line.trim().strip_prefix("./pine-conform report")).unwrap();
    let summary = run(&format!("cd out; GITHUB_STEP_SUMMARY=/dev/stdout; pine-conform report {report}"));
    assert!(["| e |", "| e runner |", "| e server |"].iter().all(|row| summary.contains(row)), "{summary}");
}
