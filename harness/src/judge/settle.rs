//! What becomes of a surprise: it is matched with what is known, and run again. A death is blamed on a trial.
//!
//! A rerun can add to what was seen, and never takes it back: a failure that does not repeat is how a race looks.

use std::collections::BTreeSet;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;

use super::oracle::Verdict;
use super::player::{Judge, Player};
use super::record::Record;
use crate::engine::Death;
use crate::model::{Evidence, Observation, Trial};
use crate::support::interrupt::Interrupted;
use crate::support::parallel;

/// How often a failure that does not repeat at once is run again.
const RERUNS: usize = 5;
/// A new process is slow, and a broken engine has hundreds of surprises. Later ones are first tried in a process in use.
const FIRST_SURPRISES: usize = 32;
/// How often a later one is run alone, once the engine is known to keep state from one trial to the next.
const LATE_RERUNS: usize = 2;
/// After so many deaths with nothing to blame, the next ones are only recorded.
const MOST_INCIDENTS: usize = 8;

pub(super) struct Settler<'a> {
    judge: &'a dyn Judge,
    player: Player<'a>,
    jobs: usize,
    surprises: AtomicUsize,
    incidents: AtomicUsize,
    /// Whether a failure has passed every time alone. A process in use then proves nothing.
    has_leaked: AtomicBool,
}

impl<'a> Settler<'a> {
    pub fn new(judge: &'a dyn Judge, player: Player<'a>, jobs: usize) -> Self {
        Self { judge, player, jobs, surprises: 0.into(), incidents: 0.into(), has_leaked: false.into() }
    }

    /// One record, or one for each cause. If Ctrl-C cuts the work short, what was seen is kept as it stands.
    pub fn settle(&self, record: Record) -> Result<Vec<Record>> {
        let mut records = if record.is_wrong() { self.judge.diagnose(record, self.player)? } else { vec![record] };
        for record in &mut records {
            if self.match_entry(record) && !record.is_settled {
                match self.rerun(record) {
                    Err(error) if !error.is::<Interrupted>() => return Err(error),
                    _ => _ = self.match_entry(record),
                }
            }
        }
        Ok(records)
    }

    /// Holds a record to the baseline's entry for its trial, and gives whether it is still a surprise.
    fn match_entry(&self, record: &mut Record) -> bool {
        let Some(entry) = self.player.subject(&record.trial).entry(&record.trial) else { return record.is_new() };
        let Some(mismatch) = record.mismatch() else { return record.run.is_some() && !entry.flaky };
        record.diagnosis.is_known = entry.explains(&mismatch.in_short(), record.intermittent.is_some());
        !record.diagnosis.is_known
    }

    /// Finds out whether a surprise is intermittent. Of several runs, the first that failed is kept.
    fn rerun(&self, record: &mut Record) -> Result<()> {
        let is_flaky = self.player.subject(&record.trial).entry(&record.trial).is_some_and(|entry| entry.flaky);
        let trial = record.diagnosis.smallest.as_ref().map_or(&record.trial, |(smallest, _)| smallest).clone();
        let is_late = self.surprises.fetch_add(1, Ordering::Relaxed) >= FIRST_SURPRISES;
        let has_leaked = self.has_leaked.load(Ordering::Relaxed);
        if is_late && !is_flaky && !has_leaked && self.again(&trial, self.player)?.is_wrong() == record.is_wrong() {
            return Ok(());
        }
        let first = self.again(&trial, self.player.alone())?;
        // The death belongs to the first run as well, whatever it answered before it.
        if first.circumstances.has_died && !record.circumstances.has_died && Arc::ptr_eq(&trial, &record.trial) {
            let is_after_the_answer = self.again(&trial, self.player.alone())?.circumstances.has_died;
            if is_after_the_answer {
                *record = first;
                return Ok(());
            }
        }
        if first.is_wrong() == record.is_wrong() && !is_flaky {
            return Ok(());
        }
        let mut reruns = Vec::from_iter(record.diagnosis.smallest.take().is_none().then_some(first));
        let tries = if is_late && has_leaked && !is_flaky { LATE_RERUNS } else { RERUNS };
        while reruns.len() < tries {
            reruns.push(self.again(&record.trial, self.player.alone())?);
        }
        let summary = |record: &Record| record.mismatch().map(|mismatch| mismatch.summary());
        if is_flaky && reruns.iter().all(|rerun| summary(rerun) == summary(record)) {
            return Ok(());
        }
        let repeats = reruns.iter().filter(|rerun| rerun.is_wrong()).count();
        self.has_leaked.fetch_or(repeats == 0, Ordering::Relaxed);
        if !record.is_wrong() {
            *record = reruns.swap_remove(0);
        }
        record.intermittent = Some(evidence(record, tries, repeats));
        Ok(())
    }

