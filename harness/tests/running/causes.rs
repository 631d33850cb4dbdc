//! A run ends with its failures by cause, and a known cause carries its name everywhere.

use crate::knowing::engine;
use crate::project::Project;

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
    let summary: Vec<&str> = ran.stdout.lines().skip_while(|line| *line != "2 cases fail, from 2 causes:").collect();
    assert_eq!(summary.len(), 4, "{}", ran.stdout);
    assert!(summary[1].starts_with("  must      int64-rounded  1 case     Go and C++ read"), "{summary:?}");
    assert!(
        summary[2].starts_with("  should") && summary[2].ends_with("See truncate/negative-fraction."),
        "{summary:?}"
    );
}

#[test]
fn reports_open_on_the_causes() {
    let (project, _) = run("--junit junit.xml");
    assert_eq!(project.results()[2]["causes"], serde_json::json!(["int64-rounded"]));
    assert!(project.read("junit.xml").contains("cause: int64-rounded: "));
    project.shell("pine-conform report report.json --html page.html --markdown page.md").exits(0);
    let [page, markdown] = ["page.html", "page.md"].map(|file| project.read(file));
    assert!(page.find("<button>int64-rounded</button>").unwrap() < page.find("<table>").unwrap());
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
