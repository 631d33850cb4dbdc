//! The one comparator: a case's expectation against what an engine did.

mod extras;
mod values;

use std::cmp::Ordering;

pub use extras::probe_record;
use pine_reference::Value;
pub(crate) use values::but_for_last_digits;
pub use values::{Difference, differences};

use crate::model::{
    Alternative, Case, EngineError, Expect, ExpectedError, ExpectedPhase, Failure, Observation, Outcome, Run, Shape,
    Symptom, Tolerance,
};
use crate::support::layout;
use crate::support::text::digest;

/// How an engine failed a case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The kind of failure.
    pub symptom: Symptom,
    /// At least one.
    pub differences: Vec<Difference>,
    /// The closest of the expected outcomes.
    pub expected: Value,
    /// The actual one, in the same shape.
    pub actual: Value,
}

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

/// An alternative of the same kind as the outcome says more than one of the other kind.
fn rank(symptom: Symptom) -> u8 {
    match symptom {
        Symptom::ErrorForResult | Symptom::ResultForError => 2,
        Symptom::WrongResult | Symptom::WrongError => 1,
        _ => 0,
    }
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

    /// In words, as reports keep it.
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
        Failure { diff, ..self.in_short() }
    }

    /// As [`to_failure`](Self::to_failure), without the diff.
    pub(crate) fn in_short(&self) -> Failure {
        Failure {
            summary: self.summary(),
            diff: String::new(),
            twin: self.twin(),
            is_orderly: self.symptom.is_orderly(),
        }
    }

    /// For a crash, the summary that a time-out would have had, and the reverse.
    fn twin(&self) -> Option<String> {
        let other = match self.symptom {
            Symptom::Crash => Symptom::Hang,
            Symptom::Hang => Symptom::Crash,
            _ => return None,
        };
        Some(Difference::new("", &self.differences[0].expected, other.in_words()).to_string())
    }

    /// Less for one that is nearer to being right: the right outcome, then one of the right kind, then fewer differences.
    pub(crate) fn distance(&self) -> (u8, usize) {
        (rank(self.symptom), self.differences.len())
    }

    /// How a wrong result stands to the right one. `None` for any other symptom.
    pub(crate) fn shape(&self) -> Option<Shape> {
        if self.symptom != Symptom::WrongResult {
            return None;
        }
        let rows = |side: &Value| {
            Vec::from_iter(side.get("output").get("items").as_list()?.iter().map(Value::to_string)).into()
        };
        let (Some(mut right), Some(mut got)): (Option<Vec<String>>, Option<Vec<String>>) =
            (rows(&self.expected), rows(&self.actual))
        else {
            return Some(Shape::OtherValues);
        };
        let is_moved = right != got;
        right.sort();
        got.sort();
        Some(match got.len().cmp(&right.len()) {
            Ordering::Less => Shape::FewerRows,
            Ordering::Greater => Shape::MoreRows,
            Ordering::Equal if is_moved && right == got => Shape::OtherOrder,
            Ordering::Equal => Shape::OtherValues,
        })
    }

    /// The words of the engine's error that are no names, numbers or types. Empty if it gave none.
    pub(crate) fn gist(&self) -> String {
        const VARYING: &[&str] =
            &["bool", "string", "str", "list", "dict", "interface", "operator", "common", "in", "on"];
        let is_plain = |word: &&str| {
            let is_a_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(&byte));
            word.len() > 1 && word.starts_with(char::is_alphabetic) && is_a_word && !VARYING.contains(word)
        };
        let line = self.engine_message().and_then(|message| message.lines().next()).unwrap_or("");
        let words = line.split(' ').map(|word| word.trim_end_matches([':', ',']));
        Vec::from_iter(words.filter(is_plain).take(8)).join(" ")
    }

    /// The engine's own error, if it gave one.
    pub(crate) fn engine_message(&self) -> Option<&str> {
        self.actual.get("error").get("message").as_str()
    }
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
