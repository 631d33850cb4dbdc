//! Holds an answer to that of another engine or storage mode, where the reference cannot say that they must agree.
//!
//! That is so for what a team's real operators write, and for engines of two profiles. Neither side is taken for right.

use std::slice::from_ref;
use std::sync::Arc;

use anyhow::Result;
use pine_reference::{StorageMode, Value};

use super::foreign::Foreign;
use super::{replay, witness};
use crate::judge::{CannotTell, Mismatch, Player, Record, Verdict, compare};
use crate::model::{Alternative, ExpectedError, ExpectedPhase, Outcome, Run, Symptom, Trial};

/// How many times each of two answers that differ must repeat, before the difference is believed.
const STEADY: usize = 3;

/// What two answers to one request are compared on.
pub(super) struct Comparison<'a> {
    /// The trial as the engine got it, and its config.
    pub played: &'a Trial,
    pub config: &'a serde_json::Value,
    pub real: &'a [Foreign],
    pub player: Player<'a>,
    /// These may have the other side's answer.
    pub earlier: &'a [Record],
}

enum Compared {
    Same,
    Different(Mismatch),
    /// They differ after a value that the specification leaves open has differed.
    Open,
}

impl Comparison<'_> {
    /// The record as it stands if the other side agrees. `counts` says whether a difference is one to report.
    pub fn hold(
        &self,
        mut record: Record,
        (engine, storage): (usize, StorageMode),
        counts: impl FnOnce(&Record) -> Result<bool>,
    ) -> Result<Record> {
        let (own, Some(run)) = (self.played.only(record.position), record.run.clone()) else { return Ok(record) };
        let (other, own) = (Arc::new(Trial { engine, storage, ..own.clone() }), Arc::new(own));
        let ask = |trial: &Arc<Trial>| anyhow::Ok(self.player.play(trial)?.into_runs().swap_remove(0));
        let seen = self.earlier.iter().find(|seen| {
            let is_same_request = seen.position == record.position && seen.trial.parts == record.trial.parts;
            is_same_request && (seen.trial.engine, seen.trial.storage) == (engine, storage)
        });
        let others = match seen {
            // The reference has said who is wrong.
            Some(seen) if seen.is_wrong() && seen.other_side.is_none() => return Ok(record),
            Some(Record { run: Some(run), .. }) => run.clone(),
            _ => ask(&other)?,
        };
        if !others.outcome.is_orderly() {
            return Ok(Record::of_run(&other, 0, others, &record.circumstances));
        }

        let mismatch = match self.compare(&others, &run) {
            Compared::Same => return Ok(record),
            _ if !counts(&record)? => return Ok(record),
            Compared::Open => {
                return Ok(Record { verdict: Verdict::CannotTell(CannotTell::AfterOpenGround), ..record });
            }
            Compared::Different(mismatch) => mismatch,
        };
        // An operator may read a clock, so each side must keep to its answer.
        for (trial, first) in [(&other, &others), (&own, &run)].into_iter().filter(|_| !self.real.is_empty()) {
            for _ in 0..STEADY {
                let again = ask(trial)?;
                if !again.outcome.is_orderly() {
                    return Ok(Record::of_run(trial, 0, again, &record.circumstances));
                }
                if !matches!(self.compare(first, &again), Compared::Same) {
                    return Ok(Record { verdict: Verdict::CannotTell(CannotTell::Unsteady), ..record });
                }
            }
        }
        let name = self.player.subject(&other).driver.name();
        record.other_side = Some(format!("{name}, in {} mode", storage.name()));
        Ok(Record { verdict: Verdict::Wrong(mismatch), ..record })
    }

    /// What each real operator wrote, if both runs show that, and else their outcomes.
    fn compare(&self, one: &Run, other: &Run) -> Compared {
        let (Outcome::Output(expected), Outcome::Output(actual)) = (&one.outcome, &other.outcome) else {
            // A team's operators word their errors in each language's own way.
            let expected = match &one.outcome {
                Outcome::Output(output) => Alternative::Output(output.clone()),
                Outcome::Error(error) if self.real.is_empty() => {
                    let message = Some(error.message.clone());
                    Alternative::Error(ExpectedError { message, ..ExpectedError::new(ExpectedPhase::Any) })
                }
                _ => Alternative::Error(ExpectedError::new(ExpectedPhase::Any)),
            };
            return compare::judge_outcome(from_ref(&expected), &other.outcome)
                .map_or(Compared::Same, Compared::Different);
        };
        let [ones, others] = [one, other].map(|run| run.redis.clone().map(|keys| Value::map([("redis", keys)])));
        let in_redis = ones.zip(others).and_then(|(ones, others)| apart(&ones, &others));
        let deeds = |run| Option::<Vec<_>>::from_iter(self.real.iter().map(|own| replay::deed(self.config, own, run)));
        if let Some((ones, others)) = deeds(one).zip(deeds(other)).filter(|_| !self.real.is_empty()) {
            let parted =
                ones.iter().zip(&others).find_map(|(one, other)| Some((one, other, apart(&one.wrote, &other.wrote)?)));
            return match parted {
                None if in_redis.is_some() && !ones.iter().zip(&others).all(|(one, other)| one.read_as(other)) => {
                    Compared::Open
                }
                None => in_redis.map_or(Compared::Same, Compared::Different),
                Some((one, other, _)) if !one.read_as(other) => Compared::Open,
                Some((.., mismatch)) => Compared::Different(mismatch),
            };
        }
        match apart(expected, actual).or(in_redis) {
            None => Compared::Same,
            Some(_) if !self.real.is_empty() && witness::differ_in_last_digits(expected, actual) => Compared::Open,
            Some(mismatch) => Compared::Different(witness::hide(mismatch)),
        }
    }
}

/// Two languages need not agree on the last digits of a number that their libraries work out.
fn apart(one: &Value, other: &Value) -> Option<Mismatch> {
    let differences = compare::differences("", one, &compare::but_for_last_digits(one, other));
    let [expected, actual] = [one, other].map(|side| Value::map([("output", side.clone())]));
    (!differences.is_empty()).then_some(Mismatch { symptom: Symptom::WrongResult, differences, expected, actual })
}
