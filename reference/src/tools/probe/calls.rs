//! What each call of a probe does.

use std::time::{Duration, Instant};

use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::builtin::support::Outcome;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::index::Index;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::step::OnOneThread;
use crate::tools::probe::log::Probe;
use crate::tools::probe::typed;

/// The longest that `sleep` or `await_cancel` waits.
const PATIENCE: Duration = Duration::from_secs(3);
/// The longest that `meet` waits.
const PATIENCE_AT_A_MEETING: Duration = Duration::from_secs(5);

/// One Execute. It is recorded when it is dropped, so also after a panic.
pub(super) struct Run<'a> {
    pub probe: &'a Probe,
    pub context: &'a Context,
    pub input: &'a OperatorInput,
    pub output: &'a mut OperatorOutput,
    pub saw: Vec<Value>,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.probe.record("execute", [("saw", std::mem::take(&mut self.saw).into())]);
    }
}

impl Run<'_> {
    pub fn call(&mut self, call: &Value) -> Outcome {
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
            ("set_typed_common", [Str(field), Str(kind), spelt]) => {
                output.set_common(field, typed::value(kind, spelt).ok_or_else(unknown)?);
            }
            ("set_typed_item", [Int(index), Str(field), Str(kind), spelt]) => {
                output.set_item(*index, field, typed::value(kind, spelt).ok_or_else(unknown)?);
            }
            ("add_typed_item", [Str(field), Str(kind), spelt]) => {
                output.add_item(Row::from([(field.to_string(), typed::value(kind, spelt).ok_or_else(unknown)?)]));
            }
            ("set_column", [Str(field), List(spelt)]) => {
                let values: Option<_> = spelt.iter().map(|text| text.as_str()?.parse().ok()).collect();
                output.set_item_column(field, values.ok_or_else(unknown)?);
            }
            ("copy_column", [Str(from), Str(to)]) => {
                let values: Option<_> = input.column(from).map(Value::as_f64).collect();
                output.set_item_column(to, values.ok_or("probe: not a number")?);
            }
            ("read_number", []) => saw.push(input.templated_param("number").cloned().unwrap_or_default()),
            ("read_common", [Str(field)]) => saw.push(input.common(field).clone()),
            ("read_item", [Int(index), Str(field)]) => saw.push(input.item(*index, field).clone()),
            // The reference has one way to read a column (COLUMN-1, COLUMN-2).
            ("read_column" | "read_batch" | "read_floats", [Str(field)]) => {
                saw.push(input.column(field).cloned().collect())
            }
            ("item_count", []) => saw.push(input.item_count().signed().into()),
            ("common_keys", []) => saw.push(input.common_keys().into_iter().collect()),
            ("item_keys", [Int(index)]) => saw.push(input.item_keys(*index).into_iter().collect()),
            ("when", [Str(field), wanted @ Str(_), call]) => {
                if input.column(field).any(|value| value == wanted) {
                    self.call(call)?;
                }
            }
            ("sleep", [Int(millis @ 0..)]) => {
                wait(self.context, Duration::from_millis(*millis as u64).min(PATIENCE), || false)?
            }
            ("meet", [Str(place), Int(party @ 1..)]) => self.meet(place, *party as u64)?,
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

    /// Waits until a whole party has come to the place. Only `saw` shows whether it did, so no outcome depends on it.
    fn meet(&mut self, place: &str, party: u64) -> Outcome {
        if self.context.extension::<OnOneThread>().is_some() {
            self.saw.push(false.into());
            return Ok(());
        }
        let log = &self.probe.log;
        let awaited = {
            let mut shared = log.shared();
            let arrivals = shared.arrivals.entry(place.to_owned()).or_default();
            *arrivals += 1;
            arrivals.next_multiple_of(party)
        };
        let have_met = || log.shared().arrivals[place] >= awaited;
        wait(self.context, PATIENCE_AT_A_MEETING, have_met)?;
        self.saw.push(have_met().into());
        Ok(())
    }
}

/// Waits until `is_over` gives true or the time has passed.
fn wait(context: &Context, time: Duration, is_over: impl Fn() -> bool) -> Outcome {
    let start = Instant::now();
    while start.elapsed() < time && !is_over() {
        if context.is_stopped() {
            return Err(Shortfall::OutOfTime.into());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
