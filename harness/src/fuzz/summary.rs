//! What a campaign reports.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::reach::Reach;
use crate::model::Evidence;

/// What a campaign has done so far.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Samples that were generated and run.
    pub rounds: u64,
    /// How long it has taken.
    pub seconds: f64,
    /// Rounds for which the reference gives a result, not an error.
    pub successes: u64,
    /// The operators of all rounds.
    pub operators: u64,
    /// The rows of all rounds.
    pub rows: u64,
    /// The requests that each engine got. A round may send several to one loaded pipeline.
    pub requests: u64,
    /// The rows of those requests.
    pub rows_in_requests: u64,
    /// For some numbers of rows, the rounds that had at most that many, and more than the number before it.
    pub rounds_by_rows: BTreeMap<usize, u64>,
    /// The same for operators.
    pub rounds_by_operators: BTreeMap<usize, u64>,
    /// For each operator, feature and kind of value, the rounds that had it.
    pub reached: BTreeMap<String, u64>,
    /// In a campaign on a team's own pipeline, what was learnt of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<Reach>,
    /// Failures that were shown to have the cause of a baseline's case.
    pub known: u64,
    /// The same, by the name of the defect or the id of the case.
    pub known_by_cause: BTreeMap<String, u64>,
    /// Failures that did not repeat. They are counted under intermittent findings too.
    pub unconfirmed: u64,
    /// Runs that could not be judged.
    pub undecided: u64,
    /// The same, by the oracle's reason.
    pub undecided_by_reason: BTreeMap<String, u64>,
    /// In the order that they were found.
    pub findings: Vec<Finding>,
}

/// The failures that have one cause.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A case that shows it. If no case could expect the right answer, the jobs that show it, as JSON Lines.
    pub file: PathBuf,
    /// The engine that it was first found on.
    pub engine: String,
    /// The other engines that it was found on, and that fail the same case.
    pub also_on: Vec<String>,
    /// Set if it only differs from this engine and mode, and nothing says which of the two is right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs_from: Option<String>,
    /// The name of its [defect](crate::model::Defect), if the project knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// How it shows, and what it needs.
    pub title: String,
    /// The first difference.
    pub summary: String,
    /// Set if it does not fail every time. Then the case is not shrunk, and the jobs before it are in a file beside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intermittent: Option<Evidence>,
    /// The round that it was found in.
    pub round: u64,
    /// The operators of the case.
    pub operators: usize,
    /// The rows of the case.
    pub rows: usize,
    /// The runs that failed this way.
    pub count: u64,
    /// Where it was first seen, as in `line 3`, and what there is to say of that answer.
    #[serde(skip)]
    pub(crate) seen_at: String,
    #[serde(skip)]
    pub(crate) storage: pine_reference::StorageMode,
    #[serde(skip)]
    pub(crate) details: Vec<String>,
}
