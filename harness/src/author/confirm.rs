//! Whether the reference, or another engine, meets an expectation.

use anyhow::Result;

use crate::engine::{Driver, ReferenceDriver, play};
use crate::judge::{Oracle, Verdict, compare};
use crate::model::{Expect, Scenario};

/// How the reference fails an expectation on some legal schedule, if it does.
pub(super) fn reference_failure(oracle: &Oracle, scenario: &Scenario, expect: &Expect) -> Result<Option<String>> {
    match oracle.admits(scenario, scenario.storage_modes()[0], expect)? {
        Verdict::Wrong(mismatch) => Ok(Some(mismatch.summary())),
        Verdict::Allowed if !is_beyond_the_oracle(scenario, expect) => Ok(None),
        _ => played_failure(&ReferenceDriver::new(oracle.profile).with_timeout(oracle.timeout), scenario, expect),
    }
}

/// The oracle looks at one request, and keeps no record of probes, of requests sent, or of a failed request's trace.
pub(super) fn is_beyond_the_oracle(scenario: &Scenario, expect: &Expect) -> bool {
    expect.warnings.is_some()
        || !expect.snapshots.is_empty()
        || expect.trace.is_some()
        || expect.request_after.is_some()
        || expect.redis.is_some()
        || !expect.probes.is_empty()
        || expect.sent.is_some()
        || scenario.has_several_requests()
        || scenario.steps().len() > 2
}

/// How an engine fails an expectation in one run of each storage mode, if it does.
pub(super) fn played_failure(driver: &dyn Driver, scenario: &Scenario, expect: &Expect) -> Result<Option<String>> {
    for storage in scenario.storage_modes() {
        let observation = play(scenario, storage, driver)?;
        if let Some(mismatch) = compare::judge_requests(expect, &observation, scenario.session.judged_requests()) {
            return Ok(Some(mismatch.summary()));
        }
    }
    Ok(None)
}
