//! The one comparator: a case's expectation against what an engine did.

mod extras;
mod values;

pub use extras::probe_record;
use pine_reference::Value;
use serde::{Deserialize, Serialize};
pub use values::{Difference, differences};

use crate::case::{Alternative, Case, Expect, ExpectedError, ExpectedPhase};
use crate::layout;
use crate::outcome::{EngineError, Observation, Outcome};

/// What a difference says of a time-out.
pub(crate) const NO_ANSWER: &str = "no answer in time";

/// How an engine failed a case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// At least one.
    pub differences: Vec<Difference>,
    /// The closest of the expected outcomes, and the actual one, in the same shape.
    pub expected: Value,
    pub actual: Value,
}

/// A [`Mismatch`] in words, as reports keep it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// One line, the same on every run and through every driver. A baseline records it.
    pub summary: String,
    /// A unified diff from expected to actual.
    pub diff: String,
}

/// `None` if the engine passed.
pub fn judge(case: &Case, observation: &Observation) -> Option<Mismatch> {
    judge_requests(&case.expect, observation, case.judged_requests())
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
    runs.find_map(|run| judge_outcome(&expect.outcomes, &run.outcome).or_else(|| extras::of_request(expect, run)))
        .or_else(|| extras::of_session(expect, observation))
}

/// `None` if the outcome is one of those allowed.
pub fn judge_outcome(allowed: &[Alternative], outcome: &Outcome) -> Option<Mismatch> {
    let compared = allowed.iter().map(|expected| (outcome_differences(expected, outcome), expected));
    // An alternative of the same kind as the outcome says more than one of the other kind.
    let (differences, expected) =
        compared.min_by_key(|(found, _)| (found.first().is_some_and(|first| first.path.is_empty()), found.len()))?;
    (!differences.is_empty()).then(|| {
        let (expected, actual) = side_by_side(expected, outcome);
        Mismatch { differences, expected, actual }
    })
}

fn outcome_differences(expected: &Alternative, outcome: &Outcome) -> Vec<Difference> {
    let got = match (expected, outcome) {
        (Alternative::Output(expected), Outcome::Output(actual)) => return differences("", expected, actual),
        (Alternative::Error(expected), Outcome::Error(actual)) => {
            return Vec::from_iter(error_difference(expected, actual));
        }
        (_, Outcome::Output(_)) => "a result".to_owned(),
        (_, Outcome::Error(error)) => format!("the error {}", backticked(&error.message)),
        (_, Outcome::Crash(_)) => "a crash".to_owned(),
        (_, Outcome::TimedOut) => NO_ANSWER.to_owned(),
        (_, Outcome::Flooded) => "output beyond the limit".to_owned(),
        (_, Outcome::Malformed(_)) => "output that is not a JSON result".to_owned(),
    };
    let expected = if matches!(expected, Alternative::Output(_)) { "a result" } else { "an error" };
    vec![Difference::new("", expected, got)]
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
    let phase = || format!("{:?}", expected.phase).to_lowercase();

    differs("error.message", &expected.message, &actual.message)
        .or_else(|| differs("error.stderr", &expected.stderr, &actual.line))
        .or_else(|| {
            let got = format!("{} in another phase", backticked(&actual.message));
            (!in_phase && expected.phase != ExpectedPhase::Any).then(|| Difference::new("error.phase", phase(), got))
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

fn side_by_side(expected: &Alternative, outcome: &Outcome) -> (Value, Value) {
    let with_line = matches!(expected, Alternative::Error(error) if error.stderr.is_some());
    let lines = |text: &str| text.lines().collect();
    let actual = match outcome {
        Outcome::Output(output) => ("output", output.clone()),
        Outcome::Error(error) => {
            let phases: Vec<_> = error.phases.iter().map(|phase| format!("{phase:?}").to_lowercase()).collect();
            let text = if with_line { ("stderr", error.line.as_str()) } else { ("message", error.message.as_str()) };
            ("error", Value::map([("phase", phases.join(" or ").into()), (text.0, text.1.into())]))
        }
        Outcome::Crash(last_words) => ("crash", lines(last_words)),
        Outcome::Malformed(cause) => ("malformed", lines(cause)),
        Outcome::TimedOut => ("timed_out", true.into()),
        Outcome::Flooded => ("flooded", true.into()),
    };
    let expected = serde_json::to_value(expected).and_then(serde_json::from_value).unwrap_or_default();
    (expected, Value::map([actual]))
}

impl Mismatch {
    /// The first difference. If that is not all, a digest of the rest follows, so that any change changes the line.
    pub fn summary(&self) -> String {
        let all: Vec<String> = self.differences.iter().map(|found| without_addresses(&format!("{found:#}"))).collect();
        let first = without_addresses(&self.differences[0].to_string());
        match all.len() - 1 {
            0 if first == all[0] => first,
            0 => format!("{first} (#{:06x})", digest(&all[0]) >> 40),
            more => format!("{first} (and {more} more, #{:06x})", digest(&all.join("\n")) >> 40),
        }
    }

    pub fn to_failure(&self) -> Failure {
        /// Enough to see what went wrong, and small enough to keep for every case.
        const DIFF_BYTES: usize = 8000;
        let [expected, actual] = [&self.expected, &self.actual].map(|side| layout::to_file(side).unwrap_or_default());
        let mut config = similar::TextDiff::configure();
        let diff = config.timeout(std::time::Duration::from_secs(1)).diff_lines(&expected, &actual);
        let mut diff = diff.unified_diff().header("expected", "actual").to_string();
        if diff.len() > DIFF_BYTES {
            diff = format!("{}\n[...]\n", &diff[..diff.floor_char_boundary(DIFF_BYTES)]);
        }
        Failure { summary: self.summary(), diff }
    }
}

/// FNV-1a. Baselines and file names keep digests, so this must never change.
pub fn digest(text: &str) -> u64 {
    let hash =
        text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    // The last bytes barely reach the high bits, which are the ones that callers keep.
    (hash ^ (hash >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// An engine that prints a Lua table's address prints another one on each run.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("0x");
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |done, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        if part.len() - rest.len() >= 8 { done + "0x..." + rest } else { done + "0x" + part }
    })
}
