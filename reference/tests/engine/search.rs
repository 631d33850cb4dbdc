use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pine_reference::{Context, Engine, Execution, ProbeLog, Registry, Request, SearchEnd, limits};
use serde_json::{Value, json};

use crate::{config, load, request, with_probes};

fn engine(operators: impl IntoIterator<Item = Value>) -> Engine {
    load(&with_probes(), &config(operators)).unwrap()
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

fn after(mut operator: Value, source: usize) -> Value {
    operator["sources"] = json!([format!("op{source}")]);
    operator
}

/// A probe that copies `a` to a field of its own.
fn branch(number: usize) -> Value {
    let field = format!("f{number}");
    json!({"type_name": "transform_probe", "calls": [["copy_item", "a", field]],
        "$metadata": {"item_input": ["a"], "item_output": [field]}})
}

#[test]
fn where_order_cannot_matter_each_operator_runs_once() {
    let pinned = [recall(1), after(recall(2), 0), after(recall(3), 1)];
    // The DAG does not order these with the Recalls, but they never look at the rows.
    let common_only = vec![json!({"type_name": "observe_probe", "debug": true}); 20];
    let (log, mut registry) = (ProbeLog::default(), Registry::builtin());
    log.register(&mut registry);
    let engine = load(&registry, &config(pinned.into_iter().chain((0..200).map(branch)).chain(common_only))).unwrap();
    log.take();

    let outcomes = engine.allowed_outcomes(request(json!([])), &Context::new(), 0);
    assert!(outcomes.complete);
    assert_eq!(outcomes.allowed.iter().map(brief).collect::<Vec<_>>(), ["112233"]);
    assert_eq!(log.take().len(), 220);
}

#[test]
fn independent_operators_add_no_states_to_a_race() {
    let common_only = json!({"type_name": "transform_copy", "direction": "common_to_common"});
    let operators = [recall(1), recall(2)].into_iter().chain((0..50).map(branch)).chain(vec![common_only; 50]);
    let outcomes = engine(operators).allowed_outcomes(request(json!([])), &Context::new(), 2);
    assert!(outcomes.complete);
    assert_eq!(outcomes.allowed.iter().map(brief).collect::<Vec<_>>(), ["1122", "2211"]);
}

#[test]
fn orders_that_lead_to_one_state_are_followed_once() {
    let same_write = json!({"type_name": "transform_probe", "calls": [["set_common", "a", 1]]});
    // There are 40,320 orders, and 256 sets of operators that have written.
    let outcomes = engine(vec![same_write; 8]).allowed_outcomes(request(json!([])), &Context::new(), 1024);
    assert_eq!((outcomes.complete, outcomes.allowed.len()), (true, 1));
}

#[test]
fn one_schedule_finds_every_error_that_can_be_first() {
    let failing = json!({"type_name": "observe_probe", "calls": [["fail", "x"]]});
    let operators = vec![failing.clone(); 100].into_iter().chain((0..100).map(branch)).chain([after(failing, 7)]);
    let outcomes = engine(operators).allowed_outcomes(request(json!([{"a": 1}])), &Context::new(), 0);
    assert!(outcomes.complete);
    let expected: Vec<_> = (0..100).map(|number| format!("operator \"op{number}\": x")).collect();
    assert_eq!(outcomes.allowed.iter().map(brief).collect::<Vec<_>>(), expected);
}

#[test]
fn the_two_zeros_and_the_two_kinds_of_number_are_different_outcomes() {
    let write = |value: Value| json!({"type_name": "transform_probe", "calls": [["set_item", 0, "a", value]]});
    let engine = engine([json!(0), json!(0.0), json!(-0.0), json!(0.0)].map(write));
    assert_eq!(allowed(&engine, json!([{}])).len(), 3);
}

fn first_outcome(engine: &Engine, prefer: &[&str]) -> String {
    let prefer: Vec<_> = prefer.iter().map(|name| name.to_string()).collect();
    let mut visited = Vec::new();
    let end = engine.search(request(json!([])), &Context::new(), &prefer, 0, &mut |execution| {
        visited.push(brief(&execution));
        ControlFlow::Break(())
    });
    assert_eq!((end, visited.len()), (SearchEnd::Stopped, 1));
    visited.remove(0)
}

#[test]
fn the_preferred_order_comes_first_as_far_as_the_dag_allows() {
    let idle = json!({"type_name": "observe_log"});
    let engine = engine([recall(1), after(recall(2), 0), idle, after(recall(3), 2)]);
    assert_eq!(first_outcome(&engine, &[]), "112233");
    assert_eq!(first_outcome(&engine, &["op3", "op0", "op3", "nobody", "op1"]), "331122");
    assert_eq!(first_outcome(&engine, &["op0", "op3", "op1"]), "113322");
    assert_eq!(first_outcome(&engine, &["op1", "op0", "op3"]), "112233");
}

#[test]
fn a_stop_ends_the_search_and_is_no_outcome() {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    let context = Context::new().with_stop(move || flag.load(SeqCst));
    let mut visited = Vec::new();
    let end = engine([1, 2, 3].map(recall)).search(request(json!([])), &context, &[], usize::MAX, &mut |execution| {
        visited.push(brief(&execution));
        stop.store(true, SeqCst);
        ControlFlow::Continue(())
    });
    assert_eq!((end, visited), (SearchEnd::OutOfBudget, vec!["112233".to_owned()]));
}

#[test]
fn a_refused_request_is_the_only_outcome() {
    let mut config = config([recall(1), recall(2)]);
    config["flow_contract"]["common_input"] = json!(["user"]);
    let outcomes = load(&with_probes(), &config).unwrap().allowed_outcomes(Request::default(), &Context::new(), 0);
    assert!(outcomes.complete);
    let errors: Vec<_> = outcomes.allowed.iter().map(brief).collect();
    assert_eq!(errors, ["missing required common input field \"user\""]);
}

#[test]
fn appenders_are_unordered_unless_a_source_or_another_operator_parts_them() {
    let idle = json!({"type_name": "observe_log"});
    let parted = engine([recall(1), recall(2), branch(0), recall(3), idle.clone(), recall(4), recall(5)]);
    assert_eq!(parted.unordered_appenders(), [&["op0", "op1"][..], &["op3", "op5", "op6"]]);
    let pinned = engine([recall(1), after(idle, 0), after(recall(2), 1), after(recall(3), 2)]);
    assert!(pinned.unordered_appenders().is_empty());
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
