//! Runs the operators of one request on one thread, in pipeline order.

use crate::base::error::Error;
use crate::data::frame::Frame;
use crate::operator::context::Context;
use crate::run::plan::Plan;
use crate::run::trace::{Execution, Trace};

/// Pipeline order is always a legal schedule, as an operator only waits for earlier ones.
pub(crate) fn run(plan: &Plan, mut frame: Box<dyn Frame>, context: &Context) -> Execution {
    let mut trace = Vec::new();
    let result = match take_turns(plan, frame.as_mut(), context, &mut trace) {
        Ok(()) => Ok(plan.to_result(frame.as_ref())),
        Err(error) => Err(error),
    };
    Execution { result, trace }
}

fn take_turns(plan: &Plan, frame: &mut dyn Frame, context: &Context, trace: &mut Vec<Trace>) -> Result<(), Error> {
    for step in &plan.steps {
        let Some(input) = step.build_input(context, frame)? else {
            trace.push(step.skipped());
            continue;
        };
        let pending = step.execute_in_order(context, &input).map_err(|mut errors| errors.swap_remove(0))?;
        trace.push(pending.trace);
        step.write_back(frame, pending.output)?;
    }
    Ok(())
}
