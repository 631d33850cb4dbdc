//! What every other folder uses: profiles, errors and limits.

pub mod error;
pub mod limits;
pub mod profile;
pub mod shortfall;
