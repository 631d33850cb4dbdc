//! Fuzz campaigns against real engines.
//!
//! A round generates a sample, and the oracle judges each engine's answer to it. Triage then works out what causes a
//! failure, and each cause that no baseline knows becomes one finding.

mod campaign;
mod edit;
mod evidence;
mod examples;
mod findings;
pub mod generate;
mod reach;
mod rounds;
mod save;
mod script;
mod shrink;
mod shrinker;
mod soak;
mod summary;
mod traits;
mod triage;
mod vary;
mod without;
mod without_construct;

pub use campaign::Campaign;
pub(crate) use findings::Inquiry;
pub(crate) use generate::Lesson;
pub use reach::{Reach, Rounds};
#[doc(hidden)]
pub use save::expectation;
pub(crate) use soak::Soak;
pub use summary::{Finding, Summary};
pub(crate) use vary::Variations;
