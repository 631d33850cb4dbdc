//! A campaign: rounds on the one loop, and a summary of what they reached.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use pine_reference::StorageMode;

use super::findings::Inquiry;
use super::generate::Lesson;
use super::rounds::Rounds;
use super::summary::Summary;
use super::vary::Variations;
use crate::engine::Target;
use crate::judge::{Baseline, Ledger, Subject};
use crate::model::{Shard, Suite};
use crate::pipeline::ByReference;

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
    /// Known failures, with the suite that has their cases. Each baseline serves only the engine that it names. The
    /// suite's cases that depart on purpose are known too.
    pub known: Option<(&'a Suite, &'a [Baseline])>,
    /// How long the oracle may take over one question.
    pub timeout: Duration,
    /// No generated request has more rows.
    pub max_rows: usize,
    /// A team's own pipeline, in place of generated ones.
    pub(crate) own: Option<&'a Variations<'a>>,
    /// A team's own operators, for generated pipelines. Every engine has them.
    pub(crate) lessons: &'a [Lesson],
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
            lessons: &[],
        }
    }

    /// Runs until its rounds or its time are used up, or Ctrl-C. `progress` hears of each step, and of each finding as
    /// soon as it is written.
    pub fn run(&self, progress: impl FnMut(&Summary)) -> Result<Summary> {
        let baselines = self.known.map_or(&[][..], |(_, baselines)| baselines);
        let (ledger, summary) = self.ledger(&Subject::all(self.targets, baselines, self.timeout)?, progress);
        ledger.reports.into_iter().find_map(|report| report.error).map_or(Ok(summary), |error| Err(anyhow!(error)))
    }

    pub(crate) fn ledger(&self, subjects: &[Subject], mut progress: impl FnMut(&Summary)) -> (Ledger, Summary) {
        let (start, mut summary) = (Instant::now(), Summary::default());
        let step = usize::try_from(self.shard.count).unwrap_or(usize::MAX);
        let numbers = (self.shard.index - 1..self.rounds.unwrap_or(u64::MAX)).step_by(step);
        let numbers = numbers.take_while(|_| self.time.is_none_or(|time| start.elapsed() < time));
        let taught = Vec::from_iter(self.lessons.iter().map(|lesson| &*lesson.type_name));
        let inquiry = Inquiry {
            command: "fuzz",
            subjects,
            by: ByReference { pipeline: self.own.map(|own| own.pipeline), taught: &taught, modes: &StorageMode::ALL },
            suite: self.known.map(|(suite, _)| suite),
            out: Some(&self.out),
            origin: format!("seed {}, ", self.seed),
            jobs: self.jobs,
        };
        let rounds = Rounds {
            subjects,
            seed: self.seed,
            max_rows: self.max_rows,
            own: self.own,
            lessons: self.lessons,
            unbuilt: subjects.iter().flat_map(Subject::unbuilt).map(String::as_str).collect(),
        };
        let (ledger, findings) = inquiry.run(&rounds, numbers, None, |round, records, findings, _| {
            summary.unconfirmed += records.iter().filter(|record| record.intermittent.is_some()).count() as u64;
            summary.findings.extend_from_slice(&findings[summary.findings.len()..]);
            if let Some((round, first)) = round.zip(records.first()) {
                round.count_in(&mut summary);
                summary.successes += u64::from(match first.mismatch() {
                    Some(mismatch) => mismatch.expected.get("output").as_map().is_some(),
                    None => first.error().is_none(),
                });
                if let Some((own, variation)) = self.own.zip(round.variation) {
                    let reach = summary.pipeline.get_or_insert_default();
                    reach.add(own, variation, self.max_rows, first, &subjects[0].oracle)?;
                }
            }
            progress(&summary);
            Ok(())
        });

        for answers in ledger.reports.iter().map(|report| &report.answers) {
            let judged = summary.pipeline.as_mut().map(|reach| (&mut reach.judged, &answers.right));
            let others = [
                (&mut summary.known_by_cause, &answers.known),
                (&mut summary.undecided_by_reason, &answers.not_judged),
            ];
            for (totals, counts) in others.into_iter().chain(judged) {
                counts.iter().for_each(|(key, count)| *totals.entry(key.clone()).or_default() += count);
            }
        }
        (summary.known, summary.undecided) =
            (summary.known_by_cause.values().sum(), summary.undecided_by_reason.values().sum());
        (ledger, Summary { seconds: start.elapsed().as_secs_f64(), findings, ..summary })
    }
}
