//! A summary for a pull request or a CI job's page.

use super::causes::{self, Cause};
use super::changes;
use super::matrix::{Matrix, Row};
use super::merge::Column;
use crate::model::verdict::modes;
use crate::model::{CaseResult, Level, Status};
use crate::support::text::{printable, printable_lines};

/// The failures listed for each engine. CI systems limit the size of a summary, and the HTML page has them all.
const LISTED: usize = 30;

impl Matrix<'_> {
    /// What fails on each engine and why, then the counts, and the requirements that some engine fails. For two runs
    /// of one engine, what broke and what was fixed, and the counts.
    pub fn to_markdown(&self) -> String {
        let mut parts = vec!["# Pineapple conformance".to_owned()];
        parts.extend(self.caveats().map(|caveat| format!("**Note:** {}", text(&caveat))));
        let Some(changes) = changes::between(&self.columns) else {
            parts.extend(self.columns.iter().filter_map(failures));
            parts.extend([self.counts()].into_iter().chain(self.unmet_requirements()));
            return parts.join("\n\n") + "\n";
        };
        parts.push(text(&changes.sentence));
        for column in &self.columns {
            parts.extend(incidents(column).map(|line| format!("{line}, on {}", text(&column.label))));
        }
        for section in &changes.sections {
            parts.extend([
                format!("## {}: {}", section.title, causes::count(&section.causes)),
                by_cause(&section.causes),
            ]);
        }
        parts.push(self.counts());
        parts.join("\n\n") + "\n"
    }

    fn counts(&self) -> String {
        let line = |Column { report, .. }: &Column| {
            let mut cells = vec![text(&report.engine), report.profile.to_string()];
            cells.push(report.count(Status::Pass).to_string());
            cells.extend(Level::ALL.map(|level| report.failed(level).to_string()));
            cells.extend([Status::Known, Status::Stale, Status::Skip].map(|status| report.count(status).to_string()));
            cells
        };
        let head =
            ["engine", "profile", "pass", "fail (must)", "fail (should)", "fail (intended)", "known", "stale", "skip"];
        let table = table(head.map(str::to_owned).into(), self.columns.iter().map(line));
        format!("## Counts\n\n{table}\n\nThese count runs: a case counts once for each storage mode.")
    }

    fn unmet_requirements(&self) -> Option<String> {
        let lines = self.rows.iter().filter_map(|row| {
            let cells = Vec::from_iter(self.columns.iter().map(|column| self.cell(row, column)));
            let is_unmet = cells.iter().any(|cell| !["", "pass", "skip"].contains(&cell.as_str()));
            is_unmet.then(|| [vec![text(&row.id), row.level.name().to_owned()], cells].concat())
        });
        let lines: Vec<Vec<String>> = lines.collect();
        let head = ["requirement".to_owned(), "level".to_owned()].into_iter().chain(self.columns.iter().map(label));
        let lead = format!("{} of {}. A cell counts cases, out of those that ran.", lines.len(), self.rows.len());
        (!lines.is_empty()).then(|| format!("## Requirements not met\n\n{lead}\n\n{}", table(head.collect(), lines)))
    }

    /// One engine on one requirement, as in `**8 fail**, 2 known of 94`.
    fn cell(&self, row: &Row, column: &Column) -> String {
        let worst =
            Vec::from_iter(row.cases.iter().filter_map(|&at| causes::worst(column.results(&self.cases[at].id))));
        let count = |status| worst.iter().filter(|result| result.status == status).count();
        let unmet = [(Status::Fail, "**"), (Status::Stale, "**"), (Status::Known, "")].into_iter();
        let unmet = unmet.filter(|(status, _)| count(*status) > 0);
        let unmet =
            Vec::from_iter(unmet.map(|(status, bold)| format!("{bold}{} {}{bold}", count(status), status.name())));
        match worst.len() - count(Status::Skip) {
            _ if worst.is_empty() => String::new(),
            0 => "skip".to_owned(),
            _ if unmet.is_empty() => "pass".to_owned(),
            ran => format!("{} of {ran}", unmet.join(", ")),
        }
    }
}

fn label(column: &Column) -> String {
    format!("{} ({})", text(&column.report.engine), column.report.profile)
}

fn incidents(column: &Column) -> impl Iterator<Item = String> {
    column.report.incidents.iter().map(|incident| format!("- incident: {}", code(&incident.summary)))
}

fn failures(column: &Column) -> Option<String> {
    let line = |group: &[CaseResult]| {
        let result = &group[0];
        let details = result.reason.iter().chain(result.failure.iter().map(|failure| &failure.summary));
        let details: String = details.map(|detail| format!(": {}", code(detail))).collect();
        let (status, level) = (result.status.name(), result.level.name());
        let now_and_then = if result.intermittent.is_some() { "; intermittent" } else { "" };
        format!("- {status} {} ({level}; {}{now_and_then}){details}", code(&result.case), modes(group))
    };
    let mut lines = Vec::from_iter(incidents(column).chain(causes::surprises(&column.report).into_iter().map(line)));
    if lines.len() > LISTED {
        let more = lines.split_off(LISTED).len();
        lines.push(format!("- and {more} more"));
    }
    let causes = causes::of(&column.report);
    let table = if causes.is_empty() { String::new() } else { by_cause(&causes) + "\n\n" };
    (!lines.is_empty()).then(|| format!("## Failures of {}\n\n{table}{}", label(column), lines.join("\n")))
}

fn by_cause(causes: &[Cause]) -> String {
    let line = |cause: &Cause| {
        let (level, cases) = (cause.level.name(), cause.cases.len());
        format!("\n| {level} | {} | {cases} | {} |", text(&cause.name), text(&cause.explanation()))
    };
    "| level | cause | cases | what is wrong |\n| --- | --- | ---: | --- |".to_owned()
        + &String::from_iter(causes.iter().map(line))
}

/// The first two columns are words, and the others are figures.
fn table(head: Vec<String>, body: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = (0..head.len()).map(|at| if at < 2 { "---" } else { "---:" }.to_owned()).collect();
    let lines = [head, rule].into_iter().chain(body).map(|cells| format!("| {} |", cells.join(" | ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// Outside text with no markup left in it, for anywhere but the start of a line.
pub(super) fn text(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        escaped.extend("\\`*_~[]<>&|#$@".contains(c).then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// Outside text as a code span, for anywhere but a table.
fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence(text, 1));
    let gap = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// Outside text as a block of code.
pub(super) fn block(language: &str, text: &str) -> String {
    format!("{fence}{language}\n{}\n{fence}", printable_lines(text), fence = fence(text, 3))
}

/// More backticks than any run of them in the text.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}
