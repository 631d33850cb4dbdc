//! The one place that asks the reference what a scenario may give.
//!
//! Independent operators may run in any order, so several answers can be right. No engine is blamed for its schedule,
//! nor for something that the reference does not know.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use pine_reference::frame::StorageMode;
use pine_reference::{
    Context, Engine, Error, Execution, ProbeLog, Profile, Request, Row, ScriptRuns, SearchEnd, Shortfall, Value,
    Witness, limits,
};

use super::allowed::{Allowed, expect_of, unexpected};
use super::cannot_tell::CannotTell;
use super::compare::{self, Mismatch};
use crate::engine::{ReferenceDriver, StandIn, TimeLimit, play, run_of};
use crate::model::{
    Alternative, Expect, ExpectedPhase, Feature, Identity, Observation, Outcome, Run, Scenario, Tolerance,
};
use crate::support::interrupt;

/// Says what the specification allows, by running the reference on every schedule that can matter.
#[derive(Clone)]
#[non_exhaustive]
pub struct Oracle {
    /// The profile that it answers for.
    pub profile: Profile,
    /// How long one question may take.
    pub timeout: Duration,
    /// Whether warnings and snapshots are judged too. Only an adapter shows them.
    pub with_extras: bool,
    /// Whether an operator type that the reference lacks is a mistake, which every engine must refuse. Otherwise it may
    /// be a team's own.
    pub knows_every_type: bool,
    /// The fields whose last digits may depend on the engine.
    pub tolerance: Tolerance,
    /// Hears how many different outcomes a search has found so far.
    pub progress: Option<Arc<dyn Fn(usize) + Send + Sync>>,
    /// The operators whose `debug` the harness has turned on. Only the values that they read are judged.
    pub(crate) our_snapshots: Vec<String>,
}

/// What the oracle makes of an engine's answer.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// Some legal schedule gives it.
    Allowed,
    /// None does. This compares it with the closest.
    Wrong(Mismatch),
    /// It may be right or wrong.
    CannotTell(CannotTell),
}

/// The oracle for one config.
pub(crate) struct Loaded {
    oracle: Oracle,
    reference: Reference,
    setup: Option<pine_reference::Setup>,
}

enum Reference {
    Ready { engine: Box<Engine>, context: Box<dyn Fn() -> Context>, _services: Option<StandIn> },
    Refused(Error),
    CannotTell(CannotTell),
}

impl Oracle {
    /// With a minute for each question, and judging outcomes only.
    pub fn new(profile: Profile) -> Self {
        let (timeout, tolerance) = (Duration::from_secs(60), Tolerance::new());
        Self {
            profile,
            timeout,
            with_extras: false,
            knows_every_type: false,
            tolerance,
            progress: None,
            our_snapshots: Vec::new(),
        }
    }

    /// The oracle that judges all that an engine shows.
    pub(crate) fn for_engine(identity: &Identity, timeout: Duration) -> Self {
        Self { timeout, with_extras: identity.features.contains(&Feature::Adapter), ..Self::new(identity.profile) }
    }

    /// The same oracle for another profile.
    #[must_use]
    pub fn under(&self, profile: Profile) -> Self {
        Self { profile, ..self.clone() }
    }

    /// The same oracle, for a question whose author expects `expect`. One who expects a load error has named an unknown
    /// type on purpose.
    pub(crate) fn for_author_of(&self, expect: &Expect) -> Self {
        let at_load = |one: &Alternative| matches!(one, Alternative::Error(e) if e.phase == ExpectedPhase::Load);
        Self {
            knows_every_type: expect.outcomes.iter().any(at_load),
            tolerance: expect.tolerance.clone(),
            ..self.clone()
        }
    }

