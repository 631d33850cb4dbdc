//! Works out what causes a failure.
//!
//! A failure is put down to a known cause only on evidence: it vanishes when that cause's trigger is taken out, or it
//! still needs the trigger when it has been shrunk. When in doubt it is new.

use anyhow::Result;
use pine_reference::Error;

use super::bench::{Bench, Failure, Tried};
use super::causes::{Causes, Form, Present};
use super::generate::Sample;
use super::{edit, script, traits, without};
use crate::model::{Expect, Symptom, Trigger};
use crate::support::interrupt;

/// How many known causes are taken out of one sample, one after another, to see what else is wrong with it.
const MOST_CAUSES: usize = 8;

pub(super) enum Ruling {
    /// It has the cause of one of the project's defects. It has been shrunk only if that was needed to tell.
    Defect { present: Present, trigger: &'static Trigger, failure: Failure },
    /// It has the cause of a baseline's case, which has this id.
    KnownCase(String),
    /// Nothing known explains it.
    New { shrunk: Failure, original: Box<Failure> },
    /// Each run of it takes a time-out or a new process, so it is worth a look only if it is unlike those before.
    Slow { failure: Failure, needs_own_process: bool },
    /// It needs a team's real operators, so it cannot be shrunk. This is what should have come of it.
    Whole { failure: Failure, expect: Box<Expect> },
    /// It did not fail again.
    Intermittent(Failure),
}

pub(super) struct Triage<'a> {
    pub bench: Bench<'a>,
    pub causes: &'a Causes,
}

