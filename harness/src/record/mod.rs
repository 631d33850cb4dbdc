//! Takes a case's expectation from an engine, for a new case or for one whose behaviour has changed.

mod bless;
mod draft;
mod expectation;
pub(crate) mod reference;
pub(crate) mod spelling;

use anyhow::Result;
pub use bless::{Blessing, bless};
pub use draft::Draft;
use pine_reference::frame::StorageMode;

use self::expectation::Seen;
use crate::case::{Alternative, Case, Expect, ExpectedPhase};
use crate::compare;
use crate::detect::Identity;
use crate::driver::Driver;
use crate::outcome::{Observation, Outcome};

/// An engine, with what it is held to.
pub struct Engine {
    pub driver: Box<dyn Driver>,
    pub identity: Identity,
}

/// An expectation that the engine meets.
struct Recording {
    expect: Expect,
    /// What its author should know.
    warnings: Vec<String>,
}

/// The outcomes to expect, with warnings.
type Outcomes = (Vec<Seen>, Vec<String>);

impl Engine {
    fn is_reference(&self) -> bool {
        self.driver.reference_profile().is_some()
    }

    /// What the case should expect, of the same kind as `like`. The inner error says why nothing can be recorded.
    fn record(&self, case: &Case, like: Option<&Expect>) -> Result<Result<Recording, String>> {
        let mut observed = Vec::new();
        for storage in case.storage_modes() {
            // Alone, since an engine can die after it has answered.
            let observation = case.run_with(storage, |job| self.driver.run_alone(&job))?;
            if let Some(fault) = observation.runs.iter().find_map(|run| disorder(&run.outcome)) {
                return Ok(Err(format!("in {} storage the engine {fault}", storage.name())));
            }
            observed.push((storage, observation));
        }
        let (seen, warnings) = match self.outcomes(case, &observed, like)? {
            Ok(found) => found,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut recorded = case.clone();
        recorded.expect = expectation::build(case, &seen, &observed[0].1, like, self.identity.profile)?;

        for (storage, observation) in &observed {
            let Some(mismatch) = compare::judge(&recorded, observation) else { continue };
            let (first, summary) = (observed[0].0, mismatch.summary());
            return Ok(Err(match *storage == first {
                true => format!("the runs of one session disagree: {summary}"),
                false => {
                    format!("the storage modes disagree: going by {}, {} has {summary}", first.name(), storage.name())
                }
            }));
        }
        Ok(match self.failure(&recorded)? {
            Some(summary) => Err(format!("the outcome changes from run to run: {summary}")),
            None => Ok(Recording { expect: recorded.expect, warnings }),
        })
    }

    /// Only the reference knows what other schedules give, and which wording is unspecified, so its list stands
    /// wherever it admits what the engine did.
    fn outcomes(
        &self,
        case: &Case,
        observed: &[(StorageMode, Observation)],
        like: Option<&Expect>,
    ) -> Result<Result<Outcomes, String>> {
        let own: Vec<&Outcome> = observed
            .iter()
            .flat_map(|(_, observation)| case.judged_requests().map(|request| &observation.runs[request].outcome))
            .collect();
        let alone = vec![Seen::of_engine(own[0], !self.is_reference())];
        let Some(allowed) = reference::allowed(case, self.identity.profile)? else { return Ok(Ok((alone, vec![]))) };
        // Blessing a case of a team's own operator from the reference would throw its expectation away.
        let at_load =
            |old: &Alternative| matches!(old, Alternative::Error(error) if error.phase == ExpectedPhase::Load);
        let shortfall = match self.is_reference() && like.is_none_or(|like| like.outcomes.iter().any(at_load)) {
            true => reference::shortfall(&allowed),
            false => reference::shortfall_or_unknown_type(&allowed),
        };
        if let Some(cause) = shortfall {
            return Ok(match self.is_reference() {
                true => Err(format!("the reference cannot answer for this: {cause}")),
                false => Ok((alone, vec![format!("the reference cannot confirm this: {cause}")])),
            });
        }

        let (alternatives, mut warnings) = (allowed.alternatives(), Vec::new());
        let schedules = alternatives.len();
        if !allowed.complete {
            warnings.push("there are too many schedules to try them all, so the case may be flaky".to_owned());
        }
        let Some(mismatch) = own.iter().find_map(|outcome| compare::judge_outcome(&alternatives, outcome)) else {
            if schedules > 1 {
                warnings.push(format!("the outcome depends on the schedule, so the case accepts any of {schedules}"));
            }
            let own = if self.is_reference() { &[] } else { &own[..] };
            return Ok(Ok((Seen::of_reference(&allowed, own), warnings)));
        };
        if schedules > 1 && like.is_some_and(|like| like.outcomes.len() > 1) {
            let cause = "the reference disagrees, and one run of this engine cannot show what its other schedules give";
            return Ok(Err(format!("{cause}: {}", mismatch.summary())));
        }
        warnings.push(format!("the reference disagrees with this engine: {}", mismatch.summary()));
        if schedules > 1 {
            warnings.push("the outcome depends on the schedule, and the case has just one, so it may be flaky".into());
        }
        Ok(Ok((alone, warnings)))
    }

    /// How the engine fails a case, if it does. The reference has to pass on every legal schedule.
    fn failure(&self, case: &Case) -> Result<Option<String>> {
        match self.driver.reference_profile() {
            Some(profile) => reference::failure(case, profile),
            None => first_failure(case, &*self.driver),
        }
    }
}

fn first_failure(case: &Case, driver: &dyn Driver) -> Result<Option<String>> {
    for storage in case.storage_modes() {
        if let Some(mismatch) = compare::judge(case, &case.run(driver, storage)?) {
            return Ok(Some(mismatch.summary()));
        }
    }
    Ok(None)
}

/// What went wrong, if an outcome is one that no case may expect.
fn disorder(outcome: &Outcome) -> Option<String> {
    Some(match outcome {
        Outcome::Output(output) if is_result(output) => return None,
        Outcome::Error(_) => return None,
        Outcome::Output(_) => "gave a result that is not just common, an object, and items, a list of objects".into(),
        Outcome::Crash(last_words) => format!("crashed: {last_words}"),
        Outcome::TimedOut => "gave no answer in time; see --timeout".into(),
        Outcome::Flooded => "wrote more than the limit".into(),
        Outcome::Malformed(cause) => format!("gave no JSON result: {cause}"),
    })
}

fn is_result(output: &pine_reference::Value) -> bool {
    serde_json::from_str::<Expect>(&format!("{{\"output\": {output}}}")).is_ok()
}
