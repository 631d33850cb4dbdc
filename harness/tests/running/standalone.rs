//! `run --out`: a failure as files that need no harness.

use serde_json::json;

use crate::project::{Project, case_with};

/// The command in a failure's README.
fn command(project: &Project, id: &str) -> String {
    let readme = project.read(&format!("bug/{id}/README.md"));
    readme.split("```sh\n").nth(1).unwrap().lines().next().unwrap().to_owned()
}

#[test]
fn the_line_shows_the_failure_on_the_stock_runner() {
    let project = Project::new(&[("area/wrong", "no"), ("right", "ok")]);
    project.runner(r#"*'"column"'*'"no"'*) answer spoilt;;"#);
    let ran = project.run("--cli 'sh runner.sh' --out bug").exits(1);
    ran.says("Wrote 1 failure. Start with bug/area/wrong/README.md");
    assert!(!project.path("bug/right").exists());
    assert_eq!(project.json("bug/area/wrong/expected.json")["output"]["common"]["b"], "ok");
    assert_eq!(project.json("bug/area/wrong/actual.json")["output"]["common"]["b"], "spoilt");
    let readme = project.read("bug/area/wrong/README.md");
    assert!(readme.contains("COPY-1: A copy") && readme.contains("in column mode") && !readme.contains("pine-conform"));
    assert!(readme.contains(project.read("bug/area/wrong/request.json").trim()), "{readme}");

    let line = command(&project, "area/wrong").replace("pineapple-run", "sh ../../../runner.sh");
    project.shell(&format!("cd bug/area/wrong && {line}")).exits(0).says(r#""b":"spoilt""#);
}

#[test]
fn a_failure_that_no_runner_can_show_is_a_job_for_the_adapter() {
    let project = Project::new(&[]);
    project.add("a", &case_with("no", "session", json!({"repeat": 2})));
    project.run("--out bug").exits(1);
    let line = command(&project, "a").replace("pine-adapter", "pine-conform adapter");
    let ran = project.shell(&format!("cd bug/a && {line}")).exits(0);
    assert_eq!(ran.stdout.matches(r#"\"no\""#).count(), 2, "{}", ran.stdout);
}

#[test]
fn a_failure_that_needs_a_service_is_a_case_to_run() {
    let project = Project::new(&[]);
    let mut case = case_with("no", "downstream", json!({}));
    case["covers"] = json!([]);
    project.add("a", &case);
    project.run("--out bug").exits(1);
    let line = command(&project, "a").replace("--cli pineapple-run", "");
    project.shell(&format!("cd bug/a && {line}")).exits(1).says(r#"expected "ok", got "no""#);
}
