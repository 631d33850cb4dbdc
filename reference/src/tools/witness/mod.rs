//! Takes from an engine what the specification leaves open to its scripts, so that all the rest can be judged exactly.
//!
//! `inquiry` runs a script in other ways. `digits` and `evidence` say which of the engine's cells those ways explain, and
//! `reach` and `stock` which of them no random number can.

mod digits;
mod evidence;
mod inquiry;
mod place;
mod reach;
pub mod script_runs;
mod stock;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use crate::base::error::Error;
use crate::base::panics::NO_PANIC;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::step::{Proxy, Step};
use crate::tools::script::{Cells, ScriptTurn, has_script};
use crate::tools::witness::place::Place;

/// What the Lua operators of an engine wrote in one request. See [`Context::with_witness`].
#[derive(Debug, Default)]
pub struct Witness {
    /// By operator, and then by field.
    written: BTreeMap<String, Row>,
    /// By operator. A cell counts once, however many runs adopt it.
    on_trust: Mutex<BTreeMap<String, BTreeSet<Place>>>,
}

impl Context {
    /// Has [`Engine::search`](crate::Engine::search) and [`Engine::execute_in_order`](crate::Engine::execute_in_order)
    /// go on with the engine's value wherever a Lua operator's differs for a reason that the specification allows.
    /// Any other cell keeps the reference's value.
    #[must_use]
    pub fn with_witness(self, witness: Arc<Witness>) -> Self {
        self.with_proxy(witness)
    }
}

impl Witness {
    /// What an engine's `operator` wrote to `field`: the value for a common output, and for an item output a list with
    /// one entry a row (nil where missing).
    pub fn saw(&mut self, operator: &str, field: &str, written: Value) {
        self.written.entry(operator.to_owned()).or_default().insert(field.to_owned(), with_doubles(&written));
    }

    /// Cells of the runs so far that differed from the reference's own and were taken as they came, with no check
    /// possible. Digits within their bound are checked, so do not count.
    pub fn cells_on_trust(&self) -> usize {
        self.on_trust.lock().expect(NO_PANIC).values().map(BTreeSet::len).sum()
    }

    pub(crate) fn has_seen(&self, step: &Step, field: &str) -> bool {
        self.written.get(&step.config.name).is_some_and(|fields| fields.contains_key(field))
    }

    /// `None` if the engine's operator had other rows, so that nothing tells which cell is which.
    fn cells(&self, turn: &ScriptTurn) -> Option<Cells> {
        let (written, mut cells) = (self.written.get(&turn.step.config.name)?, Cells::new());
        for field in turn.outputs() {
            let Some(value) = written.get(field) else { continue };
            let column = if turn.is_for_items() { value.as_list()? } else { std::slice::from_ref(value) };
            if column.len() != turn.calls() {
                return None;
            }
            cells.insert(field.clone(), column.to_vec());
        }
        Some(cells)
    }
}

impl Proxy for Witness {
    fn execute(&self, step: &Step, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Vec<Error>> {
        if !has_script(step) {
            return step.execute_all_shards(context, input);
        }
        let turn = ScriptTurn { step, context, input };
        let own = script_runs::own_run(&turn);
        if own.as_ref().is_err_and(|errors| errors[0].shortfall().is_some()) {
            return own;
        }
        let Some(seen) = self.cells(&turn) else { return own };
        let own_cells = own.as_ref().ok().map(|output| turn.cells(output));
        if own_cells.as_ref().is_some_and(|cells| seen.iter().all(|(field, column)| cells[field] == *column)) {
            return own;
        }
        let Some(settled) = inquiry::settle(&turn, own_cells, &seen)? else { return own };
        self.on_trust.lock().expect(NO_PANIC).entry(step.config.name.clone()).or_default().extend(settled.on_trust);
        turn.output(&settled.cells)
    }
}

/// A script gives only doubles, however JSON spells them.
fn with_doubles(value: &Value) -> Value {
    match value {
        Value::Int(int) => Value::Float(*int as f64),
        Value::List(list) => list.iter().map(with_doubles).collect(),
        Value::Map(map) => Value::map(map.iter().map(|(key, entry)| (key.as_str(), with_doubles(entry)))),
        other => other.clone(),
    }
}
