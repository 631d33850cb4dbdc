//! Makes a failing sample small.
//!
//! Every step removes something or makes a value simpler. None connects an operator to another field,
//! so a shrunk sample stays as clear of unspecified behaviour as the generator made it.

use anyhow::Result;
use serde_json::{Value, json};

use super::edit::{Edit, OPERATORS};
use super::generate::{Sample, child};
use super::{script, traits, without};
use crate::judge::Oracle;

/// The most parts that a list is cut into.
const MOST_PARTS: usize = 32;

/// Keys that a config works without, beside the compiler's remarks.
const SETTINGS: &[&str] = &["log_prefix", "debug"];

/// Keys that an operator works without.
const OPTIONAL: &[&str] = &[
    "$code_info",
    "recall",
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

/// Takes each step that `keep` accepts, until it accepts none. `keep` gives `None` to end the shrinking early.
pub(super) fn shrink(
    mut sample: Sample,
    oracle: &Oracle,
    mut keep: impl FnMut(&Sample) -> Result<Option<bool>>,
) -> Result<Sample> {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let (mut steps, mut position) = (steps_for(&sample), 0);
        while let Some(step) = steps.get(position) {
            let mut smaller = sample.clone();
            let applies = step.apply(&mut smaller, oracle).is_some() && smaller != sample;
            match if applies { keep(&smaller)? } else { Some(false) } {
                Some(true) => (steps, sample, changed) = (steps_for(&smaller), smaller, true),
                Some(false) => position += 1,
                None => return Ok(sample),
            }
        }
    }
    Ok(sample)
}

/// The steps that could apply, those that remove most first.
fn steps_for(whole: &Sample) -> Vec<Edit> {
    let sample = &whole.json;
    let mut plan = Plan { sample, steps: vec![Edit::Flatten] };
    let operators = plan.keys(OPERATORS);
    plan.steps.extend(operators.iter().rev().cloned().map(Edit::RemoveOperator));
    plan.steps.push(Edit::InlineFirst);
    plan.steps.extend(operators.iter().cloned().map(Edit::Neutralize));
    // A trait that is left at the end counts as evidence, so each must have been tried.
    let plainer =
        traits::telling_outside_scripts(whole).into_iter().filter_map(|name| without::one(whole, &name, None));
    plan.steps.extend(plainer.map(Edit::Become));
    plan.steps.extend(["resources", "downstream"].map(|key| Edit::RemoveKey(String::new(), key.to_owned())));
    let settings = plan.keys("/config").into_iter().filter(|key| key.starts_with('_') || SETTINGS.contains(&&**key));
    plan.steps.extend(settings.map(|key| Edit::RemoveKey("/config".into(), key)));
    let projected =
        sample["config"]["flow_contract"].as_object().into_iter().flatten().filter_map(|(_, list)| list.as_array());
    let mentioned = sample.pointer(OPERATORS).map(Value::to_string).unwrap_or_default();
    let unused: Vec<Value> =
        projected.flatten().filter(|field| !mentioned.contains(&field.to_string())).cloned().collect();
    plan.steps.push(Edit::RemoveFields(unused.clone()));
    plan.steps.extend(unused.into_iter().map(|field| Edit::RemoveFields(vec![field])));
    ["/session/before", "/session/beside"].into_iter().for_each(|place| plan.elements(place));
    let requests = whole.request_places();
    requests.iter().for_each(|request| plan.elements(&child(request, "items")));
    operators.iter().for_each(|name| plan.operator(&child(OPERATORS, name)));
    plan.steps.extend(script::smaller(whole));
    for list in plan.keys("/config/flow_contract") {
        plan.steps.push(Edit::RemoveKey("/config/flow_contract".into(), list.clone()));
        plan.elements(&child("/config/flow_contract", &list));
    }
    plan.keys("/resources").into_iter().for_each(|name| plan.steps.push(Edit::RemoveKey("/resources".into(), name)));
    plan.keys("/resources").iter().for_each(|name| plan.inside(&child("/resources", name)));
    for request in &requests {
        ["items", "common"].iter().for_each(|part| plan.inside(&child(request, part)));
    }
    plan.inside("/downstream/body/items");
    plan.steps
}

struct Plan<'a> {
    sample: &'a Value,
    steps: Vec<Edit>,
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

    /// All of a list, then halves, and so on down to each element or, in a long list, to a small share of it.
    fn elements(&mut self, place: &str) {
        let length = self.length(place);
        for size in
            std::iter::successors(Some(length), |size| Some(size / 2)).take_while(|&size| size > length / MOST_PARTS)
        {
            let ranges = (0..length).step_by(size).map(|start| start..length.min(start + size));
            self.steps.extend(ranges.map(|range| Edit::RemoveElements(place.to_owned(), range)));
        }
    }

    /// Shrinks what a list or an object holds.
    fn inside(&mut self, place: &str) {
        self.elements(place);
        self.steps.extend(self.keys(place).into_iter().map(|key| Edit::RemoveKey(place.to_owned(), key)));
        // Where many rows are needed, it is their number that matters.
        let indexes =
            (0..self.length(place)).filter(|_| self.length(place) <= MOST_PARTS).map(|index| index.to_string());
        let indexes = Vec::from_iter(indexes).into_iter();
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
        self.steps.extend(simpler.map(|simple| Edit::Replace(place.to_owned(), simple)));
        self.inside(place);
    }

    fn operator(&mut self, place: &str) {
        let operator = &self.sample.pointer(place).cloned().unwrap_or_default();
        let present = OPTIONAL.iter().filter(|key| operator.get(key).is_some());
        self.steps.extend(present.map(|key| Edit::RemoveKey(place.to_owned(), (*key).to_owned())));
        let list = |name: &str| format!("{place}/$metadata/{name}");
        if let Some((from, to)) = operator["direction"].as_str().and_then(|direction| direction.split_once("_to_")) {
            let lists = [list(&format!("{from}_input")), list(&format!("{to}_output"))];
            self.steps.extend((0..self.length(&lists[0])).map(|index| Edit::RemovePair(lists.clone(), index)));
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
                    self.steps.push(Edit::RemoveElements(list(&name), index..index + 1));
                }
            }
            if self.length(&list(&name)) == 0 {
                self.steps.push(Edit::RemoveKey(format!("{place}/$metadata"), name));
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
