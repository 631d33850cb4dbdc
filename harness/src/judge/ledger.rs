//! Counts what was seen. It alone gives the reports and the exit status.

use std::collections::BTreeMap;

use pine_reference::Phase;

use super::oracle::Verdict;
use super::player::Subject;
use super::record::Record;
use crate::model::{CaseResult, Incident, Report, Status};
use crate::support::text::counted;

/// A campaign may leave one answer in this many unjudged, since it cannot choose its inputs.
const CAMPAIGN_SHARE: u64 = 10;
/// The most reasons that are counted apart. A reason may quote an input, so there is no end to them.
const MOST_REASONS: usize = 20;

pub(crate) struct Ledger {
    /// One for each engine.
    pub reports: Vec<Report>,
    /// Whether Ctrl-C left work undone.
    pub is_interrupted: bool,
}

/// The one table of exit statuses.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Standing {
    /// 0: all that was asked for ran and was judged, and nothing wrong was seen.
    Checked,
    /// 1: something wrong was seen, even once.
    Wrong,
    /// 2: anything else. It says what was not done.
    Unchecked(Vec<String>),
}

impl Ledger {
    pub fn new(command: &str, subjects: &[Subject]) -> Self {
        let report = |Subject { driver, identity, .. }: &Subject| {
            let mut report = Report::new(command, &driver.name(), identity.profile);
            report.family = Some(format!("{} {}", driver.family(), driver.flags()).trim_end().to_owned());
            report.features = identity.features.iter().map(ToString::to_string).collect();
            report
        };
        Self { reports: subjects.iter().map(report).collect(), is_interrupted: false }
    }

    /// `result` is the record's line, in a report that has one for every trial.
    pub(super) fn add(&mut self, record: &Record, result: Option<CaseResult>) {
        let report = &mut self.reports[record.trial.engine];
        if let Some(summary) = record.incident.clone() {
            report.incidents.push(Incident { summary, evidence: record.intermittent.clone().unwrap_or_default() });
            return;
        }
        let answers = &mut report.answers;
        match (&record.verdict, &result) {
            (Verdict::CannotTell(_), _) if record.is_skipped => {}
            (Verdict::CannotTell(reason), _) => count(&mut answers.not_judged, &reason.to_string(), record.answers),
            (_, Some(_)) => {}
            (Verdict::Allowed, None) => count(&mut answers.right, record.basis, record.answers),
            (Verdict::Wrong(_), None) => match &record.diagnosis.cause {
                Some(cause) if record.diagnosis.is_known => {
                    *answers.known.entry(cause.clone()).or_default() += record.answers
                }
                _ => {
                    answers.wrong += record.answers;
                    answers.differing += if record.other_side.is_some() { record.answers } else { 0 };
                }
            },
        }
        answers.cells_on_trust += record.cells_on_trust;
        match (result, record.error()) {
            (Some(result), _) => keep(&mut report.results, result, record),
            (None, Some(error)) if !matches!(record.verdict, Verdict::CannotTell(_)) => {
                answers.errors += record.answers;
                answers.refused += if error.phases.contains(&Phase::Execute) { 0 } else { record.answers };
                answers.first_error.get_or_insert_with(|| error.message.lines().next().unwrap_or("").to_owned());
            }
            (None, _) => {}
        }
    }

    /// Counts something that no engine could be given.
    pub fn add_not_judged(&mut self, reason: &str) {
        for report in &mut self.reports {
            count(&mut report.answers.not_judged, reason, 1);
        }
    }

    /// Notes why the work could not go on.
    pub fn add_error(&mut self, error: &anyhow::Error) {
        for report in &mut self.reports {
            report.error.get_or_insert_with(|| format!("{error:#}"));
        }
    }

    /// Writes into each report what was not done, and gives the status.
    pub fn close(&mut self, allow_unjudged: bool) -> Standing {
        let (mut all, is_alone) = (Vec::new(), self.reports.len() == 1);
        for report in &mut self.reports {
            report.unchecked = unchecked(report, self.is_interrupted, allow_unjudged);
            for reason in &report.unchecked {
                let is_shared = is_alone || self.is_interrupted || report.error.is_some();
                let reason = if is_shared { reason.clone() } else { format!("{}: {reason}", report.engine) };
                all.extend((!all.contains(&reason)).then_some(reason));
            }
        }
        if self.reports.iter().any(Report::has_seen_wrong) {
            Standing::Wrong
        } else if all.is_empty() {
            Standing::Checked
        } else {
            Standing::Unchecked(all)
        }
    }
}

fn count(counts: &mut BTreeMap<String, u64>, key: &str, more: u64) {
    let key = if counts.len() < MOST_REASONS || counts.contains_key(key) { key } else { "other reasons" };
    *counts.entry(key.to_owned()).or_default() += more;
}

/// A suspect of a death runs twice, in either order, and the worse of its results stands.
fn keep(results: &mut Vec<CaseResult>, result: CaseResult, record: &Record) {
    let has_died = |result: &CaseResult| result.failure.as_ref().map(|failure| !failure.is_orderly);
    match results.iter_mut().rfind(|old| (&old.case, old.storage) == (&result.case, result.storage)) {
        Some(old) if has_died(old) < has_died(&result) || record.circumstances.has_died => *old = result,
        Some(_) => {}
        None => results.push(result),
    }
}

fn unchecked(report: &Report, is_interrupted: bool, allow_unjudged: bool) -> Vec<String> {
    if let Some(error) = &report.error {
        return vec![error.clone()];
    }
    if is_interrupted {
        let left = format!(", with {} runs of cases not made", report.not_run);
        return vec![format!("interrupted{}", if report.not_run > 0 { &left } else { "" })];
    }
    let answers = &report.answers;
    let ran = report.results.iter().filter(|result| result.status != Status::Skip && !result.title.is_empty());
    let judged = answers.judged() + ran.count() as u64;
    let unjudged: u64 = answers.not_judged.values().sum();
    let why = answers.not_judged.iter().max_by_key(|(_, count)| **count).map(|(reason, _)| reason);
    let is_tolerated = allow_unjudged || report.command == "fuzz" && unjudged * CAMPAIGN_SHARE <= judged + unjudged;
    Vec::from_iter(match why {
        Some(why) if judged == 0 => Some(format!("no answer could be judged: {why}")),
        None if judged == 0 => Some(if report.command == "fuzz" { "no round ran" } else { "no case ran" }.to_owned()),
        _ if answers.refused == judged => {
            let example = answers.first_error.as_deref().unwrap_or_default();
            Some(format!("no operator ran, since every request was refused, as in: {example}"))
        }
        Some(why) if !is_tolerated => {
            let unjudged = counted(unjudged as usize, "answer");
            Some(format!("{unjudged} could not be judged: {why}. --allow-unjudged accepts that"))
        }
        _ => None,
    })
}
