//! What a check finds, and what it goes by.

use pine_reference::Profile;

use crate::judge::Oracle;
use crate::model::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The file cannot do what it is for.
    Error,
    /// It works, and may not do what its author meant.
    Warning,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
}

impl Finding {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into() }
    }

    pub(super) fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, message: message.into() }
    }
}

/// One warning for a cause, however many places have it. `None` if none does.
pub(super) fn listed(cause: &str, places: Vec<String>) -> Option<Finding> {
    match &places[..] {
        [] => None,
        [only] => Some(Finding::warning(format!("{only}: {cause}"))),
        _ => Some(Finding::warning(format!("{cause}. That is so in {} places: {}", places.len(), places.join("; ")))),
    }
}

/// What files are held to.
pub struct Rules<'a> {
    pub spec: &'a Spec,
    /// With this, other profiles are of no concern.
    pub only: Option<Profile>,
    pub oracle: &'a Oracle,
    /// Operator types that are a team's own, however like a built-in one they look.
    pub own_types: &'a [String],
}
