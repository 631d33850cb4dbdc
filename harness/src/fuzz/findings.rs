//! Gathers rulings into findings, one for each cause, and writes each as a case file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::bench::{Bench, Failure, expectation};
use super::causes::{Causes, Form};
use super::edit::is_neutral;
use super::generate::Sample;
use super::summary::{Finding, Summary};
use super::traits;
use super::triage::{Ruling, Triage};
use crate::engine::{Death, Target, play, play_alone};
use crate::judge::{Oracle, RERUNS, compare};
use crate::model::{Evidence, Expect, Symptom, Trial};
use crate::support::files;
use crate::support::interrupt::{self, Interrupted};
use crate::support::text::digest;

/// An engine in a campaign.
pub(super) struct Subject<'a> {
    pub target: &'a Target,
    pub oracle: Oracle,
    pub causes: Causes,
}

/// Where a failure was met.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub round: u64,
    /// A position among the subjects.
    pub subject: usize,
    pub storage: StorageMode,
}

/// What the failures of one finding have in common.
enum Key {
    Defect(&'static str),
    Form(Form),
    /// Nothing tells the causes of such failures apart.
    Intermittent(Symptom),
    /// Nor of those that cannot be shrunk. This is what the first should have given.
    Whole(Symptom, Box<Expect>),
}

struct Group {
    key: Key,
    subjects: Vec<usize>,
    sample: Sample,
    storage: StorageMode,
}

pub(super) struct Findings<'a> {
    subjects: &'a [Subject<'a>],
    out: &'a Path,
    /// What comes before the number of a round in a note, such as `seed 7, round`.
    source: String,
    /// One for each of the summary's findings.
    groups: Vec<Group>,
    pub summary: Summary,
}

impl<'a> Subject<'a> {
    pub fn triage(&self, storage: StorageMode) -> Triage<'_> {
        Triage { bench: Bench::new(self.target, &self.oracle, storage), causes: &self.causes }
    }
}

