//! Lets the reference judge a pipeline whose foreign operators ran in the engine.
//!
//! The engine's debug snapshots say what each of them wrote. A probe that writes the same then takes its place, so the
//! reference can work out all that lies around them, and what they should have read.

use std::collections::{HashMap, VecDeque};

use pine_reference::OperatorType;
use serde_json::{Value, json};

use super::foreign::{self, retyped};
use super::stand_in::{ALL_ROWS, with};
use super::{Foreign, declared, insert_after, operators};
use crate::model::{Outcome, Run};

/// Ends the name of a tap: an operator that changes nothing, and shows the rows as a Reorder left them. No snapshot has
/// their order.
const TAP: &str = "::order";

/// The name of the user's operator that this one is, or is the tap of.
pub(crate) fn tapped_operator(name: &str) -> &str {
    name.strip_suffix(TAP).unwrap_or(name)
}

/// Makes the engine show what each foreign operator does.
pub(super) fn prepare(inputs: &mut Value) {
    for Foreign { name, kind, .. } in foreign::find(&inputs["config"], inputs.get("resources")) {
        let operator = &mut inputs["config"]["pipeline_config"]["operators"][&name];
        operator["debug"] = json!(true);
        if kind == OperatorType::Reorder {
            let tap = with(retyped(operator, "filter_truncate"), "top_n", json!(ALL_ROWS));
            insert_after(&mut inputs["config"], &name, &format!("{name}{TAP}"), tap);
        }
    }
}

/// The inputs with a probe for each foreign operator, or why `run` does not show what one wrote. The output snapshots of
/// `run` are changed to what those probes write.
pub(super) fn with_probes(inputs: &Value, run: &mut Run) -> Result<Value, &'static str> {
    let mut replayed = inputs.clone();
    for operator in foreign::find(&inputs["config"], inputs.get("resources")) {
        let old = &inputs["config"]["pipeline_config"]["operators"][&operator.name];
        let mut sides = snapshots(run, &operator.name);
        unshare(&mut sides["output"], old, &inputs["config"], &operator.name)?;

        let mut calls = calls(&sides["output"]);
        // A request that fails may end between a Reorder and its tap.
        let tap = snapshots(run, &format!("{}{TAP}", operator.name));
        if operator.kind == OperatorType::Reorder && !sides["input"].is_null() {
            calls.push(json!(["set_item_order", order(&sides["input"]["items"], &tap["input"]["items"])?]));
        }
        let start = format!("operator {}: ", json!(operator.name));
        let warning = run.warnings.iter().find_map(|warning| warning.strip_prefix(&start));
        calls.extend(warning.map(|text| json!(["set_warning", text])));
        if let Outcome::Error(error) = &run.outcome {
            calls.extend(error.message.strip_prefix(&start).map(|text| json!(["fail", text])));
        }

        let mut probe = with(retyped(old, &operator.probe()), "calls", calls.into());
        // Its calls are for the whole frame.
        probe.as_object_mut().map(|keys| keys.shift_remove("data_parallel"));
        replayed["config"]["pipeline_config"]["operators"][&operator.name] = probe;
        // A server leaves out a snapshot that is empty.
        let or_empty = |side: &Value| if side.is_null() { json!({}) } else { side.clone() };
        let sides = json!({"input": or_empty(&sides["input"]), "output": or_empty(&sides["output"])});
        run.snapshots.insert(operator.name, serde_json::from_value(sides).unwrap_or_default());
    }
    foreign::forget_services(&mut replayed);
    Ok(replayed)
}

fn snapshots(run: &Run, operator: &str) -> Value {
    json!(run.snapshots.get(operator))
}

/// Some engines put a Recall's very rows into both the frame and the snapshot, where `_source` then gives them away.
/// What later operators have added can be taken out again, but not what they have overwritten.
fn unshare(output: &mut Value, recall: &Value, config: &Value, name: &str) -> Result<(), &'static str> {
    let Some(rows) = output.get_mut("added_items").and_then(Value::as_array_mut) else { return Ok(()) };
    if rows.iter().all(|row| row.get("_source").is_none()) {
        return Ok(());
    }
    let later = operators(config).skip_while(|(other, _)| *other != name).skip(1).map(|(_, operator)| operator);
    let adds_rows = |operator: &&Value| operator["type_name"].as_str().is_some_and(|kind| kind.starts_with("recall_"));
    let written = Vec::from_iter(later.filter(|op| !adds_rows(op)).flat_map(|op| declared(op, "item_output")));
    if declared(recall, "item_output").any(|field| written.contains(&field)) {
        return Err("the engine's snapshot of a Recall has later writes in it");
    }
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.retain(|field, _| field != "_source" && !written.contains(&field.as_str()));
    }
    Ok(())
}

/// The calls of a probe that has this output snapshot.
fn calls(output: &Value) -> Vec<Value> {
    let entries = |part: &Value| part.as_object().cloned().unwrap_or_default();
    let list = |part: &str| output[part].as_array().into_iter().flatten();
    let mut calls = Vec::new();
    calls.extend(entries(&output["common_writes"]).iter().map(|(field, value)| json!(["set_common", field, value])));
    for (index, row) in entries(&output["item_writes"]) {
        let index: i64 = index.parse().unwrap_or(-1);
        calls.extend(entries(&row).iter().map(|(field, value)| json!(["set_item", index, field, value])));
    }
    calls.extend(list("added_items").map(|row| json!(["add_item", row])));
    calls.extend(list("removed_items").map(|index| json!(["remove_item", index])));
    calls
}

/// For each row that a Reorder left, its position among those that it read.
fn order(before: &Value, after: &Value) -> Result<Vec<usize>, &'static str> {
    let mut positions: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (position, row) in before.as_array().into_iter().flatten().enumerate() {
        positions.entry(row).or_default().push_back(position);
    }
    let rows = before.as_array().map_or(0, Vec::len);
    let order = after.as_array().into_iter().flatten().filter_map(|row| positions.get_mut(row)?.pop_front());
    let order = Vec::from_iter(order);
    match order.len() == rows && positions.len() == rows {
        true => Ok(order),
        false => Err("the inputs of a Reorder do not tell its rows apart"),
    }
}
