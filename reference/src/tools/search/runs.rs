//! Runs operators for the search, and learns their footprints.

use crate::base::error::Error;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::run::plan::Plan;
use crate::run::step::Pending;
use crate::tools::search::footprint::Footprint;
use crate::tools::search::memo::{self, Memo};
use crate::tools::search::redis::uses_redis;

/// What there is to write back, or each error that the operator can report.
type Run = Result<Pending, Vec<Error>>;

pub struct Runs<'a> {
    pub plan: &'a Plan,
    pub context: &'a Context,
    pub footprints: Vec<Footprint>,
    /// `None` while no input is expected to come again.
    memo: Option<Memo<Run>>,
}

impl<'a> Runs<'a> {
    pub fn new(plan: &'a Plan, context: &'a Context) -> Self {
        let footprints = plan.steps.iter().map(|step| Footprint::new(step)).collect();
        Self { plan, context, footprints, memo: None }
    }

    pub fn start_remembering(&mut self) {
        self.memo.get_or_insert_default();
    }

    pub fn run(&mut self, position: usize, input: &OperatorInput) -> Run {
        let step = &self.plan.steps[position];
        if self.memo.is_none() || uses_redis(&*step.operator) {
            return self.run_anew(position, input);
        }
        let key = memo::key(&step.config.name, input);
        if let Some(run) = self.memo.as_ref().and_then(|memo| memo.get(&key)) {
            return run;
        }
        let run = self.run_anew(position, input);
        let bytes = match &run {
            Ok(pending) => memo::size_of_output(&pending.output) + pending.snapshot_memory.amount(),
            Err(errors) => errors.iter().map(|error| size_of::<Error>() + error.to_string().len()).sum(),
        };
        self.memo.get_or_insert_default().insert(key, &run, bytes);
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
}
