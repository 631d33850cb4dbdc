//! Adapters that behave badly.

use serde_json::json;

use crate::project::{Project, Ran, case};

/// Five cases, of which the third makes the adapter do `deed`.
fn project(deed: &str) -> Project {
    let project = Project::new(&[("a", "ok"), ("b", "ok"), ("c", "deed"), ("d", "ok"), ("e", "ok")]);
    project.adapter(&format!("*deed*) {deed};;"));
    project
}

#[track_caller]
fn fails_alone(deed: &str, flags: &str) -> Ran {
    let project = project(deed);
    let ran = project.run_adapter(flags).exits(1);
    assert_eq!(project.statuses(), "a:pass b:pass c:fail d:pass e:pass");
    project.assert_nothing_is_left();
    ran
}

#[test]
fn one_process_serves_every_case_and_its_greeting_names_the_engine() {
    let project = project("true");
    project.run_adapter("").exits(0).says("fake 1.0: profile").says("adapter, close, redis\n");
    assert_eq!(project.read("pids").lines().count(), 1);
    project.assert_nothing_is_left();
}

#[test]
fn an_unknown_feature_in_the_greeting_gets_a_warning() {
    let project = project("true");
    project.write("adapter.sh", project.read("adapter.sh").replace("telepathy", "Probe"));
    let ran = project.run_adapter("").exits(0).warns(r#"unknown feature "Probe"; did you mean "probe"?"#);
    assert!(!ran.stderr.contains("close"));
}

#[test]
fn it_never_sees_the_expectation() {
    let project = project(r#"printf '%s' "$line" > job"#);
    project.run_adapter("").exits(0);
    let job = project.read("job");
    assert!(job.contains("transform_copy") && !job.contains("expect") && !job.contains("ok"), "{job}");
}

#[test]
fn stray_text_and_half_lines_are_passed_over() {
    for deed in [
        r#"echo 'hello'; echo '{"level": "info"}'; printf '\377\376\n'; echo noise >&2"#,
        r#"echo '{"reply": broken'; echo '{"reply": 9999, "results": []}'"#,
        "printf 'half {a line'",
        "answer ok; printf 'half {a line'; continue",
        "answer ok > whole; head -c 20 whole; sleep 1; tail -c +21 whole; continue",
        r#"printf '%s\r\n' "$(answer ok)"; continue"#,
    ] {
        project(deed).run_adapter("").exits(0).says("5 passed");
    }
}

#[test]
fn it_is_started_again_after_a_crash() {
    fails_alone("echo 'last words' >&2; kill -KILL $$", "").says("got a crash").says("last words");
    fails_alone("exit 0", "").says("got a crash");
}

#[test]
fn it_is_started_again_after_a_time_out() {
    fails_alone("sleep 600 & echo $! >> pids; wait", "--timeout 3").says("got no answer in time");
}

#[test]
fn it_is_started_again_after_a_flood() {
    fails_alone("cat /dev/zero", "--timeout 300").says("got output beyond the limit");
}

#[test]
fn a_broken_reply_fails_its_case() {
    fails_alone(r#"echo "{\"reply\":$job,\"results\":[]}"; continue"#, "").says("0 results for 1 requests");
    fails_alone(r#"echo "{\"reply\":$job,\"results\":7}"; continue"#, "").says("not a JSON result");
}

#[test]
fn an_error_beside_an_answer_fails_its_case() {
    let error = r#""error":{"phase":"execute","text":"no"},"#;
    fails_alone(&format!(r#"answer ok | sed 's/"output"/{error}&/'; continue"#), "").says("both output and error");
    fails_alone(&format!(r#"answer ok | sed 's/"results"/{error}&/'; continue"#), "").says("both an error and results");
}

#[test]
fn a_second_reply_fails_the_case_that_it_answers_whenever_it_comes() {
    let crash = r#"echo "{\"reply\":$job,\"error\":{\"phase\":\"crash\",\"text\":\"no\"}}""#;
    fails_alone(&format!("({crash}; answer ok) > both; cat both; continue"), "").says("a second reply");
    fails_alone("answer ok", "").says("a second reply");

    // Its second reply comes once it has read the next job, or the end of its input.
    let late = project("answer ok > again$$");
    let script = late.read("adapter.sh").replace("case $line in", "cat again$$; rm -f again$$; case $line in");
    late.write("adapter.sh", script + "cat again$$; true");
    late.run_adapter("").exits(1).says("a second reply");
    assert_eq!(late.statuses(), "a:pass b:pass c:fail d:pass e:pass");
    late.run_adapter("a b c").exits(1);
    assert_eq!(late.statuses(), "a:pass b:pass c:fail");
}

#[test]
fn a_snapshot_may_be_as_deep_as_a_request() {
    let (project, mut deep) = (Project::new(&[]), case("ok"));
    deep["config"]["debug"] = json!(true);
    deep["config"]["pipeline_config"]["operators"]["copy"] =
        json!({"type_name": "observe_log", "$metadata": {"common_input": ["a"]}});
    deep["data"]["common"]["a"] = (0..122).fold(json!(1), |inner, _| json!([inner]));
    deep["expect"]["output"]["common"] = json!({});
    project.add("deep", &deep);
    project.run("--adapter 'pine-conform adapter' --timeout 120").exits(0);
    project.run("--server 'pine-conform serve --config {config} --addr :{port}' --timeout 120").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_soak_sees_how_the_process_ends() {
    let project = Project::new(&[("a", "ok")]);
    for (end, words) in [("exit 139", "crash"), ("echo 'WARNING: DATA RACE' >&2", "race")] {
        project.write("adapter.sh", format!("pine-conform adapter; {end}"));
        project.command("soak", "--adapter 'sh adapter.sh' --requests 20").exits(1).says(words);
    }
}

#[test]
fn a_death_just_after_an_answer_is_blamed_on_the_case_that_was_answered() {
    fails_alone("answer ok; kill -KILL $$", "").says("got a crash");

    let last = project("answer ok; kill -KILL $$");
    last.run_adapter("a b c").exits(1);
    assert_eq!(last.statuses(), "a:pass b:pass c:fail");
}

#[test]
fn one_that_cannot_be_started_again_ends_the_run_but_not_its_report() {
    let project = project("echo 'echo port in use >&2; exit 1' > next; mv next adapter.sh; exit 3");
    project.run_adapter("").exits(2).warns("did not greet").warns("port in use").says("3 not run");
    assert_eq!(project.statuses(), "a:pass b:pass");
}

#[test]
fn another_version_of_the_protocol_is_refused_whatever_its_greeting_holds() {
    let project = project("true");
    for rest in [r#""engine": "e", "version": "1", "features": []"#, r#""engine": {"name": "e"}"#] {
        project.write("adapter.sh", format!(r#"echo $$ >> pids; echo '{{"pine_adapter": 2, {rest}}}'; sleep 600"#));
        project.run_adapter("").exits(2).warns("speaks version 2 of the adapter protocol, and this is 1");
    }
    project.assert_nothing_is_left();
}

#[test]
fn a_program_that_does_not_greet_is_refused() {
    let project = project("true");
    project.run("--adapter cat --timeout 0.2").exits(2).warns("is it an adapter?");
    project.write("adapter.sh", r#"echo '{"pine_adapter": 1}'; sleep 600"#);
    project.run_adapter("").exits(2).warns("missing field `engine`");
}

#[test]
fn ctrl_c_while_the_adapter_shuts_down_still_writes_the_report() {
    let project = project("true");
    project.write("adapter.sh", project.read("adapter.sh") + "kill -INT $PPID; sleep 600");
    project.run_adapter("").exits(2).warns("interrupted");
    assert_eq!(project.statuses(), "a:pass b:pass c:pass d:pass e:pass");
    project.assert_nothing_is_left();
}
