//! Appends the rows of a resource (RESOURCE-7).

use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::builtin::support::{Outcome, resource};
use crate::data::text::type_name;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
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
        // The two errors are those of RESOURCE-10.
        let value = resource(context, NAME, &self.resource)?;
        let Some(items) = value.as_list() else {
            let (name, found) = (Quoted(&self.resource), type_name(value));
            return Err(format!("{NAME}: resource {name} is {found}, want []map[string]any").into());
        };
        for (index, item) in items.iter().enumerate() {
            let Some(row) = item.as_map() else {
                return Err(format!("{NAME}: items[{index}] is {}, want map[string]any", type_name(item)).into());
            };
            output.add_item(row.clone());
        }
        Ok(())
    }
}
