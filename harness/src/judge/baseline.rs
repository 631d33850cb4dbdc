//! An engine's known failures. A baseline can only be wrong loudly.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};

use crate::model::{CaseResult, Feature, Identity, Level, Report, Status, Suite, Symptom, suite};
use crate::support::files;
use crate::support::layout::Node;

/// The newest format of a baseline.
pub const FORMAT: u32 = 1;
/// Starts the `case` of an entry that is about a law of an operator. Only `audit` runs it.
pub(crate) const AUDIT: &str = "audit/";
const UNEXPLAINED: &str = "not yet explained: ";

/// The failures that do not fail a run of one engine.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Baseline {
    /// The version of this format.
    pub format: u32,
    /// The version of the cases that it was made with.
    pub suite: String,
    /// The engine that it was made for.
    pub engine: String,
    /// The profile that the engine is held to.
    pub profile: Profile,
    /// The features that it may not lose.
    pub features: BTreeSet<Feature>,
    /// Sorted by case.
    pub known: Vec<Entry>,
}

/// One known failure.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// The case's id.
    pub case: String,
    /// Absent for every mode that the case runs in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<StorageMode>,
    /// The summary of the failure.
    pub fails: String,
    /// The names of the known [defects](crate::model::Defect) that make it fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<String>,
    /// Why it fails.
    pub reason: String,
    /// For a real race: the case may pass, or now and then fail with this kind of symptom.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
}

impl Entry {
    /// Turns the pass or the failure that it is about into `known` or `stale`.
    pub(crate) fn apply(&self, result: &mut CaseResult) {
        let (status, reason) = match &result.failure {
            _ if result.status == Status::Skip => return,
            Some(failure) if self.explains(failure, result.intermittent.is_some()) => {
                (Status::Known, self.reason.clone())
            }
            Some(_) if result.intermittent.is_some() => {
                (Status::Stale, format!("it fails only now and then, but the baseline says: {}", self.fails))
            }
            Some(_) => (Status::Stale, format!("it fails, but the baseline says: {}", self.fails)),
            None if self.flaky => return,
            None => (Status::Stale, format!("it passes, but the baseline says: {}", self.fails)),
        };
        (result.status, result.reason) = (status, Some(reason));
    }

    /// Whether the engine gave a result or an error of its own.
    pub(crate) fn is_orderly(&self) -> bool {
        !Symptom::DISORDERS.iter().any(|symptom| self.fails.ends_with(symptom.in_words()))
    }
}

impl Baseline {
    /// With no entries and no features.
    pub fn empty(engine: &str, profile: Profile) -> Self {
        let (suite, engine) = (pine_spec_cases::VERSION.to_owned(), engine.to_owned());
        Self { format: FORMAT, suite, engine, profile, features: BTreeSet::new(), known: Vec::new() }
    }

    /// Reads a baseline of any format up to the present one.
    pub fn load(path: &Path) -> Result<Self> {
        let mut baseline: Self = files::load_versioned(path, FORMAT)?;
        baseline.known.sort_by(|a, b| (&a.case, a.storage).cmp(&(&b.case, b.storage)));
        let overlap = |a: &Entry, b: &Entry| a.case == b.case && (a.storage.is_none() || a.storage == b.storage);
        if let Some(pair) = baseline.known.windows(2).find(|pair| overlap(&pair[0], &pair[1])) {
            bail!("{}: there are two entries for {}", path.display(), pair[0].case);
        }
        if let Some(entry) = baseline.known.iter().find(|entry| entry.reason.trim().is_empty()) {
            bail!("{}: the entry for {} has no reason", path.display(), entry.case);
        }
        Ok(baseline)
    }

    /// One entry to a line, however long, so that it diffs well.
    pub fn save(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_string(self)?;
        let mut root = Node::of_valid(&json)?;
        let lines: Vec<String>;
        if let Some(Node::List(entries)) = root.entry("known") {
            lines = entries.iter().map(|entry| format!("\n    {}", entry.inline())).collect();
        } else {
            unreachable!("a baseline has a list of entries")
        }
        let known = format!("[{}\n  ]", lines.join(","));
        root.entry("known").into_iter().for_each(|node| *node = Node::Scalar(&known));
        files::rewrite(path, files::Kind::Baseline, &root.file())
    }

    /// Adds the pinned features to those found, so that the cases of a lost one fail instead of skipping. One baseline
    /// serves both drivers, so what only the other driver can offer is left out.
    pub fn pin(&self, identity: &mut Identity) {
        let by_server = identity.features.contains(&Feature::Server);
        let by_adapter = identity.features.contains(&Feature::Adapter) && !by_server;
        let reachable = |feature: &&Feature| {
            Feature::OF_ENGINES.contains(feature) || by_adapter && Feature::OF_ADAPTERS.contains(feature)
        };
        identity.features.extend(self.features.iter().filter(reachable));
    }

    /// The entry for one run of a case.
    pub fn entry(&self, case: &str, storage: StorageMode) -> Option<&Entry> {
        self.entries(case).find(|entry| entry.storage.is_none_or(|mode| mode == storage))
    }

    pub(super) fn entries<'a>(&'a self, case: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let from = &self.known[self.known.partition_point(|entry| entry.case.as_str() < case)..];
        from[..from.partition_point(|entry| entry.case == case)].iter()
    }

    /// Turns a pass or a failure that it has an entry for into `known` or `stale`.
    pub fn apply(&self, result: &mut CaseResult) {
        if let Some(entry) = self.entry(&result.case, result.storage) {
            entry.apply(result);
        }
    }

    /// Judges a report anew, after [`update`](Self::update).
    pub fn reapply(&self, report: &mut Report) {
        // Only the results for entries that had no case have no title.
        report.results.retain(|result| !result.title.is_empty());
        for result in report.results.iter_mut().filter(|result| result.status != Status::Skip) {
            (result.status, result.reason) = (if result.failure.is_some() { Status::Fail } else { Status::Pass }, None);
            self.apply(result);
        }
    }

    /// A stale result for each entry that no case can ever run. An embedded case that `--cases` left out still can.
    pub fn orphans(&self, suite: &Suite) -> Vec<CaseResult> {
        let stale = |entry: &Entry| {
            let reason = match suite.cases.get(&entry.case) {
                None if suite::is_embedded(&entry.case) || entry.case.starts_with(AUDIT) => return None,
                None => "the baseline has an entry for it, but no such case is loaded",
                Some(case) => {
                    let is_in_mode = entry.storage.is_none_or(|mode| case.can_run_in(mode));
                    if is_in_mode && case.holds_in(self.profile) {
                        return None;
                    }
                    "the baseline has an entry for it, but no such case runs in this profile and mode"
                }
            };
            let result = CaseResult::new(&entry.case, entry.storage.unwrap_or_default(), Level::Must, Status::Stale);
            Some(CaseResult { reason: Some(reason.to_owned()), ..result })
        };
        self.known.iter().filter_map(stale).collect()
    }
}

/// The reason of a new entry whose cause nobody has named.
pub(super) fn unexplained(title: &str) -> String {
    format!("{UNEXPLAINED}{title}")
}

pub(super) fn is_unexplained(reason: &str) -> bool {
    reason.starts_with(UNEXPLAINED)
}
