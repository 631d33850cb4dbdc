//! Lets the reference judge a pipeline whose foreign operators ran in the engine.
//!
//! The engine's debug snapshots say what each of them wrote. A probe that writes the same then takes its place, so the
//! reference can work out all that lies around them, and what they should have read.

use std::collections::{HashMap, VecDeque};

use pine_reference::OperatorType;
use serde_json::{Value, json};

use super::foreign::{self, ALL_ROWS, Foreign, retyped, with};
use crate::judge::compare;
use crate::judge::oracle::values_read;
use crate::model::config::{declared, insert_after, kind, operators};
use crate::model::{Outcome, Run, Scenario};

/// Ends the name of a tap: an operator that changes nothing, and shows the rows as a Reorder left them. No snapshot has
/// their order.
const TAP: &str = "::+order";

/// The parts of an output snapshot, and what a difference in each is called.
const PARTS: [(&str, &str); 5] = [
    ("common_writes", "common"),
    ("item_writes", "items"),
    ("added_items", "added"),
    ("removed_items", "removed"),
    ("order", "order"),
];

pub(super) struct Deed {
    read: pine_reference::Value,
    pub wrote: pine_reference::Value,
}

impl Deed {
    /// Whether two operators read the same, as far as both engines show it.
    pub fn read_as(&self, other: &Self) -> bool {
        ["common", "items"].iter().all(|part| {
            let [ours, theirs] = [self, other].map(|deed| deed.read.get("input").get(part));
            let is_hidden = [ours, theirs].iter().any(|rows| rows.as_list().is_some_and(<[_]>::is_empty));
            is_hidden || compare::differences("", ours, theirs).is_empty()
        })
    }
}

pub(super) struct Replayed {
    pub scenario: Scenario,
    /// How many cells the probes write.
    pub cells: u64,
}

/// Makes the engine show what each foreign operator does.
pub(crate) fn show_deeds(inputs: &mut Value) {
    for Foreign { name, kind, .. } in foreign::find(&inputs["config"], inputs.get("resources")) {
        let operator = &mut inputs["config"]["pipeline_config"]["operators"][&name];
        operator["debug"] = json!(true);
        if kind == OperatorType::Reorder {
            let tap = with(retyped(operator, "filter_truncate"), "top_n", json!(ALL_ROWS));
            insert_after(&mut inputs["config"], &name, &format!("{name}{TAP}"), tap);
        }
    }
}

/// The scenario with a probe for each of the `real` operators of its config. `None` if `run` does not show what one wrote.
pub(super) fn with_probes(scenario: &Scenario, config: &Value, real: &[Foreign], run: &Run) -> Option<Replayed> {
    let (mut replayed, mut cells) = (config.clone(), 0);
    for operator in real {
        let old = &config["pipeline_config"]["operators"][&operator.name];
        let mut calls = calls(&sides(config, operator, run)?["output"]);
        let writes = calls.iter().filter(|call| call[0] != "set_item_order");
        cells += writes.map(|call| call[1].as_object().map_or(1, |row| row.len() as u64)).sum::<u64>();
        let start = format!("operator {}: ", json!(operator.name));
        let warning = run.warnings.iter().find_map(|warning| warning.strip_prefix(&start));
        calls.extend(warning.map(|text| json!(["set_warning", text])));
        if let Outcome::Error(error) = &run.outcome {
            calls.extend(error.message.strip_prefix(&start).map(|text| json!(["fail", text])));
        }

        let mut probe = with(retyped(old, &operator.probe()), "calls", calls.into());
        // Its calls are for the whole frame.
        probe.as_object_mut().map(|keys| keys.shift_remove("data_parallel"));
        replayed["pipeline_config"]["operators"][&operator.name] = probe;
    }
    foreign::forget_services(&mut replayed);
    Some(Replayed {
        scenario: Scenario { config: replayed.to_string().into(), redis: None, ..scenario.clone() },
        cells,
    })
}

/// What an operator read and wrote, in one shape whatever the engine. `None` if `run` does not show that.
pub(super) fn deed(config: &Value, operator: &Foreign, run: &Run) -> Option<Deed> {
    let mut sides = sides(config, operator, run).filter(|_| !run.snapshots.is_empty())?;
    let mut wrote = pine_reference::Row::new();
    for (part, name) in PARTS {
        let mut written = sides["output"][part].take();
        if part == "removed_items" {
            written.as_array_mut().into_iter().for_each(|rows| rows.sort_by_key(Value::as_i64));
        }
        if ![Value::Null, json!({}), json!([])].contains(&written) {
            wrote.insert(name.to_owned(), serde_json::from_value(written).ok()?);
        }
    }
    let read = values_read(&serde_json::from_value(sides["input"].take()).ok()?);
    Some(Deed { read: read.into(), wrote: wrote.into() })
}

/// An operator's snapshots. That of a Reorder's output also gets its `order`.
fn sides(config: &Value, operator: &Foreign, run: &Run) -> Option<Value> {
    let mut sides = snapshots(run, &operator.name);
    unshare(&mut sides["output"], &config["pipeline_config"]["operators"][&operator.name], config, &operator.name)?;
    // A Reorder that did not run has no snapshot. One that did may show no rows, as on Java.
    if operator.kind == OperatorType::Reorder && run.snapshots.contains_key(&operator.name) {
        sides["input"]["items"].as_array()?;
        let tap = snapshots(run, &format!("{}{TAP}", operator.name));
        sides["output"]["order"] = order(&sides["input"]["items"], &tap["input"]["items"])?.into();
    }
    Some(sides)
}

fn snapshots(run: &Run, operator: &str) -> Value {
    json!(run.snapshots.get(operator))
}

/// Some engines put a Recall's very rows into both the frame and the snapshot, where `_source` then gives them away.
/// What later operators have added can be taken out again, but not what they have overwritten.
fn unshare(output: &mut Value, recall: &Value, config: &Value, name: &str) -> Option<()> {
    let Some(rows) = output.get_mut("added_items").and_then(Value::as_array_mut) else { return Some(()) };
    if rows.iter().all(|row| row.get("_source").is_none()) {
        return Some(());
    }
    let later = operators(config).skip_while(|(other, _)| *other != name).skip(1).map(|(_, operator)| operator);
    let adds_rows = |operator: &&Value| kind(operator) == OperatorType::Recall;
    let written = Vec::from_iter(later.filter(|op| !adds_rows(op)).flat_map(|op| declared(op, "item_output")));
    if declared(recall, "item_output").any(|field| written.contains(&field)) {
        return None;
    }
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.retain(|field, _| field != "_source" && !written.contains(&field.as_str()));
    }
    Some(())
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
    calls.extend(output.get("order").map(|order| json!(["set_item_order", order])));
    calls
}

/// For each row that a Reorder left, its position among those that it read. `None` if its inputs do not tell them apart.
fn order(before: &Value, after: &Value) -> Option<Vec<usize>> {
    let mut positions: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (position, row) in before.as_array().into_iter().flatten().enumerate() {
        positions.entry(row).or_default().push_back(position);
    }
    let rows = before.as_array().map_or(0, Vec::len);
    let order = after.as_array().into_iter().flatten().filter_map(|row| positions.get_mut(row)?.pop_front());
    let order = Vec::from_iter(order);
    (order.len() == rows && positions.len() == rows).then_some(order)
}
