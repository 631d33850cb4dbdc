//! What broke and what was fixed between two runs of one engine.

use super::causes::{self, Cause};
use super::matrix::Matrix;
use super::merge::Column;
use super::text::by_cause;
use crate::model::{CaseResult, Status};
use crate::support::text::{counted, printable};

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Broke,
    FailsOtherwise,
    NewlyRunAndFails,
    Fixed,
    FailsAlike,
    NoLongerRun,
}

pub(super) struct Changes<'a> {
    /// Counts every kind of change.
    pub sentence: String,
    pub sections: Vec<Section<'a>>,
}

/// Cases by cause, under a heading.
pub(super) struct Section<'a> {
    pub title: &'static str,
    /// The position of the column that has their results.
    pub column: usize,
    pub causes: Vec<Cause<'a>>,
}

impl Matrix<'_> {
    /// What broke and what was fixed, for the terminal, if the reports are of two runs of one engine.
    pub(crate) fn changes(&self) -> Option<String> {
        let changes = between(&self.columns)?;
        let sections = changes.sections.iter().flat_map(|section| by_cause(section.title, &section.causes));
        Some(Vec::from_iter([printable(&changes.sentence)].into_iter().chain(sections)).join("\n"))
    }
}

/// `None` unless the columns are named `before` and `after`, or are two of one engine, with the earlier first.
pub(super) fn between(columns: &[Column]) -> Option<Changes<'_>> {
    let named = |name| columns.iter().position(|column| column.report.engine == name);
    let is_one_engine = matches!(columns, [first, second] if identity(first) == identity(second));
    let (old, new) = named("before").zip(named("after")).or(is_one_engine.then_some((0, 1)))?;
    let (before, after) = (&columns[old], &columns[new]);

    let mut ids = Vec::from_iter(before.report.results.iter().chain(&after.report.results).map(|result| &result.case));
    ids.sort();
    ids.dedup();
    let all = Vec::from_iter(ids.into_iter().filter_map(|id| change(before.results(id), after.results(id))));
    let cases = |kind| Vec::from_iter(all.iter().filter(|(change, _)| *change == kind).map(|(_, result)| *result));

    let (broke, fixed) = (counted(cases(Change::Broke).len(), "case"), cases(Change::Fixed).len());
    let verb = if fixed == 1 { "was" } else { "were" };
    let mut sentence = format!("From {} to {}, {broke} broke and {fixed} {verb} fixed", before.label, after.label);
    for (kind, words) in [
        (Change::FailsOtherwise, "Failing in another way"),
        (Change::NewlyRunAndFails, "Failing, and not run before"),
        (Change::FailsAlike, "Failing as before"),
        (Change::NoLongerRun, "No longer run"),
    ] {
        sentence.extend((!cases(kind).is_empty()).then(|| format!(". {words}: {}", cases(kind).len())));
    }
    let sections = [
        (Change::Broke, "Broke", new),
        (Change::FailsOtherwise, "Failing in another way", new),
        (Change::NewlyRunAndFails, "Failing, and not run before", new),
        (Change::Fixed, "Fixed", old),
    ]
    .map(|(kind, title, column)| Section {
        title,
        column,
        causes: causes::group(&columns[column].report, cases(kind)),
    });
    let sections = sections.into_iter().filter(|section| !section.causes.is_empty()).collect();
    Some(Changes { sentence: sentence + ".", sections })
}

/// The command, and the name that the engine gave itself, without a version.
fn identity(Column { report, .. }: &Column) -> (&str, &str) {
    let name = report.family.as_ref().unwrap_or(&report.engine);
    let versioned = name.rsplit_once(' ').filter(|(_, last)| last.starts_with(|c: char| c.is_ascii_digit()));
    (&report.command, versioned.map_or(name, |(name, _)| name))
}

/// How a case changed, with the result that shows it. Baselines play no part: only what the engine did.
fn change<'a>(before: &'a [CaseResult], after: &'a [CaseResult]) -> Option<(Change, &'a CaseResult)> {
    let fails =
        |result: &&CaseResult| result.failure.is_some() || matches!(result.status, Status::Fail | Status::Known);
    // A stale result with no title is a baseline's entry that has no case.
    let ran =
        |it: &&CaseResult| fails(it) || it.status == Status::Pass || it.status == Status::Stale && !it.title.is_empty();
    let twin =
        |result: &CaseResult, side: &'a [CaseResult]| side.iter().filter(ran).find(|it| it.storage == result.storage);
    let kind = |now: &CaseResult| match twin(now, before) {
        None => Change::NewlyRunAndFails,
        Some(then) if !fails(&then) => Change::Broke,
        Some(then) => match now.failure.as_ref().zip(then.failure.as_ref()) {
            Some((now, then)) if !now.is(&then.summary) => Change::FailsOtherwise,
            _ => Change::FailsAlike,
        },
    };
    let failing = after.iter().filter(fails).map(|now| (kind(now), now));
    let earlier = before.iter().filter(ran).filter_map(|then| match twin(then, after) {
        None => Some((Change::NoLongerRun, then)),
        Some(_) => fails(&then).then_some((Change::Fixed, then)),
    });
    let worst = failing.min_by_key(|(kind, now)| (*kind as u8, causes::is_bystander(now)));
    worst.or(earlier.max_by_key(|(kind, _)| *kind == Change::NoLongerRun))
}
