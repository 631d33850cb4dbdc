//! Makes a failing sample small.
//!
//! Every step removes something or makes a value simpler. None connects an operator to another field,
//! so a shrunk sample stays as clear of unspecified behaviour as the generator made it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::generate::Sample;

const OPERATORS: &str = "/config/pipeline_config/operators";
/// Keys that an operator works without.
const OPTIONAL: &[&str] = &[
    "skip",
    "sources",
    "data_parallel",
    "debug",
    "strict_common",
    "strict_item",
    "common_defaults",
    "item_defaults",
    "for_branch_control",
    "set_common",
    "order",
    "default_value",
];

/// Stands in when no operator is needed, since a config must have one.
pub(super) fn idle_operator() -> Value {
    json!({"type_name": "observe_log", "$metadata": {}})
}

/// One way to make a sample smaller. Places are JSON pointers.
enum Step {
    RemoveOperator(String),
    Flatten,
    RemoveKey(String, String),
    RemoveElements(String, std::ops::Range<usize>),
    /// The same position from an operator's input list and output list.
    RemovePair([String; 2], usize),
    Replace(String, Value),
}

/// Takes each step that `keep` accepts, until it accepts none. `keep` gives `None` to end the shrinking early.
pub(super) fn shrink(mut sample: Sample, mut keep: impl FnMut(&Sample) -> Result<Option<bool>>) -> Result<Sample> {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let (mut steps, mut position) = (steps_for(&sample.json), 0);
        while let Some(step) = steps.get(position) {
            let mut smaller = sample.clone();
            let applies = apply(step, &mut smaller.json).is_some() && smaller != sample;
            match if applies { keep(&smaller)? } else { Some(false) } {
                Some(true) => (steps, sample, changed) = (steps_for(&smaller.json), smaller, true),
                Some(false) => position += 1,
                None => return Ok(sample),
            }
        }
    }
    Ok(sample)
}

fn child(place: &str, key: &str) -> String {
    format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The steps that could apply, those that remove most first.
fn steps_for(sample: &Value) -> Vec<Step> {
    let mut plan = Plan { sample, steps: vec![Step::Flatten] };
    let operators = plan.keys(OPERATORS);
    plan.steps.extend(operators.iter().rev().cloned().map(Step::RemoveOperator));
    plan.steps.extend(["resources", "downstream"].map(|key| Step::RemoveKey(String::new(), key.to_owned())));
    plan.elements("/data/items");
    operators.iter().for_each(|name| plan.operator(&child(OPERATORS, name)));
    for list in plan.keys("/config/flow_contract") {
        plan.steps.push(Step::RemoveKey("/config/flow_contract".into(), list.clone()));
        plan.elements(&child("/config/flow_contract", &list));
    }
    plan.keys("/resources").into_iter().for_each(|name| plan.steps.push(Step::RemoveKey("/resources".into(), name)));
    plan.keys("/resources").iter().for_each(|name| plan.inside(&child("/resources", name)));
    ["/data/items", "/data/common", "/downstream/body/items"].into_iter().for_each(|place| plan.inside(place));
    plan.steps
}

struct Plan<'a> {
    sample: &'a Value,
    steps: Vec<Step>,
}

