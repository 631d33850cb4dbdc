//! Logs its input, and changes nothing (OBSERVE-1).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::Outcome;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};
use crate::operator::snapshot;

struct Log {
    prefix: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(Schema::new("observe_log", OperatorType::Observe).optional("log_prefix"), |params| {
        Ok(Log { prefix: format!("[observe_log] {}", params.string("log_prefix", "")?) })
    });
}

impl Operator for Log {
    fn execute(&self, context: &Context, input: &OperatorInput, _: &mut OperatorOutput) -> Outcome {
        let _memory = context.budget.memory.lease(snapshot::size_of_input(input))?;
        context.log(&format!("{} {}", self.prefix.trim_end(), snapshot::of_input(input)));
        Ok(())
    }
}
