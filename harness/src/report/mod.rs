//! Verdicts for people and for CI systems: text, JUnit, Markdown and an HTML page.

mod causes;
mod changes;
mod junit;
mod markdown;
mod matrix;
mod merge;
mod page;
pub(crate) mod standalone;
pub(crate) mod stored;
pub mod text;

pub(crate) use junit::to_junit;
pub use matrix::Matrix;
