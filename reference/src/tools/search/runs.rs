//! Runs operators for the search, and learns their footprints.

use std::collections::HashMap;

use crate::base::error::Error;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::plan::Plan;
use crate::run::step::Pending;
use crate::tools::search::digest::{Digest, Digester};
use crate::tools::search::footprint::Footprint;
use crate::tools::search::redis::uses_redis;

/// About how many bytes the remembered runs may take.
const REMEMBERED: usize = 32 << 20;

/// What there is to write back, or each error that the operator can report.
type Run = Result<Pending, Vec<Error>>;

pub struct Runs<'a> {
    pub plan: &'a Plan,
    pub context: &'a Context,
    pub footprints: Vec<Footprint>,
    /// An operator gives the same output for the same input. `None` while no input is expected to come again.
    remembered: Option<HashMap<Digest, Run>>,
    remembered_size: usize,
}

impl<'a> Runs<'a> {
    pub fn new(plan: &'a Plan, context: &'a Context) -> Self {
        let footprints = plan.steps.iter().map(|step| Footprint::new(step)).collect();
        Self { plan, context, footprints, remembered: None, remembered_size: 0 }
    }

    pub fn start_remembering(&mut self) {
        self.remembered.get_or_insert_default();
    }

    pub fn run(&mut self, position: usize, input: &OperatorInput) -> Run {
        if uses_redis(&*self.plan.steps[position].operator) {
            return self.run_anew(position, input);
        }
        let Some(remembered) = &self.remembered else { return self.run_anew(position, input) };
        let mut digester = Digester::new();
        digester.add(position);
        digester.input(input);
        let key = digester.finish();
        if let Some(run) = remembered.get(&key) {
            return run.clone();
        }
        let run = self.run_anew(position, input);
        self.remember(key, &run);
        run
    }

    fn run_anew(&mut self, position: usize, input: &OperatorInput) -> Run {
        let run = self.plan.steps[position].execute_in_order(self.context, input);
        self.footprints[position].learn_from_input(input);
        if let Ok(pending) = &run {
            self.footprints[position].learn_from_output(&pending.output);
        }
        run
    }

    fn remember(&mut self, key: Digest, run: &Run) {
        let size = match run {
            Ok(pending) => size_of::<Pending>() + size_of_output(&pending.output) + pending.snapshot_memory.amount(),
            Err(errors) => errors.iter().map(|error| size_of::<Error>() + error.to_string().len()).sum(),
        };
        if size > REMEMBERED {
            return;
        }
        let remembered = self.remembered.get_or_insert_default();
        if self.remembered_size + size > REMEMBERED {
            remembered.clear();
            self.remembered_size = 0;
        }
        remembered.insert(key, run.clone());
        self.remembered_size += size;
    }
}

fn size_of_output(output: &OperatorOutput) -> usize {
    let indexes = output.removed_items.len() + output.item_order.as_ref().map_or(0, Vec::len);
    output.memory.amount() + indexes * size_of::<i64>()
}
