//! Runs the one loop with triage, and gathers the new failures into findings, one for each cause.

use std::path::Path;
use std::slice::from_ref;
use std::sync::Arc;

use anyhow::Result;

use super::evidence::says_enough;
use super::generate::Sample;
use super::save::Saving;
use super::summary::Finding;
use super::traits;
use super::triage::Triage;
use crate::judge::{Course, Diagnosis, Judge, Ledger, Mismatch, Player, Record, Source, Subject};
use crate::model::{CaseResult, Defect, Level, Status, Suite, Trial};
use crate::pipeline::ByReference;
use crate::support::interrupt;

/// What `verify`, `fuzz` and `soak` share: their inputs are no cases, so each failure has to be looked into.
pub(crate) struct Inquiry<'a> {
    pub command: &'static str,
    pub subjects: &'a [Subject<'a>],
    pub by: ByReference<'a>,
    /// Has the cases of the baselines, and those that depart on purpose.
    pub suite: Option<&'a Suite>,
    /// Where findings are saved.
    pub out: Option<&'a Path>,
    /// What comes before the name of a trial in the note of a saved case, such as `seed 7, `.
    pub origin: String,
    pub jobs: usize,
}

/// What the failures of one finding have in common.
struct Group {
    engines: Vec<usize>,
    first: Record,
    /// The smallest trial that shows it.
    trial: Arc<Trial>,
    result: CaseResult,
}

