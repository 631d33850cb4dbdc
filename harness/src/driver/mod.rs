//! The three ways to reach an engine.

mod adapter;
mod cli;
mod process;
mod reference;

use std::collections::BTreeSet;

pub use adapter::AdapterDriver;
use anyhow::Result;
pub use cli::CliDriver;
use pine_reference::Profile;
pub use process::Descendants;
pub use reference::ReferenceDriver;
pub(crate) use reference::request_result;

use crate::case::Feature;
use crate::outcome::Observation;
use crate::protocol::Job;

/// The most that an engine may write for one job, on stdout and stderr together.
pub const OUTPUT_BYTES: usize = 64 << 20;

pub trait Driver: Sync {
    /// The engine's name in reports.
    fn name(&self) -> String;

    /// The flags of `pine-conform` that choose this engine, quoted for a shell.
    fn flags(&self) -> String;

    /// What it offers that trying the engine cannot tell.
    fn features(&self) -> BTreeSet<Feature>;

    /// The profile, if the engine is the reference, which has every feature and is never tried.
    fn reference_profile(&self) -> Option<Profile> {
        None
    }

    /// Whatever the engine does is an observation. An error means that the run cannot go on.
    fn run(&self, job: &Job) -> Result<Observation>;

    /// Runs a job where no other can have affected it, and waits to see whether the engine survives it.
    fn run_alone(&self, job: &Job) -> Result<Observation> {
        self.run(job)
    }

    /// Ends any long-lived processes, and gives the numbers of the jobs that were answered shortly before one died.
    /// Each should be [run alone](Self::run_alone) before its observation is believed.
    fn finish(&self) -> Result<BTreeSet<u64>> {
        Ok(BTreeSet::new())
    }
}

/// A word as a shell needs it.
pub fn shell_quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}
