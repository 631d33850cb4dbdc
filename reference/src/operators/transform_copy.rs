//! Copies each input field to the output field at the same position in its list.

use super::{Outcome, choice};
use crate::base::error::OperatorError;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_copy";

struct Copy {
    from_common: bool,
    to_common: bool,
    pairs: Vec<(String, String)>,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(Schema::new(NAME, OperatorType::Transform).required("direction").concurrent_safe(), |params| {
        let directions = ["common_to_common", "common_to_item", "item_to_common", "item_to_item"];
        let direction = choice(params, NAME, "direction", &directions)?;
        Ok(Copy {
            from_common: direction.starts_with("common"),
            to_common: direction.ends_with("common"),
            pairs: vec![],
        })
    });
}

impl Operator for Copy {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        let sources = if self.from_common { metadata.common_input } else { metadata.item_input };
        let targets = if self.to_common { metadata.common_output } else { metadata.item_output };
        if let Some(unpaired) = sources.get(targets.len()) {
            return Err(OperatorError::unspecified(format!("input {unpaired:?} has no output field to be copied to")));
        }
        self.pairs = sources.into_iter().zip(targets).collect();
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let rows = || 0..input.item_count();
        for (from, to) in &self.pairs {
            match (self.from_common, self.to_common) {
                (true, true) => output.set_common(to, input.common(from).clone()),
                (true, false) => rows().for_each(|row| output.set_item(row, to, input.common(from).clone())),
                (false, true) => output.set_common(to, input.column(from).cloned().collect::<Value>()),
                (false, false) => rows().for_each(|row| output.set_item(row, to, input.item(row, from).clone())),
            }
        }
        Ok(())
    }
}
