//! Fuzz campaigns against real engines.
//!
//! Rounds run in parallel, and their failures are then triaged in the order of the rounds. So what a campaign finds
//! depends on its seed and its rounds, and not on the number of jobs.

mod edit;
mod oracle;
mod shrink;
mod traits;
mod triage;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use oracle::expectation;
use pine_reference::frame::StorageMode;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
pub use triage::Finding;

use self::oracle::{Oracle, Verdict};
use self::traits::Traits;
use self::triage::Triage;
use crate::baseline::Baseline;
use crate::compare::Mismatch;
use crate::detect::Identity;
use crate::driver::Driver;
use crate::generate::{SAMPLE_BYTES, Sample};
use crate::interrupt::{self, Interrupted};
use crate::parallel;
use crate::run::Shard;
use crate::suite::Suite;

/// An engine under test.
pub struct Target {
    pub driver: Box<dyn Driver>,
    pub identity: Identity,
}

#[non_exhaustive]
pub struct Campaign<'a> {
    pub targets: &'a [Target],
    /// Where findings are written.
    pub out: PathBuf,
    pub seed: u64,
    /// The rounds of all shards together.
    pub rounds: Option<u64>,
    pub time: Option<Duration>,
    pub shard: Shard,
    pub jobs: usize,
    /// Known failures, with the suite that has their cases.
    pub known: Option<(&'a Suite, &'a [Baseline])>,
}

/// What a campaign has done so far.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub rounds: u64,
    pub seconds: f64,
    /// Rounds for which the reference gives a result, not an error.
    pub successes: u64,
    /// Over all rounds.
    pub operators: u64,
    pub rows: u64,
    /// For each operator, feature and kind of value, the rounds that had it.
    pub reached: BTreeMap<String, u64>,
    /// Runs that failed as a baseline's case does.
    pub known: u64,
    /// Runs that failed and then passed.
    pub unconfirmed: u64,
    /// Runs that could not be judged, as their pipeline has too many schedules.
    pub undecided: u64,
    pub findings: Vec<Finding>,
}

/// One run that failed.
#[derive(Clone)]
struct Failed {
    round: u64,
    target: usize,
    storage: StorageMode,
    sample: Sample,
    mismatch: Mismatch,
}

#[derive(Default)]
struct Round {
    /// These describe the first target's sample.
    traits: Traits,
    size: (usize, usize),
    success: bool,
    undecided: u64,
    failures: Vec<Failed>,
}

impl<'a> Campaign<'a> {
    pub fn new(targets: &'a [Target], out: PathBuf, seed: u64) -> Self {
        Self { targets, out, seed, rounds: None, time: None, shard: Shard::default(), jobs: 1, known: None }
    }

    /// Runs until its rounds or its time are used up, or Ctrl-C. `progress` hears of each step, and of each finding as
    /// soon as it is written.
    pub fn run(&self, mut progress: impl FnMut(&Summary)) -> Result<Summary> {
        let (start, mut summary) = (Instant::now(), Summary::default());
        let is_over = || interrupt::requested() || self.time.is_some_and(|time| start.elapsed() >= time);
        match self.play(&is_over, &mut summary, &mut progress) {
            Err(error) if !error.is::<Interrupted>() => Err(error),
            _ => Ok(Summary { seconds: start.elapsed().as_secs_f64(), ..summary }),
        }
    }

    fn play(
        &self,
        is_over: &(dyn Fn() -> bool + Sync),
        summary: &mut Summary,
        progress: &mut impl FnMut(&Summary),
    ) -> Result<()> {
        let mut triage = Triage::new(self, is_over)?;
        // Triage uses one core, so the next batch of rounds runs beside it.
        std::thread::scope(|scope| {
            let (finished, batches) = mpsc::sync_channel(0);
            scope.spawn(move || self.batches(is_over).try_for_each(|batch| finished.send(batch).ok()));
            for batch in batches {
                for round in batch? {
                    summary.count(&round);
                    for failed in round.failures {
                        triage.consider(failed, summary)?;
                        progress(summary);
                    }
                    if is_over() {
                        return Ok(());
                    }
                }
                progress(summary);
            }
            Ok(())
        })
    }

    fn batches(&self, is_over: &(dyn Fn() -> bool + Sync)) -> impl Iterator<Item = Result<Vec<Round>>> {
        let step = usize::try_from(self.shard.count).unwrap_or(usize::MAX);
        let mut numbers = (self.shard.index - 1..self.rounds.unwrap_or(u64::MAX)).step_by(step);
        let mut size = self.jobs;
        std::iter::from_fn(move || {
            let (batch, start): (Vec<u64>, _) = (numbers.by_ref().take(size).collect(), Instant::now());
            if batch.is_empty() || is_over() {
                return None;
            }
            let rounds = parallel::map_until(&batch, self.jobs, |&number| self.round(number), |_| is_over());
            // Long enough to keep every job busy, and short enough for a finding to be written at once.
            if start.elapsed() < Duration::from_millis(250) {
                size *= 2;
            }
            Some(rounds.map(|rounds| rounds.into_iter().map_while(|round| round).collect()))
        })
    }

    fn round(&self, number: u64) -> Result<Round> {
        let (mut random, mut bytes) = (ChaCha8Rng::seed_from_u64(self.seed), [0; SAMPLE_BYTES]);
        random.set_stream(number);
        random.fill_bytes(&mut bytes);
        let storage = StorageMode::ALL[(random.next_u32() % 2) as usize];

        let (mut round, mut first_target) = (Round::default(), 0);
        // Engines that can run the same sample share it, and the reference's work on it.
        for alike in self.targets.chunk_by(|a, b| a.identity == b.identity) {
            let sample = Sample::generate(&bytes, &alike[0].identity);
            let oracle = Oracle::new(&sample, &alike[0].identity, storage)?;
            if first_target == 0 {
                round.traits = traits::of(&sample, storage);
                round.size = (sample.operators().count(), sample.rows().count());
                round.success = oracle.is_success();
            }
            for (target, Target { driver, .. }) in (first_target..).zip(alike) {
                match oracle.judge(|job| driver.run(&job))? {
                    Verdict::Allowed => {}
                    Verdict::Undecided => round.undecided += 1,
                    Verdict::Wrong(mismatch) => {
                        let failed = Failed { round: number, target, storage, sample: sample.clone(), mismatch };
                        round.failures.push(self.earliest(failed)?);
                    }
                }
            }
            first_target += alike.len();
        }
        Ok(round)
    }

    /// Cuts the pipeline after the first operator at which the engine departs from the reference. What goes wrong
    /// later is only a consequence, and would make one defect look like many.
    fn earliest(&self, failed: Failed) -> Result<Failed> {
        let Target { driver, identity } = &self.targets[failed.target];
        for length in 1..failed.sample.operators().count() {
            let sample = edit::prefix(&failed.sample, length);
            if let Verdict::Wrong(mismatch) =
                Oracle::new(&sample, identity, failed.storage)?.judge(|job| driver.run(&job))?
            {
                return Ok(Failed { sample, mismatch, ..failed });
            }
        }
        Ok(failed)
    }
}

impl Summary {
    fn count(&mut self, round: &Round) {
        self.rounds += 1;
        self.successes += u64::from(round.success);
        self.operators += round.size.0 as u64;
        self.rows += round.size.1 as u64;
        self.undecided += round.undecided;
        for name in round.traits.iter().filter(|name| !name.starts_with(traits::SCRIPT)) {
            *self.reached.entry(name.clone()).or_default() += 1;
        }
    }
}
