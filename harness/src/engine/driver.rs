//! What every way of reaching an engine has in common.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use pine_reference::Profile;

use super::protocol::Job;
use crate::model::{Circumstances, Feature, Identity, Observation, Outcome, Trial};

/// A way to reach an engine. Implement it to hold an engine of your own to the suite from Rust.
pub trait Driver: Sync {
    /// The engine's name in reports.
    fn name(&self) -> String;

    /// That name without its version.
    fn family(&self) -> String {
        self.name()
    }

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

    /// The deaths of long-lived processes since it was last asked.
    #[doc(hidden)]
    fn deaths(&self) -> Vec<Death> {
        Vec::new()
    }
}

/// An engine under test.
pub struct Target {
    /// How it is reached.
    pub driver: Box<dyn Driver>,
    /// What it is held to.
    pub identity: Identity,
}

/// The bad end of a process that had answered other jobs, so that any of them may be to blame.
#[doc(hidden)]
pub struct Death {
    pub(crate) outcome: Outcome,
    /// The job that it had not yet answered.
    pub(crate) in_hand: Option<Arc<Trial>>,
    /// Whether that job kills a new process too.
    pub(crate) repeated: bool,
    /// The jobs that it answered last, newest first.
    pub(crate) suspects: Vec<Arc<Trial>>,
    pub(crate) circumstances: Circumstances,
}
