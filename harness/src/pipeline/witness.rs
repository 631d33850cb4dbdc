//! Makes any engine show what its scripts wrote, so that doubt about one value need not spread to the whole answer.
//!
//! A *witness* is a copy of a Lua operator's outputs into the result. The reference checks each value as far as the
//! specification lets it, adopts it, and judges all that follows exactly. A copy only adds edges to the DAG.

use std::collections::BTreeSet;

use pine_reference::{Row, Witness};
use serde_json::{Value, json};

use super::stand_in;
use crate::judge::{Mismatch, compare};
use crate::model::Symptom;
use crate::model::config::{ADDED, Side, declared, insert_after, operators};

/// Ends the name of a witness.
const SEEN: &str = "::+seen";

/// Gives each script of the user's a witness, unless it has one.
pub(super) fn add(config: &mut Value) {
    let has_none = |name: &str| config["pipeline_config"]["operators"].get(format!("{name}{SEEN}")).is_none();
    let is_script = |operator: &Value| operator["type_name"] == "transform_by_lua" && !stand_in::is_one(operator);
    let scripts = operators(config).filter(|(name, operator)| is_script(operator) && has_none(name));
    for (name, operator) in Vec::from_iter(scripts.map(|(name, operator)| (name.clone(), operator.clone()))) {
        let side = Side::of_script(&operator);
        let fields = BTreeSet::from_iter(declared(&operator, &format!("{side}_output")));
        let copies = Vec::from_iter(fields.iter().map(|field| format!("{name}{ADDED}{field}")));
        let mut copy = json!({"type_name": "transform_copy", "direction": format!("{side}_to_common")});
        // The script may have been skipped, and its outputs be missing.
        copy[format!("{side}_defaults")] = fields.iter().map(|&field| (field, Value::Null)).collect();
        copy["$metadata"] = json!({format!("{side}_input"): fields, "common_output": copies});
        if !fields.is_empty() {
            insert_after(config, &name, &format!("{name}{SEEN}"), copy);
            copies.iter().for_each(|field| Side::Common.field(field).show_in(config));
        }
    }
}

/// What the witnesses of a config show in a result.
pub(super) fn read(config: &Value, output: &pine_reference::Value) -> Witness {
    let mut witness = Witness::default();
    for (name, copy) in operators(config) {
        let Some(script) = name.strip_suffix(SEEN) else { continue };
        let fields = declared(copy, "item_input").chain(declared(copy, "common_input"));
        for (field, shown) in fields.zip(declared(copy, "common_output")) {
            if let Some(written) = output.get("common").as_map().and_then(|common| common.get(shown)) {
                witness.saw(script, field, written.clone());
            }
        }
    }
    witness
}

/// Tells a wrong result in the user's own fields, unless only a witness shows it.
pub(super) fn hide(mismatch: Mismatch) -> Mismatch {
    let without = |side: &pine_reference::Value| {
        let mut output: Row = side.get("output").as_map()?.clone();
        let mut common: Row = output.get("common")?.as_map()?.clone();
        common.retain(|field, _| !field.contains(ADDED));
        output.insert("common".to_owned(), common.into());
        Some(pine_reference::Value::from(output))
    };
    let (Some(expected), Some(actual)) = (without(&mismatch.expected), without(&mismatch.actual)) else {
        return mismatch;
    };
    let differences = compare::differences("", &expected, &actual);
    if differences.is_empty() || mismatch.symptom != Symptom::WrongResult {
        return mismatch;
    }
    let [expected, actual] = [expected, actual].map(|output| pine_reference::Value::map([("output", output)]));
    Mismatch { differences, expected, actual, ..mismatch }
}

/// Whether some script wrote numbers that two results agree on but for their last digits.
pub(super) fn differ_in_last_digits(one: &pine_reference::Value, other: &pine_reference::Value) -> bool {
    let is_same = |a: &_, b: &_| compare::differences("", a, b).is_empty();
    let mut witnesses = one.get("common").as_map().into_iter().flatten().filter(|(field, _)| field.contains(ADDED));
    witnesses.any(|(field, ours)| {
        let theirs = other.get("common").get(field);
        !is_same(ours, theirs) && is_same(ours, &compare::but_for_last_digits(ours, theirs))
    })
}
