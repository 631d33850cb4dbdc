//! The ways in which an engine can be wrong.

use serde::{Deserialize, Serialize};

/// How a failure shows, without the names and numbers of its scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Symptom {
    /// A result, and not the right one.
    WrongResult,
    /// An error, where a result is right.
    ErrorForResult,
    /// A result, where an error is right.
    ResultForError,
    /// An error, and not the right one.
    WrongError,
    /// The right outcome, with other warnings.
    WrongWarnings,
    /// The right outcome, with another snapshot of an operator's input.
    WrongInputSnapshot,
    /// The right outcome, with another snapshot of an operator's output.
    WrongOutputSnapshot,
    /// The right outcome, but a probe recorded something else.
    WrongProbeRecord,
    /// The right outcome, but the stand-in server received something else.
    WrongRequestSent,
    /// The engine died, or let out something that is none of its own errors.
    Crash,
    /// No answer came in time.
    Hang,
    /// The engine wrote more than the limit.
    Flood,
    /// The engine claimed success, and wrote no result.
    Malformed,
    /// A race detector or a sanitizer reported a fault.
    SanitizerReport,
    /// The right outcome, with another trace.
    WrongTrace,
    /// The right outcome, but the engine changed the caller's request.
    ChangedRequest,
    /// The right outcome, with another status, frame or trace in the server's answer.
    WrongHttpAnswer,
    /// The right outcome, but a reload, a shutdown or a client's hanging up went wrong.
    WrongServerStep,
    /// The right outcome, but Redis was left holding something else.
    WrongRedisContents,
    /// The right answers, but the engine's memory keeps growing.
    Leak,
}

/// How a wrong result stands to the right one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    FewerRows,
    MoreRows,
    /// The right rows.
    OtherOrder,
    /// As many rows.
    OtherValues,
}

impl Symptom {
    /// Those of an outcome that is neither a result nor an error.
    pub(crate) const DISORDERS: [Self; 5] =
        [Self::Crash, Self::Hang, Self::Flood, Self::Malformed, Self::SanitizerReport];

    /// Completes "the engine gave ...". Baselines keep the last five, so those must never change.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::WrongResult => "a wrong result",
            Self::ErrorForResult => "an error in place of a result",
            Self::ResultForError => "a result in place of an error",
            Self::WrongError => "a wrong error",
            Self::WrongWarnings => "wrong warnings",
            Self::WrongInputSnapshot => "a wrong input snapshot",
            Self::WrongOutputSnapshot => "a wrong output snapshot",
            Self::WrongProbeRecord => "a wrong record of a probe",
            Self::WrongRequestSent => "a wrong request to another server",
            Self::WrongTrace => "a wrong trace",
            Self::ChangedRequest => "a change to the caller's request",
            Self::WrongHttpAnswer => "a wrong HTTP answer",
            Self::WrongServerStep => "wrong answers around a reload, shutdown or hang-up",
            Self::WrongRedisContents => "wrong writes to Redis",
            Self::Leak => "memory that keeps growing",
            Self::Crash => "a crash",
            Self::Hang => "no answer in time",
            Self::Flood => "output beyond the limit",
            Self::Malformed => "output that is not a JSON result",
            Self::SanitizerReport => "a report from a race detector or sanitizer",
        }
    }

    /// Whether the engine gave a result or an error of its own.
    pub fn is_orderly(self) -> bool {
        !Self::DISORDERS.contains(&self)
    }
}
