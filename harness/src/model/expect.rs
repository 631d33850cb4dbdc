//! What a case expects.

use std::collections::{BTreeMap, HashSet};

use pine_reference::{Phase, Row, Value};
use serde::{Deserialize, Serialize};

use super::outcome::TraceEntry;
use super::redis::RedisKey;

/// The outcomes that are right, and what else must hold.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "Written", into = "Written")]
#[non_exhaustive]
pub struct Expect {
    /// At least one. Any of them is right.
    pub outcomes: Vec<Alternative>,
    /// All warnings, in any order.
    pub warnings: Option<Vec<String>>,
    /// For each operator, its `input` or `output` snapshot or both.
    pub snapshots: BTreeMap<String, Row>,
    /// What each probe records, by its label.
    pub probes: BTreeMap<String, ExpectedProbe>,
    /// What the stand-in server receives, in any order.
    pub sent: Option<Vec<Value>>,
    /// The whole trace, in order.
    pub trace: Option<Vec<TraceEntry>>,
    /// The request that the caller gave to the engine, as it is once the engine has answered.
    pub request_after: Option<Value>,
    /// The outcome of each request in the session's `before`. Empty if the session's other requests are not judged.
    pub before: Vec<Alternative>,
    /// The same for its `beside`.
    pub beside: Vec<Alternative>,
    /// Any of `status`, `continued`, `frame` and `trace`, of a server's answer.
    pub http: Row,
    /// All that is seen in each of the session's steps.
    pub steps: Vec<Row>,
    /// All that Redis holds at the end.
    pub redis: Option<BTreeMap<String, RedisKey>>,
    /// The fields of an output whose numbers need not be exact.
    pub tolerance: Tolerance,
}

/// For each field that is named, how far a number in it may be from the expected one, as a share of that number.
pub type Tolerance = BTreeMap<String, f64>;

/// A tolerance is for last digits. A wider one would let a wrong function pass.
const WIDEST_TOLERANCE: f64 = 1e-9;

/// One outcome that is right.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Alternative {
    /// This result, compared whole.
    Output(Value),
    /// An error of the engine's own.
    Error(ExpectedError),
}

/// An error must match in every part that is given.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with phase and message")]
#[non_exhaustive]
pub struct ExpectedError {
    /// When it happens.
    pub phase: ExpectedPhase,
    /// The operator that it blames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    /// Its words, without the runner's wrapper.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The runner's whole line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// How the runner's line starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr_starts: Option<String>,
}

/// When an error is expected.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ExpectedPhase {
    /// The compiler refuses the flow.
    Compile,
    /// The engine refuses the config.
    Load,
    /// The engine refuses the request.
    Request,
    /// An operator fails.
    Execute,
    /// At any time.
    Any,
}

impl From<Phase> for ExpectedPhase {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Compile => Self::Compile,
            Phase::Load => Self::Load,
            Phase::Request => Self::Request,
            Phase::Execute => Self::Execute,
        }
    }
}

impl ExpectedPhase {
    /// As a case spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Compile => "compile",
            Self::Load => "load",
            Self::Request => "request",
            Self::Execute => "execute",
            Self::Any => "any",
        }
    }
}

impl ExpectedError {
    /// Any error in this phase.
    pub fn new(phase: ExpectedPhase) -> Self {
        Self { phase, operator: None, message: None, stderr: None, stderr_starts: None }
    }

    /// Whether it says anything of the runner's line.
    pub(crate) fn is_about_the_line(&self) -> bool {
        self.stderr.is_some() || self.stderr_starts.is_some()
    }
}

/// Any of `inits`, `executes`, `closes`, `life`, `params`, `metadata` and `saw`.
pub type ExpectedProbe = Row;

const HTTP_KEYS: [&str; 4] = ["status", "continued", "frame", "trace"];
const PROBE_KEYS: [&str; 7] = ["inits", "executes", "closes", "life", "params", "metadata", "saw"];

/// The form in a file.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with output, error or any_of")]
struct Written {
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ExpectedError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    any_of: Option<Vec<Alternative>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    snapshots: BTreeMap<String, Row>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    probes: BTreeMap<String, ExpectedProbe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<TraceEntry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_after: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    before: Vec<Alternative>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    beside: Vec<Alternative>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    http: Row,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redis: Option<BTreeMap<String, RedisKey>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tolerance: Tolerance,
}

