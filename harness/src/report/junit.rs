//! A report for CI systems. It has a failure or an error exactly where something fails the run.

use std::time::Duration;

use anyhow::Result;
use minijinja::context;
use serde::Serialize;

use super::page::templates;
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

impl Report {
    /// JUnit XML, with a test for each result.
    pub fn to_junit(&self, spec: &Spec) -> Result<String> {
        let mut tests: Vec<Test> = self.results.iter().map(|result| self.test(result, spec)).collect();
        for (incident, number) in self.incidents.iter().zip(1..) {
            tests.push(error(&format!("incident {number}"), &incident.summary, &evidence_lines(&incident.evidence)));
        }
        if self.not_run > 0 || self.error.is_some() {
            // Without this, a run that was cut short would look like a pass.
            let message = format!("stopped early, with {} not run", self.not_run);
            tests.push(error("the whole run", &message, self.error.as_slice()));
        }
        let count = |element| tests.iter().filter(|test| test.element == element).count();
        let features = Vec::from_iter(self.features.iter().map(String::as_str)).join(", ");
        let properties = [
            ("engine", &*self.engine),
            ("profile", self.profile.name),
            ("suite", &self.suite),
            ("features", &features),
        ];
        let suite = context! {
            family => line(self.family.as_ref().unwrap_or(&self.engine)),
            failures => count("failure"),
            errors => count("error"),
            skipped => count("skipped"),
            time => seconds(self.results.iter().map(|result| result.time).sum()),
            properties => properties.map(|(name, value)| (name, line(value))),
            tests,
        };
        Ok(templates().render_str(include_str!("junit.xml"), suite)? + "\n")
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
