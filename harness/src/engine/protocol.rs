//! The messages of the adapter protocol. Every driver takes the same [`Job`].

use std::sync::Arc;

use pine_reference::redis::MemoryRedis;
use pine_reference::{Phase, Row, Value};
use serde::{Deserialize, Serialize};

use super::services::Gate;
use super::services::redis::RedisServer;
use super::wrapper;
pub use crate::model::Step;
use crate::model::{Auditing, EngineError, Flag, Held, Observation, Outcome, Run, TraceEntry, Trial};
use crate::support::exact::read_exactly;
use crate::support::text::excerpt;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Greeting {
    pub pine_adapter: u32,
    pub engine: String,
    pub version: String,
    pub features: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Job {
    /// Repeated in the reply. A job numbered 0 is never suspected of a later crash.
    #[serde(rename = "job")]
    pub number: u64,
    pub config: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compile: bool,
    /// Asks for `request_after` in each result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub show_requests: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) audit: Option<Auditing>,
    pub steps: Vec<Step>,
    /// The stock runner's flags, in place of the usual ones.
    #[serde(skip)]
    pub(crate) flags: Option<Vec<Flag>>,
    /// The one port on 127.0.0.1 that the reference may contact for this job.
    #[serde(skip)]
    pub(crate) stand_in_port: Option<u16>,
    #[serde(skip)]
    pub(crate) gate: Option<Gate>,
    /// The job's Redis. The reference in this process uses it, and for another engine it is copied to a real one.
    #[serde(skip)]
    pub(crate) redis: Option<MemoryRedis>,
    #[serde(skip)]
    pub(crate) redis_port: Option<u16>,
    #[serde(skip)]
    pub(crate) redis_server: Option<Arc<RedisServer>>,
    #[serde(skip)]
    pub(crate) trial: Option<Arc<Trial>>,
}

impl Job {
    pub fn new(config: String, steps: Vec<Step>) -> Self {
        Self {
            number: 0,
            config,
            resources: None,
            compile: false,
            show_requests: false,
            audit: None,
            steps,
            flags: None,
            stand_in_port: None,
            gate: None,
            redis: None,
            redis_port: None,
            redis_server: None,
            trial: None,
        }
    }

    /// Loads the config, runs one request and closes.
    pub fn single(config: String, request: String) -> Self {
        Self::new(config, vec![Step::Execute { requests: vec![request], cancel_after_ms: None }, Step::Close])
    }

    /// Each flag that the stock runner gets for one request, with the text of its file if that is to exist.
    pub(crate) fn files<'a>(&'a self, request: &'a str) -> Vec<(&'static str, Option<&'a str>)> {
        let mut usual = vec![Flag::Config, Flag::Request];
        usual.extend(self.resources.as_ref().map(|_| Flag::Resources));
        let file = |flag: &Flag| match flag {
            Flag::Config => ("-config", Some(&*self.config)),
            Flag::Request => ("-request", Some(request)),
            Flag::Resources => ("-static-resources", Some(self.resources.as_deref().unwrap_or("{}"))),
            Flag::AbsentConfig => ("-config", None),
            Flag::AbsentRequest => ("-request", None),
            Flag::AbsentResources => ("-static-resources", None),
            Flag::BrokenRequest => ("-request", Some("{")),
        };
        self.flags.as_ref().unwrap_or(&usual).iter().map(file).collect()
    }

    pub fn requests(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().flat_map(|step| match step {
            Step::Execute { requests, .. } => &requests[..],
            Step::Refresh { .. } | Step::Close => &[],
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Reply {
    pub reply: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ReplyError>,
    #[serde(default)]
    pub results: Vec<RequestResult>,
    #[serde(default)]
    pub events: Vec<Value>,
    #[serde(default, skip_serializing)]
    pub(crate) closes: Vec<String>,
    #[serde(default, skip_serializing)]
    pub(crate) held: Vec<Held>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RequestResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReplyError>,
    pub warnings: Vec<String>,
    pub snapshots: Row,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<TraceEntry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_after: Option<Value>,
    #[serde(skip_serializing)]
    pub(crate) output_after: Option<String>,
    #[serde(skip_serializing)]
    pub(crate) other: Option<Box<RequestResult>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReplyError {
    pub phase: ReplyPhase,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReplyPhase {
    Compile,
    Load,
    Request,
    Execute,
    Encode,
    Crash,
}

impl Observation {
    /// A job whose every request ended this way.
    pub fn all(job: &Job, outcome: Outcome) -> Self {
        Self { runs: vec![outcome.into(); job.requests().count()], ..Self::default() }
    }

    /// What an adapter's reply to a job says.
    pub fn from_reply(job: &Job, reply: Reply) -> Self {
        let events = reply.events;
        if let Some(error) = reply.error {
            if !reply.results.is_empty() {
                return Self::all(job, Outcome::malformed("the reply has both an error and results", &error.text));
            }
            return Self { events, ..Self::all(job, error.into()) };
        }
        let (results, requests) = (reply.results.len(), job.requests().count());
        if results != requests {
            let cause = format!("the reply has {results} results for {requests} requests");
            return Self::all(job, Outcome::Malformed(cause));
        }
        let runs = reply.results.into_iter().map(Run::from).collect();
        Self { runs, events, closes: reply.closes, held: reply.held, ..Self::default() }
    }
}

impl From<RequestResult> for Run {
    fn from(result: RequestResult) -> Self {
        let changed_later = result.output_after.filter(|after| Some(after) != result.output.as_ref());
        let outcome: Outcome = match (result.error, result.output) {
            (Some(error), Some(_)) => Outcome::malformed("a result has both output and error", &error.text),
            (Some(error), None) => error.into(),
            (None, Some(text)) => match read_exactly(&text) {
                Ok(output) => Outcome::Output(output),
                Err(cause) => Outcome::malformed(&cause, &text),
            },
            (None, None) => Outcome::Malformed("a result has neither output nor error".into()),
        };
        Run {
            warnings: result.warnings,
            snapshots: result.snapshots,
            trace: result.trace,
            request_after: result.request_after,
            other: result.other.map(|other| Box::new((*other).into())),
            changed_later,
            ..outcome.into()
        }
    }
}

impl From<ReplyError> for Outcome {
    fn from(ReplyError { phase, text }: ReplyError) -> Self {
        let (phase, stage) = match phase {
            ReplyPhase::Crash => return Outcome::Crash(excerpt(&text)),
            ReplyPhase::Compile => (Phase::Compile, ""),
            ReplyPhase::Load => (Phase::Load, "error creating engine: "),
            ReplyPhase::Request if !text.starts_with("pine: validation") => (Phase::Request, "error parsing request: "),
            ReplyPhase::Request => (Phase::Request, "execution error: "),
            ReplyPhase::Execute => (Phase::Execute, "execution error: "),
            ReplyPhase::Encode => (Phase::Execute, "error encoding result: "),
        };
        let (message, line) = (wrapper::unwrap(&text), format!("{stage}{text}"));
        Outcome::Error(EngineError { phases: vec![phase], message, line })
    }
}