    /// The first answer that is wrong, or else any.
    fn again(&self, trial: &Arc<Trial>, player: Player) -> Result<Record> {
        let mut records = self.judge.judge(from_ref(trial), player)?;
        Ok(records.swap_remove(records.iter().position(Record::is_wrong).unwrap_or(0)))
    }

    /// Runs each trial alone, and gives those that fail. These mostly wait, so more can run than there are cores.
    pub fn blame(&self, suspects: &[Arc<Trial>]) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for record in parallel::map(suspects, 2 * self.jobs, |trial| self.again(trial, self.player.alone()))? {
            if record.is_wrong() {
                records.extend(self.settle(Record { is_settled: record.circumstances.has_died, ..record })?);
            }
        }
        Ok(records)
    }

    /// An engine can die some time after it has answered, so the trials just before a death are suspects. If none kills
    /// it again, the trial in hand is blamed only if it does so now and then, or if the baseline says that it may.
    pub fn death(&self, engine: usize, death: &Death, cleared: &mut BTreeSet<u64>) -> Result<Vec<Record>> {
        let may_rerun = self.incidents.load(Ordering::Relaxed) < MOST_INCIDENTS;
        let on_engine = |trial: &Arc<Trial>| Arc::new(Trial { engine, ..Trial::clone(trial) });
        let suspects = Vec::from_iter(death.suspects.iter().map(on_engine));
        cleared.extend(suspects.iter().map(|trial| trial.number));
        let mut records = if may_rerun { self.blame(&suspects)? } else { Vec::new() };
        let is_explained = death.repeated || records.iter().any(|record| record.circumstances.has_died);
        let Some(last) = death.in_hand.as_ref().or(death.suspects.first()).filter(|_| !is_explained) else {
            return Ok(records);
        };

        let (last, outcome) = (on_engine(last), &death.outcome);
        let more = vec![last.clone(); if death.in_hand.is_some() && may_rerun { RERUNS - 1 } else { 0 }];
        let reruns = parallel::map(&more, 2 * self.jobs, |trial| self.again(trial, self.player.alone()))?;
        let repeats = reruns.iter().filter(|rerun| rerun.circumstances.has_died).count();
        let mut record =
            Record::of_run(&last, last.scenario.session.before.len(), outcome.clone().into(), &death.circumstances);
        let observation = Observation { runs: vec![outcome.clone().into()], ..Observation::default() };
        record.verdict = self.judge.of_death(&last, &observation).map_or(record.verdict, Verdict::Wrong);
        // The driver has made one rerun of the trial in hand already.
        record.intermittent = Some(evidence(&record, reruns.len() + usize::from(death.in_hand.is_some()), repeats));
        self.match_entry(&mut record);
        if death.in_hand.is_none() || repeats == 0 && !record.diagnosis.is_known {
            self.incidents.fetch_add(1, Ordering::Relaxed);
            let when =
                death.in_hand.as_ref().map_or("after its last job".to_owned(), |_| format!("during {}", name(&last)));
            record.incident =
                Some(format!("{when}, the engine {}", outcome.in_words().lines().next().unwrap_or_default()));
            record.diagnosis.is_known = false;
        }
        records.push(record);
        Ok(records)
    }
}

fn evidence(failed: &Record, reruns: usize, repeats: usize) -> Evidence {
    let before = failed.circumstances.before.iter().map(|trial| name(trial)).collect();
    Evidence { reruns, repeats, before, stderr: failed.circumstances.stderr.clone() }
}

fn name(trial: &Trial) -> String {
    format!("{} ({})", trial.name, trial.storage.name())
}
