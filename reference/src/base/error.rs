//! An error is a phase and a message. `Display` gives the message, as the specification words it.

use crate::base::load_error::{CompileError, ConfigError, OperatorConfigError, RegistryError, ValidationError};
use crate::base::operator_error::OperatorError;
use crate::base::quoted::Quoted;
use crate::base::run_error::{ExecuteError, RequestError};
use crate::base::shortfall::Shortfall;

/// When an error happened. The first phase that fails gives the error (ERROR-1).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Checking the compiler's rules, which an engine does not do.
    Compile,
    /// Making an engine from a config.
    Load,
    /// Reading a request, and checking it against the flow contract.
    Request,
    /// Building an operator's input, running the operator, or writing its output back.
    Execute,
}

/// Any failure of the engine.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a variant's fields are a name and a cause")]
pub enum Error {
    /// The config breaks a compile-time rule.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// The config's structure is wrong.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// An operator's type or params are wrong, or its Init failed.
    #[error("{cause}")]
    Registry { type_name: String, cause: RegistryError },
    /// An operator's `sources` or `data_parallel` is wrong.
    #[error("operator {}: {cause}", Quoted(operator))]
    Validation { operator: String, cause: ValidationError },
    /// The request was refused.
    #[error(transparent)]
    Request(#[from] RequestError),
    /// An operator's turn failed (ERROR-2).
    #[error("operator {}: {cause}", Quoted(operator))]
    Execute { operator: String, cause: ExecuteError },
    /// An operator's Close failed.
    #[error("operator {} close: {cause}", Quoted(operator))]
    Close { operator: String, cause: OperatorError },
}

impl Error {
    /// When it happened.
    pub fn phase(&self) -> Phase {
        match self {
            Error::Compile(_) => Phase::Compile,
            Error::Config(_) | Error::Registry { .. } | Error::Validation { .. } => Phase::Load,
            Error::Request(_) => Phase::Request,
            Error::Execute { .. } | Error::Close { .. } => Phase::Execute,
        }
    }

    /// Why this error says nothing of other engines. `None` if they have to fail too.
    pub fn shortfall(&self) -> Option<Shortfall> {
        if let Some(own) = self.operators_own() {
            return own.shortfall.as_deref().cloned();
        }
        match self {
            Error::Registry { type_name, cause: RegistryError::NotRegistered } => {
                Some(Shortfall::UnknownOperator(type_name.clone()))
            }
            Error::Config(ConfigError::UnsupportedResource { .. })
            | Error::Config(ConfigError::Operator { cause: OperatorConfigError::Unsupported { .. }, .. }) => {
                Some(Shortfall::Unsupported(self.to_string()))
            }
            Error::Config(ConfigError::Limit(_))
            | Error::Request(RequestError::Limit(_))
            | Error::Execute { cause: ExecuteError::Limit(_) | ExecuteError::Breakdown(_), .. } => {
                Some(Shortfall::Limit(self.to_string()))
            }
            Error::Config(ConfigError::Unspecified(_))
            | Error::Request(RequestError::Unspecified(_))
            | Error::Execute { cause: ExecuteError::Cancelled | ExecuteError::OutsideShard { .. }, .. }
            | Error::Execute { cause: ExecuteError::ColumnUnlikeShard { .. }, .. }
            | Error::Execute { cause: ExecuteError::TemplateLargeInteger { .. }, .. } => {
                Some(Shortfall::Unspecified(self.to_string()))
            }
            Error::Execute { cause: ExecuteError::OutOfTime, .. } => Some(Shortfall::OutOfTime),
            _ => None,
        }
    }

    /// The cause, if it came from an operator's own code.
    pub(crate) fn operators_own(&self) -> Option<&OperatorError> {
        match self {
            Error::Config(ConfigError::Operator { cause: OperatorConfigError::Metadata(own), .. })
            | Error::Registry { cause: RegistryError::Init(own), .. }
            | Error::Execute { cause: ExecuteError::Returned(own), .. }
            | Error::Close { cause: own, .. } => Some(own),
            _ => None,
        }
    }
}
