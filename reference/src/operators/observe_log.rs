//! Logs its input, and changes nothing.

use super::Outcome;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};
use crate::run::trace::input_snapshot;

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
        context.log(&format!("{} {}", self.prefix.trim_end(), input_snapshot(input)));
        Ok(())
    }
}
