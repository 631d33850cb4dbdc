//! Holds two runs to each other, and makes the runs of a breach as small as they can be.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::answer::{Answer, Part};
use super::data::{self, MARK, fields, rows};
use super::operator::Setup;
use super::runs::{Breach, Checked, Runs, Seen, Stop};
use crate::judge::Difference;
use crate::model::config::Field;
use crate::support::clock::Stopwatch;

pub(super) const UNSTEADY: &str = "it gives two answers to one request, as one that reads a clock does";
pub(super) const ONCE: &str = "two runs differed once, and not again: a race, or a rare random choice";
/// The most times that two runs which differ are made again.
const ROUNDS: usize = 6;
/// Shrinking ends after this many tries, or the time of this many time-outs.
const TRIES: usize = 40;
const TIMEOUTS: u32 = 5;

impl Runs<'_> {
    /// Where two answers differ, beside what is known to change anyway.
    pub fn differences(&self, a: &Answer, b: &Answer) -> BTreeSet<Part> {
        &a.differences(b, &self.operator.outputs) - &self.unsteady
    }

    /// For each part that differs, the first pair of answers in which it does. The last requests of the runs belong
    /// together, and so do those before them, as far as both have any.
    pub fn pairs<'s>(&self, a: &'s Seen, b: &'s Seen) -> BTreeMap<Part, [&'s Answer; 2]> {
        let count = |seen: &Seen| seen.answers.last().map_or(0, |answer| answer.position);
        let mut found = BTreeMap::new();
        for second in &b.answers {
            let first = a.answers.iter().find(|first| count(a) - first.position == count(b) - second.position);
            for (part, first) in first
                .iter()
                .flat_map(|first| self.differences(first, second).into_iter().map(move |part| (part, *first)))
            {
                found.entry(part).or_insert([first, second]);
            }
        }
        found
    }

    /// Fails if `b` does not answer as `a` does. An operator may read a clock, so the runs take turns: a part counts
    /// only if it stays the same in `a`, and differs again in `b`.
    pub fn compare(&self, a: &Setup, b: &Setup) -> Checked {
        let (first, second) = (self.once(a)?, self.once(b)?);
        let (mut suspects, mut repeats) = (self.pairs(&first, &second), 0);
        if suspects.is_empty() {
            return Ok(());
        }
        for round in 0..ROUNDS {
            // A rare random choice must get as many chances in `a` as it had in `b`.
            let control = self.play(&Setup { audit: if round == 0 { b.audit } else { a.audit }, ..a.clone() })?;
            let unsteady = self.pairs(&first, &control);
            suspects.retain(|part, _| !unsteady.contains_key(part));
            if suspects.is_empty() || unsteady.keys().any(|part| !matches!(part, Part::Field(_))) {
                return Err(Stop::Skipped(UNSTEADY.to_owned()));
            }
            if repeats == 2 {
                break;
            }
            repeats += usize::from(self.pairs(&first, &self.play(b)?).keys().any(|part| suspects.contains_key(part)));
        }
        if repeats == 0 { Err(Stop::NotJudged(ONCE.to_owned())) } else { differ([a, b], suspects) }
    }

    /// Fails at the first answer of a run in which `fault` finds one.
    pub fn inspect(
        &self,
        setup: &Setup,
        test: super::runs::Test,
        fault: impl Fn(&Answer) -> Option<(Difference, String)>,
    ) -> Checked {
        match self.once(setup)?.answers.iter().find_map(fault) {
            Some((difference, shown)) => Err(Stop::broken(difference, vec![(setup.clone(), shown)], Some(test))),
            None => Ok(()),
        }
    }

    /// Takes out requests, then fields that the operator does not declare, then rows, while it has tries and time left.
    pub fn shrink(&self, mut breach: Breach) -> anyhow::Result<Breach> {
        let (Some(test), start) = (breach.test, Stopwatch::start()) else { return Ok(breach) };
        let mut tries = 0;
        for what in [Cut::Requests, Cut::Fields, Cut::Rows] {
            let setups = |breach: &Breach| Vec::from_iter(breach.runs.iter().map(|(setup, _)| setup.clone()));
            let (mut size, mut from) = (self.count(what, &setups(&breach)).div_ceil(2), 0);
            while size > 0 && tries < TRIES && start.elapsed() < self.timeout().saturating_mul(TIMEOUTS) {
                let mut smaller = setups(&breach);
                let count = self.count(what, &smaller);
                if from >= count {
                    (size, from) = (size.min(count + 1) / 2, 0);
                    continue;
                }
                tries += 1;
                // From the end, since the plainest requests come first.
                self.cut(what, &mut smaller, (count - from).saturating_sub(size)..count - from);
                match if smaller.iter().any(|setup| setup.requests.is_empty()) { Ok(()) } else { test(self, &smaller) }
                {
                    Err(Stop::Broken(new)) if new.mismatch.summary() == breach.mismatch.summary() => breach = *new,
                    Err(Stop::Error(error)) => return Err(error),
                    _ => from += size,
                }
            }
        }
        Ok(breach)
    }

    fn count(&self, what: Cut, setups: &[Setup]) -> usize {
        let last = &setups[setups.len() - 1].requests;
        match what {
            // If the first run is the last request alone, that one stays.
            Cut::Requests => last.len() - usize::from(setups[0].requests.len() < last.len()),
            Cut::Fields => self.undeclared(last).len(),
            Cut::Rows => last.iter().map(|request| rows(request).len()).max().unwrap_or(0),
        }
    }

    fn cut(&self, what: Cut, setups: &mut [Setup], range: Range<usize>) {
        let last = setups[setups.len() - 1].requests.clone();
        for Setup { requests, .. } in setups {
            match what {
                Cut::Requests if requests.len() == last.len() => _ = requests.drain(range.clone()),
                Cut::Requests => {}
                Cut::Fields => {
                    for field in &self.undeclared(&last)[range.clone()] {
                        requests.iter_mut().for_each(|request| data::remove(request, field));
                    }
                }
                Cut::Rows => {
                    for rows in requests.iter_mut().filter_map(|request| request["items"].as_array_mut()) {
                        rows.drain(range.start.min(rows.len())..range.end.min(rows.len()));
                    }
                }
            }
        }
    }

    /// The fields of some requests that are no inputs of the operator.
    pub fn undeclared(&self, requests: &[Value]) -> Vec<Field> {
        let all = BTreeSet::from_iter(requests.iter().flat_map(fields));
        all.into_iter().filter(|field| field.name != MARK && !self.operator.inputs.contains(field)).collect()
    }
}

#[derive(Clone, Copy)]
enum Cut {
    Requests,
    Fields,
    Rows,
}

fn differ([a, b]: [&Setup; 2], pairs: BTreeMap<Part, [&Answer; 2]>) -> Checked {
    // A field says more than the outcome, which may differ only on an odd request.
    let Some((part, [first, second])) = pairs.last_key_value() else { return Ok(()) };
    let difference =
        Difference::new(&part.name(), format!("the same as {}", a.label), format!("something else {}", b.label));
    let test = |runs: &Runs, setups: &[Setup]| {
        let (first, second) = (runs.once(&setups[0])?, runs.play(&setups[1])?);
        differ([&setups[0], &setups[1]], runs.pairs(&first, &second))
    };
    let shown = |setup: &Setup, answer: &Answer| match setup.requests.len() {
        1 => (setup.clone(), format!("gives {}", answer.in_words())),
        _ => (setup.clone(), format!("request {} gives {}", answer.position + 1, answer.in_words())),
    };
    Err(Stop::broken(difference, vec![shown(a, first), shown(b, second)], Some(test)))
}
