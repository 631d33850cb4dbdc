//! From what an engine did to an expectation, of the same kind as the one that it replaces.

use std::slice::from_ref;

use pine_reference::Value;

use crate::judge::Allowed;
use crate::judge::allowed::alternative;
use crate::judge::compare::{judge_extras, judge_outcome, probe_record};
use crate::model::{Alternative, Expect, ExpectedError, ExpectedPhase, Observation, Outcome, Session, distinct};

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
        let seen = allowed.executions.iter().zip(allowed.runs()).map(|(execution, run)| {
            let plain = alternative(execution);
            if let Some(&outcome) = own.iter().find(|outcome| judge_outcome(from_ref(&plain), outcome).is_none()) {
                return Self { outcome: outcome.clone(), plain, quotable: true };
            }
            let quotable = execution.result.as_ref().is_err_and(|error| error.wording_is_specified());
            Self { outcome: run.outcome, plain, quotable }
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
        let stderr_starts = like.stderr_starts.clone().filter(|start| error.line.starts_with(start));
        Alternative::Error(ExpectedError { phase, operator, message, stderr, stderr_starts })
    }
}

fn blamed_operator(message: &str) -> Option<String> {
    let quoted = message.strip_prefix("operator ")?;
    let name = serde_json::Deserializer::from_str(quoted).into_iter::<String>().next()?.ok()?;
    quoted.strip_prefix(&Value::from(name.as_str()).to_string())?.starts_with(": ").then_some(name)
}

/// What a new case expects.
pub(super) fn fresh(seen: Vec<Seen>) -> Expect {
    Expect::any_of(distinct(seen.into_iter().map(|seen| seen.plain)))
}

/// An expectation of the same kind as `like`. An alternative also stays if it is met `elsewhere`, in another profile.
pub(super) fn like(
    like: &Expect,
    seen: &[Seen],
    elsewhere: &[Seen],
    session: &Session,
    observed: &Observation,
) -> Expect {
    let mut expect = with_extras_updated(session, like, observed);
    if seen.iter().all(|seen| like.outcomes.iter().any(|old| seen.meets(old))) {
        return expect;
    }
    let kept = like.outcomes.iter().filter(|old| seen.iter().chain(elsewhere).any(|seen| seen.meets(old)));
    let old_error = like.outcomes.iter().find_map(|old| if let Alternative::Error(e) = old { Some(e) } else { None });
    let unmet = seen.iter().filter(|seen| !like.outcomes.iter().any(|old| seen.meets(old)));
    expect.outcomes = distinct(kept.cloned().chain(unmet.map(|seen| seen.expected(old_error))));
    expect
}

/// Asks about the same things as `old`. A list in any order stays as it is while it holds.
fn with_extras_updated(session: &Session, old: &Expect, observation: &Observation) -> Expect {
    let request = session.judged_requests().next().unwrap_or(0);
    let (run, mut new) = (&observation.runs[request], old.clone());
    let fails = |part: Expect| judge_extras(&part, run, observation).is_some();

    if fails(Expect { warnings: old.warnings.clone(), ..Expect::default() }) {
        let as_before = |warning: &String| {
            let is_bare = |name: &&String| name.ends_with('"') && warning.starts_with(&format!("{name}: "));
            old.warnings.iter().flatten().find(is_bare).unwrap_or(warning).clone()
        };
        new.warnings = Some(run.warnings.iter().map(as_before).collect());
    }
    if fails(Expect { sent: old.sent.clone(), ..Expect::default() }) {
        new.sent = Some(observation.sent.clone());
    }
    if old.trace.is_some() {
        new.trace = run.trace.clone();
    }
    if fails(Expect { request_after: old.request_after.clone(), ..Expect::default() }) {
        new.request_after = run.request_after.clone();
    }
    for (key, part) in &mut new.http {
        *part = run.http.get(key).cloned().unwrap_or_default();
    }
    new.steps = observation.steps.clone();
    new.redis = old.redis.as_ref().map(|_| observation.redis.clone());
    let others = observation.runs.iter().enumerate().filter(|(position, _)| *position != request);
    for (expected, (_, run)) in new.before.iter_mut().chain(&mut new.beside).zip(others) {
        let seen = Seen::of_engine(&run.outcome, false);
        if !seen.meets(expected) {
            *expected = seen.plain;
        }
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
            if fails(Expect { probes, ..Expect::default() }) {
                *value = record.get(key).clone();
            }
        }
    }
    new
}
