//! The ways to reach an engine, and finding out what it is.

mod adapter;
mod cli;
mod descendants;
mod detect;
mod driver;
mod guard;
mod memory;
pub(crate) mod play;
mod process;
#[allow(missing_docs, reason = "docs/adapters.md describes the messages")]
pub mod protocol;
mod reference;
mod sanitizer;
mod server;
mod services;
mod wrapper;

pub use adapter::AdapterDriver;
pub use cli::CliDriver;
pub(crate) use descendants::Descendants;
pub use detect::detect;
#[doc(hidden)]
pub use driver::Death;
pub use driver::{Driver, Target};
pub use guard::{Allowance, Refused};
pub(crate) use guard::{case_without_secrets, check_spelling, without_secrets};
pub use play::play;
pub(crate) use play::{play_alone, play_trial};
pub use process::OUTPUT_BYTES;
pub use protocol::Job;
pub use reference::ReferenceDriver;
pub(crate) use reference::{TimeLimit, run_of};
pub(crate) use server::BODY_BYTES;
pub use server::ServerDriver;
pub(crate) use server::{Deployed, Source};
pub(crate) use services::StandIn;
