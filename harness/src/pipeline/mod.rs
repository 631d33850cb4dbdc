//! A team's own pipeline, made fit to be judged.
//!
//! Such a config has operators that the reference lacks, and it names services that a test must not touch. Those
//! operators are *foreign*. Each gets a stand-in made of built-in operators, or else it runs in its engine, and the
//! reference replays what it wrote.

mod batches;
mod by_reference;
mod comparison;
mod foreign;
mod prepared;
mod replay;
mod requests;
mod stand_in;
mod values;
mod witness;

pub(crate) use self::batches::Batches;
pub(crate) use self::by_reference::ByReference;
pub(crate) use self::prepared::Pipeline;
pub(crate) use self::replay::show_deeds;
pub(crate) use self::requests::{Line, Requests};
pub(crate) use self::stand_in::describe as describe_stand_in;
pub(crate) use self::values::{Guess, guess};
