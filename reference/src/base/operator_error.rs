//! The error that an operator's own code gives.

use crate::base::limits::Limit;
use crate::base::shortfall::Shortfall;

/// An operator's own error, in its own words. One that is made from a string has to be worded so by every engine.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct OperatorError {
    message: String,
    pub(crate) wording_is_specified: bool,
    pub(crate) shortfall: Option<Box<Shortfall>>,
}

impl OperatorError {
    /// An error that other engines have to give too, in words of their own.
    pub fn unspecified(message: impl Into<String>) -> Self {
        Self { message: message.into(), wording_is_specified: false, shortfall: None }
    }

    /// The same error, with `prefix` and a colon before its message.
    #[must_use]
    pub fn prefixed(self, prefix: &str) -> Self {
        Self { message: format!("{prefix}: {}", self.message), ..self }
    }

    /// The same error, as one that other engines need not give. A shortfall that it has already stays.
    pub(crate) fn because_of(mut self, shortfall: Shortfall) -> Self {
        self.shortfall.get_or_insert(Box::new(shortfall));
        self.wording_is_specified = false;
        self
    }
}

impl From<String> for OperatorError {
    fn from(message: String) -> Self {
        Self { message, wording_is_specified: true, shortfall: None }
    }
}

impl From<&str> for OperatorError {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

/// An error that says nothing of other engines.
impl From<Shortfall> for OperatorError {
    fn from(shortfall: Shortfall) -> Self {
        let message = match &shortfall {
            Shortfall::Unsupported(words) | Shortfall::Limit(words) | Shortfall::Unspecified(words) => words.clone(),
            other => other.to_string(),
        };
        Self::unspecified(message).because_of(shortfall)
    }
}

impl From<Limit> for OperatorError {
    fn from(limit: Limit) -> Self {
        Shortfall::Limit(limit.to_string()).into()
    }
}
