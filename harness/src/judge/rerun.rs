//! Running a case again, to learn who is to blame for a death and whether a failure repeats.
//!
//! A rerun can add to what was seen, and never takes it back: a failure that does not repeat is how a race looks.

use std::collections::BTreeSet;

use anyhow::Result;

use super::run::{Runner, Seen, Slot};
use super::shipped;
use crate::engine::Death;
use crate::model::{CaseResult, Circumstances, Evidence, Incident, Observation, Status, Trial};
use crate::support::parallel;

/// The most surprises of one run that are run again. Each takes a new process, and a broken engine has hundreds.
const MOST_RERUN: usize = 32;
/// How often a failure that does not repeat at once is run again.
pub(crate) const RERUNS: usize = 5;

impl Runner<'_> {
    /// An engine can die some time after it has answered, so the jobs just before a death are each run alone.
    pub(super) fn blame_deaths(&self, slots: &mut [Slot], incidents: &mut Vec<Incident>) -> Result<()> {
        let position = |number: u64| usize::try_from(number).ok()?.checked_sub(1);
        let suspects = self.driver.finish()?.into_iter().filter_map(position);
        let suspects: Vec<usize> =
            suspects.filter(|&at| slots.get(at).is_some_and(|slot| slot.seen.is_some())).collect();
        // These mostly wait, to see whether the process dies, so more can run than there are cores.
        let alone = parallel::map(&suspects, 2 * self.jobs, |&at| self.observe(at, &slots[at], true))?;
        let mut culprits = BTreeSet::new();
        for (at, alone) in suspects.into_iter().zip(alone) {
            let first = slots[at].seen.as_ref().expect("a suspect has run");
            // The death belongs to the first run as well, whatever it answered before it.
            if alone.circumstances.has_died {
                culprits.insert(at);
                slots[at].seen = Some(alone);
            } else if first.result.failure.is_none() && alone.result.failure.is_some() {
                slots[at].seen = Some(Seen { is_settled: false, ..alone });
            }
        }
        for death in self.driver.deaths() {
            let is_culprit = |trial: &Trial| position(trial.number).is_some_and(|at| culprits.contains(&at));
            if !death.repeated && !death.suspects.iter().any(|trial| is_culprit(trial)) {
                let in_hand = death.in_hand.as_ref().and_then(|trial| position(trial.number));
                incidents.extend(self.unexplained(&death, in_hand, slots, incidents.len() < MOST_RERUN)?);
            }
        }
        Ok(())
    }

    /// A death is the intermittent failure of the case in hand only if that kills the engine again, or if the baseline
    /// holds it as flaky. Otherwise no case is blamed, so that none gets an entry that it does not deserve.
    fn unexplained(
        &self,
        death: &Death,
        in_hand: Option<usize>,
        slots: &mut [Slot],
        may_rerun: bool,
    ) -> Result<Option<Incident>> {
        let mut incident = incident(death, |trial| name(slots, trial));
        let Some(at) = in_hand.filter(|&at| at < slots.len()) else { return Ok(Some(incident)) };
        // The driver has made one rerun already.
        let more = vec![at; if may_rerun { RERUNS - 1 } else { 0 }];
        let reruns = parallel::map(&more, 2 * self.jobs, |&at| self.observe(at, &slots[at], true))?;
        incident.evidence.reruns = 1 + reruns.len();
        incident.evidence.repeats = reruns.iter().filter(|seen| seen.circumstances.has_died).count();

        let Slot { case, storage, .. } = slots[at];
        let is_flaky = self.baseline.and_then(|baseline| baseline.entry(&case.id, storage)).is_some_and(|e| e.flaky);
        if incident.evidence.repeats == 0 && !is_flaky {
            return Ok(Some(incident));
        }
        let observation = Observation { runs: vec![death.outcome.clone().into()], ..Observation::default() };
        let mut seen = self.judge(case, storage, Some(observation));
        (seen.result.intermittent, seen.is_settled) = (Some(incident.evidence), true);
        slots[at].seen = Some(seen);
        Ok(None)
    }

    /// Runs alone what neither the baseline nor a known defect explains, to tell whether it is intermittent.
    pub(super) fn rerun_surprises(&self, slots: &mut [Slot]) -> Result<()> {
        let is_surprise = |Seen { result, is_settled, .. }: &Seen| {
            let causes = result.failure.as_ref().map(|failure| shipped::name_all(&[(&result.case, failure)]));
            let is_named = causes.is_some_and(|causes| !causes[0].is_empty());
            matches!(result.status, Status::Fail | Status::Stale) && !is_settled && !is_named
        };
        let surprises = (0..slots.len()).filter(|&at| slots[at].seen.as_ref().is_some_and(is_surprise));
        let surprises: Vec<usize> = surprises.take(MOST_RERUN).collect();
        let settled = parallel::map(&surprises, self.jobs, |&at| self.settle(at, slots))?;
        for (at, settled) in surprises.into_iter().zip(settled) {
            let seen = slots[at].seen.as_mut().expect("a surprise has run");
            (seen.result, seen.is_settled) = (settled, true);
        }
        Ok(())
    }

    /// The result of a case once it is known whether it repeats. Of several runs, the first that failed is kept.
    fn settle(&self, at: usize, slots: &[Slot]) -> Result<CaseResult> {
        let first = slots[at].seen.as_ref().expect("a surprise has run");
        let mut reruns = vec![self.observe(at, &slots[at], true)?];
        if reruns[0].result.failure.is_some() == first.result.failure.is_some() {
            return Ok(first.result.clone());
        }
        while reruns.len() < RERUNS {
            reruns.push(self.observe(at, &slots[at], true)?);
        }
        let failed = if first.result.failure.is_some() { first } else { &reruns[0] };
        let mut result = failed.result.clone();
        result.intermittent = Some(Evidence {
            reruns: reruns.len(),
            repeats: reruns.iter().filter(|seen| seen.result.failure.is_some()).count(),
            ..evidence(&failed.circumstances, |trial| name(slots, trial))
        });
        self.baseline.inspect(|baseline| baseline.apply(&mut result));
        Ok(result)
    }
}

/// What a job of this run was.
fn name(slots: &[Slot], trial: &Trial) -> String {
    match (trial.number as usize).checked_sub(1).and_then(|at| slots.get(at)) {
        Some(slot) => format!("{} ({})", slot.case.id, slot.storage.name()),
        None => "a trial of the engine's features".to_owned(),
    }
}

/// `name` says what an earlier job was.
fn evidence(circumstances: &Circumstances, name: impl Fn(&Trial) -> String) -> Evidence {
    let before = circumstances.before.iter().map(|trial| name(trial)).collect();
    Evidence { reruns: 0, repeats: 0, before, stderr: circumstances.stderr.clone() }
}

/// A death that no job causes when it is run alone.
fn incident(death: &Death, name: impl Fn(&Trial) -> String) -> Incident {
    let what = death.outcome.in_words();
    let when = death.in_hand.as_ref().map_or("after its last job".to_owned(), |job| format!("during {}", name(job)));
    let summary = format!("{when}, the engine {}", what.lines().next().unwrap_or_default());
    Incident { summary, evidence: evidence(&death.circumstances, name) }
}
