//! Appends the rows in `items` (RECALL-1), and writes the fields in `set_common` (RECALL-6).

use std::sync::Arc;

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::builtin::support::Outcome;
use crate::config::declarations::Params;
use crate::data::text::type_name;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct Static {
    items: Vec<Arc<Row>>,
    common: Arc<Row>,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new("recall_static", OperatorType::Recall).additive_writes_row_set();
    registry.register(schema.required("items").optional("set_common"), init);
}

/// RECALL-4, RECALL-5, RECALL-7, RECALL-8.
fn init(params: &Params) -> Result<Static, OperatorError> {
    let Some(listed) = params.get("items").as_list() else {
        return Err(wrong_type("'items' must be a JSON array", params.get("items")));
    };
    let mut items = Vec::new();
    for (index, item) in listed.iter().enumerate() {
        let Value::Map(row) = item else {
            return Err(wrong_type(&format!("items[{index}] must be an object"), item));
        };
        items.push(row.clone());
    }
    let common = match params.get("set_common") {
        Value::Nil => Arc::default(),
        Value::Map(row) => row.clone(),
        other => return Err(wrong_type("'set_common' must be a JSON object", other)),
    };
    Ok(Static { items, common })
}

fn wrong_type(rule: &str, found: &Value) -> OperatorError {
    format!("recall_static: {rule}, got {}", type_name(found)).into()
}

impl Operator for Static {
    fn execute(&self, _: &Context, _: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        for (field, value) in self.common.iter() {
            output.set_common(field, value.clone());
        }
        for item in &self.items {
            output.add_item(Row::clone(item));
        }
        Ok(())
    }
}
