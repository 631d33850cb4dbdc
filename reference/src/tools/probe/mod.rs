//! A scripted operator of each type, which makes the calls that its params list and records what it saw.

mod calls;
mod log;
mod typed;

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, row_changer};
use crate::config::declarations::Metadata;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};
use crate::tools::probe::calls::Run;
use crate::tools::probe::log::Probe;
pub use crate::tools::probe::log::ProbeLog;

impl ProbeLog {
    /// Registers the probe operators, recording here.
    pub fn register(&self, registry: &mut Registry) {
        for schema in [
            Schema::new("transform_probe", OperatorType::Transform).concurrent_safe(),
            Schema::new("transform_probe_bare", OperatorType::Transform),
            Schema::new("recall_probe", OperatorType::Recall).additive_writes_row_set(),
            Schema::new("recall_probe_bare", OperatorType::Recall),
            row_changer("filter_probe", OperatorType::Filter),
            row_changer("merge_probe", OperatorType::Merge),
            row_changer("reorder_probe", OperatorType::Reorder),
            Schema::new("observe_probe", OperatorType::Observe),
        ] {
            self.register_as(registry, schema);
        }
    }

    /// Registers one more type of probe, with the name, type and markers of `schema`.
    pub fn register_as(&self, registry: &mut Registry, schema: Schema) {
        let schema = schema.optional("label").optional("calls").optional("fail_init").optional("fail_close");
        let schema = schema.optional("number").templatable("number");
        let log = self.clone();
        registry.register(schema, move |params| {
            let probe = Probe { params: params.clone(), log: log.clone() };
            probe.record("init", [("params", params.0.keys().map(String::as_str).collect())]);
            probe.fail_if("fail_init")?;
            Ok(probe)
        });
    }
}

impl Operator for Probe {
    fn set_metadata(&mut self, lists: Metadata) -> Outcome {
        let lists = [
            ("common_input", lists.common_input),
            ("common_output", lists.common_output),
            ("item_input", lists.item_input),
            ("item_output", lists.item_output),
        ];
        self.record("metadata", lists.map(|(name, fields)| (name, fields.into_iter().collect())));
        Ok(())
    }

    fn execute(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let mut run = Run { probe: self, context, input, output, saw: Vec::new() };
        self.params.get("calls").as_list().into_iter().flatten().try_for_each(|call| run.call(call))
    }

    fn close(&self) -> Outcome {
        self.record("close", []);
        self.fail_if("fail_close")
    }
}
