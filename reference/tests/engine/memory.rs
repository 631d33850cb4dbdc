//! All that a request holds comes from one budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use pine_reference::{Context, Error, Registry, Request, Row, Sandbox, Shortfall, limits};
use serde_json::{Value, json};

use crate::{config, load, request, with_probes};

const OVER_BUDGET: &str = "over the limit of 1073741824 bytes of memory for one request";
const TOO_MANY_CELLS: &str = "over the limit of 20000000 cells (rows times distinct fields)";

/// The words of an error that must be a limit of the reference.
#[track_caller]
fn limit(error: Error) -> String {
    assert!(matches!(error.shortfall(), Some(Shortfall::Limit(_))), "{error:?}");
    error.to_string()
}

/// Runs a request of empty rows, whose common field `a` is a string of 1 MB. Gives the number of rows in the result.
fn run_on_a_long_string(operators: impl IntoIterator<Item = Value>, rows: usize) -> Result<usize, Error> {
    let common = Row::from([("a".into(), "x".repeat(1_000_000).into())]);
    let request = Request { common, items: vec![Row::new(); rows] };
    let engine = load(&with_probes(), &config(operators)).unwrap();
    engine.execute_in_order(request, &Context::new()).result.map(|response| response.items.len())
}

fn dispatch(to: &str) -> Value {
    json!({"type_name": "transform_dispatch", "$metadata": {"common_input": ["a"], "item_output": [to]}})
}

#[test]
fn a_long_string_on_every_row_is_refused() {
    let refusal = format!("operator \"op0\": {OVER_BUDGET}");
    assert_eq!(limit(run_on_a_long_string([dispatch("a")], 10_000).unwrap_err()), refusal);
    let mut sharded = dispatch("a");
    sharded["data_parallel"] = json!(100);
    assert_eq!(limit(run_on_a_long_string([sharded], 10_000).unwrap_err()), refusal);
    let reader = json!({"type_name": "observe_probe", "item_defaults": {"a": "x".repeat(1_000_000)},
        "$metadata": {"item_input": ["a"]}});
    assert_eq!(limit(run_on_a_long_string([reader], 10_000).unwrap_err()), refusal);
}

#[test]
fn what_operators_write_and_their_snapshots_add_up() {
    let refusal = |operator: &str| format!("operator \"{operator}\": {OVER_BUDGET}");
    assert_eq!(limit(run_on_a_long_string(["a", "b", "c"].map(dispatch), 400).unwrap_err()), refusal("op2"));
    let debugged = json!({"type_name": "observe_probe", "debug": true, "$metadata": {"item_input": ["a"]}});
    let operators = [dispatch("a"), debugged.clone(), debugged];
    assert_eq!(limit(run_on_a_long_string(operators, 400).unwrap_err()), refusal("op2"));
}

#[test]
fn what_is_overwritten_or_removed_goes_back_to_the_budget() {
    assert_eq!(run_on_a_long_string(vec![dispatch("a"); 10], 400), Ok(400));
    let truncate = json!({"type_name": "filter_truncate", "top_n": 0});
    let recall = json!({"type_name": "recall_static", "items": vec![json!({}); 400]});
    let rounds = [dispatch("a"), truncate, recall].into_iter().cycle().take(30);
    assert_eq!(run_on_a_long_string(rounds, 400), Ok(400));
}

#[test]
fn a_request_of_millions_of_small_rows_is_refused_while_it_is_parsed() {
    let text = format!(r#"{{"common": {{}}, "items": [{}{{}}]}}"#, r#"{"a":1},"#.repeat(3_200_000));
    let error = Request::parse(&text).unwrap_err();
    assert_eq!(limit(error), "over the limit of 1073741824 bytes of memory for parsed JSON");
}

#[test]
fn cells_are_counted_over_the_whole_frame_in_both_modes() {
    let wide_row: Value = (0..20_000).map(|number| (format!("f{number}"), json!(1))).collect();
    let empty_rows = json!(vec![json!({}); 20_000]);
    let new_columns: Value = (0..2000).map(|number| json!(["set_item", 0, format!("f{number}"), 1])).collect();
    for (operator, items) in [
        (json!({"type_name": "recall_static", "items": empty_rows}), json!([wide_row])),
        (json!({"type_name": "recall_static", "items": [wide_row]}), empty_rows.clone()),
        (json!({"type_name": "transform_probe", "calls": new_columns}), empty_rows.clone()),
    ] {
        for mode in ["row", "column"] {
            let mut config = config([operator.clone()]);
            config["storage_mode"] = mode.into();
            let execution = load(&with_probes(), &config).unwrap().execute(request(items.clone()), &Context::new());
            assert_eq!(limit(execution.result.unwrap_err()), format!("operator \"op0\": {TOO_MANY_CELLS}"));
        }
    }
}

#[test]
fn rows_that_share_no_field_are_refused_before_columns_are_made() {
    let rows: Value = (0..8000).map(|number| json!({format!("f{number}"): 1})).collect();
    let engine = load(&with_probes(), &config([json!({"type_name": "observe_log"})])).unwrap();
    assert_eq!(limit(engine.execute(request(rows), &Context::new()).result.unwrap_err()), TOO_MANY_CELLS);
}

fn lua_shards(body: &str, shards: usize) -> Value {
    config([json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"),
        "function_for_item": "f", "data_parallel": shards, "$metadata": {"item_output": ["a"]}})])
}

#[test]
fn one_table_returned_millions_of_times_is_refused() {
    let config = lua_shards("local row, t = {a = 1}, {} for i = 1, 5e6 do t[i] = row end return t", 1);
    let execution = load(&Registry::builtin(), &config).unwrap().execute(request(json!([{}])), &Context::new());
    assert!(limit(execution.result.unwrap_err()).ends_with("268435456 bytes that one call returns"));
}

#[test]
fn only_a_few_shards_have_a_lua_heap_at_a_time() {
    let (inside, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let context = Context::new().with_log(move |_| {
        seen.fetch_max(inside.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(10));
        inside.fetch_sub(1, SeqCst);
    });
    let engine = load(&Registry::builtin(), &lua_shards("print() return 1", 32)).unwrap();
    assert_eq!(engine.execute(request(json!(vec![json!({}); 32])), &context).result.unwrap().items.len(), 32);
    assert!((1..=limits::LUA_VMS).contains(&most.load(SeqCst)), "{most:?}");
}

#[test]
fn shards_that_each_fill_their_heap_give_the_limit_and_not_its_echo() {
    let mut sandbox = Sandbox::default();
    sandbox.lua_memory = 4 << 20;
    let config = lua_shards("local t = {} while true do t[#t + 1] = {} end", 32);
    let engine = load(&Registry::builtin_in(&sandbox), &config).unwrap();
    let error = engine.execute(request(json!(vec![json!({}); 32])), &Context::new()).result.unwrap_err();
    // The first shard may be the one that met the limit on its row, or one that was stopped for it before it began.
    assert_eq!(
        limit(error).replace("item[0]: ", ""),
        "operator \"op0\": lua: over the limit of 4194304 bytes in a Lua VM"
    );
}