    /// Lists every outcome of the scenario's request. The outer error means that the command cannot go on.
    pub fn allowed(&self, scenario: &Scenario, storage: StorageMode) -> Result<Result<Allowed, CannotTell>> {
        let mut executions = Vec::new();
        let doubt = self.search(scenario, storage, &[], &mut |execution| {
            executions.push(execution);
            ControlFlow::Continue(())
        })?;
        Ok(doubt.map_or(Ok(Allowed { executions }), Err))
    }

    /// Judges what an engine did. The search ends at the first schedule that gives the engine's answer.
    pub fn judge(&self, scenario: &Scenario, storage: StorageMode, observation: &Observation) -> Result<Verdict> {
        let mut verdict = Verdict::Allowed;
        // A crash is a failure even in a request whose result is not judged.
        let disorderly = observation.runs.iter().position(|run| !run.outcome.is_orderly());
        for request in disorderly.into_iter().chain(scenario.session.judged_requests()) {
            match self.judge_run(scenario, storage, &observation.runs[request])? {
                Verdict::Allowed => {}
                Verdict::Wrong(mismatch) => return Ok(Verdict::Wrong(mismatch)),
                doubt => verdict = doubt,
            }
        }
        Ok(verdict)
    }

    /// As [`judge`](Self::judge), for one run of the scenario's request.
    pub(crate) fn judge_run(&self, scenario: &Scenario, storage: StorageMode, run: &Run) -> Result<Verdict> {
        self.load(scenario, storage)?.judge(&scenario.request, run, None)
    }

    /// What the reference gives if operators run in pipeline order, unless it cannot tell.
    pub(crate) fn in_pipeline_order(&self, scenario: &Scenario, storage: StorageMode) -> Result<Option<Execution>> {
        let mut first = None;
        self.search(scenario, storage, &[], &mut |execution| {
            first = Some(execution);
            ControlFlow::Break(())
        })?;
        Ok(first)
    }

