//! A request has a bounded number of threads, and always ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use pine_reference::{Context, Registry, Shortfall, limits};
use serde_json::json;

use crate::{answer, config, load, request, with_probes};

#[test]
fn more_independent_operators_than_threads_all_run() {
    let recalls = vec![json!({"type_name": "recall_static", "items": [{}]}); 200];
    let size = json!({"type_name": "transform_size", "$metadata": {"common_output": ["a"]}});
    let result = answer(&Registry::builtin(), &config(recalls.into_iter().chain([size])), json!([]));
    assert!(result.starts_with(r#"{"common":{"a":200}"#));
}

#[test]
fn any_number_of_shards_is_accepted() {
    let copy = json!({"type_name": "transform_copy", "direction": "item_to_item", "data_parallel": 2000,
        "$metadata": {"item_input": ["a"], "item_output": ["b"]}});
    let items: Vec<_> = (0..3000).map(|number| json!({"a": number})).collect();
    let copied: Vec<_> = (0..3000).map(|number| json!({"a": number, "b": number})).collect();
    let result = answer(&Registry::builtin(), &config([copy]), json!(items));
    assert_eq!(result, json!({"common": {}, "items": copied}).to_string());
}

/// Each thread of a request asks `stop` before it does any work, so the test counts them there.
#[test]
fn many_operators_with_many_shards_share_a_bounded_number_of_threads() {
    let (inside, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let context = Context::new().with_stop(move || {
        seen.fetch_max(inside.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(2));
        inside.fetch_sub(1, SeqCst);
        false
    });
    let sharded = json!({"type_name": "transform_dispatch", "data_parallel": 1024});
    let engine = load(&Registry::builtin(), &config(vec![sharded; 64])).unwrap();
    assert_eq!(engine.execute(request(json!(vec![json!({}); 200])), &context).result.unwrap().items.len(), 200);
    assert!((1..=2 * limits::THREADS).contains(&most.load(SeqCst)), "{most:?}");
}

#[test]
fn a_panic_outside_any_operator_is_an_error_and_not_a_hang() {
    let sharded = json!({"type_name": "transform_dispatch", "data_parallel": 2});
    // The first look at `stop` is on the operator's thread, and the next on a shard's.
    for (operators, good_looks) in [(2, 0), (1, 1)] {
        let looks = AtomicUsize::new(0);
        let context = Context::new().with_stop(move || match looks.fetch_add(1, SeqCst) < good_looks {
            true => false,
            false => std::panic::resume_unwind(Box::new("broken")),
        });
        let engine = load(&Registry::builtin(), &config(vec![sharded.clone(); operators])).unwrap();
        let error = engine.execute(request(json!([{}, {}])), &context).result.unwrap_err();
        assert!(error.to_string().ends_with("the engine could not go on: broken"), "{error}");
        assert!(matches!(error.shortfall(), Some(Shortfall::Limit(_))));
    }
}

#[test]
fn a_stop_ends_a_request_between_operators_between_shards_and_in_a_probe() {
    for operators in [
        vec![json!({"type_name": "observe_log"}); 2],
        vec![json!({"type_name": "transform_dispatch", "data_parallel": 2})],
        vec![json!({"type_name": "observe_probe", "calls": [["sleep", 3000]]})],
        vec![json!({"type_name": "observe_probe", "calls": [["await_cancel"]]})],
    ] {
        let looks = AtomicUsize::new(0);
        let context = Context::new().with_stop(move || looks.fetch_add(1, SeqCst) > 0);
        let execution = load(&with_probes(), &config(operators)).unwrap().execute(request(json!([{}, {}])), &context);
        assert_eq!(execution.shortfall(), Some(Shortfall::OutOfTime));
    }
}
