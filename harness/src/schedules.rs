//! Every outcome that the reference allows for a job, so that no correct engine is blamed for its schedule.

use anyhow::Result;
use pine_reference::frame::StorageMode;
use pine_reference::operators::ProbeLog;
use pine_reference::{Error, Execution, Profile, Request, limits};

use crate::case::{Alternative, Case, Expect, ExpectedError, ExpectedPhase};
use crate::compare::{self, Mismatch};
use crate::driver::{ReferenceDriver, request_result};
use crate::outcome::Observation;
use crate::protocol::{Job, Reply};

/// What the legal schedules of one request give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allowed {
    /// That of pipeline order comes first.
    pub executions: Vec<Execution>,
    /// False if the search met its bound.
    pub complete: bool,
}

/// How far to search.
#[derive(Clone, Copy, Debug)]
pub enum Search {
    /// One schedule, which is quick, and enough to accept an engine that agrees with it.
    PipelineOrder,
    /// All schedules, within this many states.
    States(usize),
}

impl Default for Search {
    fn default() -> Self {
        Search::States(limits::SCHEDULE_STATES)
    }
}

/// The outcomes of `request` on the job's engine. The job's own steps do not run.
pub fn allowed(reference: &ReferenceDriver, job: &Job, request: &str, search: Search) -> Allowed {
    let loaded = reference.load(job, &ProbeLog::default()).and_then(|loaded| Ok((loaded, Request::parse(request)?)));
    match (loaded, search) {
        (Err(error), _) => Allowed { executions: vec![error.into()], complete: true },
        (Ok(((engine, context), request)), Search::PipelineOrder) => {
            Allowed { executions: vec![engine.execute_in_order(request, &context())], complete: false }
        }
        (Ok(((engine, context), request)), Search::States(most)) => {
            let outcomes = engine.allowed_outcomes(request, &context(), most);
            Allowed { executions: outcomes.allowed, complete: outcomes.complete }
        }
    }
}

impl Allowed {
    /// As a case would expect them: in exact words only where the specification fixes those.
    pub fn alternatives(&self) -> Vec<Alternative> {
        let mut alternatives = Vec::new();
        for execution in &self.executions {
            let alternative = match &execution.result {
                Ok(response) => Alternative::Output(response.clone().into()),
                Err(error) => Alternative::Error(expected_error(error)),
            };
            // `==` would take the two zeros for one.
            let spelling = serde_json::to_string(&alternative).unwrap_or_default();
            alternatives.push((spelling, alternative));
        }
        let mut seen = std::collections::HashSet::new();
        alternatives
            .into_iter()
            .filter_map(|(spelling, alternative)| seen.insert(spelling).then_some(alternative))
            .collect()
    }
}

fn expected_error(error: &Error) -> ExpectedError {
    let in_phase = ExpectedError::new(error.phase().into());
    match error {
        _ if error.wording_is_specified() => ExpectedError { message: Some(error.to_string()), ..in_phase },
        Error::Execute { operator, .. } => ExpectedError { operator: Some(operator.clone()), ..in_phase },
        // What the reference refuses early, an engine may well refuse later.
        _ => ExpectedError::new(ExpectedPhase::Any),
    }
}

/// The outcomes of a case's `data`. `None` if they depend on more than the schedule: on cancellation, or on Close.
pub fn allowed_for(case: &Case, profile: Profile, storage: StorageMode) -> Result<Option<Allowed>> {
    if case.session.as_ref().is_some_and(|session| session.cancel_after_ms.is_some() || session.closed_first) {
        return Ok(None);
    }
    let mut found = None;
    case.run_with(storage, |job| {
        found = Some(allowed(&ReferenceDriver::new(profile), &job, case.data.get(), Search::default()));
        Ok(Observation::default())
    })?;
    Ok(found)
}

/// How a case fails on some legal schedule, if it does. Such a case would be flaky on a correct engine.
pub fn first_unexpected(case: &Case, allowed: &Allowed) -> Option<Mismatch> {
    let job = Job::single(String::new(), String::new());
    allowed.executions.iter().find_map(|execution| {
        // The search keeps no trace of a failed request, and no record of probes or of requests sent.
        let mut expect = Expect::any_of(case.expect.outcomes.clone());
        if execution.result.is_ok() {
            (expect.warnings, expect.snapshots) = (case.expect.warnings.clone(), case.expect.snapshots.clone());
        }
        let reply = Reply { results: vec![request_result(execution.clone())], ..Reply::default() };
        compare::judge_requests(&expect, &Observation::from_reply(&job, reply), [0])
    })
}
