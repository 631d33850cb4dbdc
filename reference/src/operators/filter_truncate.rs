//! Keeps the first `top_n` rows.

use super::{Outcome, row_changer};
use crate::base::error::OperatorError;
use crate::data::text::type_name;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Operator, OperatorType};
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

fn row_count(top_n: &Value) -> Result<usize, OperatorError> {
    let top_n =
        top_n.as_i64().ok_or_else(|| format!("filter_truncate: top_n must be numeric, got {}", type_name(top_n)))?;
    Ok(usize::try_from(top_n).map_err(|_| format!("filter_truncate: top_n must be non-negative, got {top_n}"))?)
}

impl Operator for Truncate {
    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let top_n = input.templated_param("top_n").map_or(Ok(self.top_n), row_count)?;
        (top_n..input.item_count()).for_each(|index| output.remove_item(index));
        Ok(())
    }
}
