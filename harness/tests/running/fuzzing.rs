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

const FUZZ: &str =
    "pine-conform fuzz --adapter 'sh adapter.sh' --seed 7 --max-rows 20 --out 'my findings' --json summary.json";

#[test]
fn a_finding_gives_status_1_and_a_command_that_reproduces_it() {
    let project = buggy(":");
    let ran = project.shell(&format!("{FUZZ} --rounds 200")).exits(1).says("FOUND").says("200 rounds");
    assert_eq!(project.json("summary.json")["summary"]["findings"][0]["operators"], 1);
    project.shell("pine-conform report summary.json").exits(0).says("\n- fail `reorder-sort-");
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
    project.shell(&format!("{FUZZ} --time 600")).exits(1).says("FOUND");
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

#[test]
fn an_engine_that_is_wrong_on_every_20th_job_gives_an_intermittent_finding_with_its_evidence() {
    let project = Project::new(&[]);
    project.write(
        "adapter.sh",
        r#"pine-conform adapter | sed -u '/^$/d' | sed -u '0~20s/{\\"common\\":{/&\\"leak\\":1,/'"#,
    );
    project.shell(&format!("{FUZZ} --rounds 100")).exits(1).says("intermittent: run alone, it failed 0 of 5 times");
    let finding = &project.json("summary.json")["summary"]["findings"][0];
    let jobs = finding["file"].as_str().unwrap().replace(".json", ".jobs.jsonl");
    let before = finding["intermittent"]["before"].as_array().unwrap().len();
    let replayed = project.shell(&format!("pine-conform adapter < '{jobs}'")).exits(0).stdout;
    assert!(before > 0 && replayed.matches("\"reply\"").count() == before + 1);
    project.shell("pine-conform run --cases 'my findings'").exits(0);
}

/// The reference, whose process runs `deed` after it has answered each job.
fn afterwards(deed: &str) -> Project {
    let project = Project::new(&[]);
    let script = r#"
        mkfifo in$$ out$$; pine-conform adapter < in$$ > out$$ & exec 3> in$$ 4< out$$; rm in$$ out$$
        relay() { read -r blank <&4; read -r reply <&4; printf '%s\n' "$reply"; }
        relay
        while read -r line; do printf '%s\n' "$line" >&3; relay; n=$((n + 1)); DEED; done; exit 0
    "#;
    project.write("adapter.sh", script.replace("DEED", deed));
    project
}

#[test]
fn an_exit_just_after_an_answer_is_a_finding_on_the_job_that_was_answered() {
    let project = afterwards(r#"case $line in *'\"asc\"'*) exit 0;; esac"#);
    project.shell(&format!("{FUZZ} --rounds 60")).exits(1).says("a crash, with: order:asc, reorder_sort").says("FOUND");
    assert_eq!(project.json("summary.json")["summary"]["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn an_exit_just_after_an_answer_is_shrunk_in_full_even_if_its_first_rerun_dies_sooner() {
    let project = afterwards(r#"case $line in *'\"asc\"'*) echo >> deaths; exit 0;; esac"#);
    // That is how a rerun looks when it meets a process that another job has just killed.
    let sooner = r#"case $line in *'\"asc\"'*) [ "$(wc -l < deaths)" = 2 ] && echo >> deaths && exit 0;; esac"#;
    project.write("adapter.sh", project.read("adapter.sh").replace("line; do", &format!("line; do {sooner};")));
    project.write("deaths", "");
    project.shell(&format!("{FUZZ} --rounds 4 --jobs 1")).exits(1).says("a crash, with: order:asc, reorder_sort\n");
}

#[test]
fn a_death_that_no_job_causes_is_a_finding() {
    let project = afterwards("[ $n = 45 ] && exit 3");
    project.shell(&format!("{FUZZ} --rounds 120 --jobs 1")).exits(1).says("An engine gave a crash, now and then");
}