impl Inquiry<'_> {
    /// `first` judges the source's trials, if the reference is not to. `hear` gets all the findings so far.
    pub fn run<S: Source>(
        &self,
        source: &S,
        items: impl Iterator<Item = S::Item> + Send,
        first: Option<&dyn Judge>,
        mut hear: impl FnMut(Option<S::Note>, &[Record], &[Finding], &mut Ledger) -> Result<()>,
    ) -> (Ledger, Vec<Finding>) {
        let triage = Triage::new(first.unwrap_or(&self.by), &self.by, self.subjects, self.suite, self.out.is_some());
        let (mut groups, mut findings) = (Vec::<Group>::new(), Vec::<Finding>::new());
        let course = Course { command: self.command, subjects: self.subjects, judge: &triage, jobs: self.jobs };
        let mut ledger = course.run(source, items, |note, records, ledger| {
            for record in records.iter().filter(|record| record.is_new()) {
                let (engine, record) = (record.trial.engine, &triage.in_hindsight(record)?);
                let position = self.group_of(record, &groups)?.unwrap_or(groups.len());
                if position == groups.len() {
                    // Deaths are heard out of turn, so the failure that was looked into may be yet to come.
                    let earlier = record.diagnosis.same_as.as_deref();
                    let first = earlier.filter(|earlier| is_alike(earlier, record)).unwrap_or(record);
                    // What has been found must be written after Ctrl-C too.
                    let (group, finding) = interrupt::shielded(|| self.new_finding(first, position))?;
                    groups.push(group);
                    findings.push(finding);
                }
                findings[position].count += record.answers.max(1);
                if !groups[position].engines.contains(&engine) {
                    groups[position].engines.push(engine);
                    findings[position].also_on.push(self.subjects[engine].driver.name());
                }
            }
            hear(note, records, &findings, ledger)
        });
        for Group { engines, result, .. } in groups {
            engines.into_iter().for_each(|engine| ledger.reports[engine].results.push(result.clone()));
        }
        (ledger, findings)
    }

    /// A group on the same engine, or else one on another engine whose trial this one fails too.
    fn group_of(&self, record: &Record, groups: &[Group]) -> Result<Option<usize>> {
        let (engine, alike) =
            (record.trial.engine, || groups.iter().enumerate().filter(|(_, group)| is_alike(&group.first, record)));
        if let Some((position, _)) = alike().find(|(_, group)| group.engines.contains(&engine)) {
            return Ok(Some(position));
        }
        let is_held_alike = |group: &Group| self.subjects[group.engines[0]].identity == self.subjects[engine].identity;
        for (position, group) in alike().filter(|(_, group)| is_held_alike(group) && group.first.intermittent.is_none())
        {
            let trial = Arc::new(Trial { engine, number: 0, ..Trial::clone(&group.trial) });
            let player = Player { subjects: self.subjects, is_alone: record.circumstances.has_died_after_answering };
            if !interrupt::requested() && self.by.judge(from_ref(&trial), player)?[0].is_wrong() {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn new_finding(&self, record: &Record, number: usize) -> Result<(Group, Finding)> {
        let (subject, Diagnosis { cause, place, note, smallest, .. }) =
            (&self.subjects[record.trial.engine], &record.diagnosis);
        let own = record.mismatch().expect("a finding is wrong");
        let (trial, mismatch) =
            smallest.clone().unwrap_or_else(|| (record.trial.up_to(record.position).into(), own.clone()));
        let (sample, title, summary) =
            (Sample::of_scenario(&trial.scenario)?, title(record, &mismatch), mismatch.summary());
        let (name, storage) = (record.name(), record.trial.storage);
        let how = if smallest.is_some() { "Shrunk from" } else { "Seen at" };
        let origin = format!("{how} {}{name}, in {} mode: {summary}", self.origin, storage.name());
        let saving =
            Saving { record, trial: &trial, sample: &sample, mismatch: &mismatch, title: &title, note: origin };
        let file = self.out.map(|folder| saving.write(folder, &subject.oracle)).transpose()?;

        let mut details = vec![format!("in the answer: {}", own.differences[0])];
        details.extend(note.iter().chain(place).cloned());
        details.extend(record.other_side.iter().map(|other| format!("\"expected\" is only the answer of {other}")));
        details.extend(cause.iter().map(|name| format!("cause: {}", Defect::reason(from_ref(name)))));
        details.extend(record.run.iter().filter(|run| !run.outcome.is_orderly()).map(|run| run.outcome.in_words()));
        let stem = file.as_ref().and_then(|file| file.file_stem()).map(|stem| stem.to_string_lossy().into_owned());
        let id = stem.unwrap_or_else(|| format!("finding {}, at {name}", number + 1));
        let mut result = CaseResult::new(&id, storage, Level::Must, Status::Fail);
        (result.title, result.reason, result.failure) = (title.clone(), place.clone(), Some(mismatch.to_failure()));
        (result.causes, result.intermittent) = (Vec::from_iter(cause.clone()), record.intermittent.clone());
        let finding = Finding {
            file: file.unwrap_or_default(),
            engine: subject.driver.name(),
            also_on: Vec::new(),
            differs_from: record.other_side.clone(),
            cause: cause.clone(),
            title,
            summary,
            intermittent: record.intermittent.clone(),
            round: name.rsplit(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0),
            operators: sample.operators().count(),
            rows: sample.rows().count(),
            count: 0,
            seen_at: name.to_owned(),
            storage,
            details,
        };
        Ok((Group { engines: vec![record.trial.engine], first: record.clone(), trial, result }, finding))
    }
}

/// Whether a failure has the cause of an earlier one. Nothing tells the causes of intermittent ones apart.
fn is_alike(earlier: &Record, record: &Record) -> bool {
    let symptom = |record: &Record| record.mismatch().map(|mismatch| mismatch.symptom);
    match (&earlier.diagnosis, &record.diagnosis) {
        _ if earlier.other_side.is_some() != record.other_side.is_some() => false,
        (Diagnosis { cause: Some(_), .. }, _) | (_, Diagnosis { cause: Some(_), .. }) => {
            earlier.diagnosis.cause == record.diagnosis.cause
        }
        _ if record.intermittent.is_some() => earlier.intermittent.is_some() && symptom(earlier) == symptom(record),
        (Diagnosis { pattern: Some(old), .. }, Diagnosis { pattern: Some(new), .. }) => {
            let is_same_way = (&old.shows, &old.relation) == (&new.shows, &new.relation);
            let is_steady_alike = record.is_settled || earlier.intermittent.is_none();
            is_same_way && is_steady_alike && old.needs.is_subset(&new.needs) && says_enough(old, &new.needs)
        }
        _ => false,
    }
}

fn title(record: &Record, mismatch: &Mismatch) -> String {
    if record.other_side.is_some() {
        return "Two answers to one request differ".to_owned();
    }
    let mut title = format!("An engine gave {}", mismatch.symptom.in_words());
    if record.intermittent.is_some() {
        return title + ", now and then";
    }
    if !mismatch.gist().is_empty() {
        title += &format!(", `{}`", mismatch.gist());
    }
    let needs = record
        .diagnosis
        .pattern
        .iter()
        .filter(|_| record.diagnosis.smallest.is_some())
        .flat_map(|pattern| &pattern.needs);
    let names = Vec::from_iter(needs.map(|name| name.trim_start_matches(traits::SCRIPT)));
    if names.is_empty() { title } else { format!("{title}, with: {}", names.join(", ")) }
}
