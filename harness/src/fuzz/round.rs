//! What one round has in it, and what comes of it.

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::bench::Failure;
use super::findings::{Origin, Subject};
use super::generate::Sample;
use super::reach::Reach;
use super::summary::Summary;
use super::traits::{self, Traits};
use super::triage::Ruling;
use crate::judge::{CannotTell, Verdict};
use crate::model::{Observation, Outcome, Scenario};

#[derive(Default)]
pub(super) struct Round {
    /// These describe the first target's sample.
    traits: Traits,
    operators: usize,
    rows: usize,
    requests: usize,
    rows_in_requests: usize,
    pub is_success: bool,
    pub reach: Option<Reach>,
    pub doubts: Vec<CannotTell>,
    pub rulings: Vec<(Origin, Ruling)>,
}

impl Round {
    pub fn measure(&mut self, sample: &Sample, storage: StorageMode) {
        self.traits = traits::of(sample, storage);
        (self.operators, self.rows) = (sample.operators().count(), sample.rows().count());
        for request in sample.request_places().iter().filter_map(|place| sample.json.pointer(place)) {
            self.requests += 1;
            self.rows_in_requests += request["items"].as_array().map_or(0, Vec::len);
        }
    }

    /// Judges each answer, as far as the first that is wrong. Those after it may be wrong only as a consequence.
    pub fn judge(
        &mut self,
        subject: &Subject,
        origin: Origin,
        sample: &Sample,
        scenario: &Scenario,
        observation: Observation,
    ) -> Result<()> {
        let (before, beside) = (&scenario.session.before, &scenario.session.beside);
        let requests = before.iter().map(|other| other.get()).chain([&*scenario.request]);
        let requests = requests.chain(beside.iter().map(|other| other.get()));
        // A death has no place among the requests, so it is put down to all of them.
        let first = if observation.circumstances.has_died { before.len() } else { 0 };
        for (position, (request, run)) in requests.zip(&observation.runs).enumerate().skip(first) {
            let alone = Scenario { request: request.into(), ..scenario.clone() };
            let verdict = subject.oracle.judge_run(&alone, origin.storage, run)?;
            if origin.subject == 0 && position == 0 {
                self.is_success = match &verdict {
                    Verdict::Wrong(mismatch) => mismatch.expected.get("output").as_map().is_some(),
                    _ => matches!(run.outcome, Outcome::Output(_)),
                };
            }
            match verdict {
                Verdict::Allowed => {}
                Verdict::CannotTell(doubt) => self.doubts.push(doubt),
                Verdict::Wrong(mismatch) => {
                    let (sample, circumstances) = (sample.judging(position), observation.circumstances.clone());
                    let failure = Failure { sample, mismatch, right: None, circumstances };
                    let rulings = subject.triage(origin.storage).rule(failure)?;
                    self.rulings.extend(rulings.into_iter().map(|ruling| (origin, ruling)));
                    break;
                }
            }
        }
        Ok(())
    }
}

impl Summary {
    pub(super) fn count(&mut self, round: &Round) {
        self.rounds += 1;
        self.successes += u64::from(round.is_success);
        self.operators += round.operators as u64;
        self.rows += round.rows as u64;
        self.requests += round.requests as u64;
        self.rows_in_requests += round.rows_in_requests as u64;
        let band = |size: usize, bounds: &[usize]| bounds.iter().copied().find(|&bound| size <= bound).unwrap_or(size);
        *self.rounds_by_rows.entry(band(round.rows, &[12, 64, 256, 1024, 4096, 8192])).or_default() += 1;
        *self.rounds_by_operators.entry(band(round.operators, &[6, 12, 24, 48])).or_default() += 1;
        round.reach.iter().for_each(|reach| self.pipeline.get_or_insert_default().add(reach));
        for doubt in &round.doubts {
            self.undecided += 1;
            *self.undecided_by_reason.entry(doubt.to_string()).or_default() += 1;
        }
        for name in round.traits.iter().filter(|name| !name.starts_with(traits::SCRIPT)) {
            *self.reached.entry(name.clone()).or_default() += 1;
        }
    }
}
