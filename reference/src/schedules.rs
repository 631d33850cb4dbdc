//! The scheduler's steps on one thread: in pipeline order, or in every order that the DAG allows.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::context::Context;
use crate::dag::Progress;
use crate::error::Error;
use crate::frame::Frame;
use crate::input::OperatorInput;
use crate::plan::Plan;
use crate::step::{Pending, Step};
use crate::trace::{Execution, Trace};

/// What the legal schedules of one request give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcomes {
    /// Each different one, with that of pipeline order first. A failure has no trace, since any number of independent
    /// operators may have finished before it.
    pub allowed: Vec<Execution>,
    /// False if the search met its bound, so that there may be more.
    pub complete: bool,
}

/// Pipeline order is always a legal schedule, as an operator only waits for earlier ones.
pub(crate) fn in_order(plan: &Plan, mut frame: Box<dyn Frame>, context: &Context) -> Execution {
    let mut trace = Vec::new();
    let result = plan.steps.iter().try_for_each(|step| {
        let Some(input) = step.build_input(context, frame.as_ref())? else {
            trace.push(Some(step.skipped()));
            return Ok(());
        };
        let pending = execute(step, context, input).map_err(|mut errors| errors.swap_remove(0))?;
        trace.push(Some(pending.trace));
        step.write_back(frame.as_mut(), pending.output)
    });
    Execution::new(result.map(|()| plan.to_result(frame.as_ref())), trace)
}

/// Gives the error of each shard that fails, since any of them can be the first.
fn execute(step: &Step, context: &Context, input: OperatorInput) -> Result<Pending, Vec<Error>> {
    let output = match step.shards(&input) {
        None => step.execute(context, &input),
        Some(shards) => {
            let results: Vec<_> = shards.iter().map(|rows| step.execute(context, &input.slice(rows.clone()))).collect();
            let errors: Vec<_> = results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
            if !errors.is_empty() {
                return Err(errors);
            }
            step.merge(shards, results.into_iter().flatten().collect())
        }
    };
    output.and_then(|output| step.accept(input, output)).map_err(|error| vec![error])
}

/// A moment in a request. The next thing to happen is that a ready operator reads, or a running one writes back.
struct State {
    frame: Box<dyn Frame>,
    progress: Progress,
    ready: BTreeSet<usize>,
    running: BTreeMap<usize, Pending>,
    trace: Vec<Option<Trace>>,
}

struct Search<'a> {
    plan: &'a Plan,
    context: &'a Context,
    /// An operator gives the same output for the same input, so it runs once for each.
    executed: HashMap<(usize, String), Result<Pending, Vec<Error>>>,
}

pub(crate) fn all(plan: &Plan, frame: Box<dyn Frame>, context: &Context, max_states: usize) -> Outcomes {
    let (progress, ready) = plan.dag.start();
    let trace = vec![None; plan.steps.len()];
    let start = State { frame, progress, ready: ready.into_iter().collect(), running: BTreeMap::new(), trace };
    let mut search = Search { plan, context, executed: HashMap::new() };
    let (mut seen, mut listed, mut allowed) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut list = |execution: Execution| {
        if listed.insert(format!("{execution:?}")) {
            allowed.push(execution);
        }
    };

    // Depth first. Each entry is a state with the operators that have yet to be tried from it, the earliest last.
    let mut path = vec![(start.movable(), start)];
    while let Some((untried, state)) = path.last_mut() {
        if state.ready.is_empty() && state.running.is_empty() {
            list(Execution::new(Ok(plan.to_result(state.frame.as_ref())), std::mem::take(&mut state.trace)));
        }
        let Some(position) = untried.pop() else {
            path.pop();
            continue;
        };
        let next = search.advance(state, position);
        if untried.is_empty() {
            path.pop();
        }
        match next {
            Err(errors) => errors.into_iter().for_each(|error| list(error.into())),
            Ok(next) if seen.insert(next.fingerprint()) => path.push((next.movable(), next)),
            Ok(_) => {}
        }
        if seen.len() > max_states {
            break;
        }
    }
    Outcomes { allowed, complete: seen.len() <= max_states }
}

impl Search<'_> {
    fn advance(&mut self, state: &State, position: usize) -> Result<State, Vec<Error>> {
        let step = &self.plan.steps[position];
        let mut next = State {
            frame: state.frame.duplicate(),
            progress: state.progress.clone(),
            ready: state.ready.clone(),
            running: state.running.clone(),
            trace: state.trace.clone(),
        };
        next.ready.remove(&position);
        let finished = if let Some(pending) = next.running.remove(&position) {
            step.write_back(next.frame.as_mut(), pending.output).map_err(|error| vec![error])?;
            pending.trace
        } else if let Some(input) = step.build_input(self.context, next.frame.as_ref()).map_err(|error| vec![error])? {
            let known = self.executed.entry((position, format!("{input:?}")));
            next.running.insert(position, known.or_insert_with(|| execute(step, self.context, input)).clone()?);
            return Ok(next);
        } else {
            step.skipped()
        };
        next.trace[position] = Some(finished);
        next.ready.extend(self.plan.dag.finish(&mut next.progress, position));
        Ok(next)
    }
}

impl State {
    fn movable(&self) -> Vec<usize> {
        let mut positions: Vec<_> = self.ready.iter().chain(self.running.keys()).copied().collect();
        positions.sort_by(|a, b| b.cmp(a));
        positions
    }

    /// A 128-bit hash stands for the state, so that the search holds only the frames on its path.
    fn fingerprint(&self) -> [u64; 2] {
        let text = format!("{:?}", (&self.frame, &self.running, &self.trace));
        [0u8, 1].map(|salt| {
            let mut hasher = DefaultHasher::new();
            (salt, &text).hash(&mut hasher);
            hasher.finish()
        })
    }
}
