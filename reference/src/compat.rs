//! Paths that the suite's own crates use, and that earlier versions had. They are left out of the documentation.

pub use crate::config::compile;
pub use crate::data::{frame, json};
