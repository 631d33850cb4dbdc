//! One operator of a team's config, in a pipeline of its own. So a failure is its own, and its cost is that of no other.

use std::collections::BTreeSet;

use pine_reference::StorageMode;
use serde_json::value::to_raw_value;
use serde_json::{Map, Value, json};

use super::data::{MARK, fields};
use crate::model::config::{ADDED, Field, Side, declared, insert_after, is_built_in};
use crate::model::{Auditing, Scenario};

const LUA: &str = "transform_by_lua";
/// The guard of the operator that [stamps](Setup::stamps) the rows.
pub(super) const NO_STAMP: &str = "_audit_no_stamp";

#[derive(Clone)]
pub(crate) struct Operator {
    pub name: String,
    /// Its entry in the config, without its guards, sources and shards.
    pub(super) entry: Value,
    pub(super) inputs: Vec<Field>,
    pub(super) outputs: Vec<Field>,
    /// Whether the config gives it a `data_parallel` above 1.
    pub(super) is_sharded: bool,
    /// The rest of its config, and the other keys of a case.
    around: Value,
}

/// One run of an operator: a new process loads it, gives it some requests, and closes it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Setup {
    /// What sets it apart from the run that it is compared with, such as `in 2 shards`.
    pub label: String,
    pub requests: Vec<Value>,
    /// Whether they run at once, and not one after another.
    pub together: bool,
    pub storage: StorageMode,
    pub shards: Option<usize>,
    /// Whether to show snapshots, and each request afterwards.
    pub watched: bool,
    /// Whether a later operator copies the common field [`MARK`] to every row. Go lets it write to the very maps that a
    /// Recall handed over.
    pub stamps: bool,
    pub closes_twice: bool,
    pub audit: Auditing,
    /// Outputs to leave out of the result.
    pub hidden: Vec<Field>,
}

impl Setup {
    pub fn new(label: &str, requests: Vec<Value>) -> Self {
        Self { label: label.to_owned(), requests, ..Self::default() }
    }

    pub fn named(&self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self.clone() }
    }
}

impl Operator {
    /// `surroundings` are `resources` and `redis`, as a case has them.
    pub(super) fn new(config: &Value, name: &str, surroundings: &Map<String, Value>) -> Self {
        let mut entry = config["pipeline_config"]["operators"][name].clone();
        let is_sharded = entry["data_parallel"].as_f64() > Some(1.0);
        let guards = entry["skip"].as_array().cloned().unwrap_or_else(|| vec![entry["skip"].clone()]);
        if let Some(inputs) = entry.pointer_mut("/$metadata/common_input").and_then(Value::as_array_mut) {
            inputs.retain(|field| !guards.contains(field));
        }
        entry
            .pointer_mut("/$metadata")
            .and_then(Value::as_object_mut)
            .map(|lists| lists.shift_remove("common_input_skip"));
        if let Some(keys) = entry.as_object_mut() {
            keys.retain(|key, _| !["skip", "sources", "data_parallel", "debug"].contains(&key.as_str()));
        }
        let templated = declared(&entry, "common_input_template").map(|name| Side::Common.field(name));
        let inputs = Field::all(&entry, "input").into_iter().chain(templated).collect();

        let is_kept = |key: &&String| {
            !["pipeline_config", "pipeline_group", "flow_contract", "storage_mode", "debug"].contains(&key.as_str())
        };
        let mut around = Value::from(surroundings.clone());
        around["config"] = config
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| is_kept(key))
            .map(|(key, part)| (key, part.clone()))
            .collect();
        let mut operator =
            Self { name: name.to_owned(), inputs, outputs: Field::all(&entry, "output"), entry, is_sharded, around };
        // A team's own operator may ask for a resource that none of its params names.
        if operator.is_built_in()
            && let Some(resources) =
                operator.around.pointer_mut("/config/resource_config").and_then(Value::as_object_mut)
        {
            resources.retain(|name, _| operator.entry["resource_name"] == **name);
        }
        operator
    }

    pub fn type_name(&self) -> &str {
        self.entry["type_name"].as_str().unwrap_or_default()
    }

    pub(super) fn is_built_in(&self) -> bool {
        is_built_in(self.type_name())
    }

    pub(super) fn is_lua(&self) -> bool {
        self.type_name() == LUA
    }

    /// Whether its code is the team's.
    pub fn is_own(&self) -> bool {
        self.is_lua() || !self.is_built_in()
    }

    /// One that does nothing, among the same resources.
    pub(super) fn idle(&self) -> Self {
        let entry = json!({"type_name": "filter_truncate", "top_n": 1, "$metadata": {}});
        Self { entry, inputs: Vec::new(), outputs: Vec::new(), ..self.clone() }
    }

    /// The result shows its outputs, and all that is in these requests.
    pub(super) fn scenario(&self, setup: &Setup, requests: &[Value]) -> Scenario {
        let (mut case, mut entry) = (self.around.clone(), self.entry.clone());
        if let Some(shards) = setup.shards {
            entry["data_parallel"] = shards.into();
        }
        if setup.watched {
            entry["debug"] = true.into();
        }
        let mut shown =
            BTreeSet::from_iter(self.inputs.iter().chain(&self.outputs).cloned().chain([Side::Item.field(MARK)]));
        shown.extend(requests.iter().flat_map(fields));
        let shown = |side| {
            Value::from_iter(
                shown
                    .iter()
                    .filter(|field| field.side == side && !setup.hidden.contains(field))
                    .map(|field| &*field.name),
            )
        };
        case["config"]["pipeline_config"] = json!({"operators": {&self.name: entry}});
        case["config"]["pipeline_group"] = json!({"main": {"pipeline": [self.name]}});
        if setup.stamps {
            let stamp = json!({"type_name": "transform_copy", "direction": "common_to_item", "skip": [NO_STAMP],
                "$metadata": {"common_input": [MARK, NO_STAMP], "item_output": [MARK]}});
            insert_after(&mut case["config"], &self.name, &format!("{}{ADDED}stamp", self.name), stamp);
        }
        case["config"]["flow_contract"] =
            json!({"common_output": shown(Side::Common), "item_output": shown(Side::Item)});

        let raw = |requests: &[Value]| requests.iter().filter_map(|request| to_raw_value(request).ok()).collect();
        let own = if setup.together { 0 } else { requests.len() - 1 };
        case["data"] = requests[own].clone();
        let mut scenario = Scenario::of_json(&case);
        (scenario.session.before, scenario.session.beside) = (raw(&requests[..own]), raw(&requests[own + 1..]));
        scenario.session.closes = setup.closes_twice.then_some(2);
        scenario
    }
}
