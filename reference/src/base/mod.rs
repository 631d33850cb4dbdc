//! What every other folder uses: profiles, errors, and the reference's own limits.

pub mod budget;
pub mod error;
pub mod limits;
pub mod load_error;
pub mod operator_error;
pub mod operator_type;
pub mod panics;
pub mod profile;
pub mod quoted;
pub mod run_error;
pub mod shortfall;
pub mod unspecified;