impl TryFrom<Written> for Expect {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let outcomes = match (written.output, written.error, written.any_of) {
            (Some(output), None, None) => vec![Alternative::Output(output)],
            (None, Some(error), None) => vec![Alternative::Error(error)],
            (None, None, Some(outcomes)) if !outcomes.is_empty() => outcomes,
            (None, None, Some(_)) => return Err("expect.any_of is empty".into()),
            _ => return Err("expect must have exactly one of output, error and any_of".into()),
        };
        for outcome in outcomes.iter().chain(&written.before).chain(&written.beside) {
            let Alternative::Output(output) = outcome else { continue };
            if !is_result(output) {
                return Err("an expected output must have just common, an object, and items, a list of objects".into());
            }
        }
        check_keys("snapshots", &written.snapshots, &["input", "output"])?;
        check_keys("probes", &written.probes, &PROBE_KEYS)?;
        if let Some((field, _)) =
            written.tolerance.iter().find(|(_, share)| **share <= 0.0 || **share > WIDEST_TOLERANCE)
        {
            return Err(format!("expect.tolerance.{field} must be above 0 and at most {WIDEST_TOLERANCE:e}"));
        }
        if let Some(key) = written.http.keys().find(|key| !HTTP_KEYS.contains(&key.as_str())) {
            return Err(format!("unknown field `{key}`, expected one of `{}` in expect.http", HTTP_KEYS.join("`, `")));
        }
        Ok(Self {
            outcomes,
            warnings: written.warnings,
            snapshots: written.snapshots,
            probes: written.probes,
            sent: written.sent,
            trace: written.trace,
            request_after: written.request_after,
            before: written.before,
            beside: written.beside,
            http: written.http,
            steps: written.steps,
            redis: written.redis,
            tolerance: written.tolerance,
        })
    }
}

/// Whether a value has just `common`, an object, and `items`, a list of objects.
pub(crate) fn is_result(output: &Value) -> bool {
    let has_rows = output.get("items").as_list().is_some_and(|rows| rows.iter().all(|row| row.as_map().is_some()));
    has_rows && output.get("common").as_map().is_some() && output.as_map().map(Row::len) == Some(2)
}

/// Without repeats. They are compared by spelling, since `==` would take the two zeros for one.
pub(crate) fn distinct(alternatives: impl Iterator<Item = Alternative>) -> Vec<Alternative> {
    let mut alternatives: Vec<_> = alternatives.collect();
    if alternatives.len() > 1 {
        let mut spellings = HashSet::new();
        alternatives.retain(|found| spellings.insert(serde_json::to_string(found).unwrap_or_default()));
    }
    alternatives
}

fn check_keys(part: &str, entries: &BTreeMap<String, Row>, known: &[&str]) -> Result<(), String> {
    for (name, entry) in entries {
        let expected = || format!("expected one of `{}` in expect.{part}.{name}", known.join("`, `"));
        if entry.is_empty() {
            return Err(expected());
        }
        if let Some(key) = entry.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(format!("unknown field `{key}`, {}", expected()));
        }
    }
    Ok(())
}

impl From<Expect> for Written {
    fn from(expect: Expect) -> Self {
        let written = Self {
            warnings: expect.warnings,
            snapshots: expect.snapshots,
            probes: expect.probes,
            sent: expect.sent,
            trace: expect.trace,
            request_after: expect.request_after,
            before: expect.before,
            beside: expect.beside,
            http: expect.http,
            steps: expect.steps,
            redis: expect.redis,
            tolerance: expect.tolerance,
            ..Self::default()
        };
        match <[Alternative; 1]>::try_from(expect.outcomes) {
            Ok([Alternative::Output(output)]) => Self { output: Some(output), ..written },
            Ok([Alternative::Error(error)]) => Self { error: Some(error), ..written },
            Err(outcomes) => Self { any_of: Some(outcomes), ..written },
        }
    }
}

impl Expect {
    /// Expects one of these outcomes, and nothing beside.
    pub fn any_of(outcomes: Vec<Alternative>) -> Self {
        Self { outcomes, ..Self::default() }
    }
}
