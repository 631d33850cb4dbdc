//! The reasons for which an answer is not judged.

use std::fmt;

use pine_reference::Shortfall;

/// Why the oracle has no answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum CannotTell {
    /// The reference met an unknown operator, a limit of its own or unspecified ground, or it ran out of time.
    Reference(Shortfall),
    /// The outcome depends on when a request is cancelled or the engine closed, or on what other requests write.
    Timing,
    /// The search for outcomes met its bound.
    TooManySchedules,
    /// The outcome depends on the runner's flags.
    Flags,
    /// The outcome depends on how the request is sent over HTTP.
    NeedsServer,
    /// A team's own operators ran, the reference could not replay them, and there is no other answer to compare with.
    NothingToCompare,
    /// As that, but there is another, and one of the two changes from run to run.
    Unsteady,
    /// Two engines differ in what a team's operator wrote, but what it read differs too, on ground that is left open.
    AfterOpenGround,
    /// The engine was not asked, or its answer says nothing, for this reason.
    NotRun(String),
}

impl fmt::Display for CannotTell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            CannotTell::Reference(Shortfall::OutOfTime) => f.write_str("it ran out of time; see --timeout"),
            CannotTell::Reference(Shortfall::UnknownOperator(name)) => write!(f, "it has no operator type {name:?}"),
            CannotTell::Reference(shortfall) => shortfall.fmt(f),
            CannotTell::NeedsServer => f.write_str("only a server can be sent this"),
            CannotTell::NothingToCompare => {
                f.write_str("there is no replay, and no other engine or mode to compare with")
            }
            CannotTell::Unsteady => f.write_str(
                "an answer of your own operators changes from run to run; `audit` tells a clock from leaked state",
            ),
            CannotTell::AfterOpenGround => {
                f.write_str("the engines differ after a random or inexact value, so they cannot be compared")
            }
            CannotTell::NotRun(reason) => f.write_str(reason),
            CannotTell::Timing => f.write_str("the outcome depends on timing"),
            CannotTell::Flags => f.write_str("the outcome depends on the runner's flags"),
            CannotTell::TooManySchedules => f.write_str("there are too many schedules to try them all"),
        }
    }
}
