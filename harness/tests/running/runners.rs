//! Stock runners that behave badly.

use crate::project::{Project, assert_inert};

/// Runs three cases, of which the second makes the runner do `deed`.
fn run(deed: &str, flags: &str) -> (Project, crate::project::Ran) {
    let project = Project::new(&[("a", "ok"), ("b", "deed"), ("c", "ok")]);
    project.runner(&format!("*deed*) {deed};;"));
    let ran = project.run_runner(&format!("--jobs 1 {flags}"));
    project.assert_nothing_is_left();
    (project, ran)
}

#[track_caller]
fn fails_alone(deed: &str, flags: &str, summary: &str) -> String {
    let (project, ran) = run(deed, flags);
    assert_eq!(project.statuses(), "a:pass b:fail c:pass");
    ran.exits(1).says(summary).stdout
}

#[test]
fn one_that_hangs_is_ended_with_its_children_even_if_it_ignores_signals() {
    fails_alone("trap '' TERM INT HUP; sleep 600 & echo $! >> pids; wait", "--timeout 3", "got no answer in time");
}

#[test]
fn one_that_shuts_its_pipes_and_hangs_is_ended() {
    fails_alone("exec sleep 600 >&- 2>&-", "--timeout 3", "got no answer in time");
}

#[test]
fn a_child_that_keeps_the_pipes_open_is_ended_and_not_waited_for() {
    run("sleep 600 & echo $! >> pids", "").1.exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_a_session_of_its_own_is_ended_too() {
    let daemon = "setsid sh -c 'sleep 600 & echo $$ >> pids; echo $! >> pids; echo > ready; wait'";
    run(&format!("mkfifo ready; {daemon} & read line < ready"), "").1.exits(0);
}

#[test]
fn one_that_floods_is_cut_off() {
    for deed in ["cat /dev/zero", "cat /dev/zero >&2"] {
        fails_alone(deed, "--timeout 300", "got output beyond the limit");
    }
}

#[test]
fn garbage_is_no_result() {
    for deed in [r"printf '\377\000\033[2J{{{'", r#"printf '{"common":{"b":NaN},"items":[]}'"#, "true"] {
        assert_inert(&fails_alone(&format!("{deed}; exit"), "", "got output that is not a JSON result"));
    }
}

#[test]
fn a_long_crash_message_is_cut_short() {
    let shown = fails_alone("yes 'at frame' | head -n 100000 >&2; exit 1", "", "got a crash");
    assert!(shown.len() < 10_000);
}

#[test]
fn death_on_a_signal_is_a_crash_even_after_the_right_answer() {
    let shown = fails_alone("(answer ok); echo 'last words' >&2; kill -KILL $$", "", "got a crash");
    assert!(shown.contains("SIGKILL") && shown.contains("last words"), "{shown}");
}

#[test]
fn text_before_the_result_and_on_stderr_does_no_harm() {
    run("echo 'a log line' >&2; printf 'printed {1}\\nhalf a line'", "").1.exits(0);
}

#[test]
fn ctrl_c_ends_the_engine_and_still_writes_the_reports_but_not_the_baseline() {
    for signal in ["INT", "TERM"] {
        let deed = format!("sleep 600 & echo $! >> pids; kill -{signal} $PPID; wait");
        let (project, ran) = run(&deed, "--timeout 300 --junit junit.xml --baseline known.json --update-baseline");
        ran.exits(2).says("1 passed, 0 failed, 2 not run").warns("interrupted");
        assert_eq!(project.statuses(), "a:pass");
        assert!(project.read("junit.xml").contains(r#"<error message="stopped early, with 2 not run""#));
        assert!(!project.path("known.json").exists());
    }
}

#[test]
fn the_status_line_of_go_run_is_no_part_of_an_error() {
    let project = Project::new(&[]);
    let refusal = serde_json::json!({"error": {"phase": "load", "message": "no such thing"}});
    for word in ["refused", "panics"] {
        project.add(word, &crate::project::case_with(word, "expect", refusal.clone()));
    }
    project.runner(
        r#"*'"refused"'*) refuse "$(printf 'no such thing\nexit status 1')";;
        *'"panics"'*) refuse "$(printf 'no such thing\nexit status 2')";;"#,
    );
    project.run_runner("").exits(1).says("got a crash");
    assert_eq!(project.statuses(), "panics:fail refused:pass");
}
