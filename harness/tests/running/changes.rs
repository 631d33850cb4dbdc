//! `report` on a run before a change and one after.

use serde_json::json;

use crate::project::{Project, case, case_with};

/// Reports old.json and new.json, under one baseline, with a case for each kind of change.
fn project() -> Project {
    let project = Project::new(&[("broke", "ok"), ("fixed", "no"), ("other", "no"), ("same", "no"), ("gone", "ok")]);
    project.command("run", "--baseline known.json --update-baseline --json old.json").exits(0);
    for (id, word) in [("broke", "no"), ("fixed", "ok"), ("other", "never"), ("added", "no")] {
        project.add(id, &case(word));
    }
    project.add("gone", &case_with("ok", "profiles", json!(["nullable"])));
    project.command("run", "--baseline known.json --json new.json").exits(1);
    project
}

const SENTENCE: &str = "From before to after, 1 case broke and 1 was fixed. Failing in another way: 1. \
    Failing, and not run before: 1. Failing as before: 1. No longer run: 1.";

#[test]
fn the_markdown_and_the_text_say_what_broke_and_what_was_fixed() {
    let project = project();
    let table = "\n\n| level | cause | cases | what is wrong |\n| --- | --- | ---: | --- |\n| must | COPY-1 | 1 | ";
    let ran = project.command("report", "after=new.json before=old.json").exits(0).says(SENTENCE);
    let ran = ran.says(&format!("## Broke: 1 case (1 must){table}Not a known defect. See broke. |"));
    assert!(!ran.says(&format!("## Fixed: 1 case (1 must){table}")).stdout.contains("Failures of"));

    let ran = project.command("report", "before=old.json after=new.json --markdown changes.md").exits(0).says(SENTENCE);
    ran.says("\nBroke: 1 case (1 must), from 1 cause\n  must      COPY-1  1 case     Not a known defect. See broke.\n");
}

#[test]
fn two_versions_of_one_engine_are_compared_and_two_engines_are_not() {
    let project = project();
    for (engine, is_compared) in [("go 0.10.15", true), ("java 0.10.15", false)] {
        for (file, engine) in [("old.json", "go 0.9.0"), ("new.json", engine)] {
            let mut report = project.json(file);
            report["engine"] = engine.into();
            project.write(file, report.to_string());
        }
        let markdown = project.command("report", "old.json new.json").exits(0).stdout;
        assert_eq!(markdown.contains("From go 0.9.0 to go 0.10.15, 1 case broke"), is_compared, "{markdown}");
        assert_eq!(markdown.contains("## Failures of"), !is_compared);
    }
}
