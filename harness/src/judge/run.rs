//! Runs cases on an engine.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::baseline::Baseline;
use super::{compare, shipped};
use crate::engine::{Driver, play_as};
use crate::model::{
    Case, CaseResult, Circumstances, Identity, Incident, Level, Observation, Report, Status, Suite, skip_reason,
    verdict,
};
use crate::support::interrupt::{self, Interrupted};
use crate::support::parallel;
use crate::support::text::{shell_quote, shortened};

/// Holds one engine to a suite.
#[non_exhaustive]
pub struct Runner<'a> {
    /// Has the cases and their levels.
    pub suite: &'a Suite,
    /// Reaches the engine.
    pub driver: &'a dyn Driver,
    /// What the engine is held to.
    pub identity: &'a Identity,
    /// Its known failures.
    pub baseline: Option<&'a Baseline>,
    /// Only this mode. A case from a file runs in it even if its config names the other.
    pub storage: Option<StorageMode>,
    /// The weakest level at which a failure fails the run.
    pub level: Level,
    /// How many cases run at a time.
    pub jobs: usize,
    /// Stop at the first failure that fails the run.
    pub fail_fast: bool,
    /// Flags, beside the engine's, that a command needs to find the same cases and judge them alike.
    pub suite_flags: Vec<String>,
    /// Hears of each run of a case.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Runs of cases that have been made.
    pub done: usize,
    /// Those of them that fail the run.
    pub failed: usize,
    /// All that are to be made.
    pub total: usize,
}

/// One case in one storage mode, and what has been seen of it. Its job's number is its position in the run, from 1.
pub(super) struct Slot<'a> {
    pub case: &'a Case,
    pub storage: StorageMode,
    pub seen: Option<Seen>,
}

pub(super) struct Seen {
    pub result: CaseResult,
    /// Kept only with a failure.
    pub circumstances: Circumstances,
    /// Whether it has been run alone, so that another rerun would tell nothing new.
    pub is_settled: bool,
}

impl<'a> Runner<'a> {
    /// With one job, in both storage modes and with no baseline.
    pub fn new(suite: &'a Suite, driver: &'a dyn Driver, identity: &'a Identity) -> Self {
        let level = if driver.reference_profile().is_some() { Level::Intended } else { Level::Should };
        let (baseline, storage, suite_flags, progress) = (None, None, Vec::new(), None);
        Self { suite, driver, identity, baseline, storage, level, jobs: 1, fail_fast: false, suite_flags, progress }
    }

    /// After Ctrl-C, or an [error](Report::error) that ends the run, the report has what ran.
    pub fn run(&self, cases: &[&Case]) -> Result<Report> {
        let mut slots = Vec::new();
        for &case in cases {
            let modes = self.storage.map_or_else(|| case.storage_modes(), |only| vec![only]).into_iter();
            slots.extend(modes.filter(|&mode| case.can_run_in(mode)).map(|storage| Slot { case, storage, seen: None }));
        }
        let mut incidents = Vec::new();
        let error = self.fill(&mut slots, &mut incidents).err().filter(|error| !error.is::<Interrupted>());

        let not_run = slots.iter().filter(|slot| slot.seen.is_none()).count();
        let mut results: Vec<CaseResult> = slots.into_iter().filter_map(|slot| Some(slot.seen?.result)).collect();
        shipped::name_causes(&mut results);
        results.extend(self.baseline.into_iter().flat_map(|baseline| baseline.orphans(self.suite)));
        let from_files = cases.iter().filter(|case| case.path.is_some());
        Ok(Report {
            format: verdict::FORMAT,
            engine: self.driver.name(),
            family: Some(self.driver.family()),
            profile: self.identity.profile,
            suite: pine_spec_cases::VERSION.to_owned(),
            features: self.identity.features.iter().map(ToString::to_string).collect(),
            level: self.level,
            not_run,
            error: error.map(|cause| format!("{cause:#}")),
            shard: None,
            results,
            incidents,
            sources: from_files
                .map(|case| (case.id.clone(), shortened(&crate::engine::case_without_secrets(case))))
                .collect(),
        })
    }

    /// The failure that `fail_fast` stops at can turn out to be a known one, and then the run goes on.
    fn fill(&self, slots: &mut [Slot], incidents: &mut Vec<Incident>) -> Result<()> {
        loop {
            self.first_pass(slots)?;
            self.blame_deaths(slots, incidents)?;
            self.rerun_surprises(slots)?;
            let has_failed = slots.iter().flat_map(|slot| &slot.seen).any(|seen| seen.result.is_fatal(self.level));
            if has_failed || !incidents.is_empty() || slots.iter().all(|slot| slot.seen.is_some()) {
                return Ok(());
            }
        }
    }