impl Plan<'_> {
    fn keys(&self, place: &str) -> Vec<String> {
        self.sample
            .pointer(place)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .map(|(key, _)| key.clone())
            .collect()
    }

    fn length(&self, place: &str) -> usize {
        self.sample.pointer(place).and_then(Value::as_array).map_or(0, Vec::len)
    }

    /// All of a list, then halves, and so on down to each element.
    fn elements(&mut self, place: &str) {
        let length = self.length(place);
        for size in std::iter::successors(Some(length), |size| Some(size / 2)).take_while(|&size| size > 0) {
            let ranges = (0..length).step_by(size).map(|start| start..length.min(start + size));
            self.steps.extend(ranges.map(|range| Step::RemoveElements(place.to_owned(), range)));
        }
    }

    /// Shrinks what a list or an object holds.
    fn inside(&mut self, place: &str) {
        self.elements(place);
        self.steps.extend(self.keys(place).into_iter().map(|key| Step::RemoveKey(place.to_owned(), key)));
        let indexes = (0..self.length(place)).map(|index| index.to_string());
        indexes.chain(self.keys(place)).for_each(|key| self.value(&child(place, &key)));
    }

    fn value(&mut self, place: &str) {
        let Some(value) = self.sample.pointer(place) else { return };
        let simplest = match value {
            Value::Number(_) | Value::Null | Value::Bool(_) => vec![json!(1), json!(2), json!(0)],
            Value::String(_) => vec![json!("a"), json!("b"), json!(1)],
            _ => Vec::new(),
        };
        // A small whole number is specified wherever any value is.
        let simpler = simplest.into_iter().take_while(|simple| simple != value);
        self.steps.extend(simpler.map(|simple| Step::Replace(place.to_owned(), simple)));
        self.inside(place);
    }

    fn operator(&mut self, place: &str) {
        let operator = &self.sample.pointer(place).cloned().unwrap_or_default();
        let present = OPTIONAL.iter().filter(|key| operator.get(key).is_some());
        self.steps.extend(present.map(|key| Step::RemoveKey(place.to_owned(), (*key).to_owned())));
        let list = |name: &str| format!("{place}/$metadata/{name}");
        if let Some((from, to)) = operator["direction"].as_str().and_then(|direction| direction.split_once("_to_")) {
            let lists = [list(&format!("{from}_input")), list(&format!("{to}_output"))];
            self.steps.extend((0..self.length(&lists[0])).map(|index| Step::RemovePair(lists.clone(), index)));
        }

        // A field stays declared while a param names it, and while its position says what it is for.
        let mut params = operator.clone();
        params["$metadata"].take();
        let (params, positional) = (
            params.to_string(),
            ["transform_copy", "filter_paginate"].contains(&operator["type_name"].as_str().unwrap_or("")),
        );
        for name in self.keys(&format!("{place}/$metadata")) {
            for (index, field) in operator["$metadata"][&name].as_array().into_iter().flatten().enumerate() {
                let (quoted, is_guard) =
                    (field.to_string(), field.as_str().is_some_and(|field| field.starts_with("_if")));
                let is_last = index + 1 == self.length(&list(&name));
                if !params.contains(&quoted[1..quoted.len() - 1])
                    && (is_guard || !positional && (is_last || name.contains("input")))
                {
                    self.steps.push(Step::RemoveElements(list(&name), index..index + 1));
                }
            }
            if self.length(&list(&name)) == 0 {
                self.steps.push(Step::RemoveKey(format!("{place}/$metadata"), name));
            }
        }

        ["items", "set_common", "common_defaults", "item_defaults"]
            .iter()
            .for_each(|key| self.inside(&child(place, key)));
        ["value", "default_value", "top_n"].iter().for_each(|key| self.value(&child(place, key)));
        self.elements(&child(place, "calls"));
        for (index, call) in operator["calls"].as_array().into_iter().flatten().enumerate() {
            match call[0].as_str() {
                Some("set_item") => self.value(&format!("{place}/calls/{index}/3")),
                Some("set_common") => self.value(&format!("{place}/calls/{index}/2")),
                Some("add_item") => self.inside(&format!("{place}/calls/{index}/1")),
                _ => {}
            }
        }
    }
}

/// `None` if the step does not apply.
fn apply(step: &Step, sample: &mut Value) -> Option<()> {
    match step {
        Step::RemoveKey(place, key) => _ = sample.pointer_mut(place)?.as_object_mut()?.shift_remove(key)?,
        Step::RemoveElements(place, range) => _ = sample.pointer_mut(place)?.as_array_mut()?.drain(range.clone()),
        Step::Replace(place, value) => *sample.pointer_mut(place)? = value.clone(),
        Step::RemovePair(lists, index) => {
            for list in lists {
                sample.pointer_mut(list)?.as_array_mut().filter(|list| *index < list.len())?.remove(*index);
            }
        }
        Step::Flatten => {
            sample["config"]["pipeline_config"].as_object_mut()?.shift_remove("pipeline_map")?;
            // The generator lists operators in pipeline order.
            let names: Value = sample.pointer(OPERATORS)?.as_object()?.keys().cloned().collect();
            sample["config"]["pipeline_group"]["main"]["pipeline"] = names;
        }
        Step::RemoveOperator(name) => {
            let operators = sample.pointer_mut(OPERATORS)?.as_object_mut()?;
            if operators.len() == 1 {
                operators[name] = idle_operator();
            } else {
                operators.shift_remove(name);
                forget(&mut sample["config"], name);
            }
        }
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
