//! An engine's known failures. A baseline can only be wrong loudly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};

use crate::case::Feature;
use crate::detect::Identity;
use crate::files;
use crate::layout::Node;
use crate::report::{CaseResult, Report, Status};
use crate::spec::Level;
use crate::suite::Suite;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Baseline {
    pub format: u32,
    /// The version of the cases that it was made with.
    pub suite: String,
    pub engine: String,
    pub profile: Profile,
    pub features: BTreeSet<Feature>,
    /// Sorted by case.
    pub known: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    pub case: String,
    /// Absent for every mode that the case runs in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<StorageMode>,
    /// The summary of the failure.
    pub fails: String,
    pub reason: String,
    /// For a real race: the case may pass, or fail in any way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
}

impl Baseline {
    pub fn empty(engine: &str, profile: Profile) -> Self {
        let (suite, engine) = (pine_spec_cases::VERSION.to_owned(), engine.to_owned());
        Self { format: FORMAT, suite, engine, profile, features: BTreeSet::new(), known: Vec::new() }
    }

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
        files::write(path, &root.file())
    }

    /// Adds the pinned features to those found, so that the cases of a lost one fail instead of skipping. One baseline
    /// serves both drivers, so what only the other driver can offer is left out.
    pub fn pin(&self, identity: &mut Identity) {
        let by_adapter = identity.features.contains(&Feature::Adapter);
        let reachable = |feature: &&Feature| {
            Feature::OF_ENGINES.contains(feature) || by_adapter && Feature::OF_ADAPTERS.contains(feature)
        };
        identity.features.extend(self.features.iter().filter(reachable));
    }

    pub fn entry(&self, case: &str, storage: StorageMode) -> Option<&Entry> {
        let from = self.known.partition_point(|entry| entry.case.as_str() < case);
        let mut entries = self.known[from..].iter().take_while(|entry| entry.case == case);
        entries.find(|entry| entry.storage.is_none_or(|mode| mode == storage))
    }

    /// Turns a pass or a failure that it has an entry for into `known` or `stale`.
    pub fn apply(&self, result: &mut CaseResult) {
        let Some(entry) = self.entry(&result.case, result.storage) else { return };
        let (status, reason) = match &result.failure {
            _ if result.status == Status::Skip => return,
            Some(failure) if entry.flaky || failure.summary == entry.fails => (Status::Known, entry.reason.clone()),
            Some(_) => (Status::Stale, format!("it fails, but the baseline says: {}", entry.fails)),
            None if entry.flaky => return,
            None => (Status::Stale, format!("it passes, but the baseline says: {}", entry.fails)),
        };
        (result.status, result.reason) = (status, Some(reason));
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

    /// The runs that an entry is for. None, if its case is gone or no longer runs that way.
    fn modes(&self, entry: &Entry, suite: &Suite) -> Vec<StorageMode> {
        let case = suite.cases.get(&entry.case).filter(|case| case.profiles.contains(&self.profile));
        let modes = case.map(|case| case.storage_modes()).unwrap_or_default();
        modes.into_iter().filter(|&mode| entry.storage.is_none_or(|only| only == mode)).collect()
    }

    /// A stale result for each entry that is for no case.
    pub fn orphans(&self, suite: &Suite) -> Vec<CaseResult> {
        let stale = |entry: &Entry| CaseResult {
            case: entry.case.clone(),
            storage: entry.storage.unwrap_or_default(),
            level: Level::Must,
            status: Status::Stale,
            title: String::new(),
            covers: Vec::new(),
            reason: Some("the baseline has an entry for it, but no such case runs in this profile".to_owned()),
            failure: None,
            reproduce: None,
        };
        self.known.iter().filter(|entry| self.modes(entry, suite).is_empty()).map(stale).collect()
    }

    /// Records a run. Entries for cases that did not run stay as they are, and so do reasons and flaky entries.
    pub fn update(&mut self, report: &Report, identity: &Identity, suite: &Suite) {
        self.profile = identity.profile;
        let mut entries: BTreeMap<(String, StorageMode), Entry> = BTreeMap::new();
        for entry in &self.known {
            entries
                .extend(self.modes(entry, suite).into_iter().map(|mode| ((entry.case.clone(), mode), entry.clone())));
        }
        for result in report.results.iter().filter(|result| result.status != Status::Skip) {
            let key = (result.case.clone(), result.storage);
            let old = entries.remove(&key);
            let entry = match (old, &result.failure) {
                (Some(old), _) if old.flaky => old,
                (_, None) => continue,
                (old, Some(failure)) => Entry {
                    case: result.case.clone(),
                    storage: None,
                    fails: failure.summary.clone(),
                    reason: old.map_or_else(|| format!("not yet explained: {}", result.title), |old| old.reason),
                    flaky: false,
                },
            };
            entries.insert(key, entry);
        }

        let entries: Vec<_> =
            entries.into_iter().map(|((_, mode), entry)| (mode, Entry { storage: None, ..entry })).collect();
        let merged = entries.chunk_by(|a, b| a.1 == b.1).map(|alike| {
            let (mode, entry) = alike[0].clone();
            let in_every_mode =
                suite.cases.get(&entry.case).is_some_and(|case| case.storage_modes().len() == alike.len());
            Entry { storage: (!in_every_mode).then_some(mode), ..entry }
        });
        self.known = merged.collect();
        self.features.extend(identity.features.iter().filter(|feature| **feature != Feature::Runner));
        self.suite = pine_spec_cases::VERSION.to_owned();
    }
}
