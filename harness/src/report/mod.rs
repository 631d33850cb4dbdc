//! Verdicts for people and for CI systems: text, JUnit, Markdown and an HTML page.

mod causes;
mod junit;
mod markdown;
mod matrix;
mod merge;
mod page;
pub mod text;

pub use matrix::Matrix;

#[doc(hidden)]
pub use crate::model::verdict::FORMAT;
#[doc(hidden)]
pub use crate::model::{CaseResult, Report, Status};
