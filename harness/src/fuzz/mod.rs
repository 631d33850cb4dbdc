//! Fuzz campaigns against real engines.
//!
//! A round generates a sample, and the oracle judges each engine's answer to it. Triage then works out what causes a
//! failure, and each cause that no baseline knows becomes one finding.

mod bench;
mod campaign;
mod causes;
mod departure;
mod edit;
mod findings;
pub mod generate;
mod own;
mod reach;
mod round;
mod script;
mod shrink;
mod summary;
mod traits;
mod triage;
mod vary;
mod without;

#[doc(hidden)]
pub use bench::expectation;
pub use campaign::Campaign;
pub(crate) use edit::prefixes;
pub use reach::{Reach, Rounds};
pub use summary::{Finding, Summary};
pub(crate) use vary::Variations;
