//! One engine in one storage mode, on which triage tries a failing sample and variants of it.

use std::cell::RefCell;
use std::ops::ControlFlow;

use anyhow::{Result, anyhow};
use pine_reference::frame::StorageMode;
use pine_reference::{Error, Profile};

use super::generate::Sample;
use super::{edit, shrink, traits, without};
use crate::engine::{Target, play, play_alone};
use crate::judge::oracle::alternative;
use crate::judge::{Mismatch, Oracle, Verdict};
use crate::model::{Alternative, Circumstances, Expect, ExpectedPhase, Symptom, distinct};
use crate::support::interrupt::Interrupted;

/// The most runs of an engine that shrinking one failure may take: in general, where each run takes a process of its
/// own, and where each may be a time-out.
const ATTEMPTS: usize = 2000;
const ATTEMPTS_ALONE: usize = 300;
const ATTEMPTS_ON_A_HANG: usize = 30;

pub(super) struct Bench<'a> {
    pub target: &'a Target,
    pub oracle: &'a Oracle,
    pub storage: StorageMode,
    /// Each run gets a new process, as a death just after the answer shows in no other way.
    pub is_alone: bool,
    /// The crashes and hangs that variants of another failure ran into. They must not be lost.
    pub strays: RefCell<Vec<Failure>>,
}

/// A sample that an engine got wrong.
#[derive(Clone)]
pub(super) struct Failure {
    pub sample: Sample,
    pub mismatch: Mismatch,
    /// What the reference gives in pipeline order.
    pub right: Option<Result<pine_reference::Value, Error>>,
    pub circumstances: Circumstances,
}

pub(super) enum Tried {
    /// With the reference's error, if it gives one.
    Passed(Option<Error>),
    Failed(Box<Failure>),
    /// The specification does not say what the sample gives.
    Unspecified,
}

impl<'a> Bench<'a> {
    pub fn new(target: &'a Target, oracle: &'a Oracle, storage: StorageMode) -> Self {
        Self { target, oracle, storage, is_alone: false, strays: RefCell::default() }
    }

    pub fn alone(&self) -> Self {
        Self { is_alone: true, ..Self::new(self.target, self.oracle, self.storage) }
    }

    pub fn attempt(&self, sample: &Sample) -> Result<Tried> {
        let scenario = sample.scenario();
        let Ok(mut allowed) = self.oracle.allowed(&scenario, self.storage)? else { return Ok(Tried::Unspecified) };
        let in_order = allowed.executions.swap_remove(0);
        // Such as an operator that lacks a field. Only the reference has to refuse that in good order.
        if in_order.result.is_err()
            && matches!(alternative(&in_order), Alternative::Error(e) if e.phase == ExpectedPhase::Any)
        {
            return Ok(Tried::Unspecified);
        }
        let observation =
            (if self.is_alone { play_alone } else { play })(&scenario, self.storage, &*self.target.driver)?;
        Ok(match self.oracle.judge(&scenario, self.storage, &observation)? {
            Verdict::Allowed => Tried::Passed(in_order.result.err()),
            Verdict::CannotTell(_) => Tried::Unspecified,
            Verdict::Wrong(mismatch) => {
                let (right, circumstances) = (Some(in_order.result.map(Into::into)), observation.circumstances);
                Tried::Failed(Box::new(Failure { sample: sample.clone(), mismatch, right, circumstances }))
            }
        })
    }

    /// How the engine fails a sample, if it does.
    pub fn fails(&self, sample: &Sample) -> Result<Option<Failure>> {
        Ok(if let Tried::Failed(failure) = self.attempt(sample)? { Some(*failure) } else { None })
    }

    /// How the engine fails a variant of `like`, if it does so in the same way.
    pub fn fails_like(&self, like: &Failure, variant: &Sample) -> Result<Option<Failure>> {
        let Some(failure) = self.fails(variant)? else { return Ok(None) };
        if failure.is_like(like) {
            return Ok(Some(failure));
        }
        if like.mismatch.symptom.is_orderly() && !failure.mismatch.symptom.is_orderly() {
            self.strays.borrow_mut().push(failure);
        }
        Ok(None)
    }

