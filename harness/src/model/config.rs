//! The parts of a config that the harness reads and changes: its operators, their fields, and their order.

use std::fmt;
use std::sync::LazyLock;

use pine_reference::{OperatorType, Registry};
use serde::Serialize;
use serde_json::{Value, json};

use crate::support::layout::Node;

/// Stands between the name of a user's operator and the rest of a name that the harness adds for it. Apple's names
/// for the operators of a sub-flow have a plain `::`.
pub(crate) const ADDED: &str = "::+";

/// The keys of an operator that are the engine's, and no params.
pub(crate) const ENGINE_KEYS: [&str; 16] = [
    "type_name",
    "$metadata",
    "$code_info",
    "skip",
    "recall",
    "sources",
    "debug",
    "consumes_row_set",
    "mutates_row_set",
    "additive_writes_row_set",
    "common_defaults",
    "item_defaults",
    "strict_common",
    "strict_item",
    "for_branch_control",
    "data_parallel",
];

/// The start of a type's name says which of the six types it is.
pub(crate) const PREFIXES: [(&str, OperatorType); 6] = [
    ("recall", OperatorType::Recall),
    ("transform", OperatorType::Transform),
    ("filter", OperatorType::Filter),
    ("merge", OperatorType::Merge),
    ("reorder", OperatorType::Reorder),
    ("observe", OperatorType::Observe),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Common,
    Item,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field {
    pub side: Side,
    pub name: String,
}

/// The operators of a config, by name.
pub(crate) fn operators(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    config["pipeline_config"]["operators"].as_object().into_iter().flatten()
}

/// The fields in one of an operator's lists, such as `item_input`.
pub(crate) fn declared<'a>(operator: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    operator["$metadata"][list].as_array().into_iter().flatten().filter_map(Value::as_str)
}

static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::builtin);

pub(crate) fn is_built_in(type_name: &str) -> bool {
    BUILT_IN.schemas().any(|schema| schema.type_name() == type_name)
}

/// Whether the reference has an operator's type, and every param that it is given.
pub(crate) fn is_all_built_in(operator: &Value) -> bool {
    let schema = BUILT_IN.schemas().find(|schema| operator["type_name"] == schema.type_name());
    let keys = operator.as_object().into_iter().flat_map(|keys| keys.keys());
    let mut params = keys.filter(|key| !ENGINE_KEYS.contains(&key.as_str()));
    schema.is_some_and(|schema| params.all(|key| schema.params().any(|param| param == key)))
}

/// By its type's name, or else by its markers and outputs.
pub(crate) fn kind(operator: &Value) -> OperatorType {
    let first_word = operator["type_name"].as_str().and_then(|name| name.split('_').next());
    match PREFIXES.iter().find(|(prefix, _)| first_word == Some(prefix)) {
        Some((_, kind)) => *kind,
        None if operator["recall"] == true || operator["additive_writes_row_set"] == true => OperatorType::Recall,
        None if operator["mutates_row_set"] == true => OperatorType::Filter,
        None if Field::all(operator, "output").is_empty() => OperatorType::Observe,
        None => OperatorType::Transform,
    }
}

/// The name of the user's operator that this one is, or was added for.
pub(crate) fn users_name(name: &str) -> &str {
    name.rsplit_once(ADDED).map_or(name, |(own, _)| own)
}

/// Adds an operator to a config, straight after another in the pipeline.
pub(crate) fn insert_after(config: &mut Value, earlier: &str, name: &str, operator: Value) {
    if let Some(all) = config["pipeline_config"]["operators"].as_object_mut() {
        let position = all.keys().position(|other| other == earlier).map_or(all.len(), |position| position + 1);
        all.shift_insert(position, name.to_owned(), operator);
    }
    for flows in ["/pipeline_config/pipeline_map", "/pipeline_group"] {
        let flows = config.pointer_mut(flows).and_then(Value::as_object_mut).into_iter().flatten();
        for names in flows.filter_map(|(_, flow)| flow.get_mut("pipeline")?.as_array_mut()) {
            if let Some(position) = names.iter().position(|other| other == earlier) {
                names.insert(position + 1, json!(name));
            }
        }
    }
}

/// The config in which each operator of a group names the one before it in `sources`. All else keeps its spelling.
pub(crate) fn pinned(config: &str, groups: &[Vec<String>]) -> serde_json::Result<String> {
    let pairs = groups.iter().flat_map(|group| group.windows(2));
    let links = Vec::from_iter(pairs.map(|pair| (&pair[1], json!(pair[0]).to_string())));
    let mut config = Node::of_valid(config)?;
    for (name, source) in &links {
        let operators = config.entry("pipeline_config").and_then(|part| part.entry("operators"));
        let Some(operator) = operators.and_then(|operators| operators.entry(name)) else { continue };
        match (operator.entry("sources"), Node::Scalar(source)) {
            (Some(Node::List(sources)), source) => sources.push(source),
            (Some(null), source) => *null = Node::List(vec![source]),
            (None, source) => operator.push("sources", Node::List(vec![source])),
        }
    }
    Ok(config.inline())
}

/// Puts in the result every field that an operator declares in one of these lists, `input` and `output`.
pub(crate) fn show_declared(config: &mut Value, lists: &[&str]) {
    let fields = operators(config).flat_map(|(_, operator)| lists.iter().flat_map(|list| Field::all(operator, list)));
    for field in Vec::from_iter(fields.filter(|field| !field.name.contains(ADDED))) {
        field.show_in(config);
    }
}

impl Side {
    pub const ALL: [Side; 2] = [Side::Common, Side::Item];

    /// The side that a Lua operator writes. Apple gives both of its function params, and leaves one empty.
    pub fn of_script(operator: &Value) -> Self {
        let is_for_items = operator["function_for_item"].as_str().is_some_and(|function| !function.is_empty());
        if is_for_items { Side::Item } else { Side::Common }
    }

    /// Such as `item_input`, for `input`.
    pub fn key(self, suffix: &str) -> String {
        format!("{self}_{suffix}")
    }

    /// The fields that an operator declares on this side. `list` is `input` or `output`.
    pub fn fields<'a>(self, operator: &'a Value, list: &str) -> impl Iterator<Item = Field> + use<'a> {
        declared(operator, &format!("{self}_{list}")).map(move |name| self.field(name))
    }

    pub fn field(self, name: &str) -> Field {
        Field { side: self, name: name.to_owned() }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl Field {
    /// All that an operator declares on both sides. `list` is `input` or `output`.
    pub fn all(operator: &Value, list: &str) -> Vec<Field> {
        Side::ALL.iter().flat_map(|side| side.fields(operator, list)).collect()
    }

    /// Makes it an output of the config's flow contract.
    pub fn show_in(&self, config: &mut Value) {
        let shown = &mut config["flow_contract"][format!("{}_output", self.side)];
        let mut list = shown.as_array().cloned().unwrap_or_default();
        if !list.iter().any(|other| *other == self.name) {
            list.push(self.name.as_str().into());
        }
        *shown = list.into();
    }
}
