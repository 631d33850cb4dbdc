//! Keeps the first `top_n` rows (TRUNCATE-1).

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, row_changer};
use crate::data::text::type_name;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;
use crate::run::template::bare_marker;

struct Truncate {
    top_n: usize,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = row_changer("filter_truncate", OperatorType::Filter).required("top_n").templatable("top_n");
    registry.register(schema, |params| {
        let top_n = params.get("top_n");
        let templated = top_n.as_str().and_then(bare_marker).is_some();
        Ok(Truncate { top_n: if templated { 0 } else { row_count(top_n)? } })
    });
}

/// A number is cut towards zero before its sign is checked (TRUNCATE-2 to TRUNCATE-5).
fn row_count(top_n: &Value) -> Result<usize, OperatorError> {
    let Some(number) = top_n.as_i64() else {
        return Err(format!("filter_truncate: top_n must be numeric, got {}", type_name(top_n)).into());
    };
    usize::try_from(number).map_err(|_| format!("filter_truncate: top_n must be non-negative, got {number}").into())
}

impl Operator for Truncate {
    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let top_n = match input.templated_param("top_n") {
            Some(top_n) => row_count(top_n)?, // TEMPLATE-6
            None => self.top_n,
        };
        for index in top_n..input.item_count() {
            output.remove_item(index);
        }
        Ok(())
    }
}
