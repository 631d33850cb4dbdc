//! Writes its first common input to its first item output, on every row (DISPATCH-1).

use crate::base::operator_type::OperatorType;
use crate::builtin::support::Outcome;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

#[derive(Default)]
struct Dispatch {
    fields: MetadataHolder,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new("transform_dispatch", OperatorType::Transform).concurrent_safe();
    registry.register(schema, |_| Ok(Dispatch::default()));
}

impl Operator for Dispatch {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.fields)
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let (Some(source), Some(target)) = (self.fields.common_input.first(), self.fields.item_output.first()) else {
            return Ok(()); // DISPATCH-5
        };
        for row in 0..input.item_count() {
            output.set_item(row, target, input.common(source).clone());
        }
        Ok(())
    }
}
