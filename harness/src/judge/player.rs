//! The engines of a command, and what a judge needs to put a question to them.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;

use super::baseline::{Baseline, Entry};
use super::compare::Mismatch;
use super::known::Known;
use super::oracle::Oracle;
use super::record::Record;
use super::shipped;
use crate::engine::{Driver, Target, play_trial};
use crate::model::{CaseResult, Defect, Identity, Observation, Trial};

/// An engine under test, with all that it is held to.
pub(crate) struct Subject<'a> {
    pub driver: &'a dyn Driver,
    pub identity: &'a Identity,
    pub oracle: Oracle,
    pub known: Vec<Known>,
    family: OnceLock<Option<&'static str>>,
    pub(super) unbuilt: OnceLock<Vec<String>>,
}

impl<'a> Subject<'a> {
    /// `baselines` must be this engine's own.
    pub fn new(driver: &'a dyn Driver, identity: &'a Identity, baselines: &[&Baseline], timeout: Duration) -> Self {
        let oracle = Oracle::for_engine(identity, timeout);
        let known = baselines.iter().flat_map(|baseline| baseline.known.iter().cloned().map(Known::Exact)).collect();
        Self { driver, identity, oracle, known, family: OnceLock::new(), unbuilt: OnceLock::new() }
    }

    /// For a command whose inputs are no cases. Each engine gets the baselines that are its own.
    pub fn all(targets: &'a [Target], baselines: &[Baseline], timeout: Duration) -> Result<Vec<Self>> {
        let subject =
            |(target, own): (&'a Target, Vec<&Baseline>)| Self::new(&*target.driver, &target.identity, &own, timeout);
        Ok(targets
            .iter()
            .zip(shipped::own_baselines(baselines, targets)?)
            .map(subject)
            .map(Self::with_patterns)
            .collect())
    }

    /// Adds the patterns of the defects that its entries name.
    fn with_patterns(mut self) -> Self {
        let (mut known, mut defects) = (std::mem::take(&mut self.known), Vec::new());
        for entry in &mut known {
            let Known::Exact(entry) = entry else { continue };
            if entry.defects.is_empty() {
                entry.defects = shipped::defects_of(entry, || self.family());
            }
            defects.extend(entry.defects.iter().cloned());
        }
        known.extend(Defect::all().iter().filter(|defect| defects.contains(&defect.name)).flat_map(Known::patterns_of));
        Self { known, ..self }
    }

    /// Which of the released engines it is, such as `go`.
    pub fn family(&self) -> Option<&'static str> {
        *self.family.get_or_init(|| shipped::family(self.driver, self.identity))
    }

    pub fn entry(&self, trial: &Trial) -> Option<&Entry> {
        self.known.iter().find_map(|known| known.entry(&trial.name, trial.storage))
    }
}

/// The only way from a judge to an engine.
#[derive(Clone, Copy)]
pub(crate) struct Player<'a> {
    pub subjects: &'a [Subject<'a>],
    /// Whether each trial gets a process of its own, and must leave it alive.
    pub is_alone: bool,
}

impl<'a> Player<'a> {
    pub fn new(subjects: &'a [Subject<'a>]) -> Self {
        Self { subjects, is_alone: false }
    }

    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    pub fn subject(&self, trial: &Trial) -> &'a Subject<'a> {
        &self.subjects[trial.engine]
    }

    pub fn play(&self, trial: &Arc<Trial>) -> Result<Observation> {
        play_trial(trial, self.subject(trial).driver, self.is_alone)
    }
}

/// What differs from one command to another, beside its source of trials.
pub(crate) trait Judge: Sync {
    /// Plays the trials, and gives a record of each answer. They come together so that equal answers can share the work.
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>>;

    /// Looks for the causes of a wrong answer, and gives a record for each.
    fn diagnose(&self, record: Record, _: Player) -> Result<Vec<Record>> {
        Ok(vec![record])
    }

    /// How this judge words a death, if not just as that. A baseline records those words.
    fn of_death(&self, _: &Trial, _: &Observation) -> Option<Mismatch> {
        None
    }

    /// The line for a record, in a report that has one for every trial. Otherwise the record is only counted.
    fn result(&self, _: &Record) -> Option<CaseResult> {
        None
    }

    /// The trial of this number, if the judge keeps them.
    fn trial(&self, _number: u64) -> Option<Arc<Trial>> {
        None
    }
}
