//! Verdicts for people and for CI systems: text, JUnit, Markdown and an HTML page.

mod causes;
mod junit;
mod markdown;
mod matrix;
mod merge;
mod page;
pub mod text;

pub use matrix::Matrix;
