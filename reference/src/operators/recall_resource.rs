//! Appends the rows of a resource.

use super::{Outcome, resource};
use crate::data::text::{Quoted, type_name};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Operator, OperatorType};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "recall_resource";

struct Recall {
    resource: String,
}

pub(super) fn register(registry: &mut Registry) {
    let schema = Schema::new(NAME, OperatorType::Recall).additive_writes_row_set().required("resource_name");
    registry.register(schema, |params| Ok(Recall { resource: params.string("resource_name", "")?.to_owned() }));
}

impl Operator for Recall {
    fn execute(&self, context: &Context, _: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let items = resource(context, NAME, &self.resource)?;
        let items = items.as_list().ok_or_else(|| {
            format!("{NAME}: resource {} is {}, want []map[string]any", Quoted(&self.resource), type_name(items))
        })?;
        for (index, item) in items.iter().enumerate() {
            let not_a_row = || format!("{NAME}: items[{index}] is {}, want map[string]any", type_name(item));
            output.add_item(item.as_map().ok_or_else(not_a_row)?.clone());
        }
        Ok(())
    }
}
