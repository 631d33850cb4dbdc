//! The one comparator: a case's expectation against what an engine did.

mod extras;
mod mismatch;
mod values;

pub use extras::probe_record;
pub use mismatch::Mismatch;
use mismatch::rank;
use pine_reference::Value;
pub(crate) use values::but_for_last_digits;
pub use values::{Difference, differences};

use crate::model::{
    Alternative, Case, EngineError, Expect, ExpectedError, ExpectedPhase, Observation, Outcome, Run, Symptom, Tolerance,
};

/// `None` if the engine passed.
pub fn judge(case: &Case, observation: &Observation) -> Option<Mismatch> {
    judge_requests(&case.expect, observation, case.session.clone().unwrap_or_default().judged_requests())
}

/// As [`judge`], for the requests of a job that have these positions.
pub fn judge_requests(
    expect: &Expect,
    observation: &Observation,
    requests: impl IntoIterator<Item = usize>,
) -> Option<Mismatch> {
    // A crash is a failure even in a request whose result is not judged.
    let disorderly = observation.runs.iter().position(|run| !run.outcome.is_orderly());
    let mut runs = disorderly.into_iter().chain(requests).map(|request| &observation.runs[request]);
    let own = runs.find_map(|run| judge_run(expect, run));
    own.or_else(|| judge_others(expect, observation)).or_else(|| extras::of_session(expect, observation))
}

/// `None` if the requests that a session runs before and beside the case's own have the expected outcomes.
fn judge_others(expect: &Expect, observation: &Observation) -> Option<Mismatch> {
    let (before, rounds) = observation.runs.split_at_checked(expect.before.len())?;
    let beside = rounds.chunks(1 + expect.beside.len()).map(|round| ("beside", &expect.beside, &round[1..]));
    for (list, expected, runs) in [("before", &expect.before, before)].into_iter().chain(beside) {
        for (index, (expected, run)) in expected.iter().zip(runs).enumerate() {
            let Some(mut mismatch) = judge_within(&expect.tolerance, std::slice::from_ref(expected), &run.outcome)
            else {
                continue;
            };
            for Difference { path, .. } in &mut mismatch.differences {
                *path = format!("{list}[{index}]{}{path}", if path.is_empty() { "" } else { "." });
            }
            return Some(mismatch);
        }
    }
    None
}

/// `None` if one request has an expected outcome, and the expected warnings and snapshots.
pub(crate) fn judge_run(expect: &Expect, run: &Run) -> Option<Mismatch> {
    judge_within(&expect.tolerance, &expect.outcomes, &run.outcome).or_else(|| extras::of_request(expect, run))
}

/// `None` if all that is expected beside the outcome holds.
pub(crate) fn judge_extras(expect: &Expect, run: &Run, observation: &Observation) -> Option<Mismatch> {
    extras::of_request(expect, run).or_else(|| extras::of_session(expect, observation))
}

/// The mismatch of an outcome that is not orderly, where nothing is known of what would be right.
pub(crate) fn disorder(outcome: &Outcome) -> Option<Mismatch> {
    let symptom = outcome.symptom()?;
    let differences = vec![Difference::new("", "a result or an error", symptom.in_words())];
    Some(Mismatch { symptom, differences, expected: Value::Nil, actual: shown(outcome, false) })
}

/// `None` if the outcome is one of those allowed.
pub fn judge_outcome(allowed: &[Alternative], outcome: &Outcome) -> Option<Mismatch> {
    judge_within(&Tolerance::new(), allowed, outcome)
}

/// As [`judge_outcome`], where some fields need not be exact.
pub(crate) fn judge_within(tolerance: &Tolerance, allowed: &[Alternative], outcome: &Outcome) -> Option<Mismatch> {
    let compared = allowed.iter().map(|expected| (outcome_differences(tolerance, expected, outcome), expected));
    let ((symptom, differences), expected) =
        compared.min_by_key(|((symptom, found), _)| (rank(*symptom), found.len()))?;
    if differences.is_empty() {
        return None;
    }
    let with_line = matches!(expected, Alternative::Error(error) if error.is_about_the_line());
    let expected = match expected {
        Alternative::Output(output) => Value::map([("output", output.clone())]),
        error => serde_json::to_value(error).and_then(serde_json::from_value).unwrap_or_default(),
    };
    Some(Mismatch { symptom, differences, expected, actual: shown(outcome, with_line) })
}

