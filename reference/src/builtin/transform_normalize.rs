//! Scales a number field to the range 0 to 1 (NORMALIZE-1). It needs every row at once, so it is not ConcurrentSafe.

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, choice, first, numbers};
use crate::config::declarations::Metadata;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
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
        choice(params, NAME, "method", &["min_max"])?; // NORMALIZE-7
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
        let (mut least, mut greatest) = (f64::INFINITY, f64::NEG_INFINITY);
        for &number in &numbers {
            // Of the two zeros the first stays, which decides the sign of a zero in the result.
            if number < least {
                least = number;
            }
            if number > greatest {
                greatest = number;
            }
        }
        let range = greatest - least;
        for (row, number) in numbers.into_iter().enumerate() {
            let scaled = if range == 0.0 { 0.0 } else { (number - least) / range }; // NORMALIZE-2
            output.set_item(row, &self.to, scaled);
        }
        Ok(())
    }
}
