//! What an engine did with a scenario.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pine_reference::{Phase, Row, Value};
use serde::{Deserialize, Serialize};

use super::redis::RedisKey;
use super::symptom::Symptom;
use super::trial::Trial;
use crate::support::text::excerpt;

/// How one request ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// A result.
    Output(Value),
    /// An error of the engine's own.
    Error(EngineError),
    /// It died, or let out something that is none of its own errors. This holds the last that it said.
    Crash(String),
    /// No answer came in time.
    TimedOut,
    /// It wrote more than [`OUTPUT_BYTES`](crate::engine::OUTPUT_BYTES).
    Flooded,
    /// It claimed success, and what it wrote is no result.
    Malformed(String),
    /// Go's race detector or a sanitizer wrote this report, whatever else the engine did.
    SanitizerReport(String),
}

/// An error that an engine reported in good order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EngineError {
    /// More than one where the runner does not tell them apart.
    pub phases: Vec<Phase>,
    /// Without any wrapper.
    pub message: String,
    /// As the runner prints it.
    pub line: String,
}

impl EngineError {
    /// Whether it says that the config has an operator type which the engine does not (CONFIG-20).
    pub(crate) fn lacks_a_type(&self) -> bool {
        self.phases.contains(&Phase::Load) && says_not_built(&self.message)
    }
}

pub(crate) fn says_not_built(text: &str) -> bool {
    ["type not registered", "no such operator"].iter().any(|words| text.contains(words))
}

/// One request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// Each as `operator "NAME": text`.
    pub warnings: Vec<String>,
    /// For each operator that has any, its `input` and `output` snapshots.
    pub snapshots: Row,
    /// The `status`, `frame` and `trace` of a server's answer. Empty if no server gave it.
    pub http: Row,
    /// The engine's trace, if the driver shows it.
    pub trace: Option<Vec<TraceEntry>>,
    /// The caller's request as the engine left it, if the job asked for that.
    pub request_after: Option<Value>,
    /// Where engines are compared: what Redis held after this request, if that was the only one.
    pub(crate) redis: Option<Value>,
    /// In an audit: the first repeat of the request that got another answer.
    pub(crate) other: Option<Box<Run>>,
    /// In an audit: the text of its result after the last step, if that is not what it was at first.
    pub(crate) changed_later: Option<String>,
}

/// What an adapter's process holds, once it has closed an engine.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Held {
    pub threads: f64,
    pub bytes: f64,
    pub files: f64,
}

/// An operator that a request's trace lists.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct TraceEntry {
    /// Its name.
    pub operator: String,
    /// Whether a guard kept it from running.
    pub skipped: bool,
}

/// All that was seen of one run of a scenario.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Observation {
    /// One for each request of the job. If the config was refused, each has that error.
    pub runs: Vec<Run>,
    /// What probes recorded.
    pub events: Vec<Value>,
    /// What the stand-in downstream received.
    pub sent: Vec<Value>,
    /// What was seen in each of the session's steps on a server.
    pub steps: Vec<Row>,
    /// What Redis held at the end.
    pub redis: BTreeMap<String, RedisKey>,
    /// In an audit: the error of each close, or an empty text.
    pub(crate) closes: Vec<String>,
    /// In an audit: one for each life.
    pub(crate) held: Vec<Held>,
    pub(crate) circumstances: Circumstances,
}

/// What may explain a failure that does not repeat. It is never judged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Circumstances {
    /// The last jobs of the same process, oldest first.
    pub before: Vec<Arc<Trial>>,
    pub stderr: String,
    /// Whether the process was of no more use afterwards.
    pub has_died: bool,
    /// Whether it had answered by then. Only a process of its own shows that every time.
    pub has_died_after_answering: bool,
    /// How long the job took.
    pub time: Duration,
    /// For a job in an adapter of its own: its resident bytes at even intervals.
    pub memory: Vec<u64>,
}

impl PartialEq for Observation {
    fn eq(&self, other: &Self) -> bool {
        (&self.runs, &self.events, &self.sent) == (&other.runs, &other.events, &other.sent)
            && (&self.steps, &self.redis) == (&other.steps, &other.redis)
    }
}

impl Observation {
    /// Its runs. If there is only one, that has what it left in Redis.
    pub(crate) fn into_runs(mut self) -> Vec<Run> {
        if let [only] = &mut self.runs[..] {
            only.redis = serde_json::to_value(&self.redis).and_then(serde_json::from_value).ok();
        }
        self.runs
    }

    /// Takes a service's port out of messages, so that they are the same on every run.
    pub(crate) fn hide_port(&mut self, port: u16) {
        let hide = |text: &mut String| *text = text.replace(&format!("127.0.0.1:{port}"), "127.0.0.1:0");
        for run in &mut self.runs {
            run.warnings.iter_mut().for_each(hide);
            if let Outcome::Error(error) = &mut run.outcome {
                [&mut error.message, &mut error.line].into_iter().for_each(hide);
            }
        }
    }

    /// The first outcome that is neither a result nor an error. It is wrong whatever was expected.
    pub fn disorder(&self) -> Option<&Outcome> {
        self.runs.iter().map(|run| &run.outcome).find(|outcome| !outcome.is_orderly())
    }
}

impl From<Outcome> for Run {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            warnings: Vec::new(),
            snapshots: Row::new(),
            http: Row::new(),
            trace: None,
            request_after: None,
            redis: None,
            other: None,
            changed_later: None,
        }
    }
}

impl Outcome {
    pub(crate) fn malformed(cause: &str, text: &str) -> Self {
        Outcome::Malformed(format!("{cause}\n{}", excerpt(text)))
    }

    /// Whether the engine gave a result or an error of its own.
    pub fn is_orderly(&self) -> bool {
        self.symptom().is_none()
    }

    /// What is wrong with it, if it is not orderly.
    pub(crate) fn symptom(&self) -> Option<Symptom> {
        match self {
            Outcome::Output(_) | Outcome::Error(_) => None,
            Outcome::Crash(_) => Some(Symptom::Crash),
            Outcome::TimedOut => Some(Symptom::Hang),
            Outcome::Flooded => Some(Symptom::Flood),
            Outcome::Malformed(_) => Some(Symptom::Malformed),
            Outcome::SanitizerReport(_) => Some(Symptom::SanitizerReport),
        }
    }

    /// What the engine did, as the rest of a sentence that starts with its name.
    pub(crate) fn in_words(&self) -> String {
        match self {
            Outcome::Output(output) => format!("gave {}", excerpt(&output.to_string())),
            Outcome::Error(error) => format!("said: {}", error.line),
            Outcome::Crash(last_words) => format!("crashed: {last_words}"),
            Outcome::TimedOut => "gave no answer in time; see --timeout".into(),
            Outcome::Flooded => "wrote more than the limit".into(),
            Outcome::Malformed(cause) => format!("gave no JSON result: {cause}"),
            Outcome::SanitizerReport(report) => format!("drew a report from a race detector or sanitizer: {report}"),
        }
    }
}
