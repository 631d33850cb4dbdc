//! What the rounds of a campaign show of a team's own pipeline.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::vary::{Change, Variation, Variations};
use crate::engine::run_of;
use crate::judge::{Oracle, Record};
use crate::model::TraceEntry;
use crate::model::config::{Field, users_name};
use crate::pipeline::Pipeline;

/// Which parts of a pipeline ran, and which data it cannot do without.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Reach {
    /// For each operator, the rounds in which it ran, and those in which a guard kept it from running.
    pub operators: BTreeMap<String, Rounds>,
    /// The same for the operators of each branch, by its guard.
    pub branches: BTreeMap<String, Rounds>,
    /// For each field that stopped a request which ran well with it, such as `common.page is nil`, the first error.
    pub stops: BTreeMap<String, String>,
    /// The answers that were found right, by what they were held to.
    pub judged: BTreeMap<String, u64>,
}

/// How often an operator or a branch had its turn.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Rounds {
    /// It ran.
    pub ran: u64,
    /// It was skipped.
    pub skipped: u64,
}

impl Reach {
    /// Adds what one round shows. `first` is the first engine's answer.
    pub(super) fn add(
        &mut self,
        own: &Variations,
        mut variation: Variation,
        max_rows: usize,
        first: &Record,
        oracle: &Oracle,
    ) -> Result<()> {
        let (trial, mut trace) = (&first.trial, first.run.as_ref().and_then(|run| run.trace.clone()));
        if trace.is_none() {
            let execution = oracle.in_pipeline_order(&trial.scenario, trial.storage)?;
            trace = execution.and_then(|execution| run_of(&execution).trace);
        }
        self.count(own.pipeline, &trace.unwrap_or_default());

        // A field stops a request if that runs well but for its being missing or nil.
        let (Some(error), Some(Change { field, value: value @ (None | Some(Value::Null)), .. })) =
            (first.error(), variation.changes.pop())
        else {
            return Ok(());
        };
        let what = format!("{}.{} is {}", field.side, field.name, if value.is_none() { "missing" } else { "nil" });
        if self.stops.contains_key(&what) || own.pipeline.is_real && !variation.changes.is_empty() {
            return Ok(());
        }
        let mut whole = own.sample(&variation, max_rows).scenario();
        if own.pipeline.is_real {
            whole = own.pipeline.with_stand_ins(&whole.request);
        }
        if oracle.in_pipeline_order(&whole, trial.storage)?.is_some_and(|execution| execution.result.is_ok()) {
            let line = error.message.lines().next().unwrap_or_default();
            self.stops.insert(what, line.to_owned() + &doubt_of_guesses(own.pipeline, &field, line));
        }
        Ok(())
    }

    fn count(&mut self, pipeline: &Pipeline, trace: &[TraceEntry]) {
        let mut guards = Vec::new();
        for (name, operator) in pipeline.operators() {
            let was =
                |skipped| u64::from(trace.iter().any(|entry| entry.operator == *name && entry.skipped == skipped));
            let count = |rounds: &mut Rounds| {
                (rounds.ran, rounds.skipped) = (rounds.ran + was(false), rounds.skipped + was(true))
            };
            count(self.operators.entry(name.clone()).or_default());
            // The first operator under a guard tells whether its branch was taken.
            let own = operator["skip"].as_array().map_or(std::slice::from_ref(&operator["skip"]), Vec::as_slice);
            for guard in own.iter().filter_map(Value::as_str) {
                if !guard.is_empty() && !guards.contains(&guard) {
                    guards.push(guard);
                    count(self.branches.entry(guard.to_owned()).or_default());
                }
            }
        }
    }
}

/// An operator may fail only because a stand-in has fed it nonsense.
fn doubt_of_guesses(pipeline: &Pipeline, changed: &Field, error: &str) -> String {
    let blamed = error.split('"').nth(1).map_or("", users_name);
    let mut inputs =
        pipeline.operators().filter(|(name, _)| *name == blamed).flat_map(|(_, failed)| Field::all(failed, "input"));
    match inputs.find(|field| field != changed && pipeline.values.guessed.contains(field)) {
        Some(field) if !error.contains(&format!("{:?}", changed.name)) => {
            format!(" (it also reads {}, whose value is a guess)", field.name)
        }
        _ => String::new(),
    }
}
