//! The results of a run, as `--json` writes them.

pub mod text;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};

use crate::compare::Failure;
use crate::files;
use crate::spec::Level;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub format: u32,
    pub engine: String,
    pub profile: Profile,
    /// The version of the cases.
    #[serde(default)]
    pub suite: String,
    #[serde(default)]
    pub features: BTreeSet<String>,
    /// The weakest level at which a failure fails the run.
    #[serde(default = "default_level")]
    pub level: Level,
    /// Runs of cases that were selected and not made, after Ctrl-C or `--fail-fast`.
    #[serde(default)]
    pub not_run: usize,
    pub results: Vec<CaseResult>,
}

fn default_level() -> Level {
    Level::Should
}

/// One case in one storage mode.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    pub case: String,
    pub storage: StorageMode,
    pub level: Level,
    pub status: Status,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub covers: Vec<String>,
    /// Why it was skipped, why it is known to fail, or what is wrong with its baseline entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// With a failure: a command that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
    /// It fails as the baseline says.
    Known,
    /// The baseline is wrong.
    Stale,
}

impl CaseResult {
    /// Whether it fails a run in which failures at `level` or stronger count.
    pub fn is_fatal(&self, level: Level) -> bool {
        self.status == Status::Stale || self.status == Status::Fail && self.level <= level
    }
}

impl Report {
    pub fn load(path: &Path) -> Result<Self> {
        files::load_versioned(path, FORMAT)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(path, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    pub fn count(&self, status: Status) -> usize {
        self.results.iter().filter(|result| result.status == status).count()
    }

    pub fn is_as_expected(&self) -> bool {
        !self.results.iter().any(|result| result.is_fatal(self.level))
    }
}
