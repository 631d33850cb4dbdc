//! The edits that make a sample smaller.

use pine_reference::frame::StorageMode;
use serde_json::{Value, json};

use super::generate::Sample;
use crate::judge::Oracle;

pub(super) const OPERATORS: &str = "/config/pipeline_config/operators";
/// The keys that any operator may have, which a stand-in for it keeps.
const ENGINE_KEYS: &[&str] =
    &["skip", "debug", "data_parallel", "common_defaults", "item_defaults", "strict_common", "strict_item"];

/// Places are JSON pointers.
pub(super) enum Edit {
    RemoveOperator(String),
    /// Puts the result of the first operator in the request, in place of that operator.
    InlineFirst,
    /// Replaces an operator with one that reads the same fields and changes nothing.
    Neutralize(String),
    /// Takes the sub-flows away.
    Flatten,
    /// Takes these fields out of the request and of recalled rows, and out of the flow contract.
    RemoveFields(Vec<Value>),
    RemoveKey(String, String),
    RemoveElements(String, std::ops::Range<usize>),
    /// The same position from an operator's input list and output list.
    RemovePair([String; 2], usize),
    Replace(String, Value),
    /// Any other change, already made.
    Become(Sample),
}

/// Whether an operator is there only to have its inputs read, or because a config must have one.
pub(super) fn is_neutral(operator: &Value) -> bool {
    let lists = &operator["$metadata"];
    operator["type_name"] == "observe_log"
        || operator["direction"] == "item_to_item" && lists["item_input"] == lists["item_output"]
}

/// In pipeline order, which is how the generator lists them.
pub(super) fn operator_names(sample: &Sample) -> Vec<String> {
    let operators = sample.json.pointer(OPERATORS).and_then(Value::as_object);
    operators.into_iter().flat_map(|operators| operators.keys().cloned()).collect()
}

/// The sample with only the first `length` operators of its pipeline.
pub(super) fn prefix(sample: &Sample, length: usize) -> Sample {
    without_operators(sample, operator_names(sample).into_iter().skip(length))
}

pub(super) fn without_operators(sample: &Sample, names: impl Iterator<Item = String>) -> Sample {
    let mut rest = sample.clone();
    for name in names {
        remove_operator(&mut rest.json, &name);
    }
    rest
}

/// The sample with only its first operator, then its first two, and so on up to all of them.
pub(super) fn prefixes(sample: &Sample) -> impl Iterator<Item = Sample> + use<> {
    let mut flat = sample.clone();
    flatten(&mut flat);
    (1..=sample.operators().count()).map(move |length| prefix(&flat, length))
}

/// The sample with only the first `count` rows of its request.
pub(super) fn first_rows(sample: &Sample, count: usize) -> Sample {
    let mut shorter = sample.clone();
    shorter.json["data"]["items"].as_array_mut().into_iter().for_each(|rows| rows.truncate(count));
    shorter
}

/// Variants in which the engine has less choice of schedule: each operator left out, and each moved to every place
/// in a pipeline where every operator waits for the one before it.
pub(super) fn with_fewer_schedules(sample: &Sample) -> Vec<Sample> {
    let (names, mut variants) = (operator_names(sample), Vec::new());
    // In a long pipeline there would be too many.
    let places = if names.len() > 12 { vec![0, names.len() - 1] } else { Vec::from_iter(0..names.len()) };
    for (position, name) in names.iter().enumerate() {
        let mut without = sample.clone();
        remove_operator(&mut without.json, name);
        variants.push(without);
        for &place in &places {
            let mut order = names.clone();
            let moved = order.remove(position);
            order.insert(place, moved);
            variants.extend(in_chain(sample, &order).filter(|variant| !variants.contains(variant)));
        }
    }
    variants
}

fn in_chain(sample: &Sample, order: &[String]) -> Option<Sample> {
    let (mut chained, mut operators) = (sample.clone(), serde_json::Map::new());
    for (position, name) in order.iter().enumerate() {
        let mut operator = sample.json.pointer(OPERATORS)?.get(name)?.clone();
        operator["sources"] = json!(order[position.saturating_sub(1)..position]);
        operators.insert(name.clone(), operator);
    }
    chained.json["config"]["pipeline_config"] = json!({"operators": operators});
    chained.json["config"]["pipeline_group"] = json!({"main": {"pipeline": order}});
    Some(chained)
}

