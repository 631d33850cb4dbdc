//! What the conformance suite and the runner need beside an engine. None of it decides what a pipeline gives.

pub mod files;
pub mod probe;
pub mod search;
pub mod unspecified;
pub mod wording;
