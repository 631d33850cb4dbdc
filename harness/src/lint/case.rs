//! A case. Its config may break any rule on purpose, so what is wrong with that is only a warning.

use anyhow::Result;
use pine_reference::{Profile, Value, json};

use super::{Finding, config, keys, suggestion, types};
use crate::case::{Case, Expect};
use crate::record::reference;
use crate::schedules::{Allowed, first_unexpected};
use crate::spec::Spec;

pub(super) fn check(case: &Case, whole: &Value, spec: &Spec, only: Option<Profile>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for id in case.covers.iter().filter(|id| spec.get(id).is_none()) {
        let like = suggestion(id, spec.requirements.iter().map(|requirement| requirement.id.as_str()));
        findings.push(Finding::error(format!("covers: the specification has no requirement {id:?}{like}")));
    }
    findings.extend(against_reference(case, only)?);

    let mut of_config = keys::unknown(whole.get("config"));
    if !case.session.as_ref().is_some_and(|session| session.compile) {
        of_config.extend(config::compile_rules(case.config.get()));
    }
    findings.extend(of_config.into_iter().map(|finding| Finding::warning(finding.message)));
    let frames = [("data.", whole.get("data")), ("expect.output.", whole.get("expect").get("output"))];
    findings.extend(types::mixed(whole.get("config"), &frames));
    Ok(findings)
}

/// Holds the case to every legal schedule, and tells how it fares in a profile that it leaves out.
fn against_reference(case: &Case, only: Option<Profile>) -> Result<Vec<Finding>> {
    let (mut findings, mut reached) = (Vec::new(), Vec::new());
    for &profile in case.profiles.iter().filter(|&&profile| only.is_none_or(|only| only == profile)) {
        let Some(allowed) = reference::allowed(case, profile)? else { return Ok(findings) };
        match (first_unexpected(case, &allowed), reference::shortfall_or_unknown_type(&allowed)) {
            (Some(_), Some(cause)) => {
                return Ok(vec![Finding::warning(format!("the reference cannot check the expectation: {cause}"))]);
            }
            (Some(mismatch), None) => {
                let when = if allowed.alternatives().len() > 1 { " on a legal schedule" } else { "" };
                let summary = mismatch.summary();
                findings.push(Finding::error(format!("under {profile}, the reference fails it{when}: {summary}")));
            }
            (None, _) if !allowed.complete => {
                findings
                    .push(Finding::warning(format!("under {profile}, there are too many schedules to try them all")));
            }
            (None, _) => reached.push(allowed),
        }
    }
    if reached.len() < case.profiles.len() {
        return Ok(findings);
    }
    findings.extend(unreached(case, &reached));
    for &other in Profile::ALL.iter().filter(|other| only.is_none() && !case.profiles.contains(other)) {
        if let Some(mismatch) = reference::allowed(case, other)?.and_then(|allowed| first_unexpected(case, &allowed)) {
            findings.push(Finding::warning(format!("the outcome is different under {other}: {}", mismatch.summary())));
        }
    }
    Ok(findings)
}

/// An alternative that no schedule gives, in any of the case's profiles, lets a wrong engine pass.
fn unreached(case: &Case, reached: &[Allowed]) -> Vec<Finding> {
    let executions = reached.iter().flat_map(|allowed| &allowed.executions);
    let each: Vec<_> = executions.map(|one| Allowed { executions: vec![one.clone()], complete: true }).collect();
    let (mut narrowed, mut findings) = (case.clone(), Vec::new());
    for (index, alternative) in case.expect.outcomes.iter().enumerate() {
        narrowed.expect = Expect::any_of(vec![alternative.clone()]);
        if each.iter().all(|one| first_unexpected(&narrowed, one).is_some()) {
            findings.push(Finding::warning(format!("no schedule gives expect.any_of[{index}]")));
        }
    }
    findings
}

/// What makes two cases the same, whatever their layout and key order. `1` and `1.0` differ.
pub(super) fn content(case: &Case) -> String {
    let whole: Value = json::parse(&case.source).unwrap_or_default();
    format!("{:?}", ["config", "resources", "downstream", "data", "session", "expect"].map(|key| whole.get(key)))
}
