//! The probe's `meet`, with threads and without.

use std::time::{Duration, Instant};

use pine_reference::{Context, Engine, ProbeLog, Registry};
use serde_json::json;

use crate::{config, load, request};

fn two_that_meet(log: &ProbeLog) -> Engine {
    let mut registry = Registry::default();
    log.register(&mut registry);
    let probe = json!({"type_name": "observe_probe", "calls": [["meet", "here", 2]]});
    load(&registry, &config([probe.clone(), probe])).unwrap()
}

fn seen(log: &ProbeLog) -> Vec<String> {
    let events = log.take().into_iter().filter(|event| event.get("event").as_str() == Some("execute"));
    events.map(|event| event.get("saw").to_string()).collect()
}

#[test]
fn each_request_brings_a_new_party() {
    let log = ProbeLog::default();
    let engine = two_that_meet(&log);
    for _ in 0..3 {
        engine.execute(request(json!([])), &Context::new()).result.unwrap();
        assert_eq!(seen(&log), ["[true]", "[true]"]);
    }
}

#[test]
fn on_one_thread_nobody_waits_and_the_outcome_is_the_same() {
    let (log, context) = (ProbeLog::default(), Context::new());
    let engine = two_that_meet(&log);
    let start = Instant::now();
    let in_order = engine.execute_in_order(request(json!([])), &context);
    assert_eq!(seen(&log), ["[false]", "[false]"]);
    let allowed = engine.allowed_outcomes(request(json!([])), &context, 100).allowed;
    assert!(start.elapsed() < Duration::from_secs(5), "a probe waited for its party");

    assert_eq!(engine.execute(request(json!([])), &context), in_order);
    assert_eq!(allowed, [in_order]);
}
