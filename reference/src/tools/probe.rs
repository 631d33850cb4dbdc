//! A scripted operator of each type, which makes the calls that its params list and records what it saw.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::shortfall::Shortfall;
use crate::builtin::support::{Outcome, row_changer};
use crate::config::declarations::{Metadata, Params};
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::index::Index;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

/// The longest that one call waits.
const PATIENCE: Duration = Duration::from_secs(3);

/// The events of some probes, as the adapter protocol has them.
#[derive(Clone, Default)]
pub struct ProbeLog(Arc<Mutex<Vec<Value>>>);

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
        let log = self.clone();
        registry.register(schema, move |params| {
            let probe = Probe { params: params.clone(), log: log.clone() };
            probe.record("init", [("params", params.0.keys().map(String::as_str).collect())]);
            probe.fail_if("fail_init")?;
            Ok(probe)
        });
    }

    /// Removes and returns the events so far.
    pub fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

struct Probe {
    params: Params,
    log: ProbeLog,
}

impl Probe {
    fn record<const N: usize>(&self, event: &str, details: [(&str, Value); N]) {
        let label = self.params.get("label").as_str().unwrap_or("");
        let event = Value::map([("probe", label.into()), ("event", event.into())].into_iter().chain(details));
        self.log.0.lock().unwrap_or_else(PoisonError::into_inner).push(event);
    }

    fn fail_if(&self, param: &str) -> Outcome {
        self.params.get(param).as_str().map_or(Ok(()), |text| Err(text.into()))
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

/// One Execute. It is recorded when it is dropped, so also after a panic.
struct Run<'a> {
    probe: &'a Probe,
    context: &'a Context,
    input: &'a OperatorInput,
    output: &'a mut OperatorOutput,
    saw: Vec<Value>,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.probe.record("execute", [("saw", std::mem::take(&mut self.saw).into())]);
    }
}

impl Run<'_> {
    fn call(&mut self, call: &Value) -> Outcome {
        use Value::{Int, List, Map, Str};
        let unknown = || OperatorError::unspecified(format!("the probe has no such call: {call}"));
        let (name, arguments) = call.as_list().and_then(<[_]>::split_first).ok_or_else(unknown)?;
        let (input, output, saw) = (self.input, &mut *self.output, &mut self.saw);
        match (name.as_str().ok_or_else(unknown)?, arguments) {
            ("set_common", [Str(field), value]) => output.set_common(field, value.clone()),
            ("set_item", [Int(index), Str(field), value]) => output.set_item(*index, field, value.clone()),
            ("remove_item", [Int(index)]) => output.remove_item(*index),
            ("set_item_order", [List(order)]) => {
                output.set_item_order(order.iter().map(Value::as_i64).collect::<Option<Vec<_>>>().ok_or_else(unknown)?);
            }
            ("set_warning", [Str(text)]) => output.set_warning(&**text),
            ("add_item" | "add_stored_item", [Map(row)]) => output.add_item(Row::clone(row)),
            ("add_nan_item", [Str(field)]) => output.add_item(Row::from([(field.to_string(), f64::NAN.into())])),
            ("copy_item", [Str(from), Str(to)]) => {
                input.column(from).enumerate().for_each(|(row, value)| output.set_item(row, to, value.clone()));
            }
            ("read_common", [Str(field)]) => saw.push(input.common(field).clone()),
            ("read_item", [Int(index), Str(field)]) => saw.push(input.item(*index, field).clone()),
            ("read_column", [Str(field)]) => saw.push(input.column(field).cloned().collect()),
            ("item_count", []) => saw.push(input.item_count().signed().into()),
            ("common_keys", []) => saw.push(input.common_keys().into_iter().collect()),
            ("item_keys", [Int(index)]) => saw.push(input.item_keys(*index).into_iter().collect()),
            ("when", [Str(field), wanted @ Str(_), call]) => {
                if input.column(field).any(|value| value == wanted) {
                    self.call(call)?;
                }
            }
            ("sleep", [Int(millis @ 0..)]) => wait(self.context, Duration::from_millis(*millis as u64), || false)?,
            ("await_cancel", []) => {
                wait(self.context, PATIENCE, || self.context.is_cancelled())?;
                if self.context.is_cancelled() {
                    return Err("cancelled".into());
                }
            }
            ("fail", [Str(text)]) => return Err((**text).into()),
            // This unwinds as a panic does, without the panic hook's report on stderr.
            ("panic", [Str(text)]) => std::panic::resume_unwind(Box::new(text.to_string())),
            _ => return Err(unknown()),
        }
        Ok(())
    }
}

/// Waits until `is_over` gives true or the time has passed.
fn wait(context: &Context, time: Duration, is_over: impl Fn() -> bool) -> Outcome {
    let start = Instant::now();
    while start.elapsed() < time.min(PATIENCE) && !is_over() {
        if context.is_stopped() {
            return Err(Shortfall::OutOfTime.into());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
