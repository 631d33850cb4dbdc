//! Reading what a server says: its answers, and its last words when it refuses to start.

use std::io::ErrorKind;

use pine_reference::{Phase, Row, Value};

use super::client::Answer;
use crate::engine::wrapper;
use crate::model::{EngineError, Outcome, Run};
use crate::support::exact::read_exactly;

/// What the servers put before a load error. It may follow a time stamp.
const REFUSALS: &[&str] = &[
    "failed to load engine: ",
    "failed to load engine/resources: ",
    "failed to load resource config: ",
    "failed to start resource manager: ",
    "resource dependency check failed: ",
    "fatal: ",
    "error creating engine: ",
    "pine.errors.ValidationError: ",
];

/// The load error in the stderr of a server that exited with status 1 before it was ready.
pub(super) fn refusal(stderr: &str) -> Option<Outcome> {
    let starts = REFUSALS.iter().filter_map(|words| Some((stderr.find(words)?, words.len())));
    let (start, length) = starts.min()?;
    let line = stderr[start..].strip_suffix('\n').unwrap_or(&stderr[start..]);
    let message = wrapper::unwrap(&line[length..]);
    Some(Outcome::Error(EngineError { phases: vec![Phase::Load], message, line: line.to_owned() }))
}

/// How one request ended.
pub(super) fn run(answer: std::io::Result<Answer>) -> Run {
    let Answer { status, continued, body } = match answer {
        Ok(answer) => answer,
        Err(error) => {
            return Run::from(match error.kind() {
                ErrorKind::TimedOut => Outcome::TimedOut,
                ErrorKind::FileTooLarge => Outcome::Flooded,
                ErrorKind::InvalidData => Outcome::Malformed(format!("the answer is not HTTP: {error}")),
                _ => Outcome::Crash(format!("the server gave no whole answer: {error}")),
            });
        }
    };
    let text = String::from_utf8_lossy(&body);
    let malformed = |cause: &str| Outcome::malformed(&format!("status {status}: {cause}"), &text);
    let mut body = match read_exactly(&text) {
        Ok(Value::Map(body)) => std::sync::Arc::unwrap_or_clone(body),
        Ok(_) => return malformed("the body is not a JSON object").into(),
        Err(_) if text.is_empty() => return malformed("the body is empty").into(),
        Err(cause) => return malformed(&cause).into(),
    };
    let [error, warnings, trace] = ["error", "warnings", "trace"].map(|key| body.remove(key).unwrap_or_default());
    let frame = Value::from(body);
    let failed = |phase, line: &str| {
        Outcome::Error(EngineError { phases: vec![phase], message: wrapper::unwrap(line), line: line.to_owned() })
    };
    let outcome = match (status, error.as_str()) {
        (200, _) if error == Value::Nil => Outcome::Output(frame.clone()),
        (400..500, Some(line)) => failed(Phase::Request, line),
        (500, Some(line)) => failed(Phase::Execute, line),
        _ => malformed("the status does not fit the body"),
    };

    let mut run = Run::from(outcome);
    let words = |warning: &Value| warning.as_str().map_or_else(|| warning.to_string(), str::to_owned);
    run.warnings = warnings.as_list().into_iter().flatten().map(words).collect();
    let mut turns = Row::new();
    for turn in trace.as_list().into_iter().flatten() {
        let name = turn.get("name").as_str().unwrap_or_default();
        turns.insert(name.to_owned(), if *turn.get("skipped") == Value::Bool(true) { "skipped" } else { "ran" }.into());
        let mut sides =
            [("input", turn.get("input_snapshot").clone()), ("output", turn.get("output_snapshot").clone())];
        // A snapshot that is empty may be left out (HTTP-10).
        if status == 200 && sides.iter().any(|(_, side)| *side != Value::Nil) {
            sides.iter_mut().filter(|(_, side)| *side == Value::Nil).for_each(|(_, side)| *side = Row::new().into());
        }
        run.snapshots.insert(name.to_owned(), Value::map(sides));
    }
    let trace = if trace == Value::Nil { Value::Nil } else { turns.into() };
    let parts =
        [("status", Value::Int(status.into())), ("continued", continued.into()), ("frame", frame), ("trace", trace)];
    run.http = parts.into_iter().map(|(key, part)| (key.to_owned(), part)).collect();
    run
}
