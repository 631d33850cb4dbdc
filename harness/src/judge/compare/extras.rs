//! What a case may expect beside the outcome: warnings, snapshots, the trace, the caller's request, probes' records and
//! requests sent.

use pine_reference::{Row, Value};

use super::mismatch::Mismatch;
use super::values::{differences, path_to_key};
use crate::model::{Expect, Observation, Run, Symptom, TraceEntry};

pub(super) fn of_request(expect: &Expect, run: &Run) -> Option<Mismatch> {
    let checks = [warnings, http, snapshots, trace, request_after];
    checks.iter().find_map(|check| check(expect, run))
}

fn warnings(expect: &Expect, run: &Run) -> Option<Mismatch> {
    expect.warnings.as_ref().and_then(|expected| {
        // Where only the operator is expected, its warning's text does not count.
        let as_expected = |warning: &'_ String| {
            let bare = expected.iter().find(|name| name.ends_with('"') && warning.starts_with(&format!("{name}: ")));
            Value::from(bare.unwrap_or(warning).as_str())
        };
        let expected: Vec<Value> = expected.iter().map(|warning| warning.as_str().into()).collect();
        in_any_order(Symptom::WrongWarnings, "warnings", &expected, run.warnings.iter().map(as_expected).collect())
    })
}

/// The oracle's runs are no server's answers, and only a server is given a case that expects one.
fn http(expect: &Expect, run: &Run) -> Option<Mismatch> {
    let mut parts = expect.http.iter().filter(|_| !run.http.is_empty());
    parts.find_map(|(key, part)| exactly(Symptom::WrongHttpAnswer, &path_to_key("http", key), part, &run.http[key]))
}

fn snapshots(expect: &Expect, run: &Run) -> Option<Mismatch> {
    expect.snapshots.iter().find_map(|(operator, sides)| {
        let actual = run.snapshots.get(operator).unwrap_or(&Value::Nil);
        let path = path_to_key("snapshots", operator);
        sides.iter().find_map(|(side, expected)| {
            let symptom = if side == "input" { Symptom::WrongInputSnapshot } else { Symptom::WrongOutputSnapshot };
            exactly(symptom, &path_to_key(&path, side), &tidy(expected), &tidy(actual.get(side)))
        })
    })
}

fn trace(expect: &Expect, run: &Run) -> Option<Mismatch> {
    let entry = |entry: &TraceEntry| {
        Value::map([("operator", entry.operator.as_str().into()), ("skipped", entry.skipped.into())])
    };
    let as_value = |trace: &Vec<TraceEntry>| trace.iter().map(entry).collect::<Value>();
    let expected = as_value(expect.trace.as_ref()?);
    exactly(Symptom::WrongTrace, "trace", &expected, &run.trace.as_ref().map(as_value).unwrap_or_default())
}

fn request_after(expect: &Expect, run: &Run) -> Option<Mismatch> {
    let actual = run.request_after.as_ref().unwrap_or(&Value::Nil);
    exactly(Symptom::ChangedRequest, "request_after", expect.request_after.as_ref()?, actual)
}

/// The order of a snapshot's `removed_items` is unspecified.
fn tidy(snapshot: &Value) -> Value {
    let (Some(parts), Some(removed)) = (snapshot.as_map(), snapshot.get("removed_items").as_list()) else {
        return snapshot.clone();
    };
    let (mut parts, mut removed) = (parts.clone(), removed.to_vec());
    removed.sort_by_key(Value::as_i64);
    parts.insert("removed_items".to_owned(), removed.into());
    parts.into()
}

pub(super) fn of_session(expect: &Expect, observation: &Observation) -> Option<Mismatch> {
    let probes = expect.probes.iter().find_map(|(label, expected)| {
        let actual = probe_record(label, &observation.events);
        expected.iter().find_map(|(key, expected)| {
            let (path, actual) = (path_to_key(&path_to_key("probes", label), key), actual.get(key));
            match (expected.as_list(), actual.as_list()) {
                (Some(expected), Some(actual)) if key == "saw" => {
                    in_any_order(Symptom::WrongProbeRecord, &path, expected, actual.to_vec())
                }
                _ => exactly(Symptom::WrongProbeRecord, &path, expected, actual),
            }
        })
    });
    let sent = || in_any_order(Symptom::WrongRequestSent, "sent", expect.sent.as_ref()?, observation.sent.clone());
    let steps = || {
        let [expected, actual] = [&expect.steps, &observation.steps].map(|steps| steps.iter().cloned().collect());
        exactly(Symptom::WrongServerStep, "steps", &expected, &actual)
    };
    let redis = || {
        let as_json = |keys| serde_json::to_value(keys).and_then(serde_json::from_value).unwrap_or_default();
        exactly(Symptom::WrongRedisContents, "redis", &as_json(expect.redis.as_ref()?), &as_json(&observation.redis))
    };
    probes.or_else(sent).or_else(steps).or_else(redis)
}

/// All that a case can expect of one probe, from the events of a session.
pub fn probe_record(label: &str, events: &[Value]) -> Value {
    let own = || events.iter().filter(|event| event.get("probe").as_str() == Some(label));
    let named = |name| own().filter(move |event| event.get("event").as_str() == Some(name));
    let count = |name| Value::Int(named(name).count() as i64);
    let lists = |event: &Value| {
        let lists = event.as_map().into_iter().flatten().filter(|(key, _)| !["probe", "event"].contains(&key.as_str()));
        lists.map(|(key, list)| (key.clone(), list.clone())).collect::<Row>().into()
    };
    Value::map([
        ("inits", count("init")),
        ("executes", count("execute")),
        ("closes", count("close")),
        ("life", own().map(|event| event.get("event").clone()).collect()),
        ("params", named("init").next().map(|event| event.get("params").clone()).unwrap_or_default()),
        ("metadata", named("metadata").next().map(lists).unwrap_or_default()),
        ("saw", named("execute").map(|event| event.get("saw").clone()).collect()),
    ])
}

fn exactly(symptom: Symptom, path: &str, expected: &Value, actual: &Value) -> Option<Mismatch> {
    let differences = differences(path, expected, actual);
    let side = |value: &Value| Value::map([(path, value.clone())]);
    (!differences.is_empty()).then(|| Mismatch { symptom, differences, expected: side(expected), actual: side(actual) })
}

/// Lines the actual entries up with the expected ones that they equal, and the rest in a fixed order.
fn in_any_order(symptom: Symptom, path: &str, expected: &[Value], mut unmatched: Vec<Value>) -> Option<Mismatch> {
    unmatched.sort_by_cached_key(Value::to_string);
    let mut take_match = |expected: &Value| {
        let position = unmatched.iter().position(|actual| differences("", expected, actual).is_empty())?;
        Some(unmatched.remove(position))
    };
    let matches: Vec<Option<Value>> = expected.iter().map(&mut take_match).collect();
    let mut rest = unmatched.into_iter();
    let mut actual: Vec<Value> = matches.into_iter().filter_map(|found| found.or_else(|| rest.next())).collect();
    actual.extend(rest);
    exactly(symptom, path, &expected.to_vec().into(), &actual.into())
}
