//! Recording a run in a baseline, without losing what the run did not see.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::baseline::{Baseline, Entry, is_unexplained, unexplained};
use super::unbuilt;
use crate::model::{CaseResult, Defect, Feature, Identity, Report, Status, Suite, says_not_built, suite};
use crate::support::files;

/// How a run may change a baseline. The entries of cases that were not chosen always stay, and so do reasons, and
/// flaky entries whose case passes.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Update {
    /// Only take out the entries that pass, so that no regression can be accepted by mistake.
    pub only_remove: bool,
    /// Also take out the entries whose case is neither loaded nor embedded.
    pub forget_missing: bool,
}

/// What happened to one entry.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The case had no entry.
    Added(Entry),
    /// It fails in another way, or has turned out to be flaky.
    Changed(Entry),
    /// It passes, or can no longer run.
    Removed(Entry),
}

/// A baseline's entries, each for one mode. Those whose case is not loaded keep the mode that they have.
type Entries = BTreeMap<Key, Entry>;
type Key = (String, Option<StorageMode>);

impl Baseline {
    /// Records a run in the file, as it is at this moment: another shard may have written it since this one began.
    pub fn update_file(
        path: &Path,
        how: Update,
        report: &Report,
        identity: &Identity,
        suite: &Suite,
    ) -> Result<(Self, Vec<Change>)> {
        let _lock = files::lock(path)?;
        let mut baseline = if path.exists() { Self::load(path)? } else { Self::empty(&report.engine, report.profile) };
        let changes = baseline.record(how, report, identity, suite);
        if !how.only_remove || !changes.is_empty() {
            baseline.save(path)?;
        }
        Ok((baseline, changes))
    }

    /// Records a run, with the default [`Update`].
    pub fn update(&mut self, report: &Report, identity: &Identity, suite: &Suite) {
        self.record(Update::default(), report, identity, suite);
    }

    fn record(&mut self, how: Update, report: &Report, identity: &Identity, suite: &Suite) -> Vec<Change> {
        let before = self.by_mode(suite);
        let mut after = before.clone();
        after.retain(|(id, storage), _| match suite.cases.get(id) {
            Some(_) if report.results.iter().all(|result| result.case != *id) => true,
            Some(case) => case.holds_in(identity.profile) && storage.is_some_and(|s| case.can_run_in(s)),
            None => !how.forget_missing || suite::is_embedded(id),
        });
        // The entry of an operator that is not built stands for those of all the cases that wait for it.
        for skipped in report.results.iter().filter(|result| result.status == Status::Skip) {
            let key = (skipped.case.clone(), Some(skipped.storage));
            let is_for_the_lack = |reason: &String| reason.ends_with(unbuilt::NOT_BUILT);
            if skipped.reason.as_ref().is_some_and(is_for_the_lack)
                && after.get(&key).is_some_and(|entry| says_not_built(&entry.fails))
            {
                after.remove(&key);
            }
        }
        for result in report.results.iter().filter(|result| result.status != Status::Skip && !result.title.is_empty()) {
            let key = (result.case.clone(), Some(result.storage));
            match (after.get(&key), &result.failure) {
                (Some(old), None) if old.flaky => {}
                (Some(old), Some(failure)) if old.flaky && old.explains(failure, result.intermittent.is_some()) => {}
                (_, None) => _ = after.remove(&key),
                _ if how.only_remove => {}
                (old, Some(_)) => _ = after.insert(key, entry_for(result, old)),
            }
        }

        let only = |these: &Entries, test: &dyn Fn(&Key, &Entry) -> bool| {
            merged(these.iter().filter(|(key, entry)| test(key, entry)), suite).into_iter()
        };
        let added = only(&after, &|key, _| !before.contains_key(key)).map(Change::Added);
        let changed = only(&after, &|key, new| before.get(key).is_some_and(|old| old != new)).map(Change::Changed);
        let removed = only(&before, &|key, _| !after.contains_key(key)).map(Change::Removed);
        let changes = added.chain(changed).chain(removed).collect();

        self.known = merged(after.iter(), suite);
        if !how.only_remove {
            self.profile = identity.profile;
            // These say how and where the engine was run, and nothing of the engine.
            let circumstances = [Feature::Runner, Feature::RedisServer, Feature::Audit];
            self.features.extend(identity.features.iter().filter(|feature| !circumstances.contains(feature)));
            self.suite = pine_spec_cases::VERSION.to_owned();
        }
        changes
    }

    fn by_mode(&self, suite: &Suite) -> Entries {
        let mut entries = Entries::new();
        for entry in &self.known {
            let modes = match (entry.storage, suite.cases.get(&entry.case)) {
                (None, Some(case)) => case.storage_modes().into_iter().map(Some).collect(),
                (storage, _) => vec![storage],
            };
            for mode in modes {
                entries.insert((entry.case.clone(), mode), Entry { storage: None, ..entry.clone() });
            }
        }
        entries
    }
}

/// The entry for a result that has a failure. A reason that a person wrote stays.
fn entry_for(result: &CaseResult, old: Option<&Entry>) -> Entry {
    let failure = result.failure.as_ref().expect("only a failure gets an entry");
    let reason = match old {
        Some(old) if !is_unexplained(&old.reason) || result.causes.is_empty() => old.reason.clone(),
        _ if result.unbuilt_type().is_some() => "not built yet".to_owned(),
        _ if result.causes.is_empty() => unexplained(&result.title),
        _ => Defect::reason(&result.causes),
    };
    let (case, flaky) = (result.case.clone(), result.intermittent.is_some());
    match old.filter(|old| failure.is(&old.fails)) {
        Some(old) if result.causes.is_empty() || !old.defects.is_empty() => Entry { reason, flaky, ..old.clone() },
        Some(old) => Entry { defects: result.causes.clone(), reason, flaky, ..old.clone() },
        None => {
            Entry { case, storage: None, fails: failure.summary.clone(), defects: result.causes.clone(), reason, flaky }
        }
    }
}

/// With one entry for a case that is alike in all its modes.
fn merged<'a>(entries: impl Iterator<Item = (&'a Key, &'a Entry)>, suite: &Suite) -> Vec<Entry> {
    let entries: Vec<_> = entries.map(|((_, mode), entry)| (*mode, entry)).collect();
    let mut merged = Vec::new();
    for alike in entries.chunk_by(|a, b| a.1 == b.1) {
        let (modes, entry) = (Vec::from_iter(alike.iter().filter_map(|(mode, _)| *mode)), alike[0].1);
        match suite.cases.get(&entry.case) {
            Some(case) if case.storage_modes() == modes => merged.push(entry.clone()),
            _ => merged.extend(alike.iter().map(|&(storage, _)| Entry { storage, ..entry.clone() })),
        }
    }
    merged
}
