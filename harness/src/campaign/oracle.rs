//! Judges an engine's answer to a sample against all that the reference allows.

use anyhow::Result;
use pine_reference::frame::StorageMode;
use pine_reference::{Execution, Profile, Row};

use crate::case::{Alternative, Case, Expect, ExpectedPhase, Feature};
use crate::compare::{self, Mismatch};
use crate::detect::Identity;
use crate::driver::{ReferenceDriver, request_result};
use crate::generate::Sample;
use crate::outcome::Observation;
use crate::protocol::Job;
use crate::schedules::{self, Allowed, Search};

pub(super) enum Verdict {
    Allowed,
    /// It is none of the outcomes that were found, but the search met its bound.
    Undecided,
    Wrong(Mismatch),
}

pub(super) struct Oracle {
    case: Case,
    profile: Profile,
    storage: StorageMode,
    with_extras: bool,
    /// Most answers are this one, and then no other schedule need be tried.
    in_order: Expect,
    on_any_schedule: std::cell::OnceCell<Option<Expect>>,
}

impl Oracle {
    pub fn new(sample: &Sample, identity: &Identity, storage: StorageMode) -> Result<Self> {
        let (case, profile, with_extras) =
            (sample.runnable(), identity.profile, identity.features.contains(&Feature::Adapter));
        let in_order = to_expect(&allowed(&case, profile, storage, Search::PipelineOrder)?, with_extras);
        Ok(Self { case, profile, storage, with_extras, in_order, on_any_schedule: Default::default() })
    }

    pub fn is_success(&self) -> bool {
        matches!(self.in_order.outcomes[..], [Alternative::Output(_)])
    }

    /// False for a config that only the reference has to refuse, such as one whose operator lacks a field.
    pub fn is_specified(&self) -> bool {
        !matches!(&self.in_order.outcomes[..], [Alternative::Error(error)] if error.phase == ExpectedPhase::Any)
    }

    /// `None` if there are too many schedules to tell.
    pub fn expect(&self) -> Result<Option<&Expect>> {
        if self.on_any_schedule.get().is_none() {
            let allowed = allowed(&self.case, self.profile, self.storage, Search::default())?;
            self.on_any_schedule.get_or_init(|| allowed.complete.then(|| to_expect(&allowed, self.with_extras)));
        }
        Ok(self.on_any_schedule.get().and_then(Option::as_ref))
    }

    pub fn judge(&self, run: impl FnOnce(Job) -> Result<Observation>) -> Result<Verdict> {
        let observation = self.case.run_with(self.storage, run)?;
        if compare::judge_requests(&self.in_order, &observation, [0]).is_none() {
            return Ok(Verdict::Allowed);
        }
        let Some(expect) = self.expect()? else { return Ok(Verdict::Undecided) };
        Ok(compare::judge_requests(expect, &observation, [0]).map_or(Verdict::Allowed, Verdict::Wrong))
    }
}

/// What a case made from a sample should expect of every schedule, as far as the search for them goes.
pub fn expectation(sample: &Sample, profile: Profile) -> Result<Expect> {
    Ok(to_expect(&allowed(&sample.runnable(), profile, StorageMode::Row, Search::default())?, false))
}

pub(super) fn allowed(case: &Case, profile: Profile, storage: StorageMode, search: Search) -> Result<Allowed> {
    let mut found = Allowed { executions: Vec::new(), complete: false };
    case.run_with(storage, |job| {
        found = schedules::allowed(&ReferenceDriver::new(profile), &job, case.data.get(), search);
        Ok(Observation::default())
    })?;
    Ok(found)
}

/// Warnings and snapshots are expected only if every schedule succeeds with the same ones.
fn to_expect(allowed: &Allowed, with_extras: bool) -> Expect {
    let mut expect = Expect::any_of(allowed.alternatives());
    let first = &allowed.executions[0];
    let as_first =
        |other: &Execution| other.result.is_ok() && format!("{:?}", other.trace) == format!("{:?}", first.trace);
    if with_extras && first.result.is_ok() && allowed.executions[1..].iter().all(as_first) {
        let result = request_result(first.clone());
        let sides = |(operator, sides): (String, pine_reference::Value)| {
            (operator, sides.as_map().cloned().unwrap_or_else(Row::new))
        };
        (expect.warnings, expect.snapshots) =
            (Some(result.warnings), result.snapshots.into_iter().map(sides).collect());
    }
    expect
}
