//! Finds out whether an outcome depends on a choice that the specification leaves to a Lua VM.
//!
//! Meeting such a choice is harmless by itself: a sum over `pairs` is the same in any order. So the request runs again
//! with the choice made in other ways, and only a different outcome counts.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use crate::base::error::Error;
use crate::base::panics::NO_PANIC;
use crate::base::shortfall::Shortfall;
use crate::base::unspecified::{Ground, Unspecified};
use crate::builtin::transform_by_lua::choices::{Notes, Way};
use crate::builtin::transform_by_lua::syntax::Syntax;
use crate::data::request::Request;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::engine::Engine;
use crate::run::step::{Proxy, Step};
use crate::run::trace::Execution;
use crate::tools::script::{ScriptTurn, has_script};
use crate::tools::witness::Witness;

/// A bound for the search of the operators that can fail beside the first.
const STATES: usize = 16;

impl Engine {
    /// Why the outcome of pipeline order says nothing of other engines, if a script is to blame: it is
    /// [`Shortfall::UnspecifiedLua`], unless a limit or the context's `stop` ended the work. What the context's
    /// [`Witness`] has seen is settled, and is never to blame.
    ///
    /// `agree` is given the usual execution and one with another choice, and says whether they count as the same.
    /// Some other ways are tried for each choice, not all, so `None` is good evidence and no proof.
    pub fn unspecified_ground(
        &self,
        request: &Request,
        context: &Context,
        agree: &dyn Fn(&Execution, &Execution) -> bool,
    ) -> Option<Shortfall> {
        let question = Question { engine: self, request, context, with_lines: false };
        let found = question.blame(&|usual, other| match (usual.outcomes.first(), other.outcomes.first()) {
            (Some(usual), Some(other)) => other.shortfall().is_some() || !agree(usual, other),
            _ => true,
        });
        // An engine that has shown a witness has loaded the config.
        found.or_else(|| if context.proxy().is_none() { self.hazard_at_load() } else { None })
    }

    /// What an engine may refuse in a script that this request does not even run.
    fn hazard_at_load(&self) -> Option<Shortfall> {
        self.plan.steps.iter().filter(|step| has_script(step)).find_map(|step| {
            let spot = *Syntax::parse(step.config.params.get("lua_script").as_str()?.into()).hazards().first()?;
            let operator = step.config.name.clone();
            Some(Shortfall::UnspecifiedLua(Unspecified { operator, line: Some(spot.line), ground: spot.ground }))
        })
    }

    /// The open choice on which it depends whether this request fails in `operator`, if there is one. That may be a
    /// script that fails, at `line` if that is given, or any operator that fails on what a script wrote.
    ///
    /// With `None`, an engine's error there is wrong, unless the reference gives it too.
    pub fn may_fail(
        &self,
        request: &Request,
        context: &Context,
        operator: &str,
        line: Option<usize>,
    ) -> Option<Shortfall> {
        let position = |name: &str| self.plan.steps.iter().position(|step| step.config.name == name);
        let fails_there = |run: &Run| {
            let lines = run.notes.get(operator).map(|notes| &notes.failed_at);
            let is_at_line = match (line, lines) {
                (Some(line), Some(lines)) => lines.is_empty() || lines.contains(&line),
                _ => true,
            };
            run.errors().any(|error| match error {
                // Nothing tells what would have followed.
                Error::Execute { operator: name, .. } if error.shortfall().is_some() => {
                    position(name) <= position(operator)
                }
                Error::Execute { operator: name, .. } => name == operator && is_at_line,
                _ => false,
            })
        };
        let question = Question { engine: self, request, context, with_lines: line.is_some() };
        question.blame(&|usual, other| (fails_there(usual) || fails_there(other)) && !usual.errors().eq(other.errors()))
    }
}

struct Question<'a> {
    engine: &'a Engine,
    request: &'a Request,
    context: &'a Context,
    /// Whether the answer needs the lines at which scripts fail.
    with_lines: bool,
}

/// How a request went under some choices.
struct Run {
    /// That of pipeline order. If it is a failure, those of other operators that can fail first follow.
    outcomes: Vec<Execution>,
    /// By operator.
    notes: BTreeMap<String, Notes>,
    /// The most that a script was given.
    rows: usize,
}