impl Edit {
    /// `None` if it does not apply.
    pub fn apply(&self, sample: &mut Sample, oracle: &Oracle) -> Option<()> {
        let json = &mut sample.json;
        match self {
            Edit::RemoveKey(place, key) => _ = json.pointer_mut(place)?.as_object_mut()?.shift_remove(key)?,
            Edit::RemoveElements(place, range) => _ = json.pointer_mut(place)?.as_array_mut()?.drain(range.clone()),
            Edit::Replace(place, value) => *json.pointer_mut(place)? = value.clone(),
            Edit::RemovePair(lists, index) => {
                for list in lists {
                    json.pointer_mut(list)?.as_array_mut().filter(|list| *index < list.len())?.remove(*index);
                }
            }
            Edit::Become(other) => *sample = other.clone(),
            Edit::RemoveFields(fields) => remove_fields(sample, fields)?,
            Edit::Flatten => flatten(sample)?,
            Edit::RemoveOperator(name) => remove_operator(json, name)?,
            Edit::Neutralize(name) => neutralize(json.pointer_mut(OPERATORS)?.get_mut(name)?)?,
            Edit::InlineFirst => *sample = after(sample, 1, oracle)?,
        }
        Some(())
    }
}

fn flatten(sample: &mut Sample) -> Option<()> {
    sample.json["config"]["pipeline_config"].as_object_mut()?.shift_remove("pipeline_map")?;
    sample.json["config"]["pipeline_group"] = json!({"main": {"pipeline": operator_names(sample)}});
    Some(())
}

fn remove_operator(sample: &mut Value, name: &str) -> Option<()> {
    let operators = sample.pointer_mut(OPERATORS)?.as_object_mut()?;
    if operators.len() == 1 {
        operators[name] = json!({"type_name": "observe_log", "$metadata": {}});
    } else {
        operators.shift_remove(name);
        forget(&mut sample["config"], name);
    }
    Some(())
}

/// Takes an operator's name out of every pipeline and every `sources`.
fn forget(config: &mut Value, name: &str) {
    for (key, value) in config.as_object_mut().into_iter().flatten() {
        match value.as_array_mut() {
            Some(names) if key == "pipeline" || key == "sources" => names.retain(|entry| entry != name),
            _ => forget(value, name),
        }
    }
}

fn remove_fields(sample: &mut Sample, fields: &[Value]) -> Option<()> {
    let (requests, sample) = (sample.request_places(), &mut sample.json);
    let strip =
        |row: &mut Value| row.as_object_mut().map(|row| row.retain(|key, _| fields.iter().all(|field| field != key)));
    let strip_rows = |rows: Option<&mut Value>| {
        rows.and_then(Value::as_array_mut).into_iter().flatten().for_each(|row| _ = strip(row))
    };
    for request in requests {
        strip(sample.pointer_mut(&format!("{request}/common"))?);
        strip_rows(sample.pointer_mut(&format!("{request}/items")));
    }
    sample
        .pointer_mut(OPERATORS)?
        .as_object_mut()?
        .values_mut()
        .for_each(|operator| strip_rows(operator.get_mut("items")));
    let lists = sample.pointer_mut("/config/flow_contract")?.as_object_mut()?.values_mut();
    lists.filter_map(Value::as_array_mut).for_each(|list| list.retain(|field| !fields.contains(field)));
    Some(())
}

fn neutralize(operator: &mut Value) -> Option<()> {
    let mut lists = operator["$metadata"].clone();
    lists.as_object_mut()?.retain(|list, _| list.contains("input"));
    // Only a Transform can be sharded.
    let mut neutral = match lists.get("item_input").cloned().filter(|_| operator.get("data_parallel").is_some()) {
        Some(fields) => {
            lists["item_output"] = fields;
            json!({"type_name": "transform_copy", "direction": "item_to_item", "$metadata": lists})
        }
        None if operator.get("data_parallel").is_some() => return None,
        None => json!({"type_name": "observe_log", "$metadata": lists}),
    };
    for key in ENGINE_KEYS.iter().filter(|key| operator.get(key).is_some()) {
        neutral[key] = operator[key].clone();
    }
    (!is_neutral(operator) || operator["type_name"] != neutral["type_name"]).then(|| *operator = neutral)
}

/// The rest of the pipeline, on the frame that the reference has after the first `length` operators.
pub(super) fn after(sample: &Sample, length: usize, oracle: &Oracle) -> Option<Sample> {
    // The other requests would need the same done to them.
    if length >= sample.operators().count() || sample.json.get("session").is_some() {
        return None;
    }
    let mut alone = prefix(sample, length);
    // Whatever the rest of the pipeline reads or projects must be carried over.
    let mut fields: Vec<&Value> = Vec::new();
    for lists in sample.operators().map(|op| &op["$metadata"]).chain([&sample.json["config"]["flow_contract"]]) {
        fields.extend(lists.as_object().into_iter().flatten().filter_map(|(_, list)| list.as_array()).flatten());
    }
    alone.json["config"]["flow_contract"] = json!({"common_output": fields, "item_output": fields});
    let frame = oracle.in_pipeline_order(&alone.scenario(), StorageMode::Row).ok()??.result.ok()?;
    let mut rest = without_operators(sample, operator_names(sample).into_iter().take(length));
    rest.json["data"] = json!(frame);
    Some(rest)
}
