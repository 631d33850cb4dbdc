//! Runs cases on an engine.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::baseline::Baseline;
use super::course::{Course, Source};
use super::ledger::Ledger;
use super::oracle::Verdict;
use super::player::{Judge, Player, Subject};
use super::record::Record;
use super::unbuilt::{self, BUILT, Unbuilt};
use super::{compare, shipped};
use crate::engine::{Driver, case_without_secrets};
use crate::model::{
    Case, CaseResult, Feature, Identity, Level, Observation, Report, Status, Suite, Trial, skip_reason,
};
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

/// The source and the judge of a run: each case in each of its modes, held to its own expectation.
struct Cases<'a> {
    runner: &'a Runner<'a>,
    /// A trial's number is its position here, from 1.
    runs: Vec<(&'a Case, StorageMode)>,
    unbuilt: Unbuilt,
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
        let mut ledger = self.ledger(cases);
        ledger.close(false);
        Ok(ledger.reports.remove(0))
    }

    pub(crate) fn ledger(&self, cases: &[&Case]) -> Ledger {
        let mut runs = Vec::new();
        for &case in cases {
            let modes = self.storage.map_or_else(|| case.storage_modes(), |only| vec![only]).into_iter();
            runs.extend(modes.filter(|&mode| case.can_run_in(mode)).map(|storage| (case, storage)));
        }
        let (total, source) = (runs.len(), Cases { runner: self, runs, unbuilt: Unbuilt::default() });
        let subjects = [Subject::new(self.driver, self.identity, self.baseline.as_slice(), Duration::ZERO)];
        let course = Course { command: "run", subjects: &subjects, judge: &source, jobs: self.jobs };
        let mut failed = 0;
        let mut ledger = course.run(&source, 1..=total as u64, |_, records, ledger| {
            failed += records.iter().filter(|record| source.is_fatal(record)).count();
            self.progress
                .inspect(|progress| progress(Progress { done: ledger.reports[0].results.len(), failed, total }));
            Ok(())
        });

        let report = &mut ledger.reports[0];
        (report.level, report.not_run) = (self.level, total - report.results.len());
        shipped::name_causes(&mut report.results, || subjects[0].family());
        for result in report.results.iter().filter(|result| result.failure.is_some() && result.status != Status::Known)
        {
            let own = cases.iter().find(|case| case.id == result.case && case.path.is_some());
            report.sources.extend(own.map(|case| (case.id.clone(), shortened(&case_without_secrets(case)))));
        }
        // An entry whose case cannot run in this profile is stale only for a run that chose that case.
        let is_asked = |id: &String| !self.suite.cases.contains_key(id) || cases.iter().any(|case| case.id == *id);
        let orphans = self.baseline.into_iter().flat_map(|baseline| baseline.orphans(self.suite));
        report.results.extend(orphans.filter(|orphan| is_asked(&orphan.case)));
        ledger
    }

    fn skip_reason(&self, case: &Case) -> Option<String> {
        let departs = case.departs.is_some() && self.driver.reference_profile().is_some();
        skip_reason(case, self.identity).or(departs.then(|| "departs from the reference on purpose".to_owned()))
    }

    /// Whether a case is skipped only for want of Redis, though the baseline holds the engine to that feature.
    fn should_have_run(&self, case: &Case) -> bool {
        let is_pinned = self.baseline.is_some_and(|baseline| baseline.features.contains(&Feature::Redis));
        let lacking = Vec::from_iter(case.needs.difference(&self.identity.features));
        is_pinned && case.holds_in(self.identity.profile) && lacking == [&Feature::RedisServer]
    }

    fn command(&self, case: &Case, storage: StorageMode) -> String {
        let mut words = vec!["pine-conform run".to_owned(), self.driver.flags()];
        words.extend(self.suite_flags.iter().cloned());
        words.extend((self.suite.level(case) == Level::Intended).then(|| "--level intended".to_owned()));
        words.push(format!("--profile {} --storage {}", self.identity.profile, storage.name()));
        words.extend([if case.id.starts_with('-') { "--" } else { "" }.to_owned(), shell_quote(&case.id)]);
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }
}

