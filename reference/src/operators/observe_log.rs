//! Logs its input, and changes nothing.

use super::Outcome;
use crate::trace::input_snapshot;
use crate::{Context, Operator, OperatorInput, OperatorOutput, OperatorType, Registry, Schema};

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