    /// Cuts the request after the first row, and the pipeline after the first operator, at which the engine departs from
    /// the reference. What goes wrong later is only a consequence, and would make one defect look like many.
    pub fn earliest(&self, mut failure: Failure) -> Result<Failure> {
        if let Some(alone) = without::one(&failure.sample, traits::SESSION, None) {
            failure = self.fails_like(&failure, &alone)?.unwrap_or(failure);
        }
        let rows = failure.sample.json["data"]["items"].as_array().map_or(0, Vec::len);
        if rows > traits::FEW_ROWS {
            let whole = failure.clone();
            failure = least(rows, |count| self.fails_like(&whole, &edit::first_rows(&whole.sample, count)))?
                .unwrap_or(failure);
        }
        // A crash is never the consequence.
        let symptom = failure.mismatch.symptom;
        let may_be_its_cause = |found: &Failure| symptom.is_orderly() || found.mismatch.symptom == symptom;
        let fails = |length| Ok(self.fails(&edit::prefix(&failure.sample, length))?.filter(may_be_its_cause));
        Ok(least(failure.sample.operators().count(), fails)?.unwrap_or(failure))
    }

    /// The smallest variant that fails in the same way and that `keep` accepts. Ctrl-C ends it with what it has.
    pub fn shrink(&self, failure: &Failure, keep: impl Fn(&Failure) -> bool) -> Result<Failure> {
        let mut attempts = 0..match failure.mismatch.symptom {
            Symptom::Hang => ATTEMPTS_ON_A_HANG,
            _ if self.is_alone => ATTEMPTS_ALONE,
            _ => ATTEMPTS,
        };
        let (mut smallest, field) = (failure.clone(), first_field(&failure.mismatch));
        // A wrong result must stay wrong in the same field, or shrinking could slide into another defect.
        let is_in_field = |found: &Failure| {
            let is_result = found.mismatch.symptom == Symptom::WrongResult;
            !is_result || found.mismatch.differences.iter().any(|difference| difference.path.contains(field))
        };
        shrink::shrink(failure.sample.clone(), self.oracle, |smaller| match self.fails_like(failure, smaller) {
            Err(error) if error.is::<Interrupted>() => Ok(None),
            found => {
                let kept = found?.filter(|found| is_in_field(found) && keep(found)).map(|found| smallest = found);
                Ok(attempts.next().map(|_| kept.is_some()))
            }
        })?;
        Ok(smallest)
    }
}

/// The failure at the least size below `whole` at which there is one. It doubles the size until it meets a failure, and
/// then halves the gap, so a threshold among thousands of rows takes some twenty tries.
fn least(whole: usize, mut fails: impl FnMut(usize) -> Result<Option<Failure>>) -> Result<Option<Failure>> {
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

impl Failure {
    /// Whether two failures show in the same way, but for the names and numbers of their samples.
    pub fn is_like(&self, other: &Self) -> bool {
        self.mismatch.symptom == other.mismatch.symptom && self.outline() == other.outline()
    }

    /// The gist of the engine's error. Empty if it gave none.
    pub fn outline(&self) -> String {
        self.mismatch.engine_message().map(outline).unwrap_or_default()
    }

    /// What its sample has in it, and what the reference makes of that.
    pub fn traits(&self) -> traits::Traits {
        let mut found = traits::telling(&self.sample);
        found.extend(self.right.iter().flat_map(traits::of_outcome));
        found
    }
}

/// The field in `items[2].price` or `common.tags[0]`. Empty if the rows themselves differ.
fn first_field(mismatch: &Mismatch) -> &str {
    let after_row = mismatch.differences[0].path.split_once('.').map_or("", |(_, rest)| rest);
    after_row.split(['.', '[']).next().unwrap_or("")
}

/// The words of a message that are no names, numbers or types.
fn outline(message: &str) -> String {
    const VARYING: &[&str] = &["bool", "string", "str", "list", "dict", "interface", "operator", "common", "in", "on"];
    let is_plain = |word: &&str| {
        let is_a_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(&byte));
        word.len() > 1 && word.starts_with(char::is_alphabetic) && is_a_word && !VARYING.contains(word)
    };
    let words = message.lines().next().unwrap_or("").split(' ').map(|word| word.trim_end_matches([':', ',']));
    Vec::from_iter(words.filter(is_plain).take(8)).join(" ")
}

/// What a case made from a sample should expect of every schedule, as far as the search for them goes.
pub fn expectation(sample: &Sample, profile: Profile) -> Result<Expect> {
    let mut outcomes = Vec::new();
    let doubt = Oracle::new(profile).search(&sample.scenario(), StorageMode::Row, &[], &mut |execution| {
        outcomes.push(alternative(&execution));
        ControlFlow::Continue(())
    })?;
    match doubt.filter(|_| outcomes.is_empty()) {
        Some(cause) => Err(anyhow!("the reference cannot answer for this: {cause}")),
        None => Ok(Expect::any_of(distinct(outcomes.into_iter()))),
    }
}
