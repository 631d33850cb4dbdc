//! The results of a run, as `--json` writes them.

mod junit;
mod markdown;
mod matrix;
mod merge;
mod page;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
pub use matrix::Matrix;
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};

use crate::compare::Failure;
use crate::files;
use crate::run::Shard;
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
    /// Runs of cases that were selected and not made, after Ctrl-C, `--fail-fast` or an error.
    #[serde(default)]
    pub not_run: usize,
    /// Why the run could not go on, as when an adapter would not start again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub results: Vec<CaseResult>,
    /// By id, the text of each case that is not an embedded one, so that a page can show it on another machine.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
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

impl Status {
    const WORST_FIRST: [Status; 5] = [Status::Stale, Status::Fail, Status::Known, Status::Pass, Status::Skip];

    fn name(self) -> &'static str {
        match self {
            Status::Pass => "pass",
            Status::Fail => "fail",
            Status::Skip => "skip",
            Status::Known => "known",
            Status::Stale => "stale",
        }
    }
}

impl CaseResult {
    /// Whether the two say the same of one case, so that it need be told only once.
    fn is_like(&self, other: &Self) -> bool {
        let [this, other] =
            [self, other].map(|it| (&it.case, it.status, &it.reason, it.failure.as_ref().map(|f| &f.summary)));
        this == other
    }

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
        self.error.is_none() && !self.results.iter().any(|result| result.is_fatal(self.level))
    }

    fn failed(&self, level: Level) -> usize {
        self.results.iter().filter(|result| result.status == Status::Fail && result.level == level).count()
    }

    /// The results that are `fail` or `stale`, with those that are alike together.
    fn surprises(&self) -> Vec<&[CaseResult]> {
        let groups = self.results.chunk_by(CaseResult::is_like);
        groups.filter(|alike| matches!(alike[0].status, Status::Fail | Status::Stale)).collect()
    }
}

fn modes(alike: &[CaseResult]) -> String {
    Vec::from_iter(alike.iter().map(|result| result.storage.name())).join(" and ")
}

/// A case's text, cut to a size that can be kept for every case.
pub(crate) fn shortened(source: &str) -> String {
    const SOURCE_BYTES: usize = 16_000;
    match source.len() > SOURCE_BYTES {
        true => format!("{}\n[...]\n", &source[..source.floor_char_boundary(SOURCE_BYTES)]),
        false => source.to_owned(),
    }
}
