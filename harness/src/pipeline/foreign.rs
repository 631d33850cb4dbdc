//! Which operators of a config the reference cannot run as the engine would.

use pine_reference::OperatorType;
use serde_json::Value;

use crate::model::config::{ENGINE_KEYS, PREFIXES, is_all_built_in, kind, operators};

const REMOTE: &str = "transform_by_remote_pineapple";
/// A `top_n` that keeps every row.
pub(super) const ALL_ROWS: i32 = i32::MAX;

/// An operator that is a team's own, that has a param of theirs, or that reaches a service.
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
    let mut found = Vec::new();
    for (name, operator) in operators(config) {
        let type_name = operator["type_name"].as_str().unwrap_or_default();
        let resource = operator["resource_name"].as_str().and_then(|name| config["resource_config"].get(name));
        let reads_a_service = resources.is_none() && resource.is_some_and(|resource| resource["type"] != "static");
        if !is_all_built_in(operator) || type_name == REMOTE || reads_a_service {
            found.push(Foreign { name: name.clone(), type_name: type_name.to_owned(), kind: kind(operator) });
        }
    }
    found
}

pub(super) fn with(mut operator: Value, param: &str, value: Value) -> Value {
    operator[param] = value;
    operator
}

/// An operator of another type that is declared as `operator` is, and has none of its params.
pub(super) fn retyped(operator: &Value, type_name: &str) -> Value {
    let mut new = operator.clone();
    new.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| ENGINE_KEYS.contains(&key.as_str())));
    new["type_name"] = type_name.into();
    new
}

/// Takes out every resource that an engine would fetch from somewhere, once no operator needs one.
pub(super) fn forget_services(config: &mut Value) {
    if let Some(resources) = config.get_mut("resource_config").and_then(Value::as_object_mut) {
        resources.retain(|_, resource| resource["type"] == "static");
        if resources.is_empty() {
            config.as_object_mut().map(|keys| keys.shift_remove("resource_config"));
        }
    }
}
