//! Tries variants of a failing sample on one engine, to find where it first goes wrong and how small it can be.

use std::cell::RefCell;
use std::slice::from_ref;
use std::sync::Arc;

use anyhow::Result;
use pine_reference::Error;

use super::generate::Sample;
use super::{edit, script, shrink, traits};
use crate::engine::Refused;
use crate::judge::allowed::alternative;
use crate::judge::{Difference, Judge, Mismatch, Oracle, Player, Record, Verdict};
use crate::model::config::show_declared;
use crate::model::{Alternative, ExpectedPhase, Symptom, Trial};
use crate::support::interrupt::Interrupted;

/// The most runs of an engine that shrinking one failure may take: in general, where each run takes a process of its
/// own, and where each may be a time-out.
const ATTEMPTS: usize = 2000;
const ATTEMPTS_ALONE: usize = 300;
const ATTEMPTS_ON_A_HANG: usize = 30;

pub(super) struct Shrinker<'a> {
    judge: &'a dyn Judge,
    pub player: Player<'a>,
    /// Says which engine and which storage mode.
    like: Arc<Trial>,
    /// Whether samples have a team's real operators, which the reference cannot run by itself.
    pub has_real_operators: bool,
    /// The crashes and hangs that variants of another failure ran into. They must not be lost.
    pub strays: RefCell<Vec<Counterexample>>,
}

/// A sample that an engine got wrong.
#[derive(Clone)]
pub(super) struct Counterexample {
    pub sample: Sample,
    pub mismatch: Mismatch,
    pub record: Record,
    /// What the reference gives in pipeline order.
    pub right: Option<Result<pine_reference::Value, Error>>,
}

pub(super) enum Tried {
    /// With the reference's error, if it gives one.
    Passed(Option<Error>),
    Failed(Box<Counterexample>),
    NotJudged,
}

impl<'a> Shrinker<'a> {
    pub fn new(judge: &'a dyn Judge, player: Player<'a>, like: &Trial) -> Self {
        let like = Arc::new(Trial { number: 0, ..like.of(like.scenario.clone()) });
        Self { judge, player, like, has_real_operators: false, strays: RefCell::default() }
    }