impl Cases<'_> {
    /// `None` for a trial that is no case, such as one of the engine's features.
    fn case(&self, number: u64) -> Option<(&Case, StorageMode)> {
        self.runs.get(usize::try_from(number).ok()?.checked_sub(1)?).copied()
    }

    fn is_fatal(&self, record: &Record) -> bool {
        self.result(record).is_some_and(|result| result.is_fatal(self.runner.level))
    }

    fn judge_one(&self, trial: &Arc<Trial>, player: Player) -> Result<Record> {
        let case = self.case(trial.number).map(|(case, _)| case);
        if let Some((case, reason)) = case.and_then(|case| Some((case, self.runner.skip_reason(case)?))) {
            return Ok(Record { is_skipped: !self.runner.should_have_run(case), ..Record::not_judged(trial, reason) });
        }
        let mut observation = player.play(trial)?;
        if let Some(case) = case
            && let Some(type_name) = self.unbuilt.wanted_by(case, &observation, self.runner.suite, player)?
        {
            // The skip is fair only if the lack itself fails this run, or is known.
            let is_told = self.runs.iter().any(|(case, _)| case.id.strip_prefix(BUILT) == Some(&type_name));
            let entry =
                self.runner.baseline.and_then(|known| known.entry(&format!("{BUILT}{type_name}"), trial.storage));
            let is_skipped = is_told || entry.is_some();
            return Ok(Record { is_skipped, ..Record::not_judged(trial, unbuilt::reason(&type_name)) });
        }
        let verdict = case.map(|case| compare::judge(case, &observation).map_or(Verdict::Allowed, Verdict::Wrong));
        let record = Record::of_run(trial, 0, observation.runs.swap_remove(0), &observation.circumstances);
        Ok(Record { verdict: verdict.unwrap_or(record.verdict), ..record })
    }
}

impl Source for Cases<'_> {
    type Item = u64;
    type Note = ();
    const AHEAD: usize = 1000;

    fn trials(&self, number: u64) -> Result<((), Vec<Trial>)> {
        let (case, storage) = self.runs[number as usize - 1];
        let mut scenario = case.scenario();
        if scenario.fixed_storage.is_some_and(|named| named != storage) {
            scenario = scenario.in_any_storage().unwrap_or(scenario);
        }
        Ok(((), vec![Trial { number, name: case.id.clone(), ..Trial::new(scenario, storage) }]))
    }

    fn is_last(&self, record: &Record) -> bool {
        self.runner.fail_fast && self.is_fatal(record)
    }
}

impl Judge for Cases<'_> {
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>> {
        trials.iter().map(|trial| self.judge_one(trial, player)).collect()
    }

    fn of_death(&self, trial: &Trial, observation: &Observation) -> Option<compare::Mismatch> {
        compare::judge(self.case(trial.number)?.0, observation)
    }

    fn result(&self, record: &Record) -> Option<CaseResult> {
        let (case, storage) = self.case(record.trial.number)?;
        let mut result = CaseResult::new(&case.id, storage, self.runner.suite.level(case), Status::Pass);
        (result.title, result.covers, result.time) = (case.title.clone(), case.covers.clone(), record.time);
        match &record.verdict {
            Verdict::Allowed => {}
            Verdict::CannotTell(reason) => (result.status, result.reason) = (Status::Skip, Some(reason.to_string())),
            Verdict::Wrong(mismatch) => {
                (result.status, result.failure) = (Status::Fail, Some(mismatch.to_failure()));
                result.reproduce = Some(self.runner.command(case, storage));
                result.intermittent.clone_from(&record.intermittent);
            }
        }
        self.runner.baseline.inspect(|baseline| baseline.apply(&mut result));
        Some(result)
    }

    fn trial(&self, number: u64) -> Option<Arc<Trial>> {
        self.case(number)?;
        self.trials(number).ok()?.1.pop().map(Arc::new)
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
