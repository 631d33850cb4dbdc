//! Writes its first common input to its first item output, on every row.

use super::Outcome;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct Dispatch(MetadataHolder);

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new("transform_dispatch", OperatorType::Transform).concurrent_safe();
    registry.register(schema, |_| Ok(Dispatch(Default::default())));
}

impl Operator for Dispatch {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.0)
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        if let (Some(from), Some(to)) = (self.0.common_input.first(), self.0.item_output.first()) {
            (0..input.item_count()).for_each(|row| output.set_item(row, to, input.common(from).clone()));
        }
        Ok(())
    }
}
