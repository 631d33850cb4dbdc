//! What the conformance suite and the runner need beside an engine. None of it decides what a pipeline gives.

pub mod doubts;
pub mod files;
mod lint;
pub mod probe;
mod script;
pub mod search;
pub mod unspecified;
pub mod witness;
pub mod wording;
