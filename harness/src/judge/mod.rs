//! Telling right from wrong: the comparator, the oracle, baselines, and running a suite.

pub(crate) mod baseline;
pub(crate) mod compare;
mod expand;
pub(crate) mod oracle;
mod rerun;
mod run;
pub(crate) mod shipped;
pub(crate) mod soak;
mod update;

pub use baseline::{Baseline, Entry};
pub use compare::{Difference, Mismatch, judge};
#[doc(hidden)]
pub use compare::{differences, judge_outcome, judge_requests};
pub use oracle::{Allowed, CannotTell, Oracle, Verdict};
pub(crate) use rerun::RERUNS;
pub use run::{Progress, Runner};
pub use update::{Change, Update};