impl Question<'_> {
    /// The first choice for which `matters` holds of the usual run and one in another way.
    fn blame(&self, matters: &dyn Fn(&Run, &Run) -> bool) -> Option<Shortfall> {
        self.engine.plan.steps.iter().find(|step| has_script(step))?;
        let found = self.find_choice(matters);
        if self.context.is_stopped() { Some(Shortfall::OutOfTime) } else { found }
    }

    fn find_choice(&self, matters: &dyn Fn(&Run, &Run) -> bool) -> Option<Shortfall> {
        let usual = self.run(None, None, self.with_lines);
        // Watching a script takes instructions, so it can meet a limit that a plain run does not.
        if let Some(shortfall) = usual.outcomes.first()?.shortfall() {
            return Some(shortfall);
        }
        let matters_at = |ground: Ground, operator: Option<&str>, line: Option<usize>| {
            (1..=ground.other_ways(usual.rows)).any(|number| {
                let other = self.run(Some(Way { ground, number, line }), operator, self.with_lines || line.is_some());
                self.context.is_stopped() || matters(&usual, &other)
            })
        };
        let grounds: BTreeSet<Ground> = usual.notes.values().flat_map(|notes| notes.met.keys().copied()).collect();
        let ground = grounds.into_iter().find(|&ground| matters_at(ground, None, None))?;

        let mut places = Vec::new();
        for (operator, notes) in self.run(None, None, true).notes {
            for &line in notes.met.get(&ground).into_iter().flat_map(|meetings| &meetings.lines) {
                places.push(Unspecified { operator: operator.clone(), line: (line > 0).then_some(line), ground });
            }
        }
        let is_enough = |place: &&Unspecified| {
            places.len() == 1 || matters_at(ground, Some(&place.operator), Some(place.line.unwrap_or(0)))
        };
        // It may take the choices of several places together.
        Some(match places.iter().find(is_enough).or(places.first()) {
            Some(place) => Shortfall::UnspecifiedLua(place.clone()),
            None => Shortfall::Unspecified(ground.to_string()),
        })
    }

    /// `only_in` names the one operator that goes the other way.
    fn run(&self, way: Option<Way>, only_in: Option<&str>, with_lines: bool) -> Run {
        let witness = self.context.proxy().and_then(|proxy| (proxy as Arc<dyn Any + Send + Sync>).downcast().ok());
        let run = Mutex::new(Run { outcomes: Vec::new(), notes: BTreeMap::new(), rows: 0 });
        let chooser = Arc::new(Chooser { way, only_in: only_in.map(str::to_owned), with_lines, witness, run });
        let context = self.context.clone().with_log(|_| {}).with_proxy(chooser.clone());
        let mut outcomes = Vec::new();
        self.engine.search(self.request.clone(), &context, &[], STATES, &mut |execution| {
            let is_result = execution.result.is_ok();
            outcomes.push(execution);
            if is_result { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let mut run = chooser.run.lock().expect(NO_PANIC);
        Run { outcomes, notes: std::mem::take(&mut run.notes), rows: run.rows }
    }
}

impl Run {
    fn errors(&self) -> impl Iterator<Item = &Error> {
        self.outcomes.iter().filter_map(|execution| execution.result.as_ref().err())
    }
}

/// Runs each script of a request under the same choices, and keeps their notes.
struct Chooser {
    way: Option<Way>,
    only_in: Option<String>,
    with_lines: bool,
    witness: Option<Arc<Witness>>,
    run: Mutex<Run>,
}

impl Proxy for Chooser {
    fn execute(&self, step: &Step, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Vec<Error>> {
        if !has_script(step) {
            return step.execute_all_shards(context, input);
        }
        let turn = ScriptTurn { step, context, input };
        let mut settled = BTreeMap::new();
        if let Some(witness) = &self.witness
            && turn.outputs().iter().any(|field| witness.has_seen(step, field))
            && let Ok(output) = witness.execute(step, context, input)
        {
            if turn.outputs().iter().all(|field| witness.has_seen(step, field)) {
                return Ok(output);
            }
            settled = turn.cells(&output);
            settled.retain(|field, _| witness.has_seen(step, field));
        }

        let is_here = self.only_in.as_ref().is_none_or(|name| *name == step.config.name);
        let attempt = turn.attempt(if is_here { Vec::from_iter(self.way) } else { Vec::new() }, self.with_lines);
        let mut run = self.run.lock().expect(NO_PANIC);
        run.rows = run.rows.max(input.row_count);
        run.notes.entry(step.config.name.clone()).or_insert(attempt.notes);
        if settled.is_empty() {
            return attempt.result;
        }
        let mut cells = turn.cells(&attempt.result?);
        cells.extend(settled);
        turn.output(&cells)
    }
}
