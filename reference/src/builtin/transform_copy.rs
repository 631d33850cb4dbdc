//! Copies each source field to the target field at the same position in its list (COPY-1).

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::builtin::support::Outcome;
use crate::config::declarations::Metadata;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_copy";

#[derive(Clone, Copy)]
enum Direction {
    CommonToCommon,
    CommonToItem,
    ItemToCommon,
    ItemToItem,
}

struct Copier {
    direction: Direction,
    sources: Vec<String>,
    targets: Vec<String>,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(Schema::new(NAME, OperatorType::Transform).required("direction").concurrent_safe(), |params| {
        let direction = match params.string("direction", "")? {
            "common_to_common" => Direction::CommonToCommon,
            "common_to_item" => Direction::CommonToItem,
            "item_to_common" => Direction::ItemToCommon,
            "item_to_item" => Direction::ItemToItem,
            other => return Err(format!("{NAME}: unsupported direction {}", Quoted(other)).into()), // COPY-9
        };
        Ok(Copier { direction, sources: Vec::new(), targets: Vec::new() })
    });
}

impl Operator for Copier {
    fn set_metadata(&mut self, lists: Metadata) -> Outcome {
        (self.sources, self.targets) = match self.direction {
            Direction::CommonToCommon => (lists.common_input, lists.common_output),
            Direction::CommonToItem => (lists.common_input, lists.item_output),
            Direction::ItemToCommon => (lists.item_input, lists.common_output),
            Direction::ItemToItem => (lists.item_input, lists.item_output),
        };
        // A target may lack a source (COPY-6), but not the reverse (COPY-7).
        if let Some(unpaired) = self.sources.get(self.targets.len()) {
            return Err(OperatorError::unspecified(format!("input {unpaired:?} has no output field to be copied to")));
        }
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        for (source, target) in self.sources.iter().zip(&self.targets) {
            match self.direction {
                Direction::CommonToCommon => output.set_common(target, input.common(source).clone()),
                Direction::ItemToCommon => output.set_common(target, input.column(source).cloned().collect::<Value>()),
                Direction::CommonToItem => {
                    for row in 0..input.item_count() {
                        output.set_item(row, target, input.common(source).clone());
                    }
                }
                Direction::ItemToItem => {
                    for row in 0..input.item_count() {
                        output.set_item(row, target, input.item(row, source).clone());
                    }
                }
            }
            output.check_memory()?;
        }
        Ok(())
    }
}
