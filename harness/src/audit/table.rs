//! The summary of an audit: operators by laws.

use crate::judge::baseline::AUDIT;
use crate::model::{CaseResult, Report, Status};
use crate::support::text::{BAD, BOLD, DIM, GOOD, WARN, printable};

/// The operator and the law that a result is about.
fn about(result: &CaseResult) -> (&str, &str) {
    result.case.strip_prefix(AUDIT).and_then(|rest| rest.rsplit_once('/')).unwrap_or_default()
}

/// A number in a cell points to a note under the table.
pub(crate) fn table(report: &Report) -> String {
    const CELL: usize = 10;
    let rows = Vec::from_iter(report.results.chunk_by(|a, b| about(a).0 == about(b).0));
    let names = Vec::from_iter(rows.iter().map(|row| printable(about(&row[0]).0)));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let laws = rows.iter().take(1).flat_map(|row| row.iter()).map(|result| format!("{:CELL$}", about(result).1));
    let heading = format!("{:width$}  {}", "", String::from_iter(laws));
    let (mut lines, mut notes) = (vec![format!("\n{BOLD}{}{BOLD:#}", printable(&report.engine)), heading], Vec::new());
    for (row, name) in rows.iter().zip(names) {
        let mut line = format!("{name:width$}  ");
        for result in *row {
            let (style, word, note) = match result.status {
                Status::Pass => (GOOD, "kept", result.reason.clone()),
                Status::Skip => (DIM, "-", result.reason.as_ref().map(|reason| format!("not checked: {reason}"))),
                Status::Fail => (BAD, "BROKEN", None),
                Status::Known => (WARN, "known", result.reason.clone()),
                Status::Stale => (BAD, "STALE", None),
            };
            notes.extend(note.clone().filter(|note| !notes.contains(note)));
            let number = notes.iter().position(|other| Some(other) == note.as_ref());
            let cell = number.map_or(word.to_owned(), |number| format!("{word} ({})", number + 1));
            line += &format!("{style}{cell}{style:#}{:1$}", "", CELL.saturating_sub(cell.len()));
        }
        lines.push(line);
    }
    lines.extend(notes.iter().zip(1..).map(|(note, number)| format!("({number}) {}", printable(note))));
    String::from_iter(lines.iter().map(|line| format!("{}\n", line.trim_end())))
}
