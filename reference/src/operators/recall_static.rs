//! Appends the rows in `items`, and writes the fields in `set_common`.

use std::sync::Arc;

use super::Outcome;
use crate::base::error::OperatorError;
use crate::data::text::type_name;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Operator, OperatorType, Params};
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

fn init(params: &Params) -> Result<Static, OperatorError> {
    let wrong = |what: &str, value| format!("recall_static: {what}, got {}", type_name(value));
    let items = params.get("items");
    let items = items.as_list().ok_or_else(|| wrong("'items' must be a JSON array", items))?;
    let items = items.iter().enumerate().map(|(index, item)| match item {
        Value::Map(row) => Ok(row.clone()),
        other => Err(wrong(&format!("items[{index}] must be an object"), other)),
    });
    let items = items.collect::<Result<_, _>>()?;
    let common = match params.get("set_common") {
        Value::Nil => Arc::default(),
        Value::Map(row) => row.clone(),
        other => return Err(wrong("'set_common' must be a JSON object", other).into()),
    };
    Ok(Static { items, common })
}

impl Operator for Static {
    fn execute(&self, _: &Context, _: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        self.common.iter().for_each(|(field, value)| output.set_common(field, value.clone()));
        self.items.iter().for_each(|item| output.add_item(Row::clone(item)));
        Ok(())
    }
}
