//! The reference's outcomes, as a case would expect them.

use pine_reference::{Error, Execution, Row};

use super::compare::{self, Mismatch};
use crate::engine::run_of;
use crate::model::{Alternative, Expect, ExpectedError, ExpectedPhase, Run, distinct};

/// All that the legal schedules of one request give.
#[derive(Clone, Debug)]
pub struct Allowed {
    /// At least one. That of pipeline order comes first.
    pub(crate) executions: Vec<Execution>,
}

impl Allowed {
    /// As a case would expect them: in exact words only where the specification fixes those.
    pub fn alternatives(&self) -> Vec<Alternative> {
        distinct(self.executions.iter().map(alternative))
    }

    /// What a case may expect. With `with_extras`, that takes in the warnings and snapshots, if all schedules agree.
    pub fn expect(&self, with_extras: bool) -> Expect {
        let first = expect_of(&self.executions[0], with_extras);
        let as_first = |other: &Execution| other.result.is_ok() && other.trace == self.executions[0].trace;
        match self.executions.iter().all(as_first) {
            true => Expect { outcomes: self.alternatives(), ..first },
            false => Expect::any_of(self.alternatives()),
        }
    }

    /// How the first outcome that `expect` does not accept departs from it.
    pub fn first_unexpected(&self, expect: &Expect) -> Option<Mismatch> {
        self.executions.iter().find_map(|execution| unexpected(expect, execution))
    }

    /// Each outcome as an adapter would show it.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run> {
        self.executions.iter().map(run_of)
    }
}

/// One outcome as a case would expect it.
pub(crate) fn alternative(execution: &Execution) -> Alternative {
    let error = match &execution.result {
        Ok(response) => return Alternative::Output(response.clone().into()),
        Err(error) => error,
    };
    let in_phase = ExpectedError::new(error.phase().into());
    Alternative::Error(match error {
        _ if error.wording_is_specified() => ExpectedError { message: Some(error.to_string()), ..in_phase },
        Error::Execute { operator, .. } => ExpectedError { operator: Some(operator.clone()), ..in_phase },
        // What the reference refuses early, an engine may well refuse later.
        _ => ExpectedError::new(ExpectedPhase::Any),
    })
}

/// The search keeps no trace of a failed request, so only a result comes with warnings and snapshots.
pub(super) fn expect_of(execution: &Execution, with_extras: bool) -> Expect {
    let mut expect = Expect::any_of(vec![alternative(execution)]);
    if with_extras && execution.result.is_ok() {
        expect.warnings = Some(execution.expected_warnings());
        for step in &execution.trace {
            if let (Some(input), Some(output)) = (&step.input_snapshot, &step.output_snapshot) {
                let sides = Row::from([("input".to_owned(), input.clone()), ("output".to_owned(), output.clone())]);
                expect.snapshots.insert(step.operator.clone(), sides);
            }
        }
    }
    expect
}

pub(super) fn unexpected(expect: &Expect, execution: &Execution) -> Option<Mismatch> {
    let mut run = run_of(execution);
    // An execution does not hold the caller's request, and no schedule can change that.
    run.request_after.clone_from(&expect.request_after);
    match execution.result {
        Ok(_) => compare::judge_run(expect, &run),
        Err(_) => compare::judge_outcome(&expect.outcomes, &run.outcome),
    }
}
