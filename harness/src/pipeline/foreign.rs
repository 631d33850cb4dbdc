//! Which operators of a config the reference cannot run as the engine would.

use std::sync::LazyLock;

use pine_reference::{OperatorType, Registry};
use serde_json::Value;

use super::{declared, operators};
use crate::author::lint::ENGINE_KEYS;

const REMOTE: &str = "transform_by_remote_pineapple";

/// The start of a type's name says which of the six types it is.
const PREFIXES: [(&str, OperatorType); 6] = [
    ("recall", OperatorType::Recall),
    ("transform", OperatorType::Transform),
    ("filter", OperatorType::Filter),
    ("merge", OperatorType::Merge),
    ("reorder", OperatorType::Reorder),
    ("observe", OperatorType::Observe),
];

/// An operator that is a team's own, or that reaches a service.
#[derive(Clone, Debug)]
pub(crate) struct Foreign {
    pub name: String,
    pub type_name: String,
    pub kind: OperatorType,
}

impl Foreign {
    pub fn is_remote(&self) -> bool {
        self.type_name == REMOTE
    }

    /// The type of probe that may write what this may.
    pub(super) fn probe(&self) -> String {
        let (prefix, _) = PREFIXES.iter().find(|(_, kind)| *kind == self.kind).expect("each type has a prefix");
        format!("{prefix}_probe")
    }
}

/// In pipeline order. `resources` are the static ones, which take the place of all others (RESOURCE-4).
pub(super) fn find(config: &Value, resources: Option<&Value>) -> Vec<Foreign> {
    static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::builtin);
    let mut found = Vec::new();
    for (name, operator) in operators(config) {
        let type_name = operator["type_name"].as_str().unwrap_or_default();
        let resource = operator["resource_name"].as_str().and_then(|name| config["resource_config"].get(name));
        let reads_a_service = resources.is_none() && resource.is_some_and(|resource| resource["type"] != "static");
        let is_built_in = BUILT_IN.schemas().any(|schema| schema.type_name() == type_name);
        if !is_built_in || type_name == REMOTE || reads_a_service {
            found.push(Foreign {
                name: name.clone(),
                type_name: type_name.to_owned(),
                kind: kind(type_name, operator),
            });
        }
    }
    found
}

fn kind(type_name: &str, operator: &Value) -> OperatorType {
    let named = PREFIXES.iter().find(|(prefix, _)| type_name.split('_').next() == Some(prefix));
    let writes = declared(operator, "common_output").chain(declared(operator, "item_output")).next().is_some();
    match named {
        Some((_, kind)) => *kind,
        None if operator["recall"] == true || operator["additive_writes_row_set"] == true => OperatorType::Recall,
        None if operator["mutates_row_set"] == true => OperatorType::Filter,
        None if writes => OperatorType::Transform,
        None => OperatorType::Observe,
    }
}

/// An operator of another type that is declared as `operator` is, and has none of its params.
pub(super) fn retyped(operator: &Value, type_name: &str) -> Value {
    let mut new = operator.clone();
    new.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| ENGINE_KEYS.contains(&key.as_str())));
    new["type_name"] = type_name.into();
    new
}

/// Takes out every resource that an engine would fetch from somewhere, once no operator needs one.
pub(super) fn forget_services(inputs: &mut Value) {
    if let Some(resources) = inputs["config"].get_mut("resource_config").and_then(Value::as_object_mut) {
        resources.retain(|_, resource| resource["type"] == "static");
        if resources.is_empty() {
            inputs["config"].as_object_mut().map(|keys| keys.shift_remove("resource_config"));
        }
    }
    inputs.as_object_mut().map(|parts| parts.shift_remove("redis"));
}
