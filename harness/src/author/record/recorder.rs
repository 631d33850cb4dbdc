//! Runs a scenario on an engine, and works out what a case may expect of it.

use anyhow::Result;
use pine_reference::frame::StorageMode;
use pine_reference::{Profile, Shortfall};

use super::expectation::{self, Seen};
use super::tolerance;
use crate::author::confirm::{played_failure, reference_failure};
use crate::engine::{Target, play_alone};
use crate::judge::{CannotTell, Oracle, compare};
use crate::model::{Expect, Observation, Outcome, Scenario, is_result};

/// An engine to record from, with the oracle that says what else is right.
pub struct Recorder<'a> {
    pub(super) engine: &'a Target,
    pub(super) oracle: Oracle,
}

/// An expectation that the engine meets.
pub(super) struct Recording {
    pub expect: Expect,
    /// What its author should know.
    pub warnings: Vec<String>,
}

/// The outcomes to expect.
struct Outcomes {
    seen: Vec<Seen>,
    warnings: Vec<String>,
    /// Whether they are all that the oracle allows, so that the reference need not run again to confirm them.
    are_all: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(engine: &'a Target, oracle: &Oracle) -> Self {
        Self { engine, oracle: oracle.under(engine.identity.profile) }
    }

    pub(super) fn is_reference(&self) -> bool {
        self.engine.driver.reference_profile().is_some()
    }