    fn first_pass(&self, slots: &mut [Slot]) -> Result<()> {
        let waiting: Vec<usize> = (0..slots.len()).filter(|&at| slots[at].seen.is_none()).collect();
        let (done, failed) = (AtomicUsize::new(slots.len() - waiting.len()), AtomicUsize::new(0));
        let is_fatal = |seen: &Seen| seen.result.is_fatal(self.level);
        // An error ends the run, and must not cost the results so far.
        let work = |&at: &usize| {
            let seen = self.observe(at, &slots[at], false);
            failed.fetch_add(usize::from(seen.as_ref().is_ok_and(is_fatal)), Ordering::Relaxed);
            let (done, failed) = (done.fetch_add(1, Ordering::Relaxed) + 1, failed.load(Ordering::Relaxed));
            self.progress.inspect(|progress| progress(Progress { done, failed, total: slots.len() }));
            Ok(seen)
        };
        let is_last = |seen: &Result<Seen>| seen.as_ref().map_or(true, |seen| self.fail_fast && is_fatal(seen));
        let mut outcome = Ok(());
        for (&at, seen) in waiting.iter().zip(parallel::map_until(&waiting, self.jobs, work, is_last)?) {
            match seen.transpose() {
                Ok(seen) => slots[at].seen = seen,
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        outcome.and(Ok(interrupt::check()?))
    }

    pub(super) fn observe(&self, at: usize, slot: &Slot, alone: bool) -> Result<Seen> {
        if self.skip_reason(slot.case).is_some() {
            return Ok(self.judge(slot.case, slot.storage, None));
        }
        let mut scenario = slot.case.scenario();
        if scenario.fixed_storage.is_some_and(|named| named != slot.storage) {
            scenario = scenario.in_any_storage().unwrap_or(scenario);
        }
        let start = Instant::now();
        let run = |job| if alone { self.driver.run_alone(&job) } else { self.driver.run(&job) };
        let observation = play_as(at as u64 + 1, &scenario, slot.storage, run)?;
        let mut seen = self.judge(slot.case, slot.storage, Some(observation));
        (seen.result.time, seen.is_settled) = (start.elapsed(), alone);
        Ok(seen)
    }

    fn skip_reason(&self, case: &Case) -> Option<String> {
        let departs = case.departs.is_some() && self.driver.reference_profile().is_some();
        skip_reason(case, self.identity).or(departs.then(|| "departs from the reference on purpose".to_owned()))
    }

    /// A case that is skipped has no observation.
    pub(super) fn judge(&self, case: &Case, storage: StorageMode, observation: Option<Observation>) -> Seen {
        let mut result = CaseResult::new(&case.id, storage, self.suite.level(case), Status::Skip);
        (result.title, result.covers) = (case.title.clone(), case.covers.clone());
        result.reason = self.skip_reason(case);
        if let Some(observation) = &observation {
            result.failure = compare::judge(case, observation).map(|mismatch| mismatch.to_failure());
            result.status = if result.failure.is_some() { Status::Fail } else { Status::Pass };
            result.reproduce = result.failure.as_ref().map(|_| self.command(case, storage));
            self.baseline.inspect(|baseline| baseline.apply(&mut result));
        }
        let circumstances = observation.filter(|_| result.failure.is_some()).map(|failed| failed.circumstances);
        Seen { result, circumstances: circumstances.unwrap_or_default(), is_settled: false }
    }

    fn command(&self, case: &Case, storage: StorageMode) -> String {
        let mut words = vec!["pine-conform run".to_owned(), self.driver.flags()];
        words.extend(self.suite_flags.iter().cloned());
        words.push(format!("--profile {} --storage {}", self.identity.profile, storage.name()));
        words.extend([if case.id.starts_with('-') { "--" } else { "" }.to_owned(), shell_quote(&case.id)]);
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use pine_reference::Profile;

    use super::*;
    use crate::engine::ReferenceDriver;

    /// Mutation testing runs this test alone, as it needs no other target built and stops at the first failure.
    #[test]
    fn the_reference_passes_every_embedded_case() {
        let suite = Suite::embedded().unwrap();
        for &profile in Profile::ALL {
            let driver = ReferenceDriver::new(profile);
            let identity = Identity { profile, features: driver.features() };
            let runner = Runner { jobs: 8, fail_fast: true, ..Runner::new(&suite, &driver, &identity) };
            let report = runner.run(&suite.select(&[]).unwrap()).unwrap();
            assert!(report.is_as_expected(), "{:#?}", report.surprises());
            assert!(report.count(Status::Pass) > suite.cases.len());
        }
    }
}
