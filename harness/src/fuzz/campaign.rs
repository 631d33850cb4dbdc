//! Runs rounds on engines.
//!
//! Rounds run in parallel, each with its own triage, and their rulings are then gathered in the order of the rounds. So
//! what a campaign finds depends on its seed and its rounds, and not on the number of jobs.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use pine_reference::frame::StorageMode;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::Value;

use super::causes::Causes;
use super::findings::{Findings, Origin, Subject};
use super::generate::{SAMPLE_BYTES, Sample, Scale};
use super::own::{self, OwnRounds};
use super::round::Round;
use super::summary::{Finding, Summary};
use super::vary::Variations;
use crate::engine::{Target, play_as};
use crate::judge::{Baseline, Mismatch, Oracle};
use crate::model::{Shard, Suite};
use crate::pipeline::{Answer, Pipeline};
use crate::support::interrupt::{self, Interrupted};
use crate::support::parallel;

/// A search for defects in some engines.
#[non_exhaustive]
pub struct Campaign<'a> {
    /// Each gets every round.
    pub targets: &'a [Target],
    /// Where findings are written.
    pub out: PathBuf,
    /// The same seed gives the same rounds.
    pub seed: u64,
    /// The rounds of all shards together.
    pub rounds: Option<u64>,
    /// No round starts after this long.
    pub time: Option<Duration>,
    /// The part of the rounds that this campaign runs.
    pub shard: Shard,
    /// How many rounds run at a time.
    pub jobs: usize,
    /// Known failures, with the suite that has their cases. Its cases that depart on purpose are known too.
    pub known: Option<(&'a Suite, &'a [Baseline])>,
    /// How long the oracle may take over one question.
    pub timeout: Duration,
    /// No generated request has more rows.
    pub max_rows: usize,
    /// A team's own pipeline, in place of generated ones.
    pub(crate) own: Option<&'a Variations<'a>>,
}

impl<'a> Campaign<'a> {
    /// The default for [`max_rows`](Self::max_rows).
    pub const MAX_ROWS: usize = 5000;

    /// With one job, no baseline, and no end but Ctrl-C.
    pub fn new(targets: &'a [Target], out: PathBuf, seed: u64) -> Self {
        let (shard, timeout) = (Shard::default(), Duration::from_secs(60));
        Self {
            targets,
            out,
            seed,
            rounds: None,
            time: None,
            shard,
            jobs: 1,
            known: None,
            timeout,
            max_rows: Self::MAX_ROWS,
            own: None,
        }
    }

    /// Runs until its rounds or its time are used up, or Ctrl-C. `progress` hears of each step, and of each finding as
    /// soon as it is written.
    pub fn run(&self, mut progress: impl FnMut(&Summary)) -> Result<Summary> {
        let start = Instant::now();
        let earlier_deaths: Vec<_> = self.targets.iter().map(|target| target.driver.deaths()).collect();
        let subjects = match self.targets.iter().map(|target| self.subject(target)).collect::<Result<Vec<_>>>() {
            Err(error) if error.is::<Interrupted>() => return Ok(Summary::default()),
            subjects => subjects?,
        };
        let mut findings = Findings::new(&subjects, &self.out, format!("seed {}, round", self.seed));
        let mut play = || {
            for (subject, deaths) in earlier_deaths.iter().enumerate() {
                deaths.iter().try_for_each(|death| findings.add_death(subject, 0, death))?;
            }
            self.play(start, &subjects, &mut findings, &mut progress)
        };
        match play() {
            Err(error) if !error.is::<Interrupted>() => Err(error),
            _ => Ok(Summary { seconds: start.elapsed().as_secs_f64(), ..findings.summary }),
        }
    }

