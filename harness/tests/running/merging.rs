//! `report`.

use serde_json::{Value, json};

use crate::project::{MARKUP, Project, assert_inert, case, case_with};

/// A report with only the keys that every one must have.
fn minimal(engine: &str, results: &[(&str, &str)]) -> String {
    let result =
        |(case, status): &(&str, &str)| json!({"case": case, "storage": "row", "level": "must", "status": status});
    let results: Value = results.iter().map(result).collect();
    json!({"format": 1, "engine": engine, "profile": "strict", "results": results}).to_string()
}

/// What the page's cells open to.
fn details(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The `results` or `sources` of the page's first case, on one engine.
fn of_first_case(page: &str, part: &str, engine: usize) -> Value {
    let details = details(page);
    details["pool"][details["cases"][0][part][engine].as_u64().unwrap() as usize].clone()
}

#[test]
fn shards_merge_into_the_report_of_a_whole_run() {
    let project = Project::new(&[("a", "ok"), ("b", "no"), ("c", "ok"), ("gone", "no")]);
    project.run("gone --baseline known.json --update-baseline").exits(0);
    std::fs::remove_file(project.path("cases/gone.json")).unwrap();
    project.run("--baseline known.json").exits(1);
    for index in 1..=3 {
        project.command("run", &format!("--baseline known.json --shard {index}/3 --json parts/{index}.json")).exits(1);
    }
    let merged = |reports: &str| {
        assert_eq!(
            project.command("report", &format!("{reports} --html page.html --markdown summary.md")).exits(0).stderr,
            "note: reference: this run covers only 3 cases, chosen by --cases cases --spec spec.md\n"
        );
        (project.read("page.html"), project.read("summary.md"))
    };
    let whole = merged("report.json");
    assert_eq!(merged("parts/3.json parts/1.json parts/2.json"), whole);
    assert_eq!(merged("parts"), whole);
    project.command("report", "parts/2.json").exits(0).says("shard 1/3, 3/3").warns("no report from shard 1/3, 3/3");
}

#[test]
fn each_engine_is_a_column() {
    let project = Project::new(&[("a", "ok"), ("b", "no")]);
    project.add("c", &case_with("ok", "covers", json!(["COPY-2"])));
    project.adapter("");
    project.command("run", "--name ours --json ours.json").exits(1);
    project.run_adapter("").exits(0);
    let expected = r#"# Pineapple conformance

**Note:** ours: this run covers only 3 cases, chosen by --cases cases --spec spec.md

**Note:** fake 1.0: this run covers only 3 cases, chosen by --cases cases --spec spec.md, in row mode

## Failures of ours (strict)

| level | cause | cases | what is wrong |
| --- | --- | ---: | --- |
| must | COPY-1 | 1 | Not a known defect. See b. |

- fail `b` (must; row and column): `common.b: expected "ok", got "no"`

## Counts

| engine | profile | pass | fail (must) | fail (should) | fail (intended) | known | stale | skip |
| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |
| ours | strict | 4 | 2 | 0 | 0 | 0 | 0 | 0 |
| fake 1.0 | nullable | 3 | 0 | 0 | 0 | 0 | 0 | 0 |

These count runs: a case counts once for each storage mode.

## Requirements not met

1 of 2. A cell counts cases, out of those that ran.

| requirement | level | ours (strict) | fake 1.0 (nullable) |
| --- | --- | ---: | ---: |
| COPY-1 | must | **1 fail** of 2 | pass |
"#;
    similar_asserts::assert_eq!(project.command("report", "ours.json report.json").exits(0).stdout, expected);
    assert_eq!(project.command("report", "ours.json report.json --html page.html").exits(0).stdout, "");
    assert_eq!(of_first_case(&project.read("page.html"), "results", 1)[0]["modes"], "row");
}

#[test]
fn reports_of_one_name_that_disagree_must_be_named_apart() {
    let project = Project::new(&[]);
    project.write("old.json", minimal("./run", &[("a", "fail")]));
    project.write("new=1.json", minimal("./run", &[("a", "pass")]));
    project.command("report", "old.json new=1.json").exits(2).warns("old.json and new=1.json").warns("NAME=FILE");
    project.command("report", "was=old.json is=new=1.json").exits(0).says("From was to is, 0 cases broke and 1 was");
}

#[test]
fn one_name_joins_reports_and_a_profile_keeps_them_apart() {
    let project = Project::new(&[]);
    project.write("1.json", minimal("/job-1/run", &[("a", "pass")]));
    project.write("2.json", minimal("/job-2/run", &[("b", "pass")]));
    project.write("3.json", minimal("go", &[("a", "pass")]).replace("strict", "nullable"));
    project
        .command("report", "go=1.json go=2.json 3.json")
        .exits(0)
        .says("| go | strict | 2 |")
        .says("| go | nullable | 1 |");
}

#[test]
fn a_minimal_report_takes_the_rest_from_the_cases() {
    let project = Project::new(&[("a", "ok")]);
    project.write("theirs.json", minimal("theirs", &[("a", "fail"), ("unknown", "known")]));
    project
        .command("report", "theirs.json --html page.html --markdown /dev/stdout")
        .exits(0)
        .says("| COPY-1 | must | **1 fail** of 1 |\n| OTHER | must | 1 known of 1 |");
    let page = project.read("page.html");
    assert_eq!(details(&page)["requirements"][0]["text"], "A copy has the `same` value.");
    assert_eq!(of_first_case(&page, "sources", 0), project.read("cases/a.json").trim_end());
}

#[test]
fn the_page_shows_the_case_that_each_engine_ran_even_when_its_file_is_gone() {
    let project = Project::new(&[]);
    for word in ["no", "never"] {
        project.add("a", &case(word));
        project.command("run", &format!("--name {word} --json {word}.json")).exits(1);
    }
    std::fs::remove_file(project.path("cases/a.json")).unwrap();
    project.command("report", "no.json never.json --html page.html").exits(0);
    let page = project.read("page.html");
    for (engine, word) in ["no", "never"].into_iter().enumerate() {
        assert_eq!(of_first_case(&page, "sources", engine), format!("{:#}", case(word)));
        let result = &of_first_case(&page, "results", engine)[0];
        assert_eq!(result["modes"], "row and column");
        assert!(
            result["failure"]["diff"]
                .as_str()
                .unwrap()
                .contains(&format!(r#"+  "output": {{"common": {{"b": "{word}"}}"#))
        );
    }
}

#[test]
fn a_report_of_format_1_still_opens() {
    let project = Project::new(&[]);
    project.write("old.json", include_str!("data/report-format-1.json"));
    project
        .command("report", "old.json")
        .exits(0)
        .says("| example 1.0 | nullable | 1 | 1 | 0 | 0 | 1 | 1 | 1 |")
        .says("- fail `a` (must; column): `common.b: expected 1, got 2`")
        .says("no report from shard 2/2")
        .says("stopped early, with 1 not run")
        .says("ran suite 0.0.1");
    project.command("report", "old.json --html page.html").exits(0);
    assert_eq!(of_first_case(&project.read("page.html"), "sources", 0), r#"{"title": "It passes"}"#);
}

#[test]
fn every_broken_report_is_named_and_no_report_is_overwritten() {
    let project = Project::new(&[]);
    project.write("good.json", minimal("e", &[]));
    project.write("new.json", r#"{"format": 2}"#);
    project.write("odd.json", minimal("e", &[("a", "passed")]));
    project
        .command("report", "new.json good.json odd.json absent.json cases --html page.html")
        .exits(2)
        .warns("new.json: this is format 2")
        .warns("odd.json: unknown variant `passed`")
        .warns("absent.json: No such file")
        .warns("cases: there is no .json file");
    assert!(!project.path("page.html").exists());
    project.command("report", "good.json --html good.json").exits(2).warns("cannot write good.json");
    project.command("report", "good.json --html page.html").exits(0);
}

#[test]
fn outside_text_stays_text_and_the_page_needs_nothing_else() {
    let project = Project::new(&[]);
    let result = json!({"case": MARKUP, "storage": "row", "level": "must", "status": "fail", "title": MARKUP,
        "covers": [MARKUP], "reason": MARKUP, "failure": {"summary": MARKUP, "diff": MARKUP}, "reproduce": MARKUP});
    let report = json!({"format": 1, "engine": format!("{MARKUP}\n# x"), "profile": "strict", "suite": MARKUP,
        "features": [MARKUP], "results": [result], "sources": {MARKUP: MARKUP}});
    project.write("odd.json", report.to_string());
    let ran = project.command("report", "odd.json --html page.html --markdown summary.md").exits(0);
    let (page, summary) = (project.read("page.html"), project.read("summary.md"));
    [&ran.stderr, &page, &summary].into_iter().for_each(|text| assert_inert(text));

    assert!(!page.contains("<img") && !page.contains("://") && page.contains("default-src 'none'"));
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(details(&page)["cases"][0]["title"].as_str().unwrap().starts_with("</script><img src=x>"));
    assert!(summary.contains(r#"| \</script\>\<img src=x\> \]\]\> \&amp; "'\`\$(x) \| \[a\](b) \*c\* \\u{1b}"#));
    assert!(summary.contains("- fail `` </script><img") && !summary.contains("\n# x"));
}

#[test]
fn a_thousand_cases_on_five_engines_stay_small() {
    let ids = Vec::from_iter((0..1000).map(|number| format!("area/case-{number}")));
    let project = Project::new(&Vec::from_iter(ids.iter().map(|id| (&**id, &**id))));
    project.run("").exits(1);
    let reports = "a=report.json b=report.json c=report.json d=report.json e=report.json";
    project.command("report", &format!("{reports} --html page.html --markdown summary.md")).exits(0);
    assert_eq!(details(&project.read("page.html"))["cases"].as_array().unwrap().len(), 1000);
    assert!(project.read("page.html").len() < 2_000_000);
    assert!(project.read("summary.md").len() < 20_000 && project.read("summary.md").contains("- and 970 more"));
}
