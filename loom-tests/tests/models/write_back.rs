//! Write-backs happen one at a time, and whole.

use serde_json::json;

use crate::base::operator_type::OperatorType::{Merge, Recall, Reorder, Transform};
use crate::data::storage::StorageMode;
use crate::data::value::Value;
use crate::explore::{allowed, assert_outcomes, assert_same_set, outcome};
use crate::journal::Journal;
use crate::script::{Script, items, reader, row, writer};

#[test]
fn parallel_writes_to_one_item_are_all_kept() {
    assert_outcomes(
        |_| vec![writer("first", 0, "a", 7), writer("second", 0, "b", 8), writer("third", 0, "c", 9)],
        &[Ok(json!({"common": {}, "items": [{"a": 7, "b": 8, "c": 9}, {"a": 2, "b": null}, {"a": 3}]}))],
    );
}

#[test]
fn parallel_writes_to_common_are_all_kept() {
    fn set(field: &'static str, value: i64) -> Script {
        Script::new(field, Transform, move |_, output| output.set_common(field, value))
            .declare("common_output", &[field])
    }
    assert_outcomes(|_| vec![set("x", 7), set("y", 8)], &[Ok(json!({"common": {"x": 7, "y": 8}, "items": items()}))]);
}

#[test]
fn two_new_columns_are_both_kept() {
    assert_outcomes(
        |_| vec![writer("first", 0, "c", 7), writer("second", 2, "d", Value::Nil)],
        &[Ok(json!({"common": {}, "items": [{"a": 1, "b": 10, "c": 7}, {"a": 2, "b": null}, {"a": 3, "d": null}]}))],
    );
}

// The writers of the next three models declare nothing. Otherwise the DAG would keep the reader away from them, and the
// lock would go untested.

#[test]
fn a_reader_sees_all_of_a_write_back_or_none() {
    let merged = json!([{"a": 2, "b": null}, {"a": 7, "b": 8}, {"b": 9}, {"a": 4}]);
    assert_outcomes(
        |_| {
            let merge = Script::new("merge", Merge, |_, output| {
                output.set_item(2, "a", 7);
                output.set_item(2, "b", 8);
                output.remove_item(0);
                output.add_item(row("b", 9));
                output.add_item(row("a", 4));
            });
            vec![merge, reader()]
        },
        &[json!({"a": [1, 2, 3], "b": [10, "-", "-"]}), json!({"a": [2, 7, "-", 4], "b": ["-", 8, 9, "-"]})]
            .map(|saw| Ok(json!({"common": {"saw": saw}, "items": merged}))),
    );
}

#[test]
fn a_reader_sees_all_of_a_reorder_or_none() {
    let reordered = json!([{"a": 3}, {"a": 1, "b": 10}, {"a": 2, "b": null}]);
    assert_outcomes(
        |_| vec![Script::new("reorder", Reorder, |_, output| output.set_item_order([2, 0, 1])), reader()],
        &[json!({"a": [1, 2, 3], "b": [10, "-", "-"]}), json!({"a": [3, 1, 2], "b": ["-", 10, "-"]})]
            .map(|saw| Ok(json!({"common": {"saw": saw}, "items": reordered}))),
    );
}

#[test]
fn a_reader_sees_common_and_items_from_one_moment() {
    let written = json!([{"a": 8, "b": 10}, {"a": 2, "b": null}, {"a": 3}]);
    assert_outcomes(
        |_| {
            let write = Script::new("write", Transform, |_, output| {
                output.set_common("x", 7);
                output.set_item(0, "a", 8);
            });
            let read = Script::new("read", Transform, |input, output| {
                output.set_common("saw", vec![input.common("x").clone(), input.item(0, "a").clone()]);
            });
            let read = read.declare("common_input", &["x"]).declare("item_input", &["a"]);
            vec![write, read.declare("common_output", &["saw"]).with("common_defaults", json!({"x": "-"}))]
        },
        &[json!(["-", 1]), json!([7, 8])].map(|saw| Ok(json!({"common": {"x": 7, "saw": saw}, "items": written}))),
    );
}

#[test]
fn two_recalls_give_one_of_two_whole_orders() {
    fn recall(name: &str, field: &'static str) -> Script {
        Script::new(name, Recall, move |_, output| (7..9).for_each(|value| output.add_item(row(field, value))))
            .declare("item_output", &[field])
            .with("additive_writes_row_set", true)
    }
    let left = json!([{"a": 7, "_source": "left"}, {"a": 8, "_source": "left"}]);
    let right = json!([{"c": 7, "_source": "right"}, {"c": 8, "_source": "right"}]);
    let orders = [[&items(), &left, &right], [&items(), &right, &left]].map(|parts| {
        let rows: Vec<_> = parts.into_iter().flat_map(|part| part.as_array().unwrap()).collect();
        Ok(json!({"common": {}, "items": rows}))
    });
    assert_outcomes(|_| vec![recall("left", "a"), recall("right", "c")], &orders);
}

#[test]
fn shards_merge_to_the_unsharded_result() {
    fn copy(shards: usize, journal: &Journal) -> Vec<Script> {
        let copy = Script::new("copy", Transform, |input, output| {
            input.column("a").enumerate().for_each(|(index, value)| output.set_item(index, "c", value.clone()));
        });
        let copy = copy.declare("item_input", &["a"]).declare("item_output", &["c"]);
        vec![copy.with("data_parallel", shards).recorded_in(journal)]
    }
    let copied = json!([{"a": 1, "b": 10, "c": 1}, {"a": 2, "b": null, "c": 2}, {"a": 3, "c": 3}]);
    let expected = [Ok(json!({"common": {}, "items": copied}))];
    for mode in StorageMode::ALL {
        assert_same_set(allowed(mode, |journal| copy(1, journal)).iter().map(outcome), &expected);
    }
    let journals = assert_outcomes(|journal| copy(2, journal), &expected);
    assert!(journals.iter().any(|events| events[..2] == ["copy starts"; 2]), "the shards never overlap");
}
