//! Writes the number of rows to its first common output (SIZE-1).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, first};
use crate::config::declarations::Metadata;
use crate::operator::context::Context;
use crate::operator::index::Index;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct Size {
    to: String,
}

pub(super) fn register(registry: &mut Registry) {
    // It declares no item field, so only the marker orders it (SIZE-2).
    let mut schema = Schema::new("transform_size", OperatorType::Transform).consumes_row_set().concurrent_safe();
    schema.writes_a_count = true;
    registry.register(schema, |_| Ok(Size { to: String::new() }));
}

impl Operator for Size {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.to = first(metadata.common_output, "common_output")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        output.set_common(&self.to, input.item_count().signed());
        Ok(())
    }
}
