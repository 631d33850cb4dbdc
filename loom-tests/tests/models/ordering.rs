//! An operator waits for those that it depends on, and for no other.

use std::sync::Arc;

use loom::sync::{Condvar, Mutex};
use serde_json::json;

use crate::base::operator_type::OperatorType::{Filter, Observe};
use crate::data::storage::StorageMode;
use crate::explore::{assert_outcomes, assert_same_set, executions, outcome};
use crate::journal::Journal;
use crate::script::{Script, items, reader, writer};

/// The scheduler runs a plain chain on the caller's thread. An independent operator makes it use threads.
fn on_threads(first: Script, second: Script) -> Vec<Script> {
    vec![first, second, Script::idle("bystander")]
}

fn remove_first_row() -> Script {
    Script::new("filter", Filter, |_, output| output.remove_item(0))
        .with("consumes_row_set", true)
        .with("mutates_row_set", true)
}

#[test]
fn a_reader_waits_for_the_writer_before_it() {
    assert_outcomes(
        |_| on_threads(writer("writer", 2, "b", 7), reader()),
        &[Ok(json!({
            "common": {"saw": {"a": [1, 2, 3], "b": [10, "-", 7]}},
            "items": [{"a": 1, "b": 10}, {"a": 2, "b": null}, {"a": 3, "b": 7}],
        }))],
    );
}

#[test]
fn a_reader_waits_for_both_writers_before_it() {
    assert_outcomes(
        |_| vec![writer("first", 2, "a", 7), writer("second", 2, "b", 8), reader()],
        &[Ok(json!({
            "common": {"saw": {"a": [1, 2, 7], "b": [10, "-", 8]}},
            "items": [{"a": 1, "b": 10}, {"a": 2, "b": null}, {"a": 7, "b": 8}],
        }))],
    );
}

#[test]
fn a_writer_waits_for_the_reader_before_it() {
    assert_outcomes(
        |_| on_threads(reader(), writer("writer", 2, "b", 7)),
        &[Ok(json!({
            "common": {"saw": {"a": [1, 2, 3], "b": [10, "-", "-"]}},
            "items": [{"a": 1, "b": 10}, {"a": 2, "b": null}, {"a": 3, "b": 7}],
        }))],
    );
}

#[test]
fn a_writer_waits_for_the_writer_before_it() {
    assert_outcomes(
        |_| on_threads(writer("first", 2, "b", 7), writer("second", 2, "b", 8)),
        &[Ok(json!({"common": {}, "items": [{"a": 1, "b": 10}, {"a": 2, "b": null}, {"a": 3, "b": 8}]}))],
    );
}

#[test]
fn a_filter_waits_for_the_transform_before_it() {
    assert_outcomes(
        |_| on_threads(writer("writer", 1, "c", 7), remove_first_row()),
        &[Ok(json!({"common": {}, "items": [{"a": 2, "b": null, "c": 7}, {"a": 3}]}))],
    );
}

#[test]
fn a_transform_waits_for_the_filter_before_it() {
    assert_outcomes(
        |_| on_threads(remove_first_row(), writer("writer", 1, "c", 7)),
        &[Ok(json!({"common": {}, "items": [{"a": 2, "b": null}, {"a": 3, "c": 7}]}))],
    );
}

/// Two operators, neither of which leaves Execute until the other has entered it.
fn meeting() -> [Script; 2] {
    let place = Arc::new((Mutex::new(0), Condvar::new()));
    ["left", "right"].map(|name| {
        let place = place.clone();
        Script::new(name, Observe, move |_, _| {
            let (arrived, changed) = &*place;
            let mut arrived = arrived.lock().unwrap();
            *arrived += 1;
            changed.notify_one();
            while *arrived < 2 {
                arrived = changed.wait(arrived).unwrap();
            }
        })
    })
}

/// Loom fails a schedule in which no thread can go on. `allowed_outcomes` has one thread, so it cannot run these.
#[test]
fn independent_operators_can_wait_for_each_other() {
    let at_once: fn(&Journal) -> Vec<Script> = |_| meeting().into();
    // A read lock held during Execute would let those two meet. Here it would block the write-back between them.
    let across_a_write_back = |_: &Journal| {
        let [left, right] = meeting();
        vec![left, writer("writer", 0, "a", 1), right.after("writer")]
    };
    for pipeline in [at_once, across_a_write_back] {
        for mode in StorageMode::ALL {
            let reached = executions(mode, pipeline).into_iter().map(|(execution, _)| outcome(&execution));
            assert_same_set(reached, &[Ok(json!({"common": {}, "items": items()}))]);
        }
    }
}
