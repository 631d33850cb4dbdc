//! A run ends with its failures by cause, and a known cause carries its name everywhere.

use serde_json::json;

use crate::knowing::engine;
use crate::project::{Project, case, case_with};

/// The reference behind a filter that rounds an id as Go does, and that has a bug of its own in one other case.
fn run(flags: &str) -> (Project, crate::project::Ran) {
    let project = Project::new(&[]);
    let go = engine(&project, "go", "s/9007199254740995/9007199254740996/; s/filter_truncate/observe_log/");
    let cases = "truncate/negative-fraction value/int64-beside-floats";
    let ran = project.shell(&format!("pine-conform run {go} {cases} --json report.json {flags}"));
    (project, ran)
}

#[test]
fn the_summary_has_a_line_for_each_cause_with_must_first() {
    let ran = run("").1.exits(1).says("  cause: int64-rounded: Go and C++ read");
    let summary: Vec<&str> = ran.stdout.lines().skip_while(|line| !line.starts_with("Failing: 2 cases")).collect();
    assert_eq!(summary.len(), 5, "{}", ran.stdout);
    assert!(summary[1].starts_with("  must      int64-rounded  1 case     Go and C++ read"), "{summary:?}");
    assert!(
        summary[2].starts_with("  should") && summary[2].ends_with("See truncate/negative-fraction."),
        "{summary:?}"
    );
}

#[test]
fn reports_open_on_the_causes() {
    let (project, _) = run("--junit junit.xml");
    assert_eq!(project.results()[2]["causes"], json!(["int64-rounded"]));
    assert!(project.read("junit.xml").contains("cause: int64-rounded: "));
    project.shell("pine-conform report report.json --html page.html --markdown page.md").exits(0);
    let [page, markdown] = ["page.html", "page.md"].map(|file| project.read(file));
    assert!(page.contains(r#""causes":[{"level":"must","name":"int64-rounded""#));
    assert!(markdown.find("| must | int64-rounded | 1 |").unwrap() < markdown.find("## Counts").unwrap());
}

#[test]
fn a_new_baseline_gives_the_known_cause_as_the_reason() {
    let (project, ran) = run("--baseline known.json --update-baseline");
    ran.exits(0);
    let known = &project.json("known.json")["known"];
    assert!(known[0]["reason"].as_str().unwrap().starts_with("not yet explained: "));
    assert!(known[1]["reason"].as_str().unwrap().starts_with("int64-rounded: Go and C++ read"));
}

#[test]
fn a_case_is_under_one_cause_so_that_the_counts_add_up() {
    let project = Project::new(&[("a", "no"), ("b", "no")]);
    project.add("c", &case_with("no", "covers", json!(["COPY-1", "COPY-2"])));
    let ran = project.run("").exits(1).says("Failing: 3 cases (2 must, 1 should), from 1 cause\n");
    let ran = ran.says("  must      COPY-1  2 cases").says("  should    COPY-1  1 case ");
    ran.says("are of runs: a case runs once in each storage mode.\n0 passed, 6 failed (4 must, 2 should, 0 intended)");
}

#[test]
fn the_requirement_whose_cases_all_fail_comes_before_one_with_more_failures() {
    let project = Project::new(&[("a", "no"), ("b", "no"), ("c", "no")]);
    project.write("spec.md", project.read("spec.md") + "- **FAIL-4** (must, design) The one that is broken.\n");
    (0..20).for_each(|number| project.add(&format!("right-{number}"), &case("ok")));
    project.add("y", &case_with("no", "covers", json!(["COPY-1", "FAIL-4"])));
    project.add("z", &case_with("no", "covers", json!(["FAIL-4"])));
    let ran = project.run("").exits(1).says("\n  must      FAIL-4  2 cases    Not a known defect. See z.\n  must ");
    assert!(ran.reproduce().ends_with(" z"), "{}", ran.stdout);
}

#[test]
fn the_case_that_fails_alone_comes_before_those_that_its_fault_spoils() {
    let project = Project::new(&[("a", "first"), ("z", "own")]);
    (0..40).for_each(|number| project.add(&format!("bystander-{number}"), &case("ok")));
    // Any process that has answered before is spoilt, so a rerun shows nothing unless its process is new.
    project.adapter(r#"*'"own'*) answer own; continue;; *'"ok'*) [ $n = 1 ] || { answer spoilt; continue; };;"#);
    let ran =
        project.run_adapter("").exits(1).says("  must      COPY-1        1 case     Not a known defect. See z.\n");
    let ran = ran.says("  must      passes-alone  40 cases");
    assert_eq!(ran.stdout.matches("\nFAIL ").count(), 4);
    project.shell(ran.reproduce()).exits(1).says(r#"got "own""#);
}

#[test]
fn a_defects_name_picks_its_cases() {
    let project = Project::new(&[]);
    let listed = project.shell("pine-conform list nested-nan").exits(0).says("lua/nan-in-list ").stdout;
    assert!(listed.lines().all(|line| line.contains("nan") || line.contains("infinity")), "{listed}");
    project.shell("pine-conform run nested-nan --profile nullable --json report.json").exits(0);
    assert_eq!(project.statuses().split(' ').count(), listed.lines().count());
    project.shell("pine-conform show nested-nan").exits(0).says("The write-back check").says("  lua/nan-in-list  ");
    project.shell("pine-conform show nested-nan --part config").exits(0).says("pipeline_config");
}
