//! Writes the number of rows to its first common output.

use super::{Outcome, first};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
use crate::operator::output::{Index, OperatorOutput};
use crate::operator::registry::{Registry, Schema};

struct Size {
    to: String,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new("transform_size", OperatorType::Transform).consumes_row_set().concurrent_safe();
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
