//! Runs cases on an engine.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::baseline::Baseline;
use crate::case::{Case, Feature};
use crate::detect::Identity;
use crate::driver::{Driver, shell_quote};
use crate::interrupt::Interrupted;
use crate::outcome::Observation;
use crate::protocol::Job;
use crate::report::{self, CaseResult, Report, Status};
use crate::spec::Level;
use crate::suite::Suite;
use crate::{compare, interrupt, parallel, terminal};

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl Shard {
    pub fn holds(self, position: u64) -> bool {
        position % self.count + 1 == self.index
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("expected I/N, from 1/N to N/N".to_owned())
    }
}

impl Serialize for Shard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}/{}", self.index, self.count))
    }
}

impl<'de> Deserialize<'de> for Shard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[non_exhaustive]
pub struct Runner<'a> {
    pub suite: &'a Suite,
    pub driver: &'a dyn Driver,
    pub identity: &'a Identity,
    pub baseline: Option<&'a Baseline>,
    /// Only this mode.
    pub storage: Option<StorageMode>,
    /// The weakest level at which a failure fails the run.
    pub level: Level,
    pub jobs: usize,
    pub fail_fast: bool,
    /// Flags, beside the engine's, that a command needs to find the same cases and judge them alike.
    pub suite_flags: Vec<String>,
}

impl<'a> Runner<'a> {
    pub fn new(suite: &'a Suite, driver: &'a dyn Driver, identity: &'a Identity) -> Self {
        let level = if driver.reference_profile().is_some() { Level::Intended } else { Level::Should };
        let (baseline, storage, suite_flags) = (None, None, Vec::new());
        Self { suite, driver, identity, baseline, storage, level, jobs: 1, fail_fast: false, suite_flags }
    }

    /// After Ctrl-C, or an [error](Report::error) that ends the run, the report has what ran.
    pub fn run(&self, cases: &[&Case]) -> Result<Report> {
        let in_modes = |case: &&'_ Case| {
            case.storage_modes().into_iter().filter(|&mode| self.storage.is_none_or(|only| only == mode))
        };
        let runs: Vec<(&Case, StorageMode)> =
            cases.iter().flat_map(|case| in_modes(case).map(|mode| (*case, mode))).collect();
        // A job's number is its position here, from 1.
        let numbers: Vec<usize> = (1..=runs.len()).collect();
        let error = OnceLock::new();
        let run = |number: usize, how: &dyn Fn(&Job) -> Result<Observation>| {
            let (case, storage) = runs[number - 1];
            self.result(case, storage, |job| how(&Job { number: number as u64, ..job })).map_err(|cause| {
                if !cause.is::<Interrupted>() {
                    error.get_or_init(|| format!("{cause:#}"));
                }
                Interrupted.into()
            })
        };

        let (bar, failed) = (terminal::progress(Some(runs.len() as u64)), AtomicUsize::new(0));
        let work = |&number: &usize| {
            let result = run(number, &|job| self.driver.run(job))?;
            if result.is_fatal(self.level) {
                bar.set_message(format!("{} failed", failed.fetch_add(1, Ordering::Relaxed) + 1));
            }
            bar.inc(1);
            Ok(result)
        };
        let results = parallel::map_until(&numbers, self.jobs, work, |r| self.fail_fast && r.is_fatal(self.level));
        bar.finish_and_clear();
        let mut results = results?;

        if !interrupt::requested() && error.get().is_none() {
            let suspects = match self.driver.finish() {
                Err(error) if error.is::<Interrupted>() => Default::default(),
                suspects => suspects?,
            };
            let suspects = suspects.into_iter().map(|number| number as usize);
            let suspects: Vec<usize> = suspects.filter(|number| (1..=runs.len()).contains(number)).collect();
            // These mostly wait, to see whether the process dies, so more can run than there are cores.
            let alone = |&number: &usize| run(number, &|job| self.driver.run_alone(job));
            for (number, result) in
                suspects.iter().zip(parallel::map_until(&suspects, 2 * self.jobs, alone, |_| false)?)
            {
                results[number - 1] = result;
            }
        }
        let mut results: Vec<CaseResult> = results.into_iter().flatten().collect();
        let not_run = runs.len() - results.len();
        results.extend(self.baseline.into_iter().flat_map(|baseline| baseline.orphans(self.suite)));
        let from_files = cases.iter().filter(|case| case.path.is_some());
        Ok(Report {
            format: report::FORMAT,
            engine: self.driver.name(),
            profile: self.identity.profile,
            suite: pine_spec_cases::VERSION.to_owned(),
            features: self.identity.features.iter().map(ToString::to_string).collect(),
            level: self.level,
            not_run,
            error: error.into_inner(),
            shard: None,
            results,
            sources: from_files.map(|case| (case.id.clone(), report::shortened(&case.source))).collect(),
        })
    }

    fn result(
        &self,
        case: &Case,
        storage: StorageMode,
        run: impl FnOnce(Job) -> Result<Observation>,
    ) -> Result<CaseResult> {
        let mut result = CaseResult {
            case: case.id.clone(),
            storage,
            level: self.suite.level(case),
            status: Status::Skip,
            title: case.title.clone(),
            covers: case.covers.clone(),
            reason: skip_reason(case, self.identity),
            failure: None,
            reproduce: None,
        };
        if result.reason.is_none() {
            result.failure = compare::judge(case, &case.run_with(storage, run)?).map(|mismatch| mismatch.to_failure());
            result.status = if result.failure.is_some() { Status::Fail } else { Status::Pass };
            result.reproduce = result.failure.as_ref().map(|_| self.command(case, storage));
            self.baseline.inspect(|baseline| baseline.apply(&mut result));
        }
        Ok(result)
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

/// Why a case cannot run on an engine, if it cannot.
pub fn skip_reason(case: &Case, identity: &Identity) -> Option<String> {
    if !case.profiles.contains(&identity.profile) {
        return Some(format!("not part of the {} profile", identity.profile));
    }
    let lacking: Vec<_> = case.needs.difference(&identity.features).collect();
    Some(match *lacking.first()? {
        Feature::Runner => "needs the stock runner (--cli)".to_owned(),
        _ if lacking.iter().any(|feature| Feature::OF_ADAPTERS.contains(feature))
            && !identity.features.contains(&Feature::Adapter) =>
        {
            "needs an adapter (--adapter)".to_owned()
        }
        feature => format!("the engine lacks the feature {feature}"),
    })
}
