//! One operator's turn, in three parts: build its input, execute it, write back.
//!
//! Only the first and last touch the frame. Threads and locks are the scheduler's business, so the same parts can also
//! run on one thread in any order.

use std::ops::Range;

use crate::base::error::{Error, ExecuteError};
use crate::base::profile::Profile;
use crate::config::OperatorConfig;
use crate::data::frame::Frame;
use crate::data::value::{Cell, Value};
use crate::operator::context::Context;
use crate::operator::input::{InputSpec, OperatorInput};
use crate::operator::interface::{Operator, OperatorType, contain};
use crate::operator::output::OperatorOutput;
use crate::run::shard;
use crate::run::template::Templates;
use crate::run::trace::{Trace, input_snapshot, output_snapshot};

pub(crate) struct Step {
    pub config: OperatorConfig,
    pub operator: Box<dyn Operator>,
    pub kind: OperatorType,
    pub inputs: InputSpec,
    pub templates: Templates,
    pub profile: Profile,
}

/// What an operator that ran leaves to be written back.
#[derive(Clone, Debug)]
pub(crate) struct Pending {
    pub output: OperatorOutput,
    /// It is reported even if the write-back fails.
    pub trace: Trace,
}

impl Step {
    /// `None` if the operator is skipped: any value but false in a skip field does that.
    pub fn build_input(&self, context: &Context, frame: &dyn Frame) -> Result<Option<OperatorInput>, Error> {
        if context.is_stopped() {
            return Err(self.error(ExecuteError::OutOfTime));
        }
        if context.is_cancelled() {
            return Err(self.error(ExecuteError::Cancelled));
        }
        let is_set = |field: &String| matches!(frame.common(field), Cell::Value(value) if *value != Value::Bool(false));
        if self.config.skip.iter().any(is_set) {
            return Ok(None);
        }
        let mut input = self.inputs.build_input(frame).map_err(|cause| self.error(cause))?;
        input.templated = self.templates.resolve(frame).map_err(|cause| self.error(cause))?;
        Ok(Some(input))
    }

    /// The rows of each shard, if the input is to be split.
    pub fn shards(&self, input: &OperatorInput) -> Option<Vec<Range<usize>>> {
        if self.config.data_parallel <= 1 {
            return None;
        }
        Some(shard::split(input.item_count(), self.config.data_parallel as usize)).filter(|shards| shards.len() > 1)
    }

    /// One call of the operator, for the whole input or for one shard.
    pub fn execute(&self, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Error> {
        let mut output = OperatorOutput::default();
        match contain(|| self.operator.execute(context, input, &mut output)) {
            Ok(Ok(())) => Ok(output),
            Ok(Err(error)) => Err(self.error(ExecuteError::Returned(error))),
            Err(text) => Err(self.error(ExecuteError::Panic(text))),
        }
    }

    /// Executes on this thread, shard by shard. Gives each failing shard's error, as any can be first (PARALLEL-12).
    pub fn execute_in_order(&self, context: &Context, input: &OperatorInput) -> Result<Pending, Vec<Error>> {
        let output = match self.shards(input) {
            None => self.execute(context, input),
            Some(shards) => {
                let (mut outputs, mut errors) = (Vec::new(), Vec::new());
                for rows in &shards {
                    match self.execute(context, &input.slice(rows.clone())) {
                        Ok(output) => outputs.push(output),
                        Err(error) => errors.push(error),
                    }
                }
                if !errors.is_empty() {
                    return Err(errors);
                }
                self.merge(shards, outputs)
            }
        };
        output.and_then(|output| self.accept(input, output)).map_err(|error| vec![error])
    }

    pub fn merge(&self, shards: Vec<Range<usize>>, outputs: Vec<OperatorOutput>) -> Result<OperatorOutput, Error> {
        shard::merge(shards.into_iter().zip(outputs).collect()).map_err(|cause| self.error(cause))
    }

    pub fn accept(&self, input: &OperatorInput, output: OperatorOutput) -> Result<Pending, Error> {
        output.check_type(self.kind, self.profile).map_err(|cause| self.error(cause))?;
        let trace = Trace {
            operator: self.config.name.clone(),
            skipped: false,
            warning: output.warning.clone(),
            input_snapshot: self.config.debug.then(|| input_snapshot(input)),
            output_snapshot: self.config.debug.then(|| output_snapshot(&output)),
        };
        Ok(Pending { output, trace })
    }

    pub fn write_back(&self, frame: &mut dyn Frame, output: OperatorOutput) -> Result<(), Error> {
        let source = (self.kind == OperatorType::Recall).then_some(self.config.name.as_str());
        output.apply_output(frame, source).map_err(|cause| self.error(cause))
    }

    pub fn skipped(&self) -> Trace {
        let operator = self.config.name.clone();
        Trace { operator, skipped: true, warning: None, input_snapshot: None, output_snapshot: None }
    }

    fn error(&self, cause: ExecuteError) -> Error {
        Error::Execute { operator: self.config.name.clone(), cause }
    }
}
