//! Running a model under every schedule.
//!
//! A model only returns what happened, and its test asserts afterwards. An assertion inside an operator would be
//! swallowed by the scheduler's panic guard, and one at the end of a model would miss threads that outlive it.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use crate::base::limits::SCHEDULE_STATES;
use crate::data::storage::StorageMode;
use crate::journal::Journal;
use crate::operator::context::Context;
use crate::run::trace::Execution;
use crate::script::{Script, load, request};
use crate::sync::thread;

/// How often one schedule may switch away from a thread that could have gone on.
const PREEMPTIONS: usize = 3;

/// A response, or an error's message.
pub type Outcome = Result<Json, String>;

pub fn outcome(execution: &Execution) -> Outcome {
    execution.result.as_ref().map(|response| json!(response)).map_err(ToString::to_string)
}

/// What `model` returns under each schedule.
pub fn explore<T: Send + 'static>(
    mode: StorageMode,
    model: impl Fn(StorageMode) -> T + Send + Sync + 'static,
) -> Vec<T> {
    let runs = run_to_the_end(move || model(mode));
    println!("{}: {} schedules", mode.name(), runs.len());
    assert!(runs.len() > 1, "nothing in this model runs in parallel");
    runs
}

fn run_to_the_end<T: Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> Vec<T> {
    // `Builder::new` takes these from LOOM_* variables, and loom passes when it stops early because of one.
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(PREEMPTIONS);
    builder.max_duration = None;
    builder.max_permutations = None;
    builder.checkpoint_file = None;

    let runs = Arc::new(Mutex::new(Vec::new()));
    let (model, recorded) = (Arc::new(model), runs.clone());
    builder.check(move || {
        let (model, recorded) = (model.clone(), recorded.clone());
        // The stack of loom's first thread cannot be enlarged. This leaves a model four of loom's five threads.
        thread::spawn(move || {
            let run = model();
            recorded.lock().unwrap().push(run);
        });
    });
    std::mem::take(&mut runs.lock().unwrap())
}

/// One request under each schedule: how it went, and the journal, in which `returned` marks the end of `execute`.
pub fn executions(mode: StorageMode, pipeline: fn(&Journal) -> Vec<Script>) -> Vec<(Execution, Journal)> {
    explore(mode, move |mode| {
        let journal = Journal::new();
        let execution = load(pipeline(&journal), mode).execute(request(), &Context::new());
        journal.record("returned");
        (execution, journal)
    })
}

/// What `Engine::allowed_outcomes` lists.
pub fn allowed(mode: StorageMode, pipeline: fn(&Journal) -> Vec<Script>) -> Vec<Execution> {
    let list =
        move || load(pipeline(&Journal::new()), mode).allowed_outcomes(request(), &Context::new(), SCHEDULE_STATES);
    let outcomes = run_to_the_end(list).swap_remove(0);
    assert!(outcomes.complete);
    outcomes.allowed
}

/// On each frame, the schedules must give all of `expected` and nothing else, and so must `Engine::allowed_outcomes`.
/// Gives the journal of each schedule.
#[track_caller]
pub fn assert_outcomes(pipeline: fn(&Journal) -> Vec<Script>, expected: &[Outcome]) -> Vec<Vec<String>> {
    let mut journals = Vec::new();
    for mode in StorageMode::ALL {
        let mut reached = Vec::new();
        for (mut execution, journal) in executions(mode, pipeline) {
            // `allowed_outcomes` lists a failure without its trace.
            if execution.result.is_err() {
                execution.trace.clear();
            }
            reached.push(execution);
            journals.push(journal.events());
        }
        assert_same_set(reached.iter().map(outcome), expected);
        assert_same_set(reached, &allowed(mode, pipeline));
    }
    journals
}

#[track_caller]
pub fn assert_same_set<T: PartialEq + std::fmt::Debug>(reached: impl IntoIterator<Item = T>, expected: &[T]) {
    let mut unreached: Vec<_> = expected.iter().collect();
    for one in reached {
        assert!(expected.contains(&one), "a schedule gives {one:?}, which is not among {expected:?}");
        unreached.retain(|other| **other != one);
    }
    assert!(unreached.is_empty(), "no schedule gives {unreached:?}");
}

#[test]
fn loom_variables_cannot_cut_a_model_short() {
    let counts = |variables: &[(&str, &str)]| {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "write_back::parallel_writes_to_common_are_all_kept", "--show-output"])
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{report}");
        report.lines().filter(|line| line.ends_with(" schedules")).map(str::to_owned).collect::<Vec<_>>()
    };
    let whole = counts(&[]);
    assert_eq!(whole.len(), StorageMode::ALL.len());
    let limits = [
        ("LOOM_MAX_PREEMPTIONS", "1"),
        ("LOOM_MAX_DURATION", "0"),
        ("LOOM_MAX_PERMUTATIONS", "5"),
        ("LOOM_CHECKPOINT_INTERVAL", "5"),
        ("LOOM_CHECKPOINT_FILE", "checkpoint.json"),
    ];
    assert_eq!(counts(&limits), whole);
}
