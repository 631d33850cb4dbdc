//! A case. Its config may break any rule on purpose, so what is wrong with that is only a warning.

use anyhow::Result;
use pine_reference::{Ground, Profile, Shortfall, Value};

use super::finding::{Finding, Rules};
use super::{config, keys, types};
use crate::author::confirm::{is_beyond_the_oracle, played_failure};
use crate::engine::ReferenceDriver;
use crate::judge::compare::judge_within;
use crate::judge::{Allowed, CannotTell, Oracle, Verdict};
use crate::model::{Case, Expect, Feature, Scenario};
use crate::support::files::suggestion;

pub(super) fn check(case: &Case, whole: &Value, rules: &Rules) -> Result<Vec<Finding>> {
    let Rules { spec, only, oracle, own_types } = *rules;
    let mut findings = Vec::new();
    for id in case.covers.iter().filter(|id| spec.get(id).is_none()) {
        let like = suggestion(id, spec.requirements.iter().map(|requirement| requirement.id.as_str()));
        findings.push(Finding::error(format!("covers: the specification has no requirement {id:?}{like}")));
    }
    findings.extend(case.unknown_names().into_iter().map(Finding::error));
    if case.departs.is_none() {
        findings.extend(against_reference(case, only, oracle)?);
    }
    findings.extend(keys::in_request(whole.get("data")));

    let mut of_config = keys::unknown(whole.get("config"), own_types);
    if !case.session.as_ref().is_some_and(|session| session.compile) {
        of_config.extend(config::compile_rules(case.config.get()));
    }
    findings.extend(of_config.into_iter().map(|finding| Finding::warning(finding.message)));
    let frames = [("data.", whole.get("data")), ("expect.output.", whole.get("expect").get("output"))];
    findings.extend(types::mixed(whole.get("config"), &frames));
    Ok(findings)
}

/// Holds the case to every legal schedule, and tells how it fares in a profile that it leaves out.
fn against_reference(case: &Case, only: Option<Profile>, oracle: &Oracle) -> Result<Vec<Finding>> {
    let (scenario, storage, expect) = (case.scenario(), case.storage_modes()[0], &case.expect);
    let (mut findings, mut reached) = (Vec::new(), Vec::new());
    for &profile in case.profiles.iter().filter(|&&profile| only.is_none_or(|only| only == profile)) {
        let oracle = oracle.under(profile).for_author_of(expect);
        let (mismatch, has_several) = match oracle.allowed(&scenario, storage)? {
            Ok(allowed) => {
                let mut mismatch = allowed.first_unexpected(expect).map(|mismatch| mismatch.summary());
                if mismatch.is_none() && is_beyond_the_oracle(&scenario, expect) {
                    mismatch = run_on_reference(case, &oracle)?;
                }
                let has_several = allowed.alternatives().len() > 1;
                reached.extend(mismatch.is_none().then_some(allowed));
                (mismatch, has_several)
            }
            Err(CannotTell::Timing | CannotTell::Flags | CannotTell::NeedsServer) => {
                (run_on_reference(case, &oracle)?, false)
            }
            Err(CannotTell::Reference(Shortfall::UnspecifiedLua(open))) => {
                let cure = if open.ground == Ground::LastDigits { "; round it, or state expect.tolerance" } else { "" };
                return Ok(vec![Finding::error(format!("a right engine could fail this: {open}{cure}"))]);
            }
            // One schedule that the case does not accept is enough, however many there are.
            Err(cause) => match oracle.admits(&scenario, storage, expect)? {
                Verdict::Wrong(mismatch) => (Some(mismatch.summary()), true),
                _ => return Ok(vec![Finding::warning(format!("the reference cannot check the expectation: {cause}"))]),
            },
        };
        if let Some(unknown) = mismatch.as_ref().and_then(|_| keys::of_the_teams_own(case.config.get())) {
            return Ok(vec![Finding::warning(format!(
                "the reference cannot check the expectation: it has no {unknown}"
            ))]);
        }
        if let Some(summary) = mismatch {
            let when = if has_several { " on a legal schedule" } else { "" };
            findings.push(Finding::error(format!("under {profile}, the reference fails it{when}: {summary}")));
        }
    }
    if reached.len() < case.profiles.len() {
        return Ok(findings);
    }
    findings.extend(unreached(expect, &reached));
    for &other in Profile::ALL.iter().filter(|other| only.is_none() && !case.holds_in(**other)) {
        if let Verdict::Wrong(mismatch) = oracle.under(other).admits(&scenario, storage, expect)? {
            findings.push(Finding::warning(format!("the outcome is different under {other}: {}", mismatch.summary())));
        }
    }
    Ok(findings)
}

/// How the reference fails the case in one run, as `run` would make it. `None` too if it cannot run the case.
fn run_on_reference(case: &Case, oracle: &Oracle) -> Result<Option<String>> {
    // An empty request is refused at once, so this asks only whether the reference has all that the config needs.
    let loading = Scenario { downstream: case.downstream.clone(), ..Scenario::new(case.config.get(), "{}") };
    if case.needs.contains(&Feature::Server) || oracle.allowed(&loading, case.storage_modes()[0])?.is_err() {
        return Ok(None);
    }
    played_failure(&ReferenceDriver::new(oracle.profile).with_timeout(oracle.timeout), &case.scenario(), &case.expect)
}

/// An alternative that no schedule gives, in any of the case's profiles, lets a wrong engine pass.
fn unreached(expect: &Expect, reached: &[Allowed]) -> Vec<Finding> {
    if expect.outcomes.len() == 1 {
        return Vec::new();
    }
    let runs: Vec<_> = reached.iter().flat_map(Allowed::runs).collect();
    let is_reached =
        |one| runs.iter().any(|run| judge_within(&expect.tolerance, std::slice::from_ref(one), &run.outcome).is_none());
    let unreached = expect.outcomes.iter().enumerate().filter(|(_, alternative)| !is_reached(alternative));
    unreached.map(|(index, _)| Finding::warning(format!("no schedule gives expect.any_of[{index}]"))).collect()
}

/// What makes two cases the same, whatever their layout and key order. `1` and `1.0` differ.
pub(super) fn content(case: &Case) -> String {
    let mut whole: serde_json::Value = serde_json::from_str(&case.source).unwrap_or_default();
    whole.sort_all_objects();
    ["config", "resources", "downstream", "redis", "data", "flags", "session", "expect"]
        .map(|key| whole[key].to_string())
        .join("\n")
}
