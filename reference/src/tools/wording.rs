//! How Pineapple's engines and its stock runner word an error.

use crate::base::error::{Error, Phase};
use crate::base::load_error::{ConfigError, OperatorConfigError, RegistryError};
use crate::base::run_error::{ExecuteError, RequestError};

impl Error {
    /// Whether every engine has to use these very words.
    pub fn wording_is_specified(&self) -> bool {
        match self {
            // CONFIG-20 gives the words, if the other engine does not have the type either.
            Error::Registry { cause: RegistryError::NotRegistered, .. } => true,
            Error::Config(ConfigError::Malformed(_) | ConfigError::OneOfSeveral { .. })
            | Error::Execute { cause: ExecuteError::RemovalsOutOfRange { .. }, .. }
            | Error::Config(ConfigError::Operator { cause: OperatorConfigError::NotBareMarker { .. }, .. })
            | Error::Request(RequestError::Malformed(_) | RequestError::ShutDown) => false,
            _ => match self.operators_own() {
                Some(own) => own.wording_is_specified,
                None => self.shortfall().is_none(),
            },
        }
    }

    /// The message inside the wrapper that Pineapple's own error types put around it.
    pub fn wrapped(&self) -> String {
        use OperatorConfigError::{AddsAndMutates, RecallNotAdditive};
        match self {
            Error::Compile(_)
            | Error::Close { .. }
            | Error::Request(RequestError::Malformed(_) | RequestError::Unspecified(_))
            | Error::Config(ConfigError::Operator { cause: AddsAndMutates | RecallNotAdditive, .. }) => {
                self.to_string()
            }
            Error::Config(ConfigError::OneOfSeveral { wrapped, .. }) => wrapped.clone(),
            Error::Config(_) => format!("pine: config error: {self}"),
            Error::Registry { type_name, .. } => format!("pine: registry error [{type_name}]: {self}"),
            Error::Validation { .. } | Error::Request(_) => format!("pine: validation error: {self}"),
            Error::Execute { cause: ExecuteError::Panic(_) | ExecuteError::ShardMisuse, .. } => {
                format!("pine: panic in {self}")
            }
            Error::Execute { .. } => format!("pine: execution error in {self}"),
        }
    }

    /// The line that the stock runner prints on stderr (ERROR-5 to ERROR-7).
    pub fn runner_line(&self) -> String {
        let stage = match self {
            Error::Request(RequestError::Malformed(_) | RequestError::Unspecified(_)) => "error parsing request",
            _ if self.phase() == Phase::Load => "error creating engine",
            _ => "execution error",
        };
        format!("{stage}: {}", self.wrapped())
    }
}
