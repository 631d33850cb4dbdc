//! Runs the operators of one request on one thread, in pipeline order. Read this before the scheduler.

use crate::base::error::Error;
use crate::data::request_frame::RequestFrame;
use crate::operator::context::Context;
use crate::run::plan::Plan;
use crate::run::step::{Step, Turn};
use crate::run::trace::Execution;

/// Pipeline order is always a legal schedule, as an operator only waits for earlier ones.
pub(crate) fn run(plan: &Plan, mut frame: RequestFrame, context: &Context) -> Execution {
    let mut trace = Vec::new();
    for step in &plan.steps {
        let turn = take_turn(step, &mut frame, context).unwrap_or_else(Turn::from);
        trace.push(turn.trace);
        if let Err(error) = turn.result {
            return Execution::new(Err(error), trace); // DAG-10
        }
    }
    Execution::new(Ok(plan.to_result(&frame)), trace)
}

fn take_turn(step: &Step, frame: &mut RequestFrame, context: &Context) -> Result<Turn, Error> {
    let Some(input) = step.build_input(context, frame)? else { return Ok(step.skipped()) };
    let pending = step.execute_in_order(context, &input).map_err(|mut errors| errors.remove(0))?;
    Ok(step.write_back(frame, pending))
}
