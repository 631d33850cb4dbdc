//! The failures that are the reference's own.

use crate::base::unspecified::Unspecified;

/// Why the reference's answer says nothing of other engines.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Shortfall {
    /// The config names this operator type, which another engine may have.
    #[error("the reference has no operator of type {0:?}")]
    UnknownOperator(String),
    /// The config needs something that the reference lacks, or that its sandbox forbids.
    #[error("the reference does not support this: {0}")]
    Unsupported(String),
    /// One of the reference's limits was passed. The specification has none.
    #[error("the reference met one of its own limits: {0}")]
    Limit(String),
    /// The specification leaves the answer open.
    #[error("the specification leaves this open: {0}")]
    Unspecified(String),
    /// The answer depends on a choice that the specification leaves to a Lua VM.
    #[error("{0}")]
    UnspecifiedLua(Unspecified),
    /// The caller's `stop` function gave true.
    #[error("the reference was stopped before it had an answer")]
    OutOfTime,
}
