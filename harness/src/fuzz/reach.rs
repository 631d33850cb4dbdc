//! What the rounds of a campaign show of a team's own pipeline.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::TraceEntry;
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
    /// What one round shows. Its trace is empty if the driver has none.
    pub(super) fn of_round(pipeline: &Pipeline, trace: &[TraceEntry]) -> Self {
        let mut reach = Self::default();
        for (name, operator) in pipeline.operators() {
            let was = |skipped| trace.iter().any(|entry| entry.operator == *name && entry.skipped == skipped).into();
            let rounds = Rounds { ran: was(false), skipped: was(true) };
            reach.operators.insert(name.clone(), rounds);
            // The last guard is that of the innermost branch.
            let guard = operator["skip"].as_array().map_or(Some(&operator["skip"]), |guards| guards.last());
            if let Some(guard) = guard.and_then(|guard| guard.as_str()).filter(|guard| !guard.is_empty()) {
                reach.branches.entry(guard.to_owned()).or_insert(rounds);
            }
        }
        reach
    }

    pub(super) fn add(&mut self, round: &Self) {
        for (totals, more) in [(&mut self.operators, &round.operators), (&mut self.branches, &round.branches)] {
            for (name, rounds) in more {
                let total = totals.entry(name.clone()).or_default();
                (total.ran, total.skipped) = (total.ran + rounds.ran, total.skipped + rounds.skipped);
            }
        }
        for (field, error) in &round.stops {
            self.stops.entry(field.clone()).or_insert_with(|| error.clone());
        }
        for (method, answers) in &round.judged {
            *self.judged.entry(method.clone()).or_default() += answers;
        }
    }
}
