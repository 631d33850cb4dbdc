//! Tells an operator that an engine has not built yet from one that is wrong.
//!
//! Each built-in type has a case, `built/TYPE`. If the engine says there that it has no such type, that is one failure,
//! and the other cases that have the type are skipped.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use pine_reference::StorageMode;

use super::baseline::Entry;
use super::known::Known;
use super::player::{Player, Subject};
use crate::engine::play;
use crate::model::config::operators;
use crate::model::{Case, CaseResult, Observation, Outcome, Report, Status, Suite, Trial, says_not_built, suite};

pub(super) const BUILT: &str = "built/";
/// Ends the [`reason`] for a skip.
pub(crate) const NOT_BUILT: &str = "is not built";

/// The types that an engine lacks. They are tried when it first says that it lacks one.
#[derive(Default)]
pub(super) struct Unbuilt(Mutex<Option<BTreeSet<String>>>);

impl Unbuilt {
    /// The type for want of which the engine refused a case, if it did.
    pub fn wanted_by(&self, case: &Case, seen: &Observation, suite: &Suite, player: Player) -> Result<Option<String>> {
        if !lacks_a_type(seen) || case.id.starts_with(BUILT) {
            return Ok(None);
        }
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.is_none() {
            let mut types = BTreeSet::new();
            for (type_name, case) in suite.cases.iter().filter_map(|(id, case)| Some((id.strip_prefix(BUILT)?, case))) {
                if lacks_a_type(&player.play(&Arc::new(Trial::new(case.scenario(), StorageMode::Row)))?) {
                    types.insert(type_name.to_owned());
                }
            }
            *known = Some(types);
        }
        let config = serde_json::from_str(case.config.get()).unwrap_or_default();
        let is_used = |type_name: &&String| operators(&config).any(|(_, one)| one["type_name"] == **type_name);
        Ok(known.iter().flatten().find(is_used).cloned())
    }
}

fn lacks_a_type(seen: &Observation) -> bool {
    matches!(&seen.runs[0].outcome, Outcome::Error(error) if error.lacks_a_type())
}

impl Subject<'_> {
    /// The types that its baselines know it to lack, and that it still does.
    pub fn unbuilt(&self) -> &[String] {
        let entries =
            self.known.iter().filter_map(|known| if let Known::Exact(entry) = known { Some(entry) } else { None });
        let is_still = |entry: &&Entry| {
            let case = suite::embedded_source(&entry.case).and_then(|text| Case::parse(&entry.case, text).ok());
            case.is_some_and(|case| {
                play(&case.scenario(), StorageMode::Row, self.driver).is_ok_and(|seen| lacks_a_type(&seen))
            })
        };
        let built = entries.filter(|entry| entry.case.starts_with(BUILT) && says_not_built(&entry.fails));
        self.unbuilt.get_or_init(|| built.filter(is_still).map(|entry| entry.case[BUILT.len()..].to_owned()).collect())
    }
}

impl CaseResult {
    /// The operator type, if this failure is only that the engine lacks it.
    pub(crate) fn unbuilt_type(&self) -> Option<&str> {
        self.case.strip_prefix(BUILT).filter(|_| self.failure.as_ref().is_some_and(|it| says_not_built(&it.summary)))
    }
}

impl Report {
    /// How far the engine has come, and a line for each type that it lacks. Empty if it lacks none.
    pub(crate) fn unbuilt_in_words(&self) -> Vec<String> {
        let tried =
            self.results.iter().filter(|result| result.case.starts_with(BUILT) && result.status != Status::Skip);
        let all = BTreeSet::from_iter(tried.map(|result| &result.case)).len();
        let lacking = BTreeSet::from_iter(self.results.iter().filter_map(CaseResult::unbuilt_type));
        if lacking.is_empty() {
            return Vec::new();
        }
        let built = all - lacking.len();
        let mut lines = vec![format!("{built} of {all} operators are built. Each of the others is one failing case:")];
        for type_name in lacking {
            let waiting = self.results.iter().filter(|result| result.reason == Some(reason(type_name)));
            lines.push(match BTreeSet::from_iter(waiting.map(|result| &result.case)).len() {
                0 => format!("  not built: {type_name}"),
                cases => format!("  not built: {type_name:26}{cases:4} cases wait for it"),
            });
        }
        lines
    }
}

/// Why a case that has this type is skipped.
pub(super) fn reason(type_name: &str) -> String {
    format!("the operator {type_name} {NOT_BUILT}")
}
