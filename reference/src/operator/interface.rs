//! What an operator is.

use crate::base::error::OperatorError;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;

/// Decides which output methods an operator may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatorType {
    Recall,
    Transform,
    Filter,
    Merge,
    Reorder,
    Observe,
}

/// Init is the function given to [`Registry::register`](crate::Registry::register). The rest of an operator's life is
/// here, in order.
pub trait Operator: Send + Sync {
    /// Where the ready-made [`set_metadata`](Self::set_metadata) keeps the field lists.
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        None
    }

    /// Follows Init, once. An error refuses the config.
    #[doc(alias = "MetadataAware")]
    fn set_metadata(&mut self, metadata: Metadata) -> Result<(), OperatorError> {
        if let Some(holder) = self.metadata_holder() {
            *holder = metadata;
        }
        Ok(())
    }

    /// May run concurrently, for several requests or shards, and keeps no state from any of them.
    fn execute(
        &self,
        context: &Context,
        input: &OperatorInput,
        output: &mut OperatorOutput,
    ) -> Result<(), OperatorError>;

    /// Called exactly once, when the engine is retired and no request is running.
    #[doc(alias = "Closer")]
    fn close(&self) -> Result<(), OperatorError> {
        Ok(())
    }
}

/// The four field lists that an operator, or the flow contract, declares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub common_input: Vec<String>,
    pub common_output: Vec<String>,
    pub item_input: Vec<String>,
    pub item_output: Vec<String>,
}

/// A field of this type, given out by [`Operator::metadata_holder`], saves writing `set_metadata`.
pub type MetadataHolder = Metadata;

/// An operator's own keys in the config.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params(pub Row);

impl Params {
    /// Nil if the param is absent.
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Nil)
    }

    /// A string param, or `default` if it is absent.
    pub fn string<'a>(&'a self, name: &str, default: &'a str) -> Result<&'a str, OperatorError> {
        let text = self.0.get(name).map_or(Some(default), Value::as_str);
        text.ok_or_else(|| OperatorError::unspecified(format!("{name} must be a string, got {}", self.get(name))))
    }
}

/// Runs an operator's code, and gives the text of its panic if it has one.
pub(crate) fn contain<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or("unknown panic").to_owned()
    })
}

/// As [`contain`], where a panic is just another error.
pub(crate) fn contain_as_error<T>(code: impl FnOnce() -> Result<T, OperatorError>) -> Result<T, OperatorError> {
    contain(code).unwrap_or_else(|text| Err(OperatorError::unspecified(text).prefixed("panic")))
}
