//! Finding out what an engine is.

use serde_json::json;

use crate::project::{Project, case_with};

#[test]
fn the_profile_is_found_from_what_the_engine_does_with_nil() {
    let project = Project::new(&[("a", "ok")]);
    for profile in ["strict", "nullable"] {
        let ran = project.run(&format!("--adapter 'pine-conform adapter --profile {profile}'")).exits(0);
        let first_line = ran.stdout.lines().next().unwrap();
        assert!(first_line.contains(&format!("profile {profile}, features: lua, remote, ")), "{first_line}");
        assert_eq!(project.json("report.json")["profile"], profile);
    }
}

#[test]
fn a_profile_that_cannot_be_found_must_be_given() {
    let project = Project::new(&[("a", "ok")]);
    project.runner("*null*) exit 3;;");
    project.run_runner("").exits(2).warns("give --profile");
    project.run_runner("--profile strict").exits(0).says("profile strict");
}

#[test]
fn what_an_engine_lacks_is_a_counted_skip_with_the_reason() {
    let project = Project::new(&[("a", "ok")]);
    for feature in ["lua", "probe", "templates"] {
        project.add(feature, &case_with("ok", "needs", json!([feature])));
    }
    project.runner("*transform_by_lua*) refuse 'no such operator';;");
    project
        .run_runner("")
        .exits(0)
        .says("features: remote, ")
        .says("1 skipped: the engine lacks the feature lua")
        .says("1 skipped: needs an adapter (--adapter)")
        .says("2 passed, 0 failed, 2 skipped");
    assert_eq!(project.statuses(), "a:pass lua:skip probe:skip templates:pass");
}

#[test]
fn a_feature_that_crashes_is_not_taken_for_absent() {
    let project = Project::new(&[]);
    project.add("a", &case_with("script", "needs", json!(["lua"])));
    project.runner("*script*) exit 3;;");
    project.run_runner("").exits(1).says("got a crash");
}

#[test]
fn a_wrong_command_is_reported_once_with_its_stderr() {
    let project = Project::new(&[("a", "ok"), ("b", "ok")]);
    project.write("wrong.sh", "echo $$ >> pids; echo 'No module named pine' >&2; exit 1");
    for flag in ["--cli", "--adapter"] {
        project.write("pids", "");
        let ran = project.run(&format!("{flag} 'sh wrong.sh'")).exits(2).warns("sh wrong.sh");
        assert_eq!((ran.stderr.matches("No module named pine").count(), &*ran.stdout), (1, ""));
        assert_eq!(project.read("pids").lines().count(), 1);
        project.assert_nothing_is_left();

        project.run(&format!("{flag} ./absent")).exits(2).warns(r#"cannot start "./absent": No such file"#);
        project.run(&format!("{flag} \"sh 'open\"")).exits(2).warns("unclosed quote");
        project.run(&format!("{flag} ' '")).exits(2).warns("command is empty");
    }
}

#[test]
fn the_command_is_split_into_words_and_run_without_a_shell() {
    let project = Project::new(&[("a", "ok")]);
    project.runner("");
    project.write("my wrapper.sh", r#"echo "$1" > word; shift; exec sh runner.sh "$@""#);
    project.run(r#"--cli 'sh "my wrapper.sh" $HOME;*'"#).exits(0);
    assert_eq!(project.read("word"), "$HOME;*\n");
}

#[test]
fn a_feature_that_never_loads_is_not_taken_for_absent() {
    for (feature, word) in
        [("lua", "transform_by_lua"), ("resources", "recall_resource"), ("resource_config", "resource_config")]
    {
        let project = Project::new(&[]);
        project.add("a", &case_with(word, "needs", json!([feature])));
        project.runner(&format!("*{word}*) refuse 'Init failed: out of order';;"));
        project.run_runner("").exits(1).says("FAIL a");
    }
}

#[test]
fn a_feature_that_is_refused_just_as_nonsense_is_absent() {
    let project = Project::new(&[("a", "ok")]);
    project.add("b", &case_with("ok", "needs", json!(["set_common"])));
    project.runner("*set_common*) refuse 'what is set_common?';; *nonsense*) refuse 'what is nonsense?';;");
    project.run_runner("").exits(0).says("1 skipped: the engine lacks the feature set_common");
}

#[test]
fn what_is_no_runner_is_refused_in_one_line() {
    let project = Project::new(&[("a", "ok")]);
    project.adapter("");
    for (command, cause) in [("sh adapter.sh", "give it with --adapter"), ("echo {}", "cannot run the simplest")] {
        let ran = project.run(&format!("--cli '{command}'")).exits(2).warns(cause);
        assert_eq!((ran.stderr.lines().count(), &*ran.stdout), (1, ""));
    }
}