impl<'a> Findings<'a> {
    pub fn new(subjects: &'a [Subject<'a>], out: &'a Path, source: String) -> Self {
        Self { subjects, out, source, groups: Vec::new(), summary: Summary::default() }
    }

    pub fn add(&mut self, origin: Origin, ruling: Ruling) -> Result<()> {
        let triage = self.subjects[origin.subject].triage(origin.storage);
        match ruling {
            Ruling::KnownCase(id) => self.count_known(id),
            Ruling::Defect { present, .. } if present.is_known => self.count_known(present.defect.name.clone()),
            Ruling::Defect { present, trigger, failure } => {
                let name = present.defect.name.as_str();
                if !self.join(origin, |key| matches!(key, Key::Defect(other) if *other == name))? {
                    let shrunk = triage.bench.shrink(&failure, |found| trigger.fits(found, &found.traits()))?;
                    self.write(origin, Key::Defect(name), &shrunk, None)?;
                }
            }
            Ruling::New { shrunk, original } => {
                let form = Form::of(&shrunk);
                // Ctrl-C leaves a failure half shrunk, and then its looks are all that there is to go by.
                let is_its_form = if interrupt::requested() { Form::resembles } else { Form::explains };
                if !self.join(origin, |key| matches!(key, Key::Form(other) if is_its_form(other, &form)))? {
                    match unless_interrupted(triage.bench.alone().fails(&shrunk.sample))? {
                        Some(None) => self.add(origin, Ruling::Intermittent(*original))?,
                        _ => self.write(origin, Key::Form(form), &shrunk, None)?,
                    }
                }
            }
            Ruling::Slow { failure, needs_own_process } => {
                let form = Form::of(&failure);
                if !self.count(origin, |key| matches!(key, Key::Form(other) if other.resembles(&form))) {
                    let triage =
                        Triage { bench: if needs_own_process { triage.bench.alone() } else { triage.bench }, ..triage };
                    let ruling = match unless_interrupted(triage.bench.fails_like(&failure, &failure.sample))?.flatten()
                    {
                        Some(again) => triage.by_shrinking(&again, failure)?,
                        None => Ruling::Intermittent(failure),
                    };
                    self.add(origin, ruling)?;
                }
            }
            Ruling::Whole { failure, expect } => {
                let symptom = failure.mismatch.symptom;
                if !self.count(origin, |key| matches!(key, Key::Whole(other, _) if *other == symptom)) {
                    self.write(origin, Key::Whole(symptom, expect), &failure, None)?;
                }
            }
            Ruling::Intermittent(failure) => {
                self.summary.unconfirmed += 1;
                let symptom = failure.mismatch.symptom;
                if !self.count(origin, |key| matches!(key, Key::Intermittent(other) if *other == symptom)) {
                    let evidence = evidence(&triage.bench.alone(), &failure)?;
                    self.write(origin, Key::Intermittent(symptom), &failure, Some(evidence))?;
                }
            }
        }
        Ok(())
    }

    /// Looks for a job that kills a process of its own. If there is none, the death is a finding all the same.
    pub fn add_death(&mut self, subject: usize, round: u64, death: &Death) -> Result<()> {
        let Some(last) = death.in_hand.as_ref().or(death.suspects.first()).filter(|_| !death.repeated) else {
            return Ok(());
        };
        let mismatch = compare::disorder(&death.outcome).expect("no process dies in good order");
        let failure_of = |trial: &Trial| -> Result<(Origin, Failure)> {
            let (sample, circumstances) = (Sample::of_scenario(&trial.scenario)?, death.circumstances.clone());
            let failure = Failure { sample, mismatch: mismatch.clone(), right: None, circumstances };
            Ok((Origin { round, subject, storage: trial.storage }, failure))
        };
        let is_unexplained = |key: &Key| matches!(key, Key::Intermittent(symptom) if *symptom == mismatch.symptom);
        let has_had_one =
            self.groups.iter().any(|group| group.subjects.contains(&subject) && is_unexplained(&group.key));
        for suspect in death.suspects.iter().filter(|_| !has_had_one) {
            let alone = play_alone(&suspect.scenario, suspect.storage, &*self.subjects[subject].target.driver);
            if unless_interrupted(alone)?.is_some_and(|alone| alone.circumstances.has_died) {
                let (origin, failure) = failure_of(suspect)?;
                return self.add(origin, Ruling::Slow { failure, needs_own_process: true });
            }
        }
        let (origin, failure) = failure_of(last)?;
        self.add(origin, Ruling::Intermittent(failure))
    }

    fn count_known(&mut self, cause: String) {
        self.summary.known += 1;
        *self.summary.known_by_cause.entry(cause).or_default() += 1;
    }

    /// Counts a failure under a finding on the same engine, if there is one.
    fn count(&mut self, origin: Origin, is_its_key: impl Fn(&Key) -> bool) -> bool {
        let is_its_group = |group: &Group| group.subjects.contains(&origin.subject) && is_its_key(&group.key);
        let position = self.groups.iter().position(is_its_group);
        position.inspect(|&position| self.summary.findings[position].count += 1).is_some()
    }

    /// As [`count`](Self::count), or else under a finding on another engine whose case this one fails too.
    fn join(&mut self, origin: Origin, is_its_key: impl Fn(&Key) -> bool) -> Result<bool> {
        if self.count(origin, &is_its_key) {
            return Ok(true);
        }
        let subject = &self.subjects[origin.subject];
        for (group, finding) in self.groups.iter_mut().zip(&mut self.summary.findings) {
            let is_alike = self.subjects[group.subjects[0]].target.identity == subject.target.identity;
            if is_alike
                && is_its_key(&group.key)
                && unless_interrupted(subject.triage(group.storage).bench.fails(&group.sample))?.flatten().is_some()
            {
                group.subjects.push(origin.subject);
                finding.also_on.push(subject.target.driver.name());
                finding.count += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn write(&mut self, origin: Origin, key: Key, failure: &Failure, intermittent: Option<Evidence>) -> Result<()> {
        let (Subject { target, oracle, .. }, sample) = (&self.subjects[origin.subject], &failure.sample);
        let symptom = failure.mismatch.symptom;
        // What has been found must be written after Ctrl-C too.
        let mut expect = interrupt::shielded(|| match (&key, oracle.allowed(&sample.scenario(), origin.storage)?) {
            (Key::Whole(_, expect), _) => Ok((**expect).clone()),
            (_, Ok(allowed)) => Ok(allowed.expect(oracle.with_extras)),
            (_, Err(_)) => expectation(sample, oracle.profile),
        })?;
        // These need an adapter, so the case has them only if they are what went wrong.
        expect.warnings.take_if(|_| symptom != Symptom::WrongWarnings);
        expect.snapshots.retain(|_, _| matches!(symptom, Symptom::WrongInputSnapshot | Symptom::WrongOutputSnapshot));

        let cause = if let Key::Defect(name) = key { Some(name.to_owned()) } else { None };
        let (title, summary) = (title(failure, intermittent.is_some()), failure.mismatch.summary());
        let last_type =
            sample.operators().filter(|op| !is_neutral(op)).filter_map(|op| op["type_name"].as_str()).last();
        let slug = cause.as_deref().or(intermittent.as_ref().map(|_| "intermittent")).or(last_type).unwrap_or("engine");
        let digest = digest(&serde_json::to_string(&(&sample.json, oracle.profile, &expect))?);
        let file = self.out.join(format!("{}-{:08x}.json", slug.replace('_', "-"), digest >> 32));

        let (source, round, storage) = (&self.source, origin.round, origin.storage.name());
        let how = if intermittent.is_some() || matches!(key, Key::Whole(..)) { "Seen at" } else { "Shrunk from" };
        let note = format!("{how} {source} {round}, in {storage} mode: {summary}");
        // The name has the digest of the case, so a file of that name holds it already.
        if !file.is_file() {
            files::write(&file, files::Kind::Case, &sample.to_case_file(&title, &note, oracle.profile, &expect))?;
        }
        if intermittent.is_some() || !symptom.is_orderly() {
            write_evidence(&file, failure, origin.storage, intermittent.is_some())?;
        }

        let (engine, operators, rows) = (target.driver.name(), sample.operators().count(), sample.rows().count());
        let also_on = Vec::new();
        let finding =
            Finding { file, engine, also_on, cause, title, summary, intermittent, round, operators, rows, count: 1 };
        self.summary.findings.push(finding);
        self.groups.push(Group {
            key,
            subjects: vec![origin.subject],
            sample: sample.clone(),
            storage: origin.storage,
        });
        Ok(())
    }
}

fn title(failure: &Failure, is_intermittent: bool) -> String {
    let mut title = format!("An engine gave {}", failure.mismatch.symptom.in_words());
    if is_intermittent {
        return title + ", now and then";
    }
    if !failure.outline().is_empty() {
        title += &format!(", `{}`", failure.outline());
    }
    let traits = failure.traits();
    let names = Vec::from_iter(traits.iter().map(|name| name.trim_start_matches(traits::SCRIPT)));
    if names.is_empty() { title } else { format!("{title}, with: {}", names.join(", ")) }
}

fn evidence(alone: &Bench, failure: &Failure) -> Result<Evidence> {
    let before = failure.circumstances.before.iter().map(|trial| match trial.number {
        0 => "a trial".to_owned(),
        number => format!("round {}", number - 1),
    });
    let mut evidence =
        Evidence { before: before.collect(), stderr: failure.circumstances.stderr.clone(), ..Evidence::default() };
    while evidence.reruns < RERUNS
        && let Some(again) = unless_interrupted(alone.fails(&failure.sample))?
    {
        evidence.reruns += 1;
        evidence.repeats += usize::from(again.is_some());
    }
    Ok(evidence)
}

/// Beside the case: the engine's stderr, and the last jobs of its process as an adapter reads them.
fn write_evidence(case: &Path, failure: &Failure, storage: StorageMode, with_jobs: bool) -> Result<()> {
    let beside = |ending: &str| -> PathBuf { case.with_extension(ending) };
    if !failure.circumstances.stderr.is_empty() {
        files::write(&beside("stderr.txt"), files::Kind::Other, &format!("{}\n", failure.circumstances.stderr))?;
    }
    if with_jobs && !failure.circumstances.before.is_empty() {
        let before = failure.circumstances.before.iter().map(|trial| play::job(&trial.scenario, trial.storage));
        let mut lines = String::new();
        for (mut job, number) in before.chain([play::job(&failure.sample.scenario(), storage)]).zip(1..) {
            job.number = number;
            lines += &(serde_json::to_string(&job)? + "\n");
        }
        files::write(&beside("jobs.jsonl"), files::Kind::Other, &lines)?;
    }
    Ok(())
}

/// `None` if Ctrl-C cut the work short.
fn unless_interrupted<T>(work: Result<T>) -> Result<Option<T>> {
    match work {
        Err(error) if error.is::<Interrupted>() => Ok(None),
        done => done.map(Some),
    }
}
