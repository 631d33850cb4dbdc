//! A failure stops its dependents, gives one error, and leaves nothing running.

use crate::base::operator_type::OperatorType::{Observe, Transform};
use crate::data::storage::StorageMode;
use crate::explore::{Outcome, allowed, assert_outcomes, assert_same_set, executions, outcome};
use crate::journal::Journal;
use crate::script::{Script, writer};

fn failing(name: &str) -> Script {
    Script::fallible(name, Observe, |_, _, _| Err("broken".into()))
}

fn error(operator: &str, detail: &str) -> Outcome {
    Err(format!("operator \"{operator}\": {detail}"))
}

fn ran(operator: &str, events: &[String]) -> bool {
    events.contains(&format!("{operator} starts"))
}

#[track_caller]
fn assert_quiet_after_return(events: &[String]) {
    assert!(events.last().unwrap() == "returned", "an operator ran after execute returned: {events:?}");
}

#[test]
fn nothing_runs_after_a_failed_execute_returns() {
    let journals = assert_outcomes(
        |journal| {
            let (beside, next) = (Script::idle("beside"), Script::idle("next").after("beside"));
            vec![failing("bad"), beside.recorded_in(journal), next.recorded_in(journal)]
        },
        &[error("bad", "broken")],
    );
    journals.iter().for_each(|events| assert_quiet_after_return(events));
    // The failure can cut the other branch at any point.
    let progress = journals.iter().map(|events| (ran("beside", events), ran("next", events)));
    assert_same_set(progress, &[(false, false), (true, false), (true, true)]);
}

#[track_caller]
fn assert_stops_dependent(pipeline: fn(&Journal) -> Vec<Script>, detail: &str) {
    assert_same_set(assert_outcomes(pipeline, &[error("bad", detail)]), &[vec!["returned".to_owned()]]);
}

fn with_dependent(bad: Script, journal: &Journal) -> Vec<Script> {
    vec![bad, Script::idle("dependent").after("bad").recorded_in(journal), Script::idle("bystander")]
}

#[test]
fn an_error_stops_dependents() {
    assert_stops_dependent(|journal| with_dependent(failing("bad"), journal), "broken");
}

#[test]
fn a_panic_stops_dependents() {
    // This unwinds as a panic does, without the panic hook's report for each schedule.
    assert_stops_dependent(
        |journal| {
            with_dependent(Script::new("bad", Observe, |_, _| std::panic::resume_unwind(Box::new("broken"))), journal)
        },
        "broken",
    );
}

#[test]
fn a_refused_write_back_stops_dependents() {
    assert_stops_dependent(
        |journal| with_dependent(writer("bad", 3, "a", 7), journal),
        "SetItem index 3 out of range [0, 3)",
    );
}

#[test]
fn two_failures_give_either_error() {
    assert_outcomes(|_| vec![failing("left"), failing("right")], &[error("left", "broken"), error("right", "broken")]);
}

/// `allowed_outcomes` has one thread, so it cannot run an operator that waits.
#[test]
fn a_failure_cancels_a_waiting_operator_and_keeps_its_own_error() {
    let pipeline = |_: &Journal| {
        let waiting = Script::fallible("waiting", Observe, |context, _, _| {
            while !context.is_cancelled() {
                loom::thread::yield_now();
            }
            Err("cancelled".into())
        });
        vec![waiting, failing("bad")]
    };
    for mode in StorageMode::ALL {
        let reached = executions(mode, pipeline).into_iter().map(|(execution, _)| outcome(&execution));
        assert_same_set(reached, &[error("bad", "broken")]);
    }
}

/// Any failing shard's error is allowed. The reference joins them all and picks the first, so it reaches only one.
#[test]
fn failing_shards_give_one_allowed_error_and_all_end() {
    let pipeline = |journal: &Journal| {
        let bad = Script::fallible("bad", Transform, |_, input, _| Err(format!("row {}", input.item(0, "a")).into()));
        vec![bad.declare("item_input", &["a"]).with("data_parallel", 2).recorded_in(journal)]
    };
    let errors = [error("bad", "row 1"), error("bad", "row 3")];
    for mode in StorageMode::ALL {
        for (execution, journal) in executions(mode, pipeline) {
            assert_eq!(outcome(&execution), errors[0]);
            assert_quiet_after_return(&journal.events());
        }
        assert_same_set(allowed(mode, pipeline).iter().map(outcome), &errors);
    }
}