    /// How an expectation fails on some legal schedule, if it does. A case that has it would be flaky on a right engine.
    pub fn admits(&self, scenario: &Scenario, storage: StorageMode, expect: &Expect) -> Result<Verdict> {
        let mut found = None;
        let doubt = self.for_author_of(expect).search(scenario, storage, &[], &mut |execution| {
            found = unexpected(expect, &execution);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found.map(Verdict::Wrong).or(doubt.map(Verdict::CannotTell)).unwrap_or(Verdict::Allowed))
    }

    /// Each set of Recalls that may run in any order, by name. Empty if the reference cannot load the config.
    pub(crate) fn unordered_recalls(&self, scenario: &Scenario) -> Result<Vec<Vec<String>>> {
        let (job, _services) = play::prepare(scenario, scenario.storage_modes()[0])?;
        let limit = TimeLimit::from_now(Some(self.timeout));
        let loaded = ReferenceDriver::new(self.profile).load(&job, &ProbeLog::default(), &limit);
        Ok(loaded.map(|(engine, _)| engine.unordered_appenders()).unwrap_or_default())
    }

    /// Gives `visit` each outcome until it has had enough, and then says why there may be others, if there may.
    /// Operators in `prefer` are first tried in that order.
    pub(crate) fn search(
        &self,
        scenario: &Scenario,
        storage: StorageMode,
        prefer: &[String],
        visit: &mut dyn FnMut(Execution) -> ControlFlow<()>,
    ) -> Result<Option<CannotTell>> {
        self.load(scenario, storage)?.search(&scenario.request, prefer, None, visit)
    }

    /// Loads a scenario's config, for questions about any number of requests. They share one time-out.
    pub(crate) fn load(&self, scenario: &Scenario, storage: StorageMode) -> Result<Loaded> {
        let is_timed = scenario.session.cancel_after_ms.is_some() || scenario.session.closed_first;
        // The search is of one request, and knows nothing of what others write.
        let shares_redis = scenario.has_several_requests() && scenario.writes_to_redis();
        let mut setup = None;
        let reference = if is_timed || shares_redis {
            Reference::CannotTell(CannotTell::Timing)
        } else if scenario.flags.is_some() {
            Reference::CannotTell(CannotTell::Flags)
        } else if scenario.session.http.is_some() {
            Reference::CannotTell(CannotTell::NeedsServer)
        } else {
            let (job, services) = play::prepare(scenario, storage)?;
            let limit = TimeLimit::from_now(Some(self.timeout));
            let setup = setup.insert(ReferenceDriver::new(self.profile).setup(&job, &limit));
            match ReferenceDriver::new(self.profile).load(&job, &ProbeLog::default(), &limit) {
                Ok((engine, context)) => {
                    let runs = scenario.has_several_requests().then(ScriptRuns::default);
                    let context = Box::new(move || match &runs {
                        Some(runs) => context().with_script_runs(runs),
                        None => context(),
                    });
                    Reference::Ready { engine: engine.into(), context, _services: services }
                }
                Err(refusal) => Reference::Refused(setup.refusal(refusal)),
            }
        };
        Ok(Loaded { oracle: self.clone(), reference, setup })
    }

    fn expect_of(&self, execution: &Execution) -> Expect {
        Expect { tolerance: self.tolerance.clone(), ..expect_of(execution, self.with_extras) }
    }

    fn shortfall(&self, execution: &Execution) -> Option<Shortfall> {
        execution.shortfall().filter(|found| !(self.knows_every_type && matches!(found, Shortfall::UnknownOperator(_))))
    }
}

impl Loaded {
    /// Judges one run of a request. The search ends at the first schedule that gives the engine's answer.
    pub fn judge(&self, request: &str, run: &Run, witness: Option<&Arc<Witness>>) -> Result<Verdict> {
        let (mut is_allowed, mut mismatches, ours) = (false, Vec::new(), &self.oracle.our_snapshots);
        let (mut run, mut without_rows) = (Cow::Borrowed(run), Vec::new());
        for operator in ours {
            let input = run.snapshots.get(operator).unwrap_or(&Value::Nil).get("input");
            // Java shows no rows. That must not fail a run for which the user asked no snapshot.
            without_rows.extend(input.get("items").as_list().is_none().then_some(operator));
            let read = values_read(input);
            run.to_mut().snapshots.insert(operator.clone(), read.into());
        }
        let doubt = self.search(request, &order_of_recalls(&run.outcome), witness, &mut |execution| {
            let mut expect = self.oracle.expect_of(&execution);
            for (operator, sides) in expect.snapshots.iter_mut().filter(|(operator, _)| ours.contains(operator)) {
                let only_common = Value::map([("common", sides["input"].get("common").clone())]);
                *sides = values_read(if without_rows.contains(&operator) { &only_common } else { &sides["input"] });
            }
            match compare::judge_run(&expect, &run) {
                None => is_allowed = true,
                Some(mismatch) => mismatches.push(mismatch),
            }
            // No schedule gives a crash.
            if is_allowed || !run.outcome.is_orderly() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let doubt = match (doubt, &run.outcome) {
            (Some(CannotTell::Reference(Shortfall::UnspecifiedLua(open))), Outcome::Error(error))
                if !mismatches.is_empty() =>
            {
                self.excuse_for(request, &error.message, &open.operator)
            }
            (doubt, _) => doubt,
        };
        let closest = mismatches.into_iter().min_by_key(Mismatch::distance);
        Ok(match (is_allowed, doubt, closest) {
            (true, ..) => Verdict::Allowed,
            (false, Some(doubt), _) => {
                compare::disorder(&run.outcome).map_or(Verdict::CannotTell(doubt), Verdict::Wrong)
            }
            (false, None, closest) => Verdict::Wrong(closest.expect("a search with no doubt has an outcome")),
        })
    }

    /// A script's open choices excuse an error only if some way of making them fails in the same place.
    fn excuse_for(&self, request: &str, message: &str, script: &str) -> Option<CannotTell> {
        let Reference::Ready { engine, context, .. } = &self.reference else { return None };
        let named = message.strip_prefix("operator \"").and_then(|rest| rest.split_once("\": "));
        let (operator, words) = named.unwrap_or((script, message));
        // As in `<string>:3: attempt to call nil`.
        let line = words.lines().next()?.split(':').skip(1).find_map(|part| part.parse().ok());
        engine.may_fail(&Request::parse(request).ok()?, &context(), operator, line).map(CannotTell::Reference)
    }

    fn search(
        &self,
        request: &str,
        prefer: &[String],
        witness: Option<&Arc<Witness>>,
        visit: &mut dyn FnMut(Execution) -> ControlFlow<()>,
    ) -> Result<Option<CannotTell>> {
        let (oracle, mut doubt, mut found) = (&self.oracle, None, 0);
        let mut has_enough = false;
        let mut screen = |execution: Execution| {
            found += 1;
            oracle.progress.iter().for_each(|progress| progress(found));
            match oracle.shortfall(&execution) {
                Some(shortfall) => {
                    doubt = Some(CannotTell::Reference(shortfall));
                    ControlFlow::Break(())
                }
                None => {
                    let flow = visit(execution);
                    has_enough = flow.is_break();
                    flow
                }
            }
        };
        match (&self.reference, Request::parse(request)) {
            (Reference::CannotTell(reason), _) => return Ok(Some(reason.clone())),
            (Reference::Refused(refusal), _) => _ = screen(refusal.clone().into()),
            (_, Err(refusal)) => _ = screen(refusal.into()),
            (Reference::Ready { engine, context, .. }, Ok(request)) => {
                let context = || witness.map_or_else(context, |witness| context().with_witness(witness.clone()));
                let end = engine.search(request.clone(), &context(), prefer, limits::SCHEDULE_STATES, &mut screen);
                if end == SearchEnd::OutOfBudget {
                    let out_of_time = CannotTell::Reference(Shortfall::OutOfTime);
                    doubt = Some(if found == 0 { out_of_time } else { CannotTell::TooManySchedules });
                } else if end == SearchEnd::Complete {
                    let agree =
                        |usual: &_, other: &_| compare::judge_run(&oracle.expect_of(usual), &run_of(other)).is_none();
                    doubt = engine.unspecified_ground(&request, &context(), &agree).map(CannotTell::Reference);
                }
            }
        }
        let is_complete = matches!(doubt, None | Some(CannotTell::Reference(Shortfall::UnspecifiedLua(_))));
        if let Some(setup) = &self.setup
            && is_complete
            && !has_enough
        {
            let refusal = if let Reference::Refused(refusal) = &self.reference { Some(refusal) } else { None };
            doubt = setup.doubt(request, refusal).map(CannotTell::Reference).or(doubt);
        }
        interrupt::check()?;
        Ok(doubt)
    }
}

/// An input snapshot without its nils and empty parts, which engines differ on showing.
pub(crate) fn values_read(snapshot: &Value) -> Row {
    let cells = |row: &Value| {
        let cells = row.as_map().into_iter().flatten().filter(|(_, value)| **value != Value::Nil);
        cells.map(|(field, value)| (field.clone(), value.clone())).collect::<Row>()
    };
    let mut rows = Vec::from_iter(snapshot.get("items").as_list().into_iter().flatten().map(cells));
    if rows.iter().all(Row::is_empty) {
        rows.clear();
    }
    let read = Value::map([("common", cells(snapshot.get("common")).into()), ("items", rows.into_iter().collect())]);
    Row::from([("input".to_owned(), read)])
}

/// The Recalls that a result names in `_source`, in the order of their first rows. Most likely they ran in that order.
fn order_of_recalls(outcome: &Outcome) -> Vec<String> {
    let Outcome::Output(output) = outcome else { return Vec::new() };
    let rows: &[Value] = output.get("items").as_list().unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    let sources = rows.iter().filter_map(|row| row.get("_source").as_str());
    sources.filter(|source| seen.insert(*source)).map(str::to_owned).collect()
}
