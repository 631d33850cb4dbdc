//! Scales a number field to the range 0 to 1. It needs every row at once, so it is not ConcurrentSafe.

use super::{Outcome, choice, first, numbers};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_normalize";

#[derive(Default)]
struct Normalize {
    from: String,
    to: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(Schema::new(NAME, OperatorType::Transform).optional("method"), |params| {
        choice(params, NAME, "method", &["min_max"])?;
        Ok(Normalize::default())
    });
}

impl Operator for Normalize {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.from = first(metadata.item_input, "item_input")?;
        self.to = first(metadata.item_output, "item_output")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let numbers = numbers(input, NAME, &self.from)?;
        // Of the two zeros the first counts as the least, which decides the sign of a zero in the result.
        let least = numbers.iter().copied().reduce(|least, x| if x < least { x } else { least }).unwrap_or_default();
        let range = numbers.iter().copied().fold(least, f64::max) - least;
        for (row, number) in numbers.into_iter().enumerate() {
            output.set_item(row, &self.to, if range == 0.0 { 0.0 } else { (number - least) / range });
        }
        Ok(())
    }
}
