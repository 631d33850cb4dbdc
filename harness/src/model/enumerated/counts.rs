//! Each small count of rows against each small count of shards, and each choice of outputs against each kind of row.

use serde_json::{Map, Value, json};

use super::parts::{config, every_list, frame};
use crate::model::portion::Portion;

/// The most rows, and the most shards.
const MOST: usize = 9;

pub(super) fn shards() -> Vec<(String, Portion)> {
    let portion = |rows| {
        let title = format!("Each number of shards from 2 to {MOST} shares out {rows} rows evenly");
        Portion::new(title, ["PARALLEL-7", "PARALLEL-8"], move || sharded(rows))
    };
    (0..=MOST).map(|rows| (format!("shards/{rows}-rows"), portion(rows))).collect()
}

/// For each count of shards, a probe that counts its rows and copies their ids.
fn sharded(rows: usize) -> Value {
    let (mut operators, mut probes) = (Map::new(), Map::new());
    for asked in 2..=MOST {
        let name = format!("in_{asked}");
        let probe = json!({
            "type_name": "transform_probe", "label": name, "data_parallel": asked,
            "calls": [["item_count"], ["copy_item", "id", name]],
            "$metadata": {"item_input": ["id"], "item_output": [name]},
        });
        let shards = asked.min(rows).max(1);
        let sizes = (0..shards).map(|shard| json!([rows / shards + usize::from(shard < rows % shards)]));
        probes.insert(name.clone(), json!({"saw": Value::from_iter(sizes)}));
        operators.insert(name, probe);
    }
    let copies = Vec::from_iter(operators.keys().cloned());
    let ids_in = |fields: &[String]| {
        frame(Map::new(), (0..rows).map(|id| fields.iter().map(|field| (field.clone(), json!(id))).collect()).collect())
    };
    json!({
        "config": config(operators, &[], &copies),
        "data": ids_in(&["id".to_owned()]),
        "expect": {"output": ids_in(&copies), "probes": probes},
    })
}

const FIELDS: [&str; 3] = ["a", "b", "c"];

pub(super) fn projections() -> Vec<(String, Portion)> {
    let mut all = Vec::new();
    for is_shown in every_list(&[false, true], FIELDS.len()) {
        let shown = FIELDS.iter().zip(is_shown).filter(|(_, is_shown)| *is_shown);
        let shown = Vec::from_iter(shown.map(|(field, _)| field.to_string()));
        let name = if shown.is_empty() { "none".to_owned() } else { shown.join("-") };
        let title = format!("Of the fields a, b and c, the outputs {shown:?} are shown, whichever a row has");
        let portion = Portion::new(title, ["RESULT-2", "RESULT-5", "PRESENCE-1"], move || projected(&shown));
        all.push((format!("projection/{name}"), portion));
    }
    all
}

/// A row for each way in which the fields can be missing, nil or a value.
fn projected(shown: &[String]) -> Value {
    let row = |cells: &[Option<Value>]| -> Map<String, Value> {
        FIELDS.iter().zip(cells).filter_map(|(field, cell)| Some((field.to_string(), cell.clone()?))).collect()
    };
    let states = [None, Some(Value::Null), Some(json!(1))];
    let (mut common, mut items) =
        (row(&states), Vec::from_iter(every_list(&states, FIELDS.len()).iter().map(|cells| row(cells))));
    let data = frame(common.clone(), items.clone());
    for row in items.iter_mut().chain([&mut common]) {
        row.retain(|field, _| shown.contains(field));
    }
    let idle = Map::from_iter([("idle".to_owned(), json!({"type_name": "observe_log", "$metadata": {}}))]);
    json!({"config": config(idle, shown, shown), "data": data, "expect": {"output": frame(common, items)}})
}