    pub fn oracle(&self) -> &'a Oracle {
        &self.player.subject(&self.like).oracle
    }

    pub fn attempt(&self, sample: &Sample) -> Result<Tried> {
        let trial = Arc::new(self.like.of(sample.scenario()));
        let in_order = self.oracle().in_pipeline_order(&trial.scenario, trial.storage)?;
        // Such as an operator that lacks a field. Only the reference has to refuse that in good order.
        let is_open = |one| matches!(alternative(one), Alternative::Error(error) if error.phase == ExpectedPhase::Any);
        if !self.has_real_operators && in_order.as_ref().is_none_or(|one| one.result.is_err() && is_open(one)) {
            return Ok(Tried::NotJudged);
        }
        let record = match self.judge.judge(from_ref(&trial), self.player) {
            Err(error) if error.is::<Refused>() => return Ok(Tried::NotJudged),
            records => records?.swap_remove(0),
        };
        let right = in_order.map(|execution| execution.result.map(Into::into));
        Ok(match record.verdict.clone() {
            Verdict::Allowed => Tried::Passed(right.and_then(Result::err)),
            Verdict::CannotTell(_) => Tried::NotJudged,
            Verdict::Wrong(mismatch) => {
                Tried::Failed(Counterexample { sample: sample.clone(), mismatch, record, right }.into())
            }
        })
    }

    /// How the engine fails a sample, if it does.
    pub fn fails(&self, sample: &Sample) -> Result<Option<Counterexample>> {
        Ok(if let Tried::Failed(found) = self.attempt(sample)? { Some(*found) } else { None })
    }

    /// How the engine fails a sample, if it does so in the same way as `like`, but for names and numbers.
    pub fn fails_like(&self, like: &Mismatch, variant: &Sample) -> Result<Option<Counterexample>> {
        let Some(found) = self.fails(variant)? else { return Ok(None) };
        let way = |mismatch: &Mismatch| (mismatch.symptom, mismatch.shape(), mismatch.gist());
        if way(&found.mismatch) == way(like) {
            return Ok(Some(found));
        }
        if like.symptom.is_orderly() && !found.mismatch.symptom.is_orderly() {
            self.strays.borrow_mut().push(found);
        }
        Ok(None)
    }

    /// Cuts the request after the first row, and the pipeline after the first operator, at which the engine goes wrong.
    /// What goes wrong later is only a consequence, and would make one defect look like many.
    ///
    /// It runs the first operator, then the first two, and so on, with every field in the result. A later Filter can hide
    /// what is wrong, so no length is skipped.
    pub fn earliest(&self, whole: &Counterexample) -> Result<Counterexample> {
        let (rows, symptom) =
            (whole.sample.json["data"]["items"].as_array().map_or(0, Vec::len), whole.mismatch.symptom);
        let with_rows = |count| self.fails_like(&whole.mismatch, &edit::first_rows(&whole.sample, count));
        let short = if rows > traits::FEW_ROWS { least(rows, with_rows)? } else { None };
        let short = short.unwrap_or_else(|| whole.clone());
        let mut shown = short.sample.clone();
        show_declared(&mut shown.json["config"], &["input", "output"]);
        for start in edit::prefixes(&shown) {
            // A crash is never the consequence.
            if let Some(found) =
                self.fails(&start)?.filter(|found| symptom.is_orderly() || found.mismatch.symptom == symptom)
            {
                return Ok(found);
            }
        }
        Ok(short)
    }

    /// The smallest variant that fails in the same way and that `keep` accepts. Ctrl-C ends it with what it has.
    pub fn shrink(&self, whole: &Counterexample, keep: impl Fn(&Counterexample) -> bool) -> Result<Counterexample> {
        let mut attempts = 0..match whole.mismatch.symptom {
            Symptom::Hang => ATTEMPTS_ON_A_HANG,
            _ if self.player.is_alone => ATTEMPTS_ALONE,
            _ => ATTEMPTS,
        };
        // Wrong values must stay wrong in the same field, and a nil that is due there must not come or go. Otherwise
        // shrinking could slide into another defect.
        let place = |difference: &Difference| (difference.field(), difference.expected == "null");
        let first = place(&whole.mismatch.differences[0]);
        let is_about_values = whole.mismatch.symptom == Symptom::WrongResult && first.0.is_some();
        let is_in_field = |found: &Counterexample| {
            !is_about_values || found.mismatch.differences.iter().any(|one| place(one) == first)
        };
        let mut smallest = whole.clone();
        shrink::shrink(whole.sample.clone(), self.oracle(), |smaller| {
            match self.fails_like(&whole.mismatch, smaller) {
                Err(error) if error.is::<Interrupted>() => Ok(None),
                found => {
                    let kept = found?.filter(|found| is_in_field(found) && keep(found)).map(|found| smallest = found);
                    Ok(attempts.next().map(|_| kept.is_some()))
                }
            }
        })?;
        Ok(smallest)
    }
}

/// The failure at the least size below `whole` at which there is one. It doubles the size until it meets a failure, and
/// then halves the gap, so a threshold among thousands of rows takes some twenty tries.
fn least<T>(whole: usize, mut fails: impl FnMut(usize) -> Result<Option<T>>) -> Result<Option<T>> {
    let (mut passing, mut failing, mut found) = (0, whole, None);
    while failing - passing > 1 {
        let is_doubling = found.is_none() && 2 * passing < failing;
        let size = if is_doubling { (2 * passing).max(1) } else { passing.midpoint(failing) };
        match fails(size)? {
            Some(failure) => (failing, found) = (size, Some(failure)),
            None => passing = size,
        }
    }
    Ok(found)
}

impl Counterexample {
    /// What its sample has in it, and what the reference makes of that.
    pub fn traits(&self) -> traits::Traits {
        traits::telling(&self.sample).into_iter().chain(self.traits_of_outcome()).collect()
    }

    /// Those that cannot be seen in the sample itself.
    pub fn traits_of_outcome(&self) -> traits::Traits {
        let is_script = self.sample.operators().last().is_some_and(|last| last.get("lua_script").is_some());
        let lacks_nil = is_script && self.mismatch.differences.iter().all(|one| one.expected == "null");
        let nil_result = lacks_nil.then(|| script::NIL_RESULT.to_owned());
        self.right.iter().flat_map(traits::of_outcome).chain(nil_result).collect()
    }
}
