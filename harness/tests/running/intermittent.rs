//! What is seen once counts, whether or not it happens again.

use serde_json::json;

use crate::project::{Project, case};

const UPDATE: &str = "--baseline known.json --update-baseline";

/// Five cases, of which the third makes the adapter do `deed`. `$n` counts the jobs of its process.
fn project(deed: &str) -> Project {
    let project = Project::new(&[("a", "ok"), ("b", "ok"), ("c", "deed"), ("d", "ok"), ("e", "ok")]);
    project.adapter(&format!("*deed*) {deed};;"));
    project
}

/// An adapter that gets the third case wrong unless that is its first job.
fn leaky() -> Project {
    project("[ $n -gt 1 ] && { echo 'the pool was dirty' >&2; answer stale; continue; }")
}

#[test]
fn a_failure_that_does_not_repeat_alone_is_kept_with_its_evidence() {
    let project = leaky();
    project.run_adapter("").exits(1).says("intermittent: run alone, it failed 0 of 5 times").says("a (row), b (row)");
    assert_eq!(project.statuses(), "a:pass b:pass c:fail d:pass e:pass");
    let evidence = &project.results()[2]["intermittent"];
    assert_eq!(
        json!([evidence["reruns"], evidence["repeats"], evidence["stderr"]]),
        json!([5, 0, "the pool was dirty"])
    );
    assert_eq!(evidence["before"].as_array().unwrap().last().unwrap(), "b (row)");
}

#[test]
fn how_often_it_repeats_is_counted() {
    let project = Project::new(&[("a", "deed")]);
    project.runner("*deed*) echo >> runs; [ $(($(wc -l < runs) % 2)) = 1 ] && answer no;;");
    project.run_runner("").exits(1).says("it failed 2 of 5 times");
}

#[test]
fn a_failure_that_always_repeats_is_not_intermittent() {
    let project = project("answer no; continue");
    project.run_adapter("").exits(1);
    assert!(project.results()[2].get("intermittent").is_none());
}

#[test]
fn a_baseline_holds_it_as_flaky() {
    let project = leaky();
    project.run_adapter(UPDATE).exits(0).says("added c (row), as flaky");
    project.run_adapter("--baseline known.json").exits(0).says("1 known");
    project.adapter("");
    project.run_adapter("--baseline known.json").exits(0).says("5 passed");
}

#[test]
fn a_known_failure_that_passes_only_now_and_then_is_not_pruned() {
    let project = project("answer no; continue");
    project.run_adapter(UPDATE).exits(0);
    project.adapter("*deed*) [ $n = 1 ] && { answer no; continue; };;");
    project.run_adapter("--baseline known.json --prune-baseline").exits(1).says("it fails only now and then");
    assert_eq!(project.json("known.json")["known"][0]["case"], "c");
}

#[test]
fn a_suspect_of_a_death_that_failed_and_passes_alone_still_fails() {
    let project = project("[ $n -gt 1 ] && { answer stale; continue; }");
    project.add("d", &case("fatal"));
    project.write("adapter.sh", project.read("adapter.sh").replace("*deed*)", "*fatal*) exit 3;; *deed*)"));
    project.run_adapter("").exits(1).says("intermittent");
    assert_eq!(project.statuses(), "a:pass b:pass c:fail d:fail e:pass");
}

#[test]
fn a_death_that_no_case_causes_fails_the_run_and_gets_no_entry() {
    let project = Project::new(&[]);
    (0..30).for_each(|number| project.add(&format!("case-{number:02}"), &case("ok")));
    project.adapter("*) [ $n = 25 ] && { echo 'out of handles' >&2; exit 3; };;");
    let ran = project.run_adapter(&format!("{UPDATE} --junit junit.xml")).exits(1);
    ran.says("INCIDENT during case-").says("out of handles").says("30 passed, 0 failed, 1 incident");
    assert_eq!(project.json("known.json")["known"], json!([]));
    assert_eq!(project.json("report.json")["incidents"][0]["before"].as_array().unwrap().len(), 16);
    assert!(project.read("junit.xml").contains("<error message=\"during case-"));
    project.command("report", "report.json").exits(0).says("- incident: `during case-");
}

#[test]
fn a_death_after_the_last_case_and_a_hang_on_the_way_out_are_reported() {
    for (deed, what) in [("exit 3", "crashed"), ("sleep 600", "gave no answer in time")] {
        let project = project("true");
        project.write("adapter.sh", project.read("adapter.sh") + &format!("[ $n = 1 ] || {deed}"));
        project.run_adapter("--timeout 3").exits(1).says(&format!("INCIDENT after its last job, the engine {what}"));
    }
}

#[test]
fn leaving_with_status_0_just_after_an_answer_is_a_death() {
    let project = project("answer ok; exit 0");
    project.run_adapter("").exits(1);
    assert_eq!(project.statuses(), "a:pass b:pass c:fail d:pass e:pass");
}

#[test]
fn fail_fast_goes_on_when_its_failure_turns_out_to_be_a_known_crash() {
    let project = project("answer no; kill -KILL $$");
    project.run_adapter(UPDATE).exits(0);
    project.run_adapter("--baseline known.json --fail-fast").exits(0).says("4 passed, 0 failed, 1 known\n");
    project.add("e", &case("broken"));
    project
        .write("adapter.sh", project.read("adapter.sh").replace("*deed*)", "*broken*) answer no; continue;; *deed*)"));
    project.run_adapter("--baseline known.json --fail-fast").exits(1).says("FAIL e");
}

#[test]
fn a_known_crash_may_be_a_time_out_on_a_busy_machine() {
    let project = project("exit 3");
    project.run_adapter(UPDATE).exits(0);
    let before = project.read("known.json");
    project.adapter("*deed*) sleep 600;;");
    project.run_adapter(&format!("{UPDATE} --timeout 3")).exits(0).says("1 known");
    assert_eq!(project.read("known.json"), before);
}

#[test]
fn a_sanitizers_report_fails_a_case_whose_answer_is_right() {
    for report in [
        r"==================\nWARNING: DATA RACE\nWrite at 0x00c0 by goroutine 9:",
        r"==41==ERROR: AddressSanitizer: heap-use-after-free",
        r"WARNING: ThreadSanitizer: data race (pid=41)",
        r"src/frame.cpp:12:5: runtime error: signed integer overflow",
    ] {
        let (deed, last_line) = (format!("printf '{report}\\n' >&2"), report.rsplit(r"\n").next().unwrap());
        let project = project(&deed);
        project.runner(&format!("*deed*) {deed};;"));
        for run in [Project::run_adapter, Project::run_runner] {
            run(&project, "").exits(1).says("got a report from a race detector or sanitizer").says(last_line);
            assert_eq!(project.statuses(), "a:pass b:pass c:fail d:pass e:pass");
        }
    }
}

#[test]
fn a_report_on_the_way_out_is_not_lost() {
    let project = project("true");
    project
        .write("adapter.sh", project.read("adapter.sh") + "[ $n = 1 ] || echo '==7==ERROR: LeakSanitizer: leaks' >&2");
    project.run_adapter("").exits(1).says("INCIDENT").says("LeakSanitizer");
}

#[test]
fn a_log_line_that_quotes_a_report_is_none() {
    for line in [
        r#"[observe_log] {"a": "WARNING: DATA RACE"}"#,
        r#"[observe_log] {"a": "x.c:1:2: runtime error: y"}"#,
        "recovered: panic: runtime error: index out of range",
    ] {
        project(&format!("echo '{line}' >&2")).run_adapter("").exits(0);
    }
}
