//! One operator's turn, in three parts: build its input, execute it, write back.
//!
//! Only the first and last touch the frame. Threads and locks are the scheduler's business, so the same parts can also
//! run on one thread in any order.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::base::budget::Lease;
use crate::base::error::Error;
use crate::base::operator_type::OperatorType;
use crate::base::panics::contain;
use crate::base::profile::Profile;
use crate::base::run_error::ExecuteError;
use crate::config::operator_config::OperatorConfig;
use crate::data::frame::Frame;
use crate::data::request_frame::RequestFrame;
use crate::data::value::{Cell, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::input_spec::InputSpec;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::snapshot;
use crate::run::shard;
use crate::run::template::Templates;
use crate::run::trace::Trace;

/// An operator with all that was worked out for it at load.
pub(crate) struct Step {
    pub config: OperatorConfig,
    pub operator: Box<dyn Operator>,
    pub kind: OperatorType,
    pub inputs: InputSpec,
    pub templates: Templates,
    pub profile: Profile,
}

/// What one call of Execute gave.
pub(crate) type Executed = Result<OperatorOutput, Error>;

/// What an operator that ran leaves to be written back.
#[derive(Clone, Debug)]
pub(crate) struct Pending {
    pub output: OperatorOutput,
    pub trace: Trace,
    pub snapshot_memory: Lease,
}

/// How a turn ended.
pub(crate) struct Turn {
    /// `None` if the operator neither ran nor was skipped (TRACE-3).
    pub trace: Option<Trace>,
    pub result: Result<(), Error>,
}

impl From<Error> for Turn {
    fn from(error: Error) -> Self {
        use ExecuteError::{Panic, Returned, TypeViolation};
        // An operator that ran and failed is listed (TRACE-4), without its warning or snapshots (FAIL-11, DEBUG-10).
        let trace = match &error {
            Error::Execute { operator, cause: Returned(_) | Panic(_) | TypeViolation { .. } } => {
                Some(Trace::new(operator))
            }
            _ => None,
        };
        Self { trace, result: Err(error) }
    }
}

impl Step {
    /// `None` if the operator is skipped, and then nothing is checked (SKIP-8, TEMPLATE-4).
    pub fn build_input(&self, context: &Context, frame: &dyn Frame) -> Result<Option<OperatorInput>, Error> {
        if context.is_stopped() {
            return Err(self.error(ExecuteError::OutOfTime));
        }
        if context.is_cancelled() {
            return Err(self.error(ExecuteError::Cancelled));
        }
        if self.is_skipped(frame) {
            return Ok(None);
        }
        let memory = context.budget.memory.lease(self.inputs.size(frame.item_count()));
        let memory = memory.map_err(|limit| self.error(limit))?;
        // Inputs come before markers (TEMPLATE-5).
        let mut input = self.inputs.build_input(frame).map_err(|cause| self.error(cause))?;
        input.templated = self.templates.resolve(frame).map_err(|cause| self.error(cause))?;
        input.memory = Arc::new(memory);
        Ok(Some(input))
    }

    /// SKIP-1.
    fn is_skipped(&self, frame: &dyn Frame) -> bool {
        self.config.skip.iter().any(|guard| match frame.common(guard) {
            Cell::Missing | Cell::Nil | Cell::Value(Value::Bool(false)) => false,
            Cell::Value(_) => true,
        })
    }

    /// The turn of an operator that is skipped. Those that depend on it still run (SKIP-9).
    pub fn skipped(&self) -> Turn {
        Turn { trace: Some(Trace { skipped: true, ..Trace::new(&self.config.name) }), result: Ok(()) }
    }

    /// One call of the operator, for the whole input or for one shard.
    pub fn execute(&self, context: &Context, input: &OperatorInput) -> Executed {
        let mut output = OperatorOutput::within(&context.budget);
        match contain(|| self.operator.execute(context, input, &mut output)) {
            Ok(Ok(())) => output.check_memory().map_err(|limit| self.error(limit))?,
            Ok(Err(error)) => return Err(self.error(ExecuteError::Returned(error))), // FAIL-3, FAIL-5
            Err(panic) => return Err(self.error(ExecuteError::Panic(panic))),        // FAIL-7, FAIL-8
        }
        Ok(output)
    }

    /// The rows of each shard, unless the operator runs on its whole input (PARALLEL-1, PARALLEL-18).
    pub fn shards(&self, input: &OperatorInput) -> Option<Vec<Range<usize>>> {
        if self.config.data_parallel <= 1 || input.item_count() <= 1 {
            return None;
        }
        Some(shard::split(input.item_count(), self.config.data_parallel as usize))
    }

    /// Executes shards one after another. If the reference itself falls short, the rest would be work for nothing, so
    /// that cancels `context`, which only the shards of this operator may share.
    pub fn execute_shards(&self, context: &Context, input: &OperatorInput, shards: &[Range<usize>]) -> Vec<Executed> {
        let mut results = Vec::new();
        for rows in shards {
            let result = match context.is_stopped() {
                true => Err(self.error(ExecuteError::OutOfTime)),
                false => self.execute(context, &input.slice(rows.clone())),
            };
            let falls_short = result.as_ref().is_err_and(|error| error.shortfall().is_some());
            results.push(result);
            if falls_short {
                context.cancel();
                break;
            }
        }
        results
    }

    /// The shards' outputs as one, or else each error that can be the request's (PARALLEL-12).
    pub fn merge(&self, shards: &[Range<usize>], results: Vec<Executed>) -> Result<OperatorOutput, Vec<Error>> {
        let (mut outputs, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(output) => outputs.push(output),
                // Other errors may be no more than the echo of its cancellation.
                Err(error) if error.shortfall().is_some() => return Err(vec![error]),
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        shard::merge(shards, outputs).map_err(|cause| vec![self.error(cause)])
    }

    /// Executes the operator, or all its shards, on this thread, and accepts the output.
    pub fn execute_in_order(&self, context: &Context, input: &OperatorInput) -> Result<Pending, Vec<Error>> {
        let context = context.child().with_extension(Arc::new(OnOneThread));
        let output = match context.proxy() {
            None => self.execute_all_shards(&context, input)?,
            Some(proxy) => proxy.execute(self, &context, input)?,
        };
        self.accept(&context, input, output).map_err(|error| vec![error])
    }

    /// The output for the whole input, however it is split.
    pub fn execute_all_shards(&self, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Vec<Error>> {
        match self.shards(input) {
            None => self.execute(context, input).map_err(|error| vec![error]),
            Some(shards) => self.merge(&shards, self.execute_shards(context, input, &shards)),
        }
    }

    /// Checks the output against the operator's type (WRITE-16), and takes the snapshots (DEBUG-1, DEBUG-8).
    pub fn accept(&self, context: &Context, input: &OperatorInput, output: OperatorOutput) -> Result<Pending, Error> {
        output.check_type(self.kind, self.profile).map_err(|cause| self.error(cause))?;
        let mut trace = Trace::new(&self.config.name);
        trace.warning = output.warning.as_ref().map(ToString::to_string);
        trace.warning_is_specified = output.warning.as_ref().is_none_or(|warning| warning.wording_is_specified);
        trace.unspecified = output.unspecified.clone();
        let mut snapshot_memory = context.budget.memory.empty_lease();
        if self.config.debug {
            let bytes = snapshot::size_of_input(input) + snapshot::size_of_output(&output, input.row_count);
            snapshot_memory.grow(bytes).map_err(|limit| self.error(limit))?;
            trace.input_snapshot = Some(snapshot::of_input(input));
            trace.output_snapshot = Some(snapshot::of_output(&output));
        }
        Ok(Pending { output, trace, snapshot_memory })
    }

    pub fn write_back(&self, frame: &mut RequestFrame, pending: Pending) -> Turn {
        // The snapshots last as long as the frame does.
        frame.memory.absorb(pending.snapshot_memory);
        let result = self.apply(frame, pending.output).map_err(|cause| self.error(cause));
        Turn { trace: Some(pending.trace), result }
    }

    fn apply(&self, frame: &mut RequestFrame, mut output: OperatorOutput) -> Result<(), ExecuteError> {
        frame.check_room(&output.item_fields(), output.added_items.len())?;
        // From here on the frame counts this memory.
        output.memory = Lease::default();
        let source = if self.kind == OperatorType::Recall { Some(self.config.name.as_str()) } else { None };
        output.apply_output(frame, source)
    }

    pub fn error(&self, cause: impl Into<ExecuteError>) -> Error {
        Error::Execute { operator: self.config.name.clone(), cause: cause.into() }
    }
}

/// Marks a context in which operators and shards take turns on one thread, so that none can wait for another.
pub(crate) struct OnOneThread;

/// A tool that is called in place of [`Step::execute_all_shards`], where a request runs on one thread.
pub(crate) trait Proxy: Any + Send + Sync {
    fn execute(&self, step: &Step, context: &Context, input: &OperatorInput) -> Result<OperatorOutput, Vec<Error>>;
}

impl Context {
    pub(crate) fn with_proxy(self, proxy: Arc<dyn Proxy>) -> Self {
        self.with_extension(Arc::new(proxy))
    }

    pub(crate) fn proxy(&self) -> Option<Arc<dyn Proxy>> {
        self.extension().cloned()
    }
}
