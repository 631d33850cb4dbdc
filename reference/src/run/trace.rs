//! What a request reports beside its result: warnings and debug snapshots.

use std::sync::Arc;
use std::time::Duration;

use crate::base::error::Error;
use crate::base::quoted::Quoted;
use crate::base::shortfall::Shortfall;
use crate::data::request::Response;
use crate::data::value::Value;
use crate::operator::context::Context;

/// How one request went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// The result, or the first error.
    pub result: Result<Response, Error>,
    /// The operators that ran or were skipped, in pipeline order (TRACE-1 to TRACE-4).
    pub trace: Vec<Trace>,
    /// If an operator failed, what the flow contract showed of the frame at the end (HTTP-2). Only
    /// [`Engine::execute`](crate::Engine::execute) gives it.
    pub result_so_far: Option<Response>,
}

/// How one operator's turn went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The operator's name.
    pub operator: String,
    /// Whether a guard kept it from running.
    pub skipped: bool,
    /// The text of its first `SetWarning`.
    pub warning: Option<String>,
    /// Whether every engine has to word that warning so.
    pub(crate) warning_is_specified: bool,
    /// With `debug`: `common` and `items` as the operator saw them.
    pub input_snapshot: Option<Value>,
    /// With `debug`: `common_writes`, `item_writes`, `added_items` and `removed_items`.
    pub output_snapshot: Option<Value>,
    /// Something that it was seen to do whose result the specification leaves open.
    pub unspecified: Option<String>,
}

impl Trace {
    /// The entry of an operator that ran, and has nothing more to report.
    pub(crate) fn new(operator: &str) -> Self {
        Self {
            operator: operator.to_owned(),
            skipped: false,
            warning: None,
            warning_is_specified: true,
            input_snapshot: None,
            output_snapshot: None,
            unspecified: None,
        }
    }
}

/// An operator's warning. `Display` words it as the caller gets it (FAIL-1).
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    /// The operator's name.
    pub operator: String,
    /// The operator's own text.
    pub message: String,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "operator {}: {}", Quoted(&self.operator), self.message)
    }
}

impl Execution {
    /// `trace` has a place for each operator of the pipeline.
    pub(crate) fn new(result: Result<Response, Error>, trace: Vec<Option<Trace>>) -> Self {
        Self { result, trace: trace.into_iter().flatten().collect(), result_so_far: None }
    }

    /// The operators' warnings, in pipeline order.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for step in &self.trace {
            if let Some(message) = &step.warning {
                warnings.push(Warning { operator: step.operator.clone(), message: message.clone() });
            }
        }
        warnings
    }

    /// The warnings as a case would expect them: only the operator, where the specification leaves the words open.
    pub fn expected_warnings(&self) -> Vec<String> {
        let mut expected = Vec::new();
        for step in &self.trace {
            let Some(message) = step.warning.clone() else { continue };
            if step.warning_is_specified {
                expected.push(Warning { operator: step.operator.clone(), message }.to_string());
            } else {
                expected.push(format!("operator {}", Quoted(&step.operator)));
            }
        }
        expected
    }

    /// Why this execution says nothing of other engines: its error's shortfall, or else unspecified ground that an
    /// operator touched on the way.
    pub fn shortfall(&self) -> Option<Shortfall> {
        if let Some(shortfall) = self.result.as_ref().err().and_then(Error::shortfall) {
            return Some(shortfall);
        }
        for step in &self.trace {
            if let Some(open) = &step.unspecified {
                return Some(Shortfall::Unspecified(format!("operator {}: {open}", Quoted(&step.operator))));
            }
        }
        None
    }
}

/// The result so far is left out, since only some ways of running a request give it.
impl PartialEq for Execution {
    fn eq(&self, other: &Self) -> bool {
        self.result == other.result && self.trace == other.trace
    }
}

impl From<Error> for Execution {
    fn from(error: Error) -> Self {
        Self { result: Err(error), trace: Vec::new(), result_so_far: None }
    }
}

/// Times are kept apart from the trace, which is the same on every run.
pub(crate) type Timer = Box<dyn Fn(&str, Duration) + Send + Sync>;

impl Context {
    /// [`Engine::execute`](crate::Engine::execute) tells `timer` the name of each operator, and how long its turn took.
    #[must_use]
    pub fn with_timer(self, timer: impl Fn(&str, Duration) + Send + Sync + 'static) -> Self {
        self.with_extension(Arc::new(Box::new(timer) as Timer))
    }
}
