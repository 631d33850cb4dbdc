//! A report for the terminal.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{CaseResult, Report, Status, modes};
use crate::detect::Identity;
use crate::spec::{Level, Spec};
use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN, coloured_diff, printable};

/// The first line of a run.
pub fn header(engine: &str, identity: &Identity) -> String {
    let features: Vec<_> = identity.features.iter().map(ToString::to_string).collect();
    format!("{BOLD}{}{BOLD:#}: profile {}, features: {}", printable(engine), identity.profile, features.join(", "))
}

/// Each failure in full. One that is the same in both storage modes is told once.
pub fn failures(report: &Report, spec: &Spec) -> String {
    report.surprises().into_iter().map(|group| failure(group, report.level, spec).unwrap_or_default()).collect()
}

fn failure(group: &[CaseResult], level: Level, spec: &Spec) -> Result<String, std::fmt::Error> {
    let (result, mut text) = (&group[0], String::new());
    let label = if result.status == Status::Stale { "STALE" } else { "FAIL" };
    let style = if result.is_fatal(level) { BAD } else { WARN };
    let case = printable(&result.case);
    writeln!(text, "\n{style}{label}{style:#} {BOLD}{case}{BOLD:#} ({}; {})", result.level.name(), modes(group))?;
    if !result.title.is_empty() {
        writeln!(text, "  {}", printable(&result.title))?;
    }
    for requirement in result.covers.iter().filter_map(|id| spec.get(id)) {
        writeln!(text, "  {DIM}{}: {}{DIM:#}", printable(&requirement.id), printable(&requirement.text))?;
    }
    if let Some(reason) = &result.reason {
        writeln!(text, "  {WARN}{}{WARN:#}", printable(reason))?;
    }
    if let Some(failure) = &result.failure {
        writeln!(text, "  {BOLD}{}{BOLD:#}", printable(&failure.summary))?;
        coloured_diff(&failure.diff).lines().try_for_each(|line| writeln!(text, "    {line}"))?;
    }
    if let Some(command) = &result.reproduce {
        writeln!(text, "  {DIM}reproduce:{DIM:#} {}", printable(command))?;
    }
    Ok(text)
}

/// The counts, with the reasons for skips.
pub fn summary(report: &Report) -> String {
    let mut lines = vec![String::new()];
    let mut skips: BTreeMap<&str, usize> = BTreeMap::new();
    for result in report.results.iter().filter(|result| result.status == Status::Skip) {
        *skips.entry(result.reason.as_deref().unwrap_or("")).or_default() += 1;
    }
    lines.extend(skips.iter().map(|(reason, count)| format!("{DIM}{count} skipped: {}{DIM:#}", printable(reason))));

    let mut counts = format!("{} passed, {} failed", report.count(Status::Pass), report.count(Status::Fail));
    if report.count(Status::Fail) > 0 {
        counts +=
            &format!(" ({})", Level::ALL.map(|level| format!("{} {}", report.failed(level), level.name())).join(", "));
    }
    let others = [
        (report.count(Status::Known), "known"),
        (report.count(Status::Stale), "stale"),
        (report.count(Status::Skip), "skipped"),
        (report.not_run, "not run"),
    ];
    counts.extend(others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")));
    if report.is_as_expected() && report.count(Status::Fail) > 0 {
        lines.push(format!("Failures below the level {} do not fail the run; see --level.", report.level.name()));
    }
    let style = if report.is_as_expected() && report.not_run == 0 { GOOD } else { BAD };
    lines.push(format!("{style}{counts}{style:#}"));
    lines.join("\n")
}
