//! Holds an answer to that of another engine or storage mode, where real operators ran and cannot be replayed.

use std::slice::from_ref;
use std::sync::Arc;

use anyhow::Result;
use pine_reference::StorageMode;

use super::witness;
use crate::judge::{CannotTell, Mismatch, Player, Record, Verdict, compare};
use crate::model::{Alternative, Expect, ExpectedError, ExpectedPhase, Outcome, Run, Trial};

pub(super) const BASIS: &str = "by comparing modes and engines, and by the reference with stand-ins";
/// How many times each of two answers that differ must repeat, before the difference is believed.
const STEADY: usize = 3;

/// `played` is the record's trial as the engine got it. `earlier` may have the other side's answer.
pub(super) fn judge(
    mut record: Record,
    played: &Trial,
    modes: &[StorageMode],
    player: Player,
    earlier: &[Record],
) -> Result<Record> {
    let own = played.only(record.position);
    let (Some(run), Some((engine, storage))) = (&record.run.clone(), other_side(&own, modes, player)) else {
        return Ok(Record { verdict: Verdict::CannotTell(CannotTell::NothingToCompare), ..record });
    };
    let (other, own) = (Arc::new(Trial { engine, storage, ..own.clone() }), Arc::new(own));
    let ask = |trial: &Arc<Trial>| anyhow::Ok(player.play(trial)?.runs.swap_remove(0));
    let is_its = |seen: &&Record| {
        let is_same_request =
            seen.position == record.position && seen.trial.scenario.config == record.trial.scenario.config;
        is_same_request && (seen.trial.engine, seen.trial.storage) == (engine, storage)
    };
    let others = earlier.iter().find(is_its).and_then(|seen| seen.run.clone()).map_or_else(|| ask(&other), Ok)?;

    if !others.outcome.is_orderly() && !earlier.iter().any(|seen| is_its(&seen)) {
        return Ok(Record::of_run(&other, 0, others, &record.circumstances));
    }

    record.basis = BASIS;
    let Some(mismatch) = difference(&others, run) else { return Ok(Record { verdict: Verdict::Allowed, ..record }) };
    // An operator may read a clock, so each side must keep to its answer.
    for (trial, first) in [(&other, &others), (&own, run)] {
        for _ in 0..STEADY {
            let again = ask(trial)?;
            if !again.outcome.is_orderly() {
                return Ok(Record::of_run(trial, 0, again, &record.circumstances));
            }
            if difference(first, &again).is_some() {
                return Ok(Record { verdict: Verdict::CannotTell(CannotTell::Unsteady), ..record });
            }
        }
    }
    let side = format!("{}, in {} mode", player.subject(&other).driver.name(), storage.name());
    record.diagnosis.note = Some(format!("what is expected comes from {side}; either may be the wrong one"));
    let mismatch = witness::hide(mismatch);
    record.diagnosis.expect = serde_json::from_str::<Expect>(&mismatch.expected.to_string()).ok();
    Ok(Record { verdict: Verdict::Wrong(mismatch), ..record })
}

/// The first engine of the same profile. For that engine itself, its other mode, or else the next engine.
fn other_side(trial: &Trial, modes: &[StorageMode], player: Player) -> Option<(usize, StorageMode)> {
    let profile = player.subject(trial).identity.profile;
    let mut alike = (0..player.subjects.len()).filter(|&engine| player.subjects[engine].identity.profile == profile);
    match (alike.next()?, modes.iter().find(|&&mode| mode != trial.storage)) {
        (first, _) if first != trial.engine => Some((first, trial.storage)),
        (first, Some(&other_mode)) => Some((first, other_mode)),
        (_, None) => Some((alike.next()?, trial.storage)),
    }
}

/// Results must be the same. Errors need not be, since a team's operators word theirs in each language's own way.
fn difference(expected: &Run, actual: &Run) -> Option<Mismatch> {
    let expected = match &expected.outcome {
        Outcome::Output(output) => Alternative::Output(output.clone()),
        _ => Alternative::Error(ExpectedError::new(ExpectedPhase::Any)),
    };
    compare::judge_outcome(from_ref(&expected), &actual.outcome)
}
