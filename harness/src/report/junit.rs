//! A report for CI systems. It has a failure exactly where a result fails the run.

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{CaseResult, Report, Status};
use crate::spec::Spec;
use crate::terminal::{printable, printable_lines};

impl Report {
    /// JUnit XML, with a test for each result.
    pub fn to_junit(&self, spec: &Spec) -> Result<String> {
        let mut suite = TestSuite::new(line(&self.engine));
        let features = Vec::from_iter(self.features.iter().map(String::as_str)).join(", ");
        suite.add_properties([("profile", self.profile.name), ("suite", &self.suite), ("features", &features)]);
        suite.add_test_cases(self.results.iter().map(|result| self.test(result, spec)));
        if self.not_run > 0 {
            // Without this, a run that was cut short would look like a pass.
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(format!("stopped early, with {} not run", self.not_run));
            suite.add_test_case(self.named("the whole run", status));
        }
        let mut report = quick_junit::Report::new("pine-conform");
        Ok(report.add_test_suite(suite).to_string()?)
    }

    fn named(&self, name: &str, status: TestCaseStatus) -> TestCase {
        let mut test = TestCase::new(line(name), status);
        test.set_classname(line(&self.engine));
        test
    }

    fn test(&self, result: &CaseResult, spec: &Spec) -> TestCase {
        let mut status = match result.status {
            Status::Pass => TestCaseStatus::success(),
            _ if result.is_fatal(self.level) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            _ => TestCaseStatus::skipped(),
        };
        let summary = result.failure.as_ref().map_or("", |failure| &failure.summary);
        let reason = result.reason.as_deref().unwrap_or("");
        status.set_message(line(&match result.status {
            Status::Fail if result.is_fatal(self.level) => summary.to_owned(),
            Status::Fail => format!("fails below the level {}: {summary}", self.level.name()),
            Status::Known => format!("known failure: {reason}"),
            Status::Stale => format!("stale baseline: {reason}"),
            Status::Pass | Status::Skip => reason.to_owned(),
        }));
        if result.is_fatal(self.level) {
            status.set_type(if result.status == Status::Stale { "stale" } else { result.level.name() });
        }
        if let Some(failure) = &result.failure {
            let mut lines = vec![result.title.clone()];
            lines.extend(result.covers.iter().filter_map(|id| Some(format!("{id}: {}", spec.get(id)?.text))));
            lines.extend([failure.summary.clone(), failure.diff.clone()]);
            lines.extend(result.reproduce.iter().map(|command| format!("reproduce: {command}")));
            status.set_description(for_xml(printable_lines(&lines.join("\n"))));
        }
        self.named(&format!("{} ({})", result.case, result.storage.name()), status)
    }
}

fn line(text: &str) -> String {
    for_xml(printable(text))
}

/// Beside control characters, XML has no way to hold these two.
fn for_xml(printable: String) -> String {
    printable.replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}
