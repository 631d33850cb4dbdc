//! Finds the first operator after which an engine's frame is wrong.

use anyhow::Result;
use pine_reference::StorageMode;
use serde_json::Value;

use crate::fuzz::generate::Sample;
use crate::fuzz::prefixes;
use crate::judge::{Mismatch, Verdict};
use crate::pipeline::{Examiner, Field, operators, tapped_operator};

/// Where a failure starts.
pub(crate) struct Culprit {
    pub operator: String,
    /// The frame just after that operator. Its rows have the numbers that they have there.
    pub mismatch: Mismatch,
}

/// Runs ever longer starts of the pipeline, with every field in the result. A later Filter can hide what is wrong, so
/// no length is skipped. `None` if the request does not fail when it runs alone in this way.
pub(super) fn locate(examiner: &Examiner, inputs: &Value, modes: &[StorageMode]) -> Result<Option<Culprit>> {
    let request = inputs["data"].to_string();
    for Sample { json: start } in prefixes(&Sample { json: with_every_field_shown(inputs) }) {
        let answers = examiner.examine(&start, &[&request], modes)?.swap_remove(0);
        if let Some(mismatch) = answers.into_iter().find_map(|answer| wrong(answer.verdict)) {
            let last = operators(&start["config"]).last().map_or("", |(name, _)| tapped_operator(name));
            return Ok(Some(Culprit { operator: last.to_owned(), mismatch }));
        }
    }
    Ok(None)
}

fn wrong(verdict: Verdict) -> Option<Mismatch> {
    if let Verdict::Wrong(mismatch) = verdict { Some(mismatch) } else { None }
}

fn with_every_field_shown(inputs: &Value) -> Value {
    let mut shown = inputs.clone();
    for (_, operator) in operators(&inputs["config"]) {
        for field in [Field::all(operator, "input"), Field::all(operator, "output")].concat() {
            field.show_in(&mut shown["config"]);
        }
    }
    shown
}
