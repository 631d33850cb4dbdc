//! Runs the operators of one request in parallel.
//!
//! The frame has one read-write lock. An operator's input is built under the read lock (LOCK-2), it executes under no
//! lock (LOCK-4), and its whole output is written back under the write lock (LOCK-1). Only then is it reported as
//! finished (LOCK-3).

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use crate::base::error::Error;
use crate::base::limits;
use crate::base::panics::{NO_PANIC, contain};
use crate::base::run_error::ExecuteError;
use crate::data::request_frame::RequestFrame;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::run::plan::Plan;
use crate::run::shard;
use crate::run::step::{Executed, Step, Turn};
use crate::run::trace::{Execution, Timer};
use crate::sync::{self, JoinHandle, RwLock, mpsc};

type SharedFrame = Arc<RwLock<RequestFrame>>;

/// A turn that has ended, after its operator's position in the pipeline.
type Report = (usize, Turn);

pub(crate) fn run(plan: &Plan, frame: RequestFrame, context: &Context) -> Execution {
    let (mut progress, ready) = plan.dag.start();
    let (reporter, reports) = mpsc::channel();
    let frame = Arc::new(RwLock::new(frame));
    let mut turns = Turns { plan, frame, context, ready: ready.into(), running: BTreeMap::new(), reporter, reports };
    let mut trace = vec![None; plan.steps.len()];
    let mut failure = None;

    // This goes on after a failure, until nothing is running (LOCK-5).
    while let Some((position, turn)) = turns.next_to_end() {
        trace[position] = turn.trace;
        if failure.is_some() {
            // The first error stands (DAG-11). A later one may be no more than the echo of its cancellation.
            continue;
        }
        match turn.result {
            Ok(()) => turns.ready.extend(plan.dag.finish(&mut progress, position)), // DAG-1
            Err(error) => {
                failure = Some(error);
                context.cancel();
                turns.ready.clear(); // DAG-10
            }
        }
    }
    // A breakdown during a write-back poisons the lock, and leaves no frame to show.
    let result = turns.frame.read().ok().map(|frame| plan.to_result(&frame));
    match failure {
        Some(error) => Execution { result_so_far: result, ..Execution::new(Err(error), trace) },
        None => Execution::new(Ok(result.expect(NO_PANIC)), trace),
    }
}

/// The turns that may start, and those that are running.
struct Turns<'a> {
    plan: &'a Plan,
    frame: SharedFrame,
    context: &'a Context,
    ready: VecDeque<usize>,
    running: BTreeMap<usize, JoinHandle<()>>,
    reporter: mpsc::Sender<Report>,
    reports: mpsc::Receiver<Report>,
}

impl Turns<'_> {
    /// Starts the turns that are ready, and waits for one to end. `None` if there is none left.
    fn next_to_end(&mut self) -> Option<Report> {
        while self.running.len() < limits::THREADS {
            let Some(position) = self.ready.pop_front() else { break };
            let step = &self.plan.steps[position];
            if self.running.is_empty() && self.ready.is_empty() {
                // Nothing can run beside this one, so it needs no thread.
                return Some((position, take_turn(step, &self.frame, self.context)));
            }
            match self.start(position) {
                Ok(thread) => self.running.insert(position, thread),
                Err(cause) => return Some((position, no_thread(step, &cause).into())),
            };
        }
        if self.running.is_empty() {
            return None;
        }
        let (position, turn) = self.reports.recv().expect(NO_PANIC);
        self.running.remove(&position).expect("it was running").join().expect(NO_PANIC);
        Some((position, turn))
    }

    fn start(&self, position: usize) -> std::io::Result<JoinHandle<()>> {
        let (step, frame) = (self.plan.steps[position].clone(), self.frame.clone());
        let (context, reporter) = (self.context.clone(), self.reporter.clone());
        sync::spawn(move || reporter.send((position, take_turn(&step, &frame, &context))).expect(NO_PANIC))
    }
}

/// Always gives a turn, even if the engine's own code panics. Otherwise the scheduler would wait for it for ever.
fn take_turn(step: &Arc<Step>, frame: &SharedFrame, context: &Context) -> Turn {
    let start = Instant::now();
    let ended = contain(|| read_execute_and_write(step, frame, context));
    if let Some(timer) = context.extension::<Timer>() {
        timer(&step.config.name, start.elapsed());
    }
    match ended {
        Ok(Ok(turn)) => turn,
        Ok(Err(error)) => error.into(),
        Err(panic) => step.error(ExecuteError::Breakdown(panic)).into(),
    }
}

fn read_execute_and_write(step: &Arc<Step>, frame: &SharedFrame, context: &Context) -> Result<Turn, Error> {
    let input = step.build_input(context, &*frame.read().expect(NO_PANIC))?;
    let Some(input) = input.map(Arc::new) else { return Ok(step.skipped()) };
    let output = execute(step, context, &input)?;
    let pending = step.accept(context, &input, output)?;
    Ok(step.write_back(&mut frame.write().expect(NO_PANIC), pending))
}

fn execute(step: &Arc<Step>, context: &Context, input: &Arc<OperatorInput>) -> Executed {
    let Some(shards) = step.shards(input) else { return step.execute(context, input) };
    let results = execute_shards(step, &context.child(), input, &shards);
    step.merge(&shards, results).map_err(|mut errors| errors.remove(0))
}

/// Gives each shard a thread, as far as the request has threads to spare. Beyond that, shards share them.
fn execute_shards(
    step: &Arc<Step>,
    context: &Context,
    input: &Arc<OperatorInput>,
    shards: &[Range<usize>],
) -> Vec<Executed> {
    let mut spare_threads = context.budget.shard_threads.empty_lease();
    while spare_threads.amount() < shards.len() && spare_threads.grow(1).is_ok() {}
    if spare_threads.amount() == 0 {
        return step.execute_shards(context, input, shards);
    }

    let mut threads = Vec::new();
    for share in shard::split(shards.len(), spare_threads.amount()) {
        let (step, context, input, shards) = (step.clone(), context.clone(), input.clone(), shards[share].to_vec());
        threads.push(sync::spawn(move || contain(|| step.execute_shards(&context, &input, &shards))));
    }
    // Every thread is joined before any error is looked at, so that none outlives the request (LOCK-5).
    let mut results = Vec::new();
    for thread in threads {
        match thread.map(|thread| thread.join().expect(NO_PANIC)) {
            Ok(Ok(share)) => results.extend(share),
            Ok(Err(panic)) => results.push(Err(step.error(ExecuteError::Breakdown(panic)))),
            Err(cause) => results.push(Err(no_thread(step, &cause))),
        }
    }
    results
}

fn no_thread(step: &Step, cause: &std::io::Error) -> Error {
    step.error(ExecuteError::Breakdown(format!("no thread could be started: {cause}")))
}
