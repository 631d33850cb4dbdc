//! `run --junit`.

use roxmltree::{Document, Node};
use serde_json::json;

use crate::project::{MARKUP, Project, assert_inert, case, case_with};

fn elements<'a>(document: &'a Document, tag: &str) -> Vec<Node<'a, 'a>> {
    document.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

#[test]
fn only_what_fails_the_run_is_a_failure() {
    let project = Project::new(&[("known", "no"), ("pass", "ok"), ("stale", "no")]);
    project.run("--baseline known.json --update-baseline").exits(0);
    project.add("stale", &case("ok"));
    project.add("fail", &case("no"));
    project.add("minor", &case_with("no", "covers", json!(["COPY-3"])));
    project.add("skip", &case_with("ok", "profiles", json!(["nullable"])));
    project.run("--baseline known.json --level should --storage row --name mine --junit junit.xml").exits(1);

    let xml = project.read("junit.xml");
    let document = Document::parse(&xml).unwrap();
    let told = |test: &Node| {
        let verdict = test.first_element_child();
        let verdict = verdict.map(|it| format!(" {}: {}", it.tag_name().name(), it.attribute("message").unwrap()));
        test.attribute("name").unwrap().to_owned() + &verdict.unwrap_or_default()
    };
    let wrong = r#"common.b: expected "ok", got "no""#;
    assert_eq!(
        Vec::from_iter(elements(&document, "testcase").iter().map(told)),
        [
            format!("fail (row) failure: {wrong}"),
            "known (row) skipped: known failure: not yet explained: A value is copied".to_owned(),
            format!("minor (row) skipped: fails below the level should: {wrong}"),
            "pass (row)".to_owned(),
            "skip (row) skipped: not part of the strict profile".to_owned(),
            format!("stale (row) failure: stale baseline: it passes, but the baseline says: {wrong}"),
        ]
    );
    let suite = elements(&document, "testsuite")[0];
    assert_eq!(["name", "tests", "failures"].map(|key| suite.attribute(key).unwrap()), ["mine", "6", "2"]);
    let details = elements(&document, "failure")[0].text().unwrap();
    assert!(
        ["COPY-1: A copy", "\n+++ actual\n", "reproduce: pine-conform run"].iter().all(|part| details.contains(part))
    );
}

#[test]
fn outside_text_stays_text() {
    let project = Project::new(&[]);
    project.add("<a>&\u{1}", &case_with(MARKUP, "title", json!(MARKUP)));
    project.run("--junit junit.xml --name '<b>\u{1b}'").exits(1);

    let xml = project.read("junit.xml");
    assert_inert(&xml);
    let document = Document::parse(&xml).unwrap();
    assert_eq!(elements(&document, "testcase")[0].attribute("name"), Some(r"<a>&\u{1} (row)"));
    assert_eq!(elements(&document, "testsuite")[0].attribute("name"), Some(r"<b>\u{1b}"));
    let title = elements(&document, "failure")[0].text().unwrap().lines().next().unwrap();
    assert_eq!(
        title,
        r#"</script><img src=x> ]]> &amp; "'`$(x) | [a](b) *c* \u{1b}[31m\u{0}\u{7}\u{9b}\u{202e}\u{ffff}"#
    );
}

#[test]
fn it_has_what_the_xunit_schema_and_a_history_need() {
    let project = Project::new(&[("a", "no")]);
    project.adapter(r#"*'"no'*) answer no; continue;;"#);
    project.run_adapter("--baseline known.json --update-baseline").exits(0);
    project.adapter("");
    project.run_adapter("--baseline known.json --junit junit.xml").exits(1);

    let xml = project.read("junit.xml");
    let document = Document::parse(&xml).unwrap();
    let attributes = |tag| Vec::from_iter(elements(&document, tag)[0].attributes().map(|attribute| attribute.name()));
    assert_eq!(attributes("testsuites"), ["name", "tests", "failures", "errors", "time"]);
    assert_eq!(attributes("testsuite"), ["name", "tests", "failures", "errors", "skipped", "time"]);
    let test = elements(&document, "testcase")[0];
    assert_eq!(test.attribute("classname"), Some("fake --adapter 'sh adapter.sh'"));
    assert!(test.attribute("time").unwrap().parse::<f64>().is_ok());
    assert!(elements(&document, "failure")[0].text().unwrap().contains("it passes, but the baseline says"));
}

#[test]
fn two_runners_have_two_classes() {
    let project = Project::new(&[("a", "ok")]);
    project.runner("");
    let class = |runner: &str| {
        project.run(&format!("--cli 'sh runner.sh{runner}' --junit junit.xml")).exits(0);
        let xml = project.read("junit.xml");
        elements(&Document::parse(&xml).unwrap(), "testcase")[0].attribute("classname").unwrap().to_owned()
    };
    project.write("runner.sh2", project.read("runner.sh"));
    assert_ne!(class(""), class("2"));
}
