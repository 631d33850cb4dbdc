//! The messages of the adapter protocol. Every driver takes the same [`Job`].

use pine_reference::{Row, Value};
use serde::{Deserialize, Serialize};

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
    pub steps: Vec<Step>,
    /// The one port on 127.0.0.1 that the reference may contact for this job.
    #[serde(skip)]
    pub(crate) stand_in_port: Option<u16>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Step {
    Execute {
        requests: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cancel_after_ms: Option<u64>,
    },
    Close,
}

impl Job {
    pub fn new(config: String, steps: Vec<Step>) -> Self {
        Self { number: 0, config, resources: None, compile: false, steps, stand_in_port: None }
    }

    /// Loads the config, runs one request and closes.
    pub fn single(config: String, request: String) -> Self {
        Self::new(config, vec![Step::Execute { requests: vec![request], cancel_after_ms: None }, Step::Close])
    }

    pub fn requests(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().flat_map(|step| match step {
            Step::Execute { requests, .. } => &requests[..],
            Step::Close => &[],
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
