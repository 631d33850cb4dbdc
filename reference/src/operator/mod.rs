//! What an operator is, and what it gets and gives when it runs.

pub mod context;
pub mod input;
pub mod interface;
pub mod output;
pub mod registry;
