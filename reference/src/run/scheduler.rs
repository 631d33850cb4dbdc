//! Runs the operators of one request in parallel.
//!
//! The frame has one read-write lock. An operator's input is built under the read lock, it executes under no lock, and
//! its whole output is written back under the write lock. Only then is it reported as finished.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::base::error::Error;
use crate::base::limits;
use crate::data::frame::Frame;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::plan::Plan;
use crate::run::step::{Pending, Step};
use crate::run::trace::{Execution, Trace};
use crate::sync::{RwLock, mpsc, thread};

/// Operators' panics are contained before they reach a lock or a thread of the engine.
pub(crate) const NO_PANIC: &str = "the engine's own code does not panic";

type SharedFrame = Arc<RwLock<Box<dyn Frame>>>;

pub(crate) fn run(plan: &Plan, frame: Box<dyn Frame>, context: &Context) -> Execution {
    let frame: SharedFrame = Arc::new(RwLock::new(frame));
    let (mut progress, ready) = plan.dag.start();
    let mut ready = VecDeque::from(ready);
    let mut running = BTreeMap::new();
    let (report, reports) = mpsc::channel();
    let mut trace = vec![None; plan.steps.len()];
    let mut failure = None;

    while !ready.is_empty() || !running.is_empty() {
        let (position, (traced, outcome)) = if running.is_empty() && ready.len() == 1 {
            // Nothing can run beside this one, so it needs no thread.
            let position = ready.pop_front().expect("one is ready");
            (position, take_turn(&plan.steps[position], &frame, context))
        } else {
            for position in ready.drain(..ready.len().min(limits::THREADS - running.len())) {
                let (step, frame, context, report) =
                    (plan.steps[position].clone(), frame.clone(), context.clone(), report.clone());
                let work = move || report.send((position, take_turn(&step, &frame, &context))).expect(NO_PANIC);
                running.insert(position, thread::spawn(work));
            }
            let (position, turn) = reports.recv().expect(NO_PANIC);
            running.remove(&position).expect("it was running").join().expect(NO_PANIC);
            (position, turn)
        };
        trace[position] = traced;
        match outcome {
            // Later errors may be no more than the echo of the first one's cancellation.
            _ if failure.is_some() => {}
            Ok(()) => ready.extend(plan.dag.finish(&mut progress, position)),
            Err(error) => {
                failure = Some(error);
                context.cancel();
                ready.clear();
            }
        }
    }
    let result = failure.map_or_else(|| Ok(plan.to_result(frame.read().expect(NO_PANIC).as_ref())), Err);
    Execution::new(result, trace)
}

/// The operator's trace, if it got far enough to have one, and how its turn ended.
fn take_turn(step: &Arc<Step>, frame: &SharedFrame, context: &Context) -> (Option<Trace>, Result<(), Error>) {
    let run = || {
        let input = step.build_input(context, frame.read().expect(NO_PANIC).as_ref())?;
        let Some(input) = input else { return Ok(None) };
        let output = execute(step, context, &input)?;
        step.accept(&input, output).map(Some)
    };
    match run() {
        Ok(Some(Pending { output, trace })) => {
            (Some(trace), step.write_back(frame.write().expect(NO_PANIC).as_mut(), output))
        }
        Ok(None) => (Some(step.skipped()), Ok(())),
        Err(error) => (None, Err(error)),
    }
}

fn execute(step: &Arc<Step>, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Error> {
    let Some(shards) = step.shards(input) else { return step.execute(context, input) };
    let spawn = |rows: &std::ops::Range<usize>| {
        let (step, context, input) = (step.clone(), context.clone(), input.slice(rows.clone()));
        thread::spawn(move || step.execute(&context, &input))
    };
    let threads: Vec<_> = shards.iter().map(spawn).collect();
    // Every shard is joined before any error is looked at, so that none outlives the request.
    let outputs: Vec<_> = threads.into_iter().map(|thread| thread.join().expect(NO_PANIC)).collect();
    step.merge(shards, outputs.into_iter().collect::<Result<_, _>>()?)
}
