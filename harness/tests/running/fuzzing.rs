//! `fuzz`, on the reference behind a filter that plants a bug.

use crate::project::Project;

/// An engine that never sorts upwards. `deed` runs before each job.
fn buggy(deed: &str) -> Project {
    let project = Project::new(&[]);
    let script = r#"
        echo $$ >> pids
        while read -r line; do
            DEED
            case $line in *'\"asc\"'*) line=$(printf '%s\n' "$line" | sed 's/"asc\\"/"desc\\"/g') ;; esac
            printf '%s\n' "$line"
        done | pine-conform adapter
    "#;
    project.write("adapter.sh", script.replace("DEED", deed));
    project
}

const FUZZ: &str = "pine-conform fuzz --adapter 'sh adapter.sh' --seed 7 --out 'my findings' --json summary.json";

#[test]
fn a_finding_gives_status_1_and_a_command_that_reproduces_it() {
    let project = buggy(":");
    let ran = project.shell(&format!("{FUZZ} --rounds 200")).exits(1).says("FOUND").says("200 rounds");
    assert_eq!(project.json("summary.json")["summary"]["findings"][0]["operators"], 1);
    let command = ran.stdout.lines().find_map(|line| line.strip_prefix("reproduce: ")).unwrap();
    project.shell(command).exits(1).says("0 passed, 2 failed");
    project.shell("pine-conform run --cases 'my findings'").exits(0);
    project.assert_nothing_is_left();
}

#[test]
fn a_correct_engine_gives_status_0_and_no_file() {
    let project = Project::new(&[]);
    project
        .shell("pine-conform fuzz --adapter 'pine-conform adapter' --seed 1 --rounds 100 --out out")
        .exits(0)
        .says("no findings");
    assert_eq!(std::fs::read_dir(project.path("out")).unwrap().count(), 0);
}

#[test]
fn ctrl_c_keeps_what_was_found() {
    let project = buggy("for found in 'my findings'/*.json; do [ -e \"$found\" ] && kill -INT $PPID; done");
    project.shell(&format!("{FUZZ} --time 600")).exits(1).says("1 findings");
    project.shell("pine-conform run --adapter 'pine-conform adapter' --cases 'my findings'").exits(0);
    assert_eq!(project.json("summary.json")["summary"]["findings"].as_array().unwrap().len(), 1);
    project.assert_nothing_is_left();
}

#[test]
fn a_summary_that_cannot_be_written_is_refused_before_the_campaign() {
    let project = buggy(":");
    project
        .shell("pine-conform fuzz --adapter 'sh adapter.sh' --out out --json adapter.sh/x.json")
        .exits(2)
        .warns("adapter.sh/x.json");
    assert!(!project.path("pids").exists());
}
