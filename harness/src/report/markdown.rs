//! A summary for a pull request or a CI job's page.

use super::causes;
use super::matrix::{Cell, Matrix};
use super::merge::Column;
use crate::model::verdict::modes;
use crate::model::{CaseResult, Level, Status};
use crate::support::text::printable;

/// The failures listed for each engine. CI systems limit the size of a summary, and the HTML page has them all.
const LISTED: usize = 30;

impl Matrix<'_> {
    /// What fails on each engine and why, then the counts, and the requirements that some engine fails.
    pub fn to_markdown(&self) -> String {
        let mut parts = vec!["# Pineapple conformance".to_owned()];
        parts.extend(self.caveats().map(|caveat| format!("**Note:** {}", text(&caveat))));
        parts.extend(self.columns.iter().filter_map(failures));
        parts.extend(["## Counts".to_owned(), self.counts()]);
        parts.extend(self.unmet_requirements());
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
        table(head.map(str::to_owned).into(), self.columns.iter().map(line))
            + "\n\nA case counts once for each storage mode."
    }

    fn unmet_requirements(&self) -> Option<String> {
        let lines = self.rows.iter().filter_map(|row| {
            let cells: Vec<Cell> = self.columns.iter().map(|column| self.cell(row, column)).collect();
            let line = [text(&row.id), row.level.name().to_owned()].into_iter().chain(cells.iter().map(cell));
            cells.iter().any(|cell| cell.failing > 0).then(|| line.collect())
        });
        let lines: Vec<Vec<String>> = lines.collect();
        let head = ["requirement".to_owned(), "level".to_owned()].into_iter().chain(self.columns.iter().map(label));
        let lead =
            format!("{} of {}, each with its failing cases out of those that ran.", lines.len(), self.rows.len());
        (!lines.is_empty()).then(|| format!("## Requirements not met\n\n{lead}\n\n{}", table(head.collect(), lines)))
    }
}

fn label(column: &Column) -> String {
    format!("{} ({})", text(&column.report.engine), column.report.profile)
}

fn cell(cell: &Cell) -> String {
    match cell.worst {
        None => String::new(),
        Some(status @ (Status::Pass | Status::Skip)) => status.name().to_owned(),
        Some(Status::Known) => format!("known {}/{}", cell.failing, cell.ran),
        Some(status) => format!("**{} {}/{}**", status.name(), cell.failing, cell.ran),
    }
}

fn failures(column: &Column) -> Option<String> {
    let mut groups = column.report.surprises();
    groups.sort_by_key(|group| group[0].level);
    let line = |group: &&[CaseResult]| {
        let result = &group[0];
        let details = result.reason.iter().chain(result.failure.iter().map(|failure| &failure.summary));
        let details: String = details.map(|detail| format!(": {}", code(detail))).collect();
        let (status, level) = (result.status.name(), result.level.name());
        let now_and_then = if result.intermittent.is_some() { "; intermittent" } else { "" };
        format!("- {status} {} ({level}; {}{now_and_then}){details}", code(&result.case), modes(group))
    };
    let incidents = column.report.incidents.iter().map(|incident| format!("- incident: {}", code(&incident.summary)));
    let mut lines: Vec<String> = incidents.chain(groups.iter().map(line)).collect();
    if lines.len() > LISTED {
        let more = lines.split_off(LISTED).len();
        lines.push(format!("- and {more} more"));
    }
    let parts = [Some(format!("## Failures of {}", label(column))), by_cause(column), Some(lines.join("\n"))];
    (!lines.is_empty()).then(|| Vec::from_iter(parts.into_iter().flatten()).join("\n\n"))
}

fn by_cause(column: &Column) -> Option<String> {
    let line = |cause: &causes::Cause| {
        let (level, cases) = (cause.level.name(), cause.cases.len());
        format!("| {level} | {} | {cases} | {} |", text(cause.name), text(&cause.explanation()))
    };
    let lines: Vec<String> = causes::of(&column.report).iter().map(line).collect();
    let head = "| level | cause | cases | what is wrong |\n| --- | --- | ---: | --- |";
    (!lines.is_empty()).then(|| format!("{head}\n{}", lines.join("\n")))
}

/// The first two columns are words, and the others are figures.
fn table(head: Vec<String>, body: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = (0..head.len()).map(|at| if at < 2 { "---" } else { "---:" }.to_owned()).collect();
    let lines = [head, rule].into_iter().chain(body).map(|cells| format!("| {} |", cells.join(" | ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// Outside text with no markup left in it, for anywhere but the start of a line.
fn text(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        escaped.extend("\\`*_~[]<>&|#$@".contains(c).then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// Outside text as a code span, for anywhere but a table.
fn code(text: &str) -> String {
    let text = printable(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
