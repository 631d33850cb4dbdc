//! The results of a run, as `--json` writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use super::spec::Level;
use crate::support::files;

/// The newest format of a report.
pub const FORMAT: u32 = 1;

/// What one command made of one engine.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// `run`, `verify`, `audit`, `fuzz` or `soak`.
    #[serde(default = "default_command")]
    pub command: String,
    /// The engine's name.
    pub engine: String,
    /// What stays the same over upgrades and under another name, so that a CI system keeps a test's history.
    #[serde(skip)]
    pub(crate) family: Option<String>,
    /// The profile that it was held to.
    pub profile: Profile,
    /// The version of the cases.
    #[serde(default)]
    pub suite: String,
    /// The features that it was held to.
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
    /// The part of the cases that ran, if they were shared out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    /// What was asked for and not done. Unless something wrong was seen, that makes the exit status 2.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// The answers that have no result of their own.
    #[serde(default)]
    pub answers: Answers,
    /// In the order of the cases. For a command that runs no cases, one for each cause of failure.
    pub results: Vec<CaseResult>,
    /// Each fails the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incidents: Vec<Incident>,
    /// By id, the text of each failing case that is not an embedded one, so that a page can show it on another machine.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, String>,
}

/// What a report covers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Selection {
    /// In words. Empty for the whole suite in both storage modes.
    pub only: String,
    /// Of all that decides which work falls to which shard. Shards belong together only if they share it.
    pub digest: String,
}

/// How many answers came to each end.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Answers {
    /// By what they were held to.
    pub right: BTreeMap<String, u64>,
    /// The wrong ones that are known, by cause.
    pub known: BTreeMap<String, u64>,
    /// The other wrong ones.
    pub wrong: u64,
    /// Those of them that only differ from the answer of another engine or mode.
    pub differing: u64,
    /// By the reason.
    pub not_judged: BTreeMap<String, u64>,
    /// The judged ones that are errors.
    pub errors: u64,
    /// Those errors that came before any operator ran.
    pub refused: u64,
    /// The first line of the first error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_error: Option<String>,
    /// The cells that no judge could check, such as random numbers, and that were taken as they came.
    pub cells_on_trust: u64,
}

impl Answers {
    pub(crate) fn judged(&self) -> u64 {
        self.right.values().chain(self.known.values()).fold(self.wrong, |sum, count| sum.saturating_add(*count))
    }
}

fn default_command() -> String {
    "run".to_owned()
}

fn default_level() -> Level {
    Level::Should
}

/// One case in one storage mode.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The case's id.
    pub case: String,
    /// The mode that it ran in.
    pub storage: StorageMode,
    /// The case's level.
    pub level: Level,
    /// The verdict.
    pub status: Status,
    /// The case's title. Empty for a baseline's entry that has no case.
    #[serde(default)]
    pub title: String,
    /// The requirements that the case covers.
    #[serde(default)]
    pub covers: Vec<String>,
    /// Why it was skipped, why it is known to fail, or what is wrong with its baseline entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The names of the known [defects](super::Defect) that make a released engine fail it in the same way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// Set if the failure did not repeat every time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intermittent: Option<Evidence>,
    /// With a failure: a command that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// How long the engine took.
    #[serde(skip)]
    pub(crate) time: Duration,
}

/// How an engine failed a case, in words.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// One line, the same on every run and through every driver. A baseline records it.
    pub summary: String,
    /// A unified diff from expected to actual.
    pub diff: String,
    /// For a crash, the summary that a time-out would have had, and the reverse.
    #[serde(skip)]
    pub(crate) twin: Option<String>,
    /// Whether the engine gave a result or an error of its own. It is not stored.
    #[serde(skip)]
    pub(crate) is_orderly: bool,
}

impl Failure {
    /// Whether this is the failure that a baseline recorded. An engine that runs away, as in an endless recursion,
    /// crashes on an idle machine and times out on a busy one, so either stands for the other.
    pub(crate) fn is(&self, recorded: &str) -> bool {
        without_lua_words(&self.summary) == without_lua_words(recorded) || self.twin.as_deref() == Some(recorded)
    }

    /// Whether it has the symptom that a baseline recorded, wherever in the answer.
    pub(crate) fn is_of_kind(&self, recorded: &str) -> bool {
        [Some(&self.summary), self.twin.as_ref()].into_iter().flatten().any(|summary| kind(summary) == kind(recorded))
    }
}

