//! What an engine did with a job.

use pine_reference::{Phase, Row, Value, json};

use crate::layout::Node;
use crate::protocol::{Job, Reply, ReplyError, ReplyPhase};
use crate::wrapper;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    Output(Value),
    Error(EngineError),
    /// It died, or let out something that is none of its own errors. This holds the last that it said.
    Crash(String),
    TimedOut,
    /// It wrote more than [`OUTPUT_BYTES`](crate::driver::OUTPUT_BYTES).
    Flooded,
    /// It claimed success, and what it wrote is no result.
    Malformed(String),
}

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

/// One request.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    pub outcome: Outcome,
    pub warnings: Vec<String>,
    pub snapshots: Row,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// One for each request of the job. If the config was refused, each has that error.
    pub runs: Vec<Run>,
    /// What probes recorded.
    pub events: Vec<Value>,
    /// What the stand-in downstream received.
    pub sent: Vec<Value>,
}

impl From<Outcome> for Run {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, warnings: Vec::new(), snapshots: Row::new() }
    }
}

impl Observation {
    /// A job whose every request ended this way.
    pub fn all(job: &Job, outcome: Outcome) -> Self {
        Self { runs: vec![outcome.into(); job.requests().count()], ..Self::default() }
    }

    pub fn from_reply(job: &Job, reply: Reply) -> Self {
        let events = reply.events;
        if let Some(error) = reply.error {
            return Self { events, ..Self::all(job, error.into()) };
        }
        let (results, requests) = (reply.results.len(), job.requests().count());
        if results != requests {
            return Self::all(
                job,
                Outcome::Malformed(format!("the reply has {results} results for {requests} requests")),
            );
        }
        let runs = reply.results.into_iter().map(|result| {
            let outcome = match (result.error, result.output) {
                (Some(error), _) => error.into(),
                (None, Some(text)) => {
                    read_exactly(&text).map_or_else(|cause| malformed(&cause, &text), Outcome::Output)
                }
                (None, None) => Outcome::Malformed("a result has neither output nor error".into()),
            };
            Run { outcome, warnings: result.warnings, snapshots: result.snapshots }
        });
        Self { runs: runs.collect(), events, sent: Vec::new() }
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
        Outcome::Error(EngineError {
            phases: vec![phase],
            message: wrapper::unwrap(&text),
            line: format!("{stage}{text}"),
        })
    }
}

impl Outcome {
    /// The outcome of a runner that exited with status 0. Lua's `print` may have written before the result.
    pub fn from_stdout(stdout: &str) -> Self {
        /// Keeps the search linear in the length of the output.
        const TRIES: usize = 20;
        let starts = || stdout.rmatch_indices('{').map(|(start, _)| start);
        let at_line_start = starts().filter(|&start| start == 0 || stdout[..start].ends_with('\n'));
        let like_a_result = starts().filter(|&start| {
            let keys = stdout[start + 1..].trim_start();
            keys.starts_with("\"common\"") || keys.starts_with("\"items\"")
        });
        // A document counts only if it is the last: one that a script printed must not stand in for a broken result.
        let end = stdout.rfind('}').map_or(0, |end| end + 1);
        let mut first_cause = None;
        for start in at_line_start.take(TRIES).chain(stdout.find('{')).chain(like_a_result.take(TRIES)) {
            match stdout.get(start..end).filter(|_| !stdout[end..].contains('{')).map(read_exactly) {
                Some(Ok(result)) => return Outcome::Output(result),
                Some(Err(cause)) => _ = first_cause.get_or_insert(cause),
                None => {}
            }
        }
        malformed(first_cause.as_deref().unwrap_or("there is no whole JSON object on stdout"), stdout)
    }

    /// The outcome of a runner that exited with status 1.
    pub fn from_stderr(stderr: &str) -> Self {
        wrapper::find_error(stderr).map_or_else(|| Outcome::Crash(excerpt(stderr)), Outcome::Error)
    }

    /// Whether the engine gave a result or an error of its own.
    pub fn is_orderly(&self) -> bool {
        matches!(self, Outcome::Output(_) | Outcome::Error(_))
    }
}

fn malformed(cause: &str, text: &str) -> Outcome {
    Outcome::Malformed(format!("{cause}\n{}", excerpt(text)))
}

/// The start and the end of a long text: Java puts the cause of a crash first, and Python last.
pub(crate) fn excerpt(text: &str) -> String {
    const PART: usize = 700;
    let text = text.trim();
    if text.len() <= 2 * PART {
        return text.to_owned();
    }
    format!(
        "{}\n[...]\n{}",
        &text[..text.floor_char_boundary(PART)],
        &text[text.floor_char_boundary(text.len() - PART)..]
    )
}

/// Parses an engine's JSON. A large whole number keeps all its digits however it is spelt, as in `9.007199254740993E15`.
pub fn read_exactly(text: &str) -> Result<Value, String> {
    fn has_large_float(value: &Value) -> bool {
        match value {
            Value::Float(float) => (9e15..1e19).contains(&float.abs()),
            Value::List(list) => list.iter().any(has_large_float),
            Value::Map(map) => map.values().any(has_large_float),
            _ => false,
        }
    }
    fn exact(node: Node) -> Result<Value, String> {
        match node {
            Node::Scalar(text) => whole_number(text).map_or_else(|| json::parse(text), |int| Ok(Value::Int(int))),
            Node::List(elements) => elements.into_iter().map(exact).collect(),
            Node::Object(entries) => entries
                .into_iter()
                .map(|(key, node)| Ok((key, exact(node)?)))
                .collect::<Result<Row, _>>()
                .map(Value::from),
        }
    }
    let value = json::parse(text)?;
    if has_large_float(&value) { exact(Node::of_valid(text).map_err(|error| error.to_string())?) } else { Ok(value) }
}

/// The value of a number's digits, if that is a whole number other than zero that fits in 64 bits.
fn whole_number(spelling: &str) -> Option<i64> {
    let (mantissa, exponent) = spelling.split_once(['e', 'E']).unwrap_or((spelling, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let zeros =
        i64::from(exponent.parse::<i32>().ok()?) + (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    significant.parse::<i64>().ok()?.checked_mul(10_i64.checked_pow(zeros.try_into().ok()?)?)
}
