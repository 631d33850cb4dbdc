//! Telling right from wrong: the comparator, the oracle, what is known, and the one loop that uses them.

pub(crate) mod allowed;
pub(crate) mod baseline;
mod cannot_tell;
pub(crate) mod compare;
mod course;
mod expand;
mod known;
mod ledger;
pub(crate) mod oracle;
mod player;
mod record;
mod run;
mod settle;
pub(crate) mod shipped;
pub(crate) mod unbuilt;
mod update;

pub use allowed::Allowed;
pub use baseline::{Baseline, Entry};
pub use cannot_tell::CannotTell;
pub use compare::{Difference, Mismatch, judge};
#[doc(hidden)]
pub use compare::{differences, judge_outcome, judge_requests};
pub(crate) use course::{Course, Source};
pub(crate) use known::Known;
pub(crate) use ledger::{Ledger, Standing};
pub use oracle::{Oracle, Verdict};
pub(crate) use player::{Judge, Player, Subject};
pub(crate) use record::{Diagnosis, Record};
pub use run::{Progress, Runner};
pub use update::{Change, Update};
