use pine_reference::operators::ProbeLog;
use pine_reference::{Context, Engine, Execution, Registry, limits};
use serde_json::{Value, json};

use crate::{config, load, request};

fn engine(operators: impl IntoIterator<Item = Value>) -> Engine {
    let mut registry = Registry::builtin();
    ProbeLog::default().register(&mut registry);
    load(&registry, &config(operators)).unwrap()
}

/// The values of `a` in the result's rows, or the error.
fn brief(execution: &Execution) -> String {
    let values = |items: &[pine_reference::Row]| items.iter().map(|row| row["a"].to_string()).collect();
    execution.result.as_ref().map_or_else(ToString::to_string, |response| values(&response.items))
}

fn allowed(engine: &Engine, items: Value) -> Vec<String> {
    let outcomes = engine.allowed_outcomes(request(items), &Context::new(), limits::SCHEDULE_STATES);
    assert!(outcomes.complete);
    outcomes.allowed.iter().map(brief).collect()
}

fn recall(a: i64) -> Value {
    json!({"type_name": "recall_static", "items": [{"a": a}, {"a": a}]})
}

#[test]
fn recalls_come_whole_in_every_order_with_pipeline_order_first() {
    let engine = engine([1, 2, 3].map(recall));
    let mut orders = allowed(&engine, json!([]));
    assert_eq!(orders[0], brief(&engine.execute_in_order(request(json!([])), &Context::new())));
    orders.sort();
    assert_eq!(orders, ["112233", "113322", "221133", "223311", "331122", "332211"]);
    for _ in 0..50 {
        assert!(orders.contains(&brief(&engine.execute(request(json!([])), &Context::new()))));
    }
}

#[test]
fn a_source_leaves_one_order() {
    let mut second = recall(2);
    second["sources"] = json!(["op0"]);
    assert_eq!(allowed(&engine([recall(1), second]), json!([])), ["1122"]);
}

#[test]
fn any_failing_shard_can_be_the_first() {
    let calls = json!([["when", "a", "x", ["fail", "first"]], ["when", "a", "z", ["fail", "third"]]]);
    let sharded =
        json!({"type_name": "transform_probe", "data_parallel": 3, "calls": calls, "$metadata": {"item_input": ["a"]}});
    let errors = allowed(&engine([sharded]), json!([{"a": "x"}, {"a": "y"}, {"a": "z"}]));
    assert_eq!(errors, ["operator \"op0\": first", "operator \"op0\": third"]);
}

#[test]
fn an_operator_can_read_before_another_writes_and_write_after_it() {
    // Neither declares its write, so nothing orders them. Only that interleaving swaps the two fields.
    let copy = |from, to| json!({"type_name": "transform_probe", "calls": [["copy_item", from, to]], "$metadata": {"item_input": [from]}});
    let outcomes = engine([copy("a", "b"), copy("b", "a")]).allowed_outcomes(
        request(json!([{"a": 1, "b": 2}])),
        &Context::new(),
        100,
    );
    let rows: Vec<String> =
        outcomes.allowed.iter().map(|outcome| json!(outcome.result.as_ref().unwrap().items[0]).to_string()).collect();
    assert_eq!(rows, [r#"{"a":1,"b":1}"#, r#"{"a":2,"b":1}"#, r#"{"a":2,"b":2}"#]);
}

#[test]
fn the_search_says_when_it_meets_its_bound() {
    let outcomes = engine([1, 2, 3, 4].map(recall)).allowed_outcomes(request(json!([])), &Context::new(), 20);
    assert!(!outcomes.complete);
    assert_eq!(brief(&outcomes.allowed[0]), "11223344");
}

#[test]
fn the_default_bound_is_enough_for_nine_independent_operators() {
    assert_eq!(allowed(&engine(vec![json!({"type_name": "observe_log"}); 9]), json!([{"a": 1}])), ["1"]);
}

#[test]
fn readers_of_one_field_do_not_wait_for_each_other() {
    // If either waited for the other, only one of the two errors could come first.
    let reader =
        |text| json!({"type_name": "observe_probe", "calls": [["fail", text]], "$metadata": {"item_input": ["a"]}});
    assert_eq!(allowed(&engine([reader("x"), reader("y")]), json!([])), ["operator \"op0\": x", "operator \"op1\": y"]);
}

#[test]
fn an_operator_without_item_fields_does_not_wait_for_a_filter() {
    let failing = |type_name| json!({"type_name": type_name, "calls": [["fail", "x"]]});
    let errors = allowed(&engine([failing("filter_probe"), failing("transform_probe")]), json!([]));
    assert_eq!(errors, ["operator \"op0\": x", "operator \"op1\": x"]);
}
