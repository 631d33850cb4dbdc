//! A report for CI systems. It has a failure or an error exactly where something fails the run.

use std::time::Duration;

use anyhow::Result;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use serde::Serialize;

use super::text::{details, evidence_lines};
use crate::model::{CaseResult, Report, Spec, Status};
use crate::support::text::{printable, printable_lines};

#[derive(Serialize)]
struct Test {
    name: String,
    time: String,
    /// `failure`, `error` or `skipped`. Empty for a pass.
    element: &'static str,
    kind: &'static str,
    message: String,
    body: String,
}

/// JUnit XML, with a test suite for each engine.
pub(crate) fn to_junit(reports: &[Report], spec: &Spec) -> Result<String> {
    let all = Vec::from_iter(reports.iter().map(|report| report.tests(spec)));
    let count = |tests: &[Test], element| tests.iter().filter(|test| test.element == element).count();
    let time = |report: &Report| report.results.iter().map(|result| result.time).sum::<Duration>();
    let suite = |(report, tests): (&Report, &Vec<Test>)| {
        let features = Vec::from_iter(report.features.iter().map(String::as_str)).join(", ");
        let only = report.selection.as_ref().map_or("", |selection| &selection.only);
        let properties = [
            ("engine", &*report.engine),
            ("profile", report.profile.name),
            ("suite", &report.suite),
            ("features", &features),
            ("selection", only),
        ];
        context! {
            family => line(report.family.as_ref().unwrap_or(&report.engine)),
            failures => count(tests, "failure"),
            errors => count(tests, "error"),
            skipped => count(tests, "skipped"),
            time => seconds(time(report)),
            properties => properties.map(|(name, value)| (name, line(value))),
            tests,
        }
    };
    let file = context! {
        suites => Vec::from_iter(reports.iter().zip(&all).map(suite)),
        tests => all.iter().map(Vec::len).sum::<usize>(),
        failures => all.iter().map(|tests| count(tests, "failure")).sum::<usize>(),
        errors => all.iter().map(|tests| count(tests, "error")).sum::<usize>(),
        time => seconds(reports.iter().map(time).sum()),
    };
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    Ok(templates.render_str(include_str!("junit.xml"), file)? + "\n")
}

impl Report {
    /// JUnit XML, with a test for each result.
    pub fn to_junit(&self, spec: &Spec) -> Result<String> {
        to_junit(std::slice::from_ref(self), spec)
    }

    fn tests(&self, spec: &Spec) -> Vec<Test> {
        let mut tests: Vec<Test> = self.results.iter().map(|result| self.test(result, spec)).collect();
        for (incident, number) in self.incidents.iter().zip(1..) {
            tests.push(error(&format!("incident {number}"), &incident.summary, &evidence_lines(&incident.evidence)));
        }
        // Without this, a run that was cut short or judged too little would look like a pass.
        if self.not_run > 0 || self.error.is_some() {
            let message = format!("stopped early, with {} not run", self.not_run);
            tests.push(error("the whole run", &message, self.error.as_slice()));
        } else if let Some(first) = self.unchecked.first() {
            tests.push(error("the whole run", first, &self.unchecked));
        } else if tests.is_empty() {
            tests.push(Test { element: "", ..error(&self.command, "", &[]) });
        }
        tests
    }

    fn test(&self, result: &CaseResult, spec: &Spec) -> Test {
        let summary = result.failure.as_ref().map_or("", |failure| &failure.summary);
        let reason = result.reason.as_deref().unwrap_or("");
        let (element, kind, message) = match result.status {
            Status::Pass => ("", "", String::new()),
            Status::Fail if result.is_fatal(self.level) => ("failure", result.level.name(), summary.to_owned()),
            Status::Stale => ("failure", "stale", format!("stale baseline: {reason}")),
            Status::Fail => ("skipped", "", format!("fails below the level {}: {summary}", self.level.name())),
            Status::Known => ("skipped", "", format!("known failure: {reason}")),
            Status::Skip => ("skipped", "", reason.to_owned()),
        };
        let has_body = !matches!(result.status, Status::Pass | Status::Skip);
        let body = details(result, spec).into_iter().filter(|_| has_body).map(|(_, text)| text);
        let (name, time) = (line(&format!("{} ({})", result.case, result.storage.name())), seconds(result.time));
        Test { name, time, element, kind, message: line(&message), body: lines(&Vec::from_iter(body)) }
    }
}

fn error(name: &str, message: &str, body: &[String]) -> Test {
    let (name, time) = (name.to_owned(), seconds(Duration::ZERO));
    Test { name, time, element: "error", kind: "engine", message: line(message), body: lines(body) }
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

fn line(text: &str) -> String {
    for_xml(printable(text))
}

fn lines(lines: &[String]) -> String {
    for_xml(printable_lines(&lines.join("\n")))
}

/// Beside control characters, XML has no way to hold these two.
fn for_xml(printable: String) -> String {
    printable.replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}