/// What a Lua VM says of an error is unspecified, and changes with its version.
fn without_lua_words(summary: &str) -> &str {
    match summary.split_once("\": lua: ") {
        Some((start, _)) if start.starts_with("expected a result, got the error `") => start,
        _ => summary,
    }
}

/// The part of the answer that a summary is about, or else the kinds of the two outcomes.
fn kind(summary: &str) -> &str {
    if summary.starts_with("expected ") {
        return summary.split('`').next().unwrap_or(summary);
    }
    match summary.split(['.', '[', ':']).next() {
        Some("items" | "common" | "before" | "beside") | None => "result",
        Some(part) => part,
    }
}

/// What is kept of a failure that cannot be had again at will.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// How often it was run again, each time alone in a new process.
    pub reruns: usize,
    /// How many of those runs failed.
    pub repeats: usize,
    /// The last jobs that its process had before it, oldest first.
    pub before: Vec<String>,
    /// What the engine wrote on stderr.
    pub stderr: String,
}

/// An engine's process died, hung or drew a sanitizer's report, and no case does that when it is run alone.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Incident {
    /// What happened, in a line.
    pub summary: String,
    /// What led up to it.
    #[serde(flatten)]
    pub evidence: Evidence,
}

/// The verdict on one run of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It did what the case expects.
    Pass,
    /// It did not, and no baseline says so.
    Fail,
    /// The engine cannot run the case.
    Skip,
    /// It fails as the baseline says.
    Known,
    /// The baseline is wrong.
    Stale,
}

impl Status {
    pub(crate) const WORST_FIRST: [Status; 5] =
        [Status::Fail, Status::Stale, Status::Known, Status::Pass, Status::Skip];

    pub(crate) fn name(self) -> &'static str {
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
    pub(crate) fn new(case: &str, storage: StorageMode, level: Level, status: Status) -> Self {
        Self {
            case: case.to_owned(),
            storage,
            level,
            status,
            title: String::new(),
            covers: Vec::new(),
            reason: None,
            failure: None,
            causes: Vec::new(),
            intermittent: None,
            reproduce: None,
            time: Duration::ZERO,
        }
    }

    /// Whether the two say the same of one case, so that it need be told only once.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let [this, other] = [self, other]
            .map(|it| (&it.case, it.status, &it.reason, it.failure.as_ref().map(|f| &f.summary), &it.intermittent));
        this == other
    }

    /// Whether it fails a run in which failures at `level` or stronger count.
    pub fn is_fatal(&self, level: Level) -> bool {
        self.status == Status::Stale || self.status == Status::Fail && self.level <= level
    }
}

impl Report {
    pub(crate) fn new(command: &str, engine: &str, profile: Profile) -> Self {
        let least = serde_json::json!({"format": FORMAT, "command": command, "engine": engine, "profile": Profile::STRICT,
            "suite": pine_spec_cases::VERSION, "results": []});
        Self { profile, ..serde_json::from_value(least).expect("every other key has a default") }
    }

    /// Reads a report of any format up to the present one. Of a command with several engines, this is the first one's.
    pub fn load(path: &Path) -> Result<Self> {
        files::load_versioned(path, FORMAT)
    }

    /// Replaces the file in one step.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(path, files::Kind::Report, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// How many results have this status.
    pub fn count(&self, status: Status) -> usize {
        self.results.iter().filter(|result| result.status == status).count()
    }

    /// Whether everything that was asked for ran and was judged, and nothing wrong was seen.
    pub fn is_as_expected(&self) -> bool {
        self.error.is_none() && self.not_run == 0 && self.unchecked.is_empty() && !self.has_seen_wrong()
    }

    pub(crate) fn has_seen_wrong(&self) -> bool {
        self.answers.wrong > 0 || !self.incidents.is_empty() || self.results.iter().any(|one| one.is_fatal(self.level))
    }

    pub(crate) fn failed(&self, level: Level) -> usize {
        self.results.iter().filter(|result| result.status == Status::Fail && result.level == level).count()
    }

    /// The results that are `fail` or `stale`, with those that are alike together.
    pub(crate) fn surprises(&self) -> Vec<&[CaseResult]> {
        let groups = self.results.chunk_by(CaseResult::is_like);
        groups.filter(|alike| matches!(alike[0].status, Status::Fail | Status::Stale)).collect()
    }
}

/// The storage modes of some results that are alike.
pub(crate) fn modes(alike: &[CaseResult]) -> String {
    Vec::from_iter(alike.iter().map(|result| result.storage.name())).join(" and ")
}
