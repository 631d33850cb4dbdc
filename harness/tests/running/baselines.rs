//! A baseline can only be wrong loudly.

use serde_json::{Value, json};

use crate::project::{Project, case, case_with};

const CHECK: &str = "--baseline known.json";
const PRUNE: &str = "--baseline known.json --prune-baseline";
const UPDATE: &str = "--baseline known.json --update-baseline";

/// With a baseline in which `b` and `c` fail, each for its own reason.
fn adopted() -> Project {
    let project = Project::new(&[("a", "ok"), ("b", "no"), ("c", "no")]);
    project.run(UPDATE).exits(0).says("Wrote 2 entries to known.json");
    edit(&project, |known| known.iter_mut().for_each(|entry| entry["reason"] = entry["case"].clone()));
    project
}

fn edit(project: &Project, change: impl FnOnce(&mut Vec<Value>)) {
    let mut baseline = project.json("known.json");
    change(baseline["known"].as_array_mut().unwrap());
    project.write("known.json", baseline.to_string());
}

/// One key of each entry.
fn column(project: &Project, key: &str) -> Value {
    project.json("known.json")["known"].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

#[test]
fn known_failures_do_not_fail_the_run() {
    let project = adopted();
    project.run(CHECK).exits(0).says("2 passed, 0 failed, 4 known");
    assert_eq!(project.statuses(), "a:pass b:known c:known");
    assert_eq!(project.results()[2]["reason"], "b");
}

#[test]
fn a_new_failure_fails_the_run() {
    let project = adopted();
    project.add("a", &case("no"));
    project.run(CHECK).exits(1);
    assert_eq!(project.statuses(), "a:fail b:known c:known");
}

#[test]
fn a_known_failure_that_passes_fails_the_run_until_the_update() {
    let project = adopted();
    project.add("b", &case("ok"));
    project.run(CHECK).exits(1).says("STALE b").says("it passes, but").says("--prune-baseline takes it out");
    project.run(UPDATE).exits(0);
    assert_eq!(column(&project, "case"), json!(["c"]));
}

#[test]
fn a_known_failure_that_fails_differently_fails_the_run_until_the_update() {
    let project = adopted();
    project.add("b", &case("never"));
    project.run(CHECK).exits(1).says(r#"it fails, but the baseline says: common.b: expected "ok", got "no""#);
    assert_eq!(project.statuses(), "a:pass b:stale c:known");
    project.run(UPDATE).exits(0);
    assert_eq!(column(&project, "reason"), json!(["b", "c"]));
    project.run(CHECK).exits(0);
}

#[test]
fn an_entry_for_no_case_fails_even_a_filtered_run_until_it_is_forgotten() {
    let project = adopted();
    std::fs::remove_file(project.path("cases/b.json")).unwrap();
    let ran = project.run(&format!("{CHECK} a")).exits(1).says("no such case is loaded").says("--extra");
    assert!(!ran.stdout.contains("--update-baseline"));
    assert_eq!(project.statuses(), "a:pass b:stale");
    project.run(&format!("{PRUNE} --forget-missing")).exits(0).says("removed b: ");
    assert_eq!(column(&project, "case"), json!(["c"]));
}

#[test]
fn a_flaky_entry_may_pass_or_fail_in_its_own_way_and_outlives_an_update() {
    let project = adopted();
    edit(&project, |known| known[0]["flaky"] = json!(true));
    for (word, statuses) in [("ok", "a:pass b:pass c:known"), ("no", "a:pass b:known c:known")] {
        project.add("b", &case(word));
        project.run(CHECK).exits(0);
        assert_eq!(project.statuses(), statuses);
        project.run(UPDATE).exits(0);
        assert_eq!(column(&project, "flaky"), json!([true, null]));
    }
    project.add("b", &case("never"));
    project.run(CHECK).exits(1).says("STALE b");
}

#[test]
fn an_update_keeps_reasons_and_entries_that_did_not_run() {
    let project = adopted();
    project.run(UPDATE).exits(0);
    let before = project.read("known.json");
    assert_eq!(column(&project, "reason"), json!(["b", "c"]));
    project.add("c", &case("ok"));
    for part in ["b", "--shard 1/3", "b --storage column"] {
        project.run(&format!("{UPDATE} {part}")).exits(0);
        assert_eq!(project.read("known.json"), before);
    }
    project.run(&format!("{UPDATE} --storage row")).exits(0);
    assert_eq!(column(&project, "storage"), json!([null, "column"]));
    assert_eq!(column(&project, "reason"), json!(["b", "c"]));
}

#[test]
fn each_entry_is_one_line() {
    let project = Project::new(&[("a", &"long ".repeat(40)), ("b", "no")]);
    project.run(UPDATE).exits(0);
    let text = project.read("known.json");
    let entries = text.lines().filter_map(|line| serde_json::from_str(line.trim_end_matches(',')).ok());
    assert_eq!(entries.collect::<Vec<Value>>(), project.json("known.json")["known"].as_array().unwrap()[..]);
}

#[test]
fn a_lost_feature_fails_instead_of_skipping() {
    let project = Project::new(&[("a", "ok")]);
    project.add("b", &case_with("lua_script", "needs", json!(["lua"])));
    project.runner("");
    project.run_runner(UPDATE).exits(0);
    project.runner("*lua_script*) refuse 'no such operator';;");
    project.run_runner("").exits(0).says("1 skipped");
    let ran = project.run_runner(CHECK).exits(1).warns("the engine no longer offers lua");
    assert_eq!(project.statuses(), "a:pass b:fail");
    project.shell(ran.reproduce()).exits(1).says("FAIL b");
}

#[test]
fn the_profile_is_pinned() {
    let project = Project::new(&[("a", "ok")]);
    project.run(&format!("{UPDATE} --adapter 'pine-conform adapter --profile nullable'")).exits(0);
    project.run(&format!("{CHECK} --adapter 'pine-conform adapter'")).exits(0).says("profile nullable");
    project.run(&format!("{CHECK} --profile strict")).exits(2).warns("is for the nullable profile, not strict");
    project.run(&format!("{UPDATE} --profile strict")).exits(0);
    assert_eq!(project.json("known.json")["profile"], "strict");
}

#[test]
fn one_baseline_serves_both_drivers() {
    let project = Project::new(&[("a", "ok")]);
    project.add("b", &case_with("no", "needs", json!(["probe"])));
    project.runner("");
    project.run(&format!("{UPDATE} --adapter 'pine-conform adapter'")).exits(0);
    project.run_runner(UPDATE).exits(0);
    assert_eq!((project.statuses(), column(&project, "case")), ("a:pass b:skip".into(), json!(["b"])));
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused_and_left_as_it_is() {
    Project::new(&[("a", "ok")]).run(CHECK).exits(2).warns("--update-baseline makes it");
    let project = adopted();
    let good = project.read("known.json");
    for (from, to, cause) in [
        (r#""format":1"#, r#""format":2"#, "this is format 2"),
        (r#""case":"c""#, r#""case":"b""#, "two entries for b"),
        (r#""reason":"c""#, r#""reason":" ""#, "the entry for c has no reason"),
        (r#""reason":"c""#, r#""reason":"c","flakey":true"#, "did you mean `flaky`?"),
    ] {
        project.write("known.json", good.replace(from, to));
        project.run(UPDATE).exits(2).warns("known.json: ").warns(cause);
        assert_eq!(project.read("known.json"), good.replace(from, to));
    }
}

#[test]
fn a_baseline_of_format_1_still_opens() {
    let project = Project::new(&[("passes", "ok"), ("known", "no"), ("racy", "ok")]);
    project.write("known.json", include_str!("data/baseline-format-1.json"));
    project.run(&format!("{CHECK} --storage row")).exits(0).warns("the baseline is from suite 0.0.1");
    assert_eq!(project.statuses(), "known:known passes:pass racy:pass");
    assert_eq!(project.run(&format!("{PRUNE} --storage row")).exits(0).stderr, "");
    assert_eq!(column(&project, "flaky"), json!([null, true]));
}

#[test]
fn an_update_keeps_the_entries_of_cases_that_are_not_loaded() {
    let project = adopted();
    project.write("mine/d.json", case("no").to_string());
    let update = format!("pine-conform run --spec spec.md {UPDATE}");
    project.shell(&format!("{update} --cases mine")).exits(0).says("kept b, whose case is not loaded");
    project.run(UPDATE).exits(0).says("kept d, whose case is not loaded");
    assert_eq!(column(&project, "reason"), json!(["b", "c", "not yet explained: A value is copied"]));
    project.run(&format!("{CHECK} --extra mine")).exits(0);
}

#[test]
fn the_entry_of_an_embedded_case_outlives_a_run_of_other_cases() {
    let project = adopted();
    edit(&project, |known| known.push(json!({"case": "sort/int64-exact", "fails": "x", "reason": "ours"})));
    project.run(CHECK).exits(0);
    project.run(&format!("{UPDATE} --forget-missing")).exits(0);
    assert_eq!(column(&project, "reason"), json!(["b", "c", "ours"]));
}

#[test]
fn an_update_names_what_it_adds_changes_and_removes() {
    let project = adopted();
    [("a", "no"), ("b", "never"), ("c", "ok")].iter().for_each(|(id, word)| project.add(id, &case(word)));
    let wrong = r#"common.b: expected "ok", got"#;
    project
        .run(UPDATE)
        .exits(0)
        .says(&format!("added a: {wrong} \"no\"\nchanged b: {wrong} \"never\"\nremoved c: {wrong}"));
}

#[test]
fn pruning_only_removes_and_a_regression_still_fails_the_run() {
    let project = adopted();
    [("a", "no"), ("b", "never"), ("c", "ok")].iter().for_each(|(id, word)| project.add(id, &case(word)));
    project.run(PRUNE).exits(1).says("removed c: ").says("Fix the engine").says("fails in a new way");
    assert_eq!(project.statuses(), "a:fail b:stale c:pass");
    assert_eq!(column(&project, "fails"), json!([r#"common.b: expected "ok", got "no""#]));
}

#[test]
fn shards_that_update_one_baseline_at_once_lose_nothing() {
    let project = Project::new(&["a", "b", "c", "d"].map(|id| (id, "no")));
    // No shard ends before all have read the baseline.
    project.runner(
        r#"*'"no"'*) touch began-$PPID; until [ $(ls began-* | wc -l) = 4 ]; do sleep 0.05; done; answer no;;"#,
    );
    let run = format!("pine-conform run --cases cases --spec spec.md --cli 'sh runner.sh' --timeout 60 {UPDATE}");
    project.shell(&format!("for i in 1 2 3 4; do {run} --shard $i/4 & done; wait")).exits(0);
    assert_eq!(column(&project, "case"), json!(["a", "b", "c", "d"]));
}

#[test]
fn a_baseline_that_cannot_be_written_costs_neither_the_failures_nor_the_report() {
    let project = Project::new(&[("a", "no")]);
    project.runner(r#"*'"no"'*) mkdir -p known.json; answer no;;"#);
    project.run_runner(UPDATE).exits(1).says("FAIL a").warns("known.json");
    assert_eq!(project.statuses(), "a:fail");
}
