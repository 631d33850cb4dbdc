//! What an operator is, and what it gets and gives when it runs.

pub mod context;
pub mod index;
pub mod input;
pub mod input_spec;
pub mod interface;
pub mod output;
pub mod registry;
pub mod snapshot;
pub mod write_back;
