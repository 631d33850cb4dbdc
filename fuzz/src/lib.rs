//! Properties of the reference engine, for cargo-fuzz and proptest. See `docs/reference.md`.
//!
//! Each module has a `check` that takes any bytes, and panics if a property does not hold for them.

#[cfg(feature = "harness")]
pub mod case;
pub mod config;
#[cfg(feature = "harness")]
pub mod pipeline;
pub mod presence;
mod target;

#[cfg(fuzzing)]
#[doc(hidden)]
pub use libfuzzer_sys;
#[doc(hidden)]
pub use target::replay;