impl Triage<'_> {
    /// One ruling, or more where a known cause was hiding another.
    pub fn rule(&self, original: Failure) -> Result<Vec<Ruling>> {
        let mut rulings = Vec::new();
        if original.mismatch.symptom == Symptom::Hang {
            return Ok(vec![Ruling::Slow { failure: original, needs_own_process: false }]);
        }
        let mut next = match self.bench.fails(&original.sample)?.filter(|again| again.is_like(&original)) {
            Some(again) => Some(Failure { circumstances: original.circumstances, ..again }),
            None if original.circumstances.has_died => {
                return Ok(vec![Ruling::Slow { failure: original, needs_own_process: true }]);
            }
            None => match self.steadied(&original)? {
                Some(steady) => Some(steady),
                None => return Ok(vec![self.by_known_race(original)?]),
            },
        };
        while let Some(whole) = next.take() {
            let earliest = self.bench.earliest(whole.clone())?;
            let at_last_operator = earliest.traits_at_last_operator();
            match self.by_taking_out(&earliest, &at_last_operator, |_| true)? {
                Some((present, trigger)) if rulings.len() < MOST_CAUSES => {
                    let culprit = edit::operator_names(&earliest.sample).pop();
                    let rest = without::trigger(&whole.sample, trigger, culprit.as_deref());
                    next = rest.map(|rest| self.bench.fails(&rest)).transpose()?.flatten();
                    rulings.push(Ruling::Defect { present, trigger, failure: earliest });
                }
                _ => rulings.push(self.by_shrinking(&earliest, whole)?),
            }
        }
        let stray = self.bench.strays.take().into_iter().next();
        rulings.extend(stray.map(|stray| self.rule(stray)).transpose()?.into_iter().flatten());
        Ok(rulings)
    }

    /// The defect whose trigger the failure cannot do without.
    fn by_taking_out(
        &self,
        failure: &Failure,
        traits: &traits::Traits,
        may_be: impl Fn(&Trigger) -> bool,
    ) -> Result<Option<(Present, &'static Trigger)>> {
        let last = edit::operator_names(&failure.sample).pop();
        for (present, trigger) in self.triggers().filter(|(_, found)| may_be(found) && found.fits(failure, traits)) {
            let operator = last.as_deref().filter(|_| !trigger.racy);
            let Some(variant) = without::trigger(&failure.sample, trigger, operator) else { continue };
            // A variant that now stops before the operator in question passes for no good reason.
            if let Tried::Passed(error) = self.bench.attempt(&variant)?
                && error.is_none_or(|error| trigger.racy || blames(&error) == last.as_deref())
            {
                return Ok(Some((present, trigger)));
            }
        }
        Ok(None)
    }

    /// Shrinks it, and looks at what it still needs.
    pub fn by_shrinking(&self, earliest: &Failure, original: Failure) -> Result<Ruling> {
        let shrunk = self.bench.shrink(earliest, |_| true)?;
        let form = Form::of(&shrunk);
        let fitting = self.triggers().find(|(_, trigger)| trigger.fits(&shrunk, &form.traits));
        let known_case = match fitting {
            Some((present, _)) if present.is_known || interrupt::requested() => None,
            _ => self.causes.known_case(&form, self.bench.target, self.bench.oracle)?,
        };
        Ok(match (known_case, fitting) {
            (Some(id), _) => Ruling::KnownCase(id.to_owned()),
            (None, Some((present, trigger))) => Ruling::Defect { present, trigger, failure: shrunk },
            (None, None) => Ruling::New { shrunk, original: original.into() },
        })
    }

    /// A defect that is no race can still show on one schedule only. Then the same operators, with one left out or
    /// forced into an order, give the very same wrong answer every time.
    fn steadied(&self, original: &Failure) -> Result<Option<Failure>> {
        let allowed = self.bench.oracle.allowed(&original.sample.scenario(), self.bench.storage)?;
        // Even the one right error may race with a wrong one.
        if allowed.is_ok_and(|allowed| matches!(&allowed.executions[..], [only] if only.result.is_ok())) {
            return Ok(None);
        }
        let gives_the_same = |sample: &Sample| -> Result<Option<Failure>> {
            Ok(self.bench.fails(sample)?.filter(|found| found.mismatch.actual == original.mismatch.actual))
        };
        for variant in edit::with_fewer_schedules(&original.sample) {
            if gives_the_same(&variant)?.is_some()
                && let Some(steady) = gives_the_same(&variant)?
            {
                return Ok(Some(steady));
            }
        }
        Ok(None)
    }

    /// A failure that does not repeat can only have the cause of a defect that is itself a race.
    fn by_known_race(&self, mut failure: Failure) -> Result<Ruling> {
        let allowed = self.bench.oracle.allowed(&failure.sample.scenario(), self.bench.storage)?;
        let mut traits = failure.traits();
        for execution in allowed.into_iter().flat_map(|allowed| allowed.executions) {
            let outcome = execution.result.map(Into::into);
            traits.extend(traits::of_outcome(&outcome));
            failure.right.get_or_insert(outcome);
        }
        Ok(match self.by_taking_out(&failure, &traits, |trigger| trigger.racy)? {
            Some((present, trigger)) => Ruling::Defect { present, trigger, failure },
            None => Ruling::Intermittent(failure),
        })
    }

    fn triggers(&self) -> impl Iterator<Item = (Present, &'static Trigger)> {
        let defects = self.causes.defects.iter();
        defects.flat_map(|&present| present.defect.triggers.iter().map(move |trigger| (present, trigger)))
    }
}

impl Failure {
    /// As [`traits`](Self::traits), leaving out what only the operators before the last one have.
    fn traits_at_last_operator(&self) -> traits::Traits {
        let mut found = traits::of_values(&self.sample);
        let earlier = edit::operator_names(&self.sample).into_iter().rev().skip(1);
        let last_alone = edit::without_operators(&self.sample, earlier);
        found.retain(|name| !name.starts_with(traits::SCRIPT));
        found.extend(script::traits(&last_alone));
        found.extend(self.sample.operators().last().into_iter().flat_map(traits::of_operator));
        found.extend(self.right.iter().flat_map(traits::of_outcome));
        found
    }
}

fn blames(error: &Error) -> Option<&str> {
    if let Error::Execute { operator, .. } = error { Some(operator) } else { None }
}
