//! A run's failures, grouped by what causes them.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{CaseResult, Defect, Level, Report, Status};

/// The failing cases that have one cause, as far as that is known.
pub(super) struct Cause<'a> {
    /// The strongest among its cases.
    pub level: Level,
    /// A known defect's name, or else the first requirement that its cases cover.
    pub name: &'a str,
    pub defect: Option<&'static Defect>,
    pub cases: BTreeSet<&'a str>,
}

impl Cause<'_> {
    /// What is wrong, as far as anybody knows.
    pub fn explanation(&self) -> String {
        match self.defect {
            Some(defect) => defect.cause.clone(),
            None => format!("Not a known defect. See {}.", self.cases.first().copied().unwrap_or_default()),
        }
    }
}

/// Whether a result is a failure that no baseline holds.
pub(super) fn is_failing(result: &&CaseResult) -> bool {
    result.failure.is_some() && result.status != Status::Known
}

/// The strongest level comes first, and within a level what nobody has explained.
pub(super) fn of(report: &Report) -> Vec<Cause<'_>> {
    let mut causes: BTreeMap<&str, Cause> = BTreeMap::new();
    for result in report.results.iter().filter(is_failing) {
        let unexplained = std::slice::from_ref(result.covers.first().unwrap_or(&result.case));
        for name in if result.causes.is_empty() { unexplained } else { &result.causes } {
            let defect = Defect::named(name);
            let cause = causes.entry(name).or_insert(Cause { level: result.level, name, defect, cases: [].into() });
            cause.level = cause.level.min(result.level);
            cause.cases.insert(&result.case);
        }
    }
    let mut causes: Vec<Cause> = causes.into_values().collect();
    causes.sort_by_key(|cause| (cause.level, cause.defect.is_some(), std::cmp::Reverse(cause.cases.len())));
    causes
}