    /// What a case should expect. `old` is the expectation that it replaces, with the profiles that it holds in. The
    /// inner error says why nothing can be recorded.
    pub(super) fn record(
        &self,
        scenario: &Scenario,
        old: Option<(&Expect, &[Profile])>,
    ) -> Result<Result<Recording, String>> {
        let mut observed = Vec::new();
        for storage in scenario.storage_modes() {
            // Alone, since an engine can die after it has answered.
            let observation = play_alone(scenario, storage, &*self.engine.driver)?;
            if let Some(fault) = observation.runs.iter().find_map(|run| disorder(&run.outcome)) {
                return Ok(Err(format!("in {} storage the engine {fault}", storage.name())));
            }
            observed.push((storage, observation));
        }
        let mut oracle = old.map_or(self.oracle.clone(), |old| self.oracle.for_author_of(old.0));
        let mut found = self.outcomes(scenario, &observed, &oracle, old.map(|old| old.0))?;
        if found.is_err() && old.is_none() {
            oracle.tolerance = tolerance::needed(scenario, &oracle, &observed[0].1.runs[0].outcome)?;
            if !oracle.tolerance.is_empty() {
                found = self.outcomes(scenario, &observed, &oracle, None)?;
            }
        }
        let Outcomes { seen, mut warnings, are_all } = match found {
            Ok(found) => found,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let expect = match old {
            None => {
                warnings.extend(tolerance::warning(&oracle.tolerance));
                // What an engine writes to Redis is as much its answer as the result is. A failed request may or may
                // not have run the operators that are independent of the one that failed.
                let has_result = matches!(observed[0].1.runs[0].outcome, Outcome::Output(_));
                let writes = scenario.writes_to_redis() && seen.len() == 1 && has_result;
                Expect {
                    tolerance: oracle.tolerance,
                    redis: writes.then(|| observed[0].1.redis.clone()),
                    ..expectation::fresh(seen)
                }
            }
            Some((old, profiles)) => {
                let elsewhere = self.in_other_profiles(scenario, old, profiles)?;
                expectation::like(old, &seen, &elsewhere, &scenario.session, &observed[0].1)
            }
        };

        for (storage, observation) in &observed {
            let judged = scenario.session.judged_requests();
            let Some(mismatch) = compare::judge_requests(&expect, observation, judged) else { continue };
            let (first, summary) = (observed[0].0, mismatch.summary());
            return Ok(Err(match *storage == first {
                true => format!("the runs of one session disagree: {summary}"),
                false => {
                    format!("the storage modes disagree: going by {}, {} has {summary}", first.name(), storage.name())
                }
            }));
        }
        let is_certain = are_all && self.is_reference() && old.is_none();
        Ok(match if is_certain { None } else { self.failure(scenario, &expect)? } {
            Some(summary) => Err(format!("the outcome changes from run to run: {summary}")),
            None => Ok(Recording { expect, warnings }),
        })
    }

    /// Only the oracle knows what other schedules give, and which wording is unspecified, so its list stands wherever
    /// it admits what the engine did.
    fn outcomes(
        &self,
        scenario: &Scenario,
        observed: &[(StorageMode, Observation)],
        oracle: &Oracle,
        old: Option<&Expect>,
    ) -> Result<Result<Outcomes, String>> {
        let mut own: Vec<&Outcome> = Vec::new();
        for (_, observation) in observed {
            own.extend(scenario.session.judged_requests().map(|request| &observation.runs[request].outcome));
        }
        let alone = |warnings| {
            let seen = vec![Seen::of_engine(own[0], !self.is_reference())];
            Ok(Ok(Outcomes { seen, warnings, are_all: false }))
        };
        let allowed = match oracle.allowed(scenario, observed[0].0)? {
            Ok(allowed) => allowed,
            Err(CannotTell::Timing | CannotTell::NeedsServer) => return alone(Vec::new()),
            Err(CannotTell::Reference(open @ (Shortfall::Unspecified(_) | Shortfall::UnspecifiedLua(_)))) => {
                return Ok(Err(format!("a right engine could fail the case: {open}")));
            }
            Err(cause) if self.is_reference() => {
                let cure = match cause {
                    CannotTell::TooManySchedules => "put independent operators in order with `sources`",
                    CannotTell::Reference(Shortfall::UnknownOperator(_) | Shortfall::Unsupported(_)) => {
                        "record it from an engine that has it, with --cli, --adapter or --server, or try the pipeline \
                         with stand-ins, with `pine-conform verify`"
                    }
                    _ => "record it from an engine, with --cli, --adapter or --server",
                };
                return Ok(Err(format!("the reference cannot answer for this: {cause}; {cure}")));
            }
            Err(cause) => return alone(vec![format!("the reference cannot confirm this: {cause}")]),
        };

        let alternatives = allowed.alternatives();
        let schedules = alternatives.len();
        let Some(mismatch) =
            own.iter().find_map(|outcome| compare::judge_within(&oracle.tolerance, &alternatives, outcome))
        else {
            let several = format!("the outcome depends on the schedule, so the case accepts any of {schedules}");
            let seen = Seen::of_reference(&allowed, if self.is_reference() { &[] } else { &own[..] });
            return Ok(Ok(Outcomes {
                seen,
                warnings: Vec::from_iter((schedules > 1).then_some(several)),
                are_all: true,
            }));
        };
        if schedules > 1 && old.is_some_and(|old| old.outcomes.len() > 1) {
            let cause = "the reference disagrees, and one run of this engine cannot show what its other schedules give";
            return Ok(Err(format!("{cause}: {}", mismatch.summary())));
        }
        let mut warnings = vec![format!("the reference disagrees with this engine: {}", mismatch.summary())];
        if schedules > 1 {
            warnings.push("the outcome depends on the schedule, and the case has just one, so it may be flaky".into());
        }
        alone(warnings)
    }

    /// The outcomes in a case's other profiles, for which some of its alternatives may be there.
    fn in_other_profiles(&self, scenario: &Scenario, old: &Expect, profiles: &[Profile]) -> Result<Vec<Seen>> {
        let mut seen = Vec::new();
        for &other in profiles.iter().filter(|&&other| other != self.oracle.profile && old.outcomes.len() > 1) {
            let allowed = self.oracle.under(other).for_author_of(old).allowed(scenario, scenario.storage_modes()[0])?;
            seen.extend(allowed.iter().flat_map(|allowed| Seen::of_reference(allowed, &[])));
        }
        Ok(seen)
    }

    /// How the engine fails an expectation, if it does.
    pub(super) fn failure(&self, scenario: &Scenario, expect: &Expect) -> Result<Option<String>> {
        match self.is_reference() {
            true => reference_failure(&self.oracle, scenario, expect),
            false => played_failure(&*self.engine.driver, scenario, expect),
        }
    }
}

/// What went wrong, if an outcome is one that no case may expect.
fn disorder(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Output(output) if !is_result(output) => {
            Some("gave a result that is not just common, an object, and items, a list of objects".into())
        }
        _ => (!outcome.is_orderly()).then(|| outcome.in_words()),
    }
}
