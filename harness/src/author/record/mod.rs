//! Takes a case's expectation from an engine, for a new case or for one whose behaviour has changed.

mod bless;
mod draft;
mod expectation;
mod pin;
mod recorder;
pub(crate) mod spelling;
pub(crate) mod tolerance;

pub use bless::Blessing;
pub use draft::Draft;
pub use recorder::Recorder;
