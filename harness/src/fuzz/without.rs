//! Takes one trait out of a sample and changes as little else as it can, to learn whether a failure needs that trait.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::edit::{self, OPERATORS, operator_names};
use super::generate::{Sample, child};
use super::traits::{self, DEFAULTS, ODD_NAME, OPTIONS, SESSION};
use super::{script, without_construct};
use crate::judge::Oracle;
use crate::model::Pattern;
use crate::model::config::show_declared;

/// What is left to judge once a pattern has explained a failure of the first `length` operators: those operators
/// without what the pattern needs, what their last script gave to such constructs, and the operators after them.
pub(super) fn rest(whole: &Sample, length: usize, pattern: &Pattern, oracle: &Oracle) -> Vec<Sample> {
    let mut start = edit::prefix(whole, length);
    show_declared(&mut start.json["config"], &["output"]);
    let (last, after) = (operator_names(&start).pop(), edit::after(whole, length, oracle));
    let is_split = after.is_some() || length == whole.operators().count();
    let mut rest = Vec::from_iter(needs(if is_split { &start } else { whole }, pattern, last.as_deref()));
    for construct in pattern.needs.iter().filter_map(|name| name.strip_prefix(traits::SCRIPT)) {
        rest.extend(last.as_ref().and_then(|last| without_construct::showing_operands(&start, construct, last)));
    }
    rest.extend(after);
    rest
}

/// The sample without the first of a pattern's needs that can be taken out. An option is taken from `operator` alone,
/// if that is given.
pub(super) fn needs(sample: &Sample, pattern: &Pattern, operator: Option<&str>) -> Option<Sample> {
    pattern.needs.iter().find_map(|name| one(sample, name, operator))
}

/// `None` if the sample does not have the trait, or it cannot be taken out.
pub(super) fn one(sample: &Sample, name: &str, operator: Option<&str>) -> Option<Sample> {
    let mut changed = sample.clone();
    if name == ODD_NAME {
        let mut names = Vec::from_iter(traits::odd_names(sample));
        // One name may be the start of another.
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        names.iter().zip(0..).for_each(|(odd, number)| rename(&mut changed.json, odd, &format!("f{number}")));
    } else if name == DEFAULTS {
        fill_in_defaults(&mut changed);
    } else if name == SESSION {
        changed.json.as_object_mut()?.shift_remove("session");
    } else if name == script::NIL_RESULT {
        without_construct::without_nil_results(changed.json.pointer_mut(OPERATORS)?.get_mut(operator?)?)?;
    } else if let Some(construct) = name.strip_prefix(traits::SCRIPT) {
        without_construct::take_out(&mut changed, construct, operator);
    } else if OPTIONS.contains(&name) {
        let operators = changed.json.pointer_mut(OPERATORS)?.as_object_mut()?.iter_mut();
        operators.filter(|(own, _)| operator.is_none_or(|only| only == *own)).for_each(|(_, one)| option(one, name));
    } else {
        let mut replaced = HashMap::new();
        changed.each_value_mut(&mut |value| values(value, name, &mut replaced));
    }
    (changed != *sample).then_some(changed)
}

/// Puts each default in the cells that it would stand in for, so that no operator needs one.
fn fill_in_defaults(sample: &mut Sample) {
    let (mut common, mut item) = (Vec::new(), Vec::new());
    let operators = sample.json.pointer_mut(OPERATORS).and_then(Value::as_object_mut).into_iter().flatten();
    for keys in operators.filter_map(|(_, operator)| operator.as_object_mut()) {
        common.extend(keys.shift_remove("common_defaults"));
        item.extend(keys.shift_remove("item_defaults"));
    }
    let fill = |row: &mut Value, defaults: &[Value]| {
        for (field, default) in defaults.iter().filter_map(Value::as_object).flatten() {
            if row.is_object() && row[field].is_null() {
                row[field] = default.clone();
            }
        }
    };
    let recalls = operator_names(sample).into_iter().map(|name| child(OPERATORS, &name));
    for place in sample.request_places().into_iter().chain(recalls) {
        let Some(owner) = sample.json.pointer_mut(&place) else { continue };
        owner.get_mut("common").into_iter().for_each(|row| fill(row, &common));
        owner.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten().for_each(|row| fill(row, &item));
    }
}

fn option(operator: &mut Value, key: &str) {
    let removed = operator.as_object_mut().and_then(|keys| keys.shift_remove(key));
    // A guard that stayed declared would become an input.
    let guards = removed.filter(|_| key == "skip").and_then(|guards| guards.as_array().cloned()).unwrap_or_default();
    let lists = operator.get_mut("$metadata").and_then(Value::as_object_mut).into_iter().flatten();
    lists.filter_map(|(_, list)| list.as_array_mut()).for_each(|list| list.retain(|field| !guards.contains(field)));
}

/// Equal values get equal stand-ins, and different values different ones.
fn values(value: &mut Value, kind: &str, replaced: &mut HashMap<Value, usize>) {
    if traits::of_value(value) == Some(kind) {
        let next = replaced.len();
        let number = *replaced.entry(value.clone()).or_insert(next);
        *value = if value.is_number() || value.is_null() { json!(11 + number) } else { json!(format!("v{number}")) };
    }
    match value {
        Value::Array(list) => list.iter_mut().for_each(|element| values(element, kind, replaced)),
        Value::Object(map) => map.values_mut().for_each(|entry| values(entry, kind, replaced)),
        _ => {}
    }
}

/// In keys and in strings alike, since a script names its fields too.
fn rename(json: &mut Value, from: &str, to: &str) {
    match json {
        Value::String(text) => *text = text.replace(from, to),
        Value::Array(list) => list.iter_mut().for_each(|element| rename(element, from, to)),
        Value::Object(map) => {
            map.values_mut().for_each(|entry| rename(entry, from, to));
            *map = std::mem::take(map).into_iter().map(|(key, entry)| (key.replace(from, to), entry)).collect();
        }
        _ => {}
    }
}