    /// Makes findings of wrong answers that were met elsewhere. Each comes with its inputs and the number of its line.
    pub(crate) fn save(
        &self,
        pipeline: &Pipeline,
        wrong: &[(u64, &Value, &Answer, &Mismatch)],
    ) -> Result<Vec<Finding>> {
        let subjects = self.targets.iter().map(|target| self.subject(target)).collect::<Result<Vec<_>>>()?;
        let mut findings = Findings::new(&subjects, &self.out, "the request on line".to_owned());
        for &(line, inputs, answer, mismatch) in wrong {
            for ruling in own::rule(&subjects[answer.engine], pipeline, inputs, answer, mismatch)? {
                findings.add(Origin { round: line, subject: answer.engine, storage: answer.storage }, ruling)?;
            }
        }
        Ok(findings.summary.findings)
    }

    fn subject<'t>(&self, target: &'t Target) -> Result<Subject<'t>> {
        let oracle = Oracle::for_engine(&target.identity, self.timeout);
        let causes = Causes::of(target, &oracle, self.known, self.jobs)?;
        // Those cases were chosen because they fail, and what they did to a process is no news.
        target.driver.finish()?;
        target.driver.deaths();
        Ok(Subject { target, oracle, causes })
    }

    fn play(
        &self,
        start: Instant,
        subjects: &[Subject],
        findings: &mut Findings,
        progress: &mut impl FnMut(&Summary),
    ) -> Result<()> {
        let is_over = || interrupt::requested() || self.time.is_some_and(|time| start.elapsed() >= time);
        let step = usize::try_from(self.shard.count).unwrap_or(usize::MAX);
        let mut numbers = (self.shard.index - 1..self.rounds.unwrap_or(u64::MAX)).step_by(step).peekable();
        let mut size = self.jobs;
        loop {
            let (batch, began): (Vec<u64>, _) = (numbers.by_ref().take(size).collect(), Instant::now());
            let rounds = parallel::map_until(&batch, self.jobs, |&number| self.round(number, subjects), |_| is_over())?;
            // Long enough to keep every job busy, and short enough for a finding to be written at once.
            size = if began.elapsed() < Duration::from_millis(500) { size * 2 } else { self.jobs.max(size * 3 / 4) };
            for round in rounds.into_iter().flatten() {
                findings.summary.count(&round);
                for (origin, ruling) in round.rulings {
                    findings.add(origin, ruling)?;
                    progress(&findings.summary);
                }
            }

            let is_last = is_over() || numbers.peek().is_none();
            for (subject, Subject { target, .. }) in subjects.iter().enumerate() {
                if is_last && !interrupt::requested() {
                    target.driver.finish()?;
                }
                for death in target.driver.deaths() {
                    findings.add_death(subject, batch.last().copied().unwrap_or(0), &death)?;
                }
            }
            progress(&findings.summary);
            if is_last {
                return Ok(());
            }
        }
    }

    fn round(&self, number: u64, subjects: &[Subject]) -> Result<Round> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(number);
        if let Some(variations) = self.own {
            return OwnRounds { variations, subjects, max_rows: self.max_rows }.round(number, &mut random);
        }
        let scale = Scale::choose(&mut random, self.max_rows);
        let mut bytes = vec![0; SAMPLE_BYTES * (2 + scale.operators.unwrap_or(0) / 6) + 4 * scale.rows.unwrap_or(0)];
        random.fill_bytes(&mut bytes);
        let storage = StorageMode::ALL[(random.next_u32() % 2) as usize];

        let mut round = Round::default();
        let mut positions = 0..;
        // Engines that can run the same sample share it.
        for alike in subjects.chunk_by(|a, b| a.target.identity == b.target.identity) {
            let sample = Sample::generate_at(scale, &bytes, &alike[0].target.identity);
            let scenario = sample.scenario();
            for (subject, position) in alike.iter().zip(&mut positions) {
                let observation = play_as(number + 1, &scenario, storage, |job| subject.target.driver.run(&job))?;
                if position == 0 {
                    round.measure(&sample, storage);
                }
                let origin = Origin { round: number, subject: position, storage };
                round.judge(subject, origin, &sample, &scenario, observation)?;
            }
        }
        Ok(round)
    }
}
