//! `defects.json` is the one source of what is said about a known defect.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pine_conform::judge::Baseline;
use pine_conform::model::{Defect, Level, Suite};
use pine_conform::support::files;

const PAGE: &str = "../docs/defects.md";

fn baselines() -> Vec<Baseline> {
    files::json_files(Path::new("baselines")).unwrap().iter().map(|path| Baseline::load(path).unwrap()).collect()
}

fn names(reason: &str) -> Vec<String> {
    reason.split(": ").next().unwrap().split(", ").map(str::to_owned).collect()
}

/// For each defect, the cases that some baseline puts down to it.
fn cases_by_defect() -> BTreeMap<String, BTreeSet<String>> {
    let mut cases: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in baselines().into_iter().flat_map(|baseline| baseline.known) {
        for name in names(&entry.reason) {
            cases.entry(name).or_default().insert(entry.case.clone());
        }
    }
    cases
}

/// With those of the large cases that a baseline has.
fn suite() -> Suite {
    let mut suite = Suite::embedded().unwrap();
    suite.expand(&Vec::from_iter(cases_by_defect().into_values().flatten()), 2).unwrap();
    suite
}

#[test]
fn every_entry_of_a_shipped_baseline_has_a_case_and_the_reason_of_its_defects() {
    let suite = suite();
    for baseline in baselines() {
        assert!(baseline.orphans(&suite).is_empty(), "{}", baseline.engine);
        for entry in &baseline.known {
            assert!(suite.cases.contains_key(&entry.case), "{}: {}", baseline.engine, entry.case);
            assert_eq!(entry.reason, Defect::reason(&names(&entry.reason)), "{}: {}", baseline.engine, entry.case);
        }
    }
}

#[test]
fn every_defect_is_in_a_baseline_with_the_case_that_it_names() {
    let cases = cases_by_defect();
    assert_eq!(Vec::from_iter(cases.keys()), Vec::from_iter(Defect::all().iter().map(|defect| &defect.name)));
    for defect in Defect::all() {
        assert!(cases[&defect.name].contains(&defect.case), "{}", defect.name);
    }
}

fn row(defect: &Defect) -> String {
    let cell = |text: &str| {
        // What is between backticks is code, and needs no escapes but for the table's own bar.
        let parts = text.split('`').enumerate().map(|(position, part)| {
            let marks = if position % 2 == 0 { "\\|_<$*" } else { "|" };
            String::from_iter(part.chars().flat_map(|c| marks.contains(c).then_some('\\').into_iter().chain([c])))
        });
        Vec::from_iter(parts).join("`")
    };
    let Defect { name, case, .. } = defect;
    let (engines, link) = (defect.engines.join(", "), format!("[{case}](../spec-cases/cases/{case}.json)"));
    let [cause, expected, actual] = [&defect.cause, &defect.expected, &defect.actual].map(|text| cell(text));
    format!("| **{name}** | {engines} | {cause} | {link} | {expected} | {actual} |\n")
}

/// With `UPDATE_DOCS=1` it rewrites the page's tables.
#[test]
fn the_page_of_defects_is_current() {
    let (suite, cases, page) = (suite(), cases_by_defect(), files::read(Path::new(PAGE)).unwrap());
    let heading = |defect: &Defect| match cases[&defect.name].iter().map(|id| suite.level(&suite.cases[id])).min() {
        _ if defect.engines == ["Python 0.8.0"] => (3, "Only in Python 0.8.0"),
        Some(Level::Must) => (0, "Breaks a `must` requirement"),
        Some(Level::Should) => (1, "Breaks a `should` requirement"),
        _ => (2, "Falls short of what is only `intended`"),
    };
    let mut sections: BTreeMap<_, String> = BTreeMap::new();
    for defect in Defect::all() {
        *sections.entry(heading(defect)).or_default() += &row(defect);
    }
    let mut current = page.split("\n## ").next().unwrap().to_owned();
    for ((_, heading), rows) in sections {
        let head = "| defect | engines | cause | case | expected | actual |\n| --- | --- | --- | --- | --- | --- |";
        current += &format!("\n## {heading}\n\n{head}\n{rows}");
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(Path::new(PAGE), &current).unwrap();
    }
    similar_asserts::assert_eq!(page: page, current: current, "run this test with UPDATE_DOCS=1");
}
