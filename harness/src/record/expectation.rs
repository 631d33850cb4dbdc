//! From what an engine did to an expectation, of the same kind as the one that it replaces.

use std::collections::HashSet;
use std::slice::from_ref;

use anyhow::Result;
use pine_reference::{Profile, Value};

use super::reference;
use crate::case::{Alternative, Case, Expect, ExpectedError, ExpectedPhase};
use crate::compare::{judge_outcome, judge_requests, probe_record};
use crate::driver::request_result;
use crate::outcome::{Observation, Outcome};
use crate::protocol::{Job, Reply};
use crate::schedules::Allowed;

/// One outcome that the case has to accept.
pub(super) struct Seen {
    outcome: Outcome,
    /// As a new case would expect it.
    plain: Alternative,
    /// Whether an error's words may be recorded. The reference's may not where the specification leaves them open.
    quotable: bool,
}

impl Seen {
    pub fn of_engine(outcome: &Outcome, quotable: bool) -> Self {
        let plain = match outcome {
            Outcome::Error(error) => {
                let phase = if let [phase] = error.phases[..] { phase.into() } else { ExpectedPhase::Any };
                let message = Some(error.message.clone()).filter(|_| quotable);
                Alternative::Error(ExpectedError { message, ..ExpectedError::new(phase) })
            }
            Outcome::Output(output) => Alternative::Output(output.clone()),
            _ => unreachable!("a disorderly outcome is refused before this"),
        };
        Self { outcome: outcome.clone(), plain, quotable }
    }

    /// Every legal outcome. Where an outside engine gave one of them, as one of `own`, its words are the ones to quote.
    pub fn of_reference(allowed: &Allowed, own: &[&Outcome]) -> Vec<Self> {
        let job = Job::single(String::new(), String::new());
        let seen = allowed.executions.iter().map(|execution| {
            let plain = Allowed { executions: vec![execution.clone()], complete: true }.alternatives().swap_remove(0);
            if let Some(&outcome) = own.iter().find(|outcome| judge_outcome(from_ref(&plain), outcome).is_none()) {
                return Self { outcome: outcome.clone(), plain, quotable: true };
            }
            let reply = Reply { results: vec![request_result(execution.clone())], ..Reply::default() };
            let outcome = Observation::from_reply(&job, reply).runs.swap_remove(0).outcome;
            Self { outcome, plain, quotable: execution.result.as_ref().is_err_and(|e| e.wording_is_specified()) }
        });
        seen.collect()
    }

    fn meets(&self, alternative: &Alternative) -> bool {
        judge_outcome(from_ref(alternative), &self.outcome).is_none()
    }

    /// An error is expected in as much detail as `like` has, and no more.
    fn expected(&self, like: Option<&ExpectedError>) -> Alternative {
        let (Some(like), Alternative::Error(plain), Outcome::Error(error)) = (like, &self.plain, &self.outcome) else {
            return self.plain.clone();
        };
        let keeps_phase = like.phase == ExpectedPhase::Any || error.phases.iter().any(|&p| like.phase == p.into());
        let quote = |asked: &Option<String>, words: &str| (asked.is_some() && self.quotable).then(|| words.to_owned());
        let (message, stderr) = (quote(&like.message, &error.message), quote(&like.stderr, &error.line));
        let lost_words = message.is_none() && like.message.is_some() || stderr.is_none() && like.stderr.is_some();
        let operator = blamed_operator(&error.message).filter(|_| like.operator.is_some() || lost_words);
        let phase = if keeps_phase { like.phase } else { plain.phase };
        Alternative::Error(ExpectedError { phase, operator, message, stderr })
    }
}

fn blamed_operator(message: &str) -> Option<String> {
    let quoted = message.strip_prefix("operator ")?;
    let name = serde_json::Deserializer::from_str(quoted).into_iter::<String>().next()?.ok()?;
    quoted.strip_prefix(&Value::from(name.as_str()).to_string())?.starts_with(": ").then_some(name)
}

pub(super) fn build(
    case: &Case,
    seen: &[Seen],
    observation: &Observation,
    like: Option<&Expect>,
    profile: Profile,
) -> Result<Expect> {
    let Some(like) = like else { return Ok(Expect::any_of(distinct(seen.iter().map(|seen| seen.plain.clone())))) };
    let mut expect = with_extras_updated(case, like, observation);
    if seen.iter().all(|seen| like.outcomes.iter().any(|old| seen.meets(old))) {
        return Ok(expect);
    }
    // An alternative may be there for the case's other profile.
    let mut elsewhere = Vec::new();
    for &other in case.profiles.iter().filter(|&&other| other != profile && like.outcomes.len() > 1) {
        elsewhere.extend(reference::allowed(case, other)?.iter().flat_map(|allowed| Seen::of_reference(allowed, &[])));
    }
    let kept = like.outcomes.iter().filter(|old| seen.iter().chain(&elsewhere).any(|seen| seen.meets(old)));
    let old_error = like.outcomes.iter().find_map(|old| if let Alternative::Error(e) = old { Some(e) } else { None });
    let unmet = seen.iter().filter(|seen| !like.outcomes.iter().any(|old| seen.meets(old)));
    expect.outcomes = distinct(kept.cloned().chain(unmet.map(|seen| seen.expected(old_error))));
    Ok(expect)
}

/// By spelling, since `==` would take the two zeros for one.
fn distinct(alternatives: impl Iterator<Item = Alternative>) -> Vec<Alternative> {
    let mut spellings = HashSet::new();
    alternatives.filter(|found| spellings.insert(serde_json::to_string(found).unwrap_or_default())).collect()
}

/// Asks about the same things as `old`. A list in any order stays as it is while it holds.
fn with_extras_updated(case: &Case, old: &Expect, observation: &Observation) -> Expect {
    let request = case.judged_requests().next().unwrap_or(0);
    let (run, mut new) = (&observation.runs[request], old.clone());
    let any_outcome = Expect::any_of(vec![Seen::of_engine(&run.outcome, false).plain]);
    let fails = |part: Expect| judge_requests(&part, observation, [request]).is_some();

    if fails(Expect { warnings: old.warnings.clone(), ..any_outcome.clone() }) {
        let as_before = |warning: &String| {
            let is_bare = |name: &&String| name.ends_with('"') && warning.starts_with(&format!("{name}: "));
            old.warnings.iter().flatten().find(is_bare).unwrap_or(warning).clone()
        };
        new.warnings = Some(run.warnings.iter().map(as_before).collect());
    }
    if fails(Expect { sent: old.sent.clone(), ..any_outcome.clone() }) {
        new.sent = Some(observation.sent.clone());
    }
    for (operator, sides) in &mut new.snapshots {
        for (side, snapshot) in sides {
            *snapshot = run.snapshots.get(operator).unwrap_or(&Value::Nil).get(side).clone();
        }
    }
    for (label, asked) in &mut new.probes {
        let record = probe_record(label, &observation.events);
        for (key, value) in asked {
            let probes = [(label.clone(), [(key.clone(), value.clone())].into())].into();
            if fails(Expect { probes, ..any_outcome.clone() }) {
                *value = record.get(key).clone();
            }
        }
    }
    new
}
