//! What it means for a failure to be known. It is known only if its symptom is explained too.

use std::collections::BTreeSet;

use pine_reference::StorageMode;

use super::baseline::Entry;
use super::compare::{Difference, Mismatch};
use crate::model::{Defect, Failure, Pattern, Relation, Symptom};

/// A failure of one engine that does not fail its run.
#[derive(Clone, Debug)]
pub(crate) enum Known {
    /// This case, failing in this way. It can go stale.
    Exact(Entry),
    /// Any input that has these traits, and whose answer is wrong in this way. `cause` names a defect, a case or a change.
    Pattern { cause: String, pattern: Pattern },
}

impl Known {
    pub fn patterns_of(defect: &Defect) -> impl Iterator<Item = Self> {
        defect.triggers.iter().map(|pattern| Self::Pattern { cause: defect.name.clone(), pattern: pattern.clone() })
    }

    /// The entry, if this is the one for a run of a case.
    pub fn entry(&self, case: &str, storage: StorageMode) -> Option<&Entry> {
        match self {
            Self::Exact(entry) if entry.case == case && entry.storage.is_none_or(|mode| mode == storage) => Some(entry),
            _ => None,
        }
    }
}

impl Entry {
    /// A race is wrong in a new place each time, so a flaky entry takes any failure of its kind that comes and goes.
    pub(crate) fn explains(&self, failure: &Failure, is_intermittent: bool) -> bool {
        match self.flaky {
            true => failure.is(&self.fails) || is_intermittent && failure.is_of_kind(&self.fails),
            false => failure.is(&self.fails) && !is_intermittent,
        }
    }
}

impl Pattern {
    /// The pattern of a failure that needs these traits.
    pub fn like(mismatch: &Mismatch, needs: BTreeSet<String>) -> Self {
        let relation = Relation::Like { shape: mismatch.shape(), gist: mismatch.gist() };
        Self { needs, shows: vec![mismatch.symptom], relation, ..Self::default() }
    }

    /// An error in the pattern's own words may also come before the error that the request was due.
    pub fn may_show(&self, symptom: Symptom) -> bool {
        let is_own_error = !self.says.is_empty() && self.shows.contains(&Symptom::ErrorForResult);
        self.shows.contains(&symptom) || is_own_error && symptom == Symptom::WrongError
    }

    /// Whether a failure that has these traits looks like this. That is no evidence until it is shown to need them.
    pub fn fits(&self, mismatch: &Mismatch, traits: &BTreeSet<String>) -> bool {
        let is_related = match &self.relation {
            Relation::Like { shape, gist } => *shape == mismatch.shape() && *gist == mismatch.gist(),
            Relation::WithinOperator | Relation::Rounded => true,
        };
        let is_near = |share: f64, Difference { expected, got, .. }: &Difference| {
            let numbers = expected.parse::<f64>().ok().zip(got.parse::<f64>().ok());
            numbers.is_some_and(|(expected, got)| (expected - got).abs() <= share * expected.abs())
        };
        is_related
            && self.within.is_none_or(|share| mismatch.differences.iter().all(|one| is_near(share, one)))
            && self.may_show(mismatch.symptom)
            && self.needs.is_subset(traits)
            && mismatch.engine_message().unwrap_or_default().contains(&self.says)
            && mismatch.differences.iter().all(|difference| difference.path.ends_with(&self.at))
            && mismatch.differences.iter().all(|difference| difference.got.starts_with(&self.gives))
    }
}