/// The differences, and what kind of failure they are if there are any.
fn outcome_differences(tolerance: &Tolerance, expected: &Alternative, outcome: &Outcome) -> (Symptom, Vec<Difference>) {
    let (symptom, got) = match (expected, outcome) {
        (Alternative::Output(expected), Outcome::Output(actual)) if !tolerance.is_empty() => {
            return (Symptom::WrongResult, differences("", expected, &values::within(tolerance, expected, actual)));
        }
        (Alternative::Output(expected), Outcome::Output(actual)) => {
            return (Symptom::WrongResult, differences("", expected, actual));
        }
        (Alternative::Error(expected), Outcome::Error(actual)) => {
            return (Symptom::WrongError, Vec::from_iter(error_difference(expected, actual)));
        }
        (_, Outcome::Output(_)) => (Symptom::ResultForError, "a result".to_owned()),
        (_, Outcome::Error(error)) => (Symptom::ErrorForResult, format!("the error {}", backticked(&error.message))),
        (_, disorderly) => {
            let symptom = disorderly.symptom().expect("it is neither a result nor an error");
            (symptom, symptom.in_words().to_owned())
        }
    };
    let expected = if matches!(expected, Alternative::Output(_)) { "a result" } else { "an error" };
    (symptom, vec![Difference::new("", expected, got)])
}

fn error_difference(expected: &ExpectedError, actual: &EngineError) -> Option<Difference> {
    let differs = |path, expected: &Option<String>, actual: &str| {
        let expected = expected.as_deref().filter(|expected| *expected != actual)?;
        Some(Difference::new(path, backticked(expected), backticked(actual)))
    };
    let names = |operator: &str| {
        let escaped = Value::from(operator).to_string();
        [format!("\"{operator}\""), escaped]
            .iter()
            .any(|name| actual.message.starts_with(&format!("operator {name}: ")))
    };
    let in_phase = actual.phases.iter().any(|&phase| expected.phase == phase.into());

    differs("error.message", &expected.message, &actual.message)
        .or_else(|| differs("error.stderr", &expected.stderr, &actual.line))
        .or_else(|| {
            let start = expected.stderr_starts.as_deref().filter(|start| !actual.line.starts_with(start))?;
            Some(Difference::new("error.stderr_starts", backticked(start), backticked(&actual.line)))
        })
        .or_else(|| {
            let got = format!("{} in another phase", backticked(&actual.message));
            (!in_phase && expected.phase != ExpectedPhase::Any)
                .then(|| Difference::new("error.phase", expected.phase.name(), got))
        })
        .or_else(|| {
            let operator = expected.operator.as_deref().filter(|operator| !names(operator))?;
            Some(Difference::new("error.operator", backticked(operator), backticked(&actual.message)))
        })
}

/// Messages are full of double quotes, which would be unreadable as JSON strings.
fn backticked(text: &str) -> String {
    format!("`{}`", text.replace('\n', "\\n"))
}

/// An outcome in the shape of an expectation.
fn shown(outcome: &Outcome, with_line: bool) -> Value {
    let lines = |text: &str| text.lines().collect();
    let actual = match outcome {
        Outcome::Output(output) => ("output", output.clone()),
        Outcome::Error(error) => {
            let phases: Vec<_> = error.phases.iter().map(|&phase| ExpectedPhase::from(phase).name()).collect();
            let text = if with_line { ("stderr", error.line.as_str()) } else { ("message", error.message.as_str()) };
            ("error", Value::map([("phase", phases.join(" or ").into()), (text.0, text.1.into())]))
        }
        Outcome::Crash(last_words) => ("crash", lines(last_words)),
        Outcome::Malformed(cause) => ("malformed", lines(cause)),
        Outcome::SanitizerReport(report) => ("report", lines(report)),
        Outcome::TimedOut => ("timed_out", true.into()),
        Outcome::Flooded => ("flooded", true.into()),
    };
    Value::map([actual])
}
