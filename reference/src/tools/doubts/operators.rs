//! What a config may say of its operators that the specification gives no meaning.

use std::collections::BTreeSet;

use crate::base::operator_type::OperatorType;
use crate::config::document::Config;
use crate::config::operator_config::OperatorConfig;
use crate::data::json;
use crate::data::request::Request;
use crate::data::value::Value;
use crate::operator::registry::Registry;
use crate::run::engine::Engine;
use crate::run::template::bare_marker;
use crate::tools::search::order;

const REDIS_GET: &str = "transform_redis_get";
pub const REDIS_SET: &str = "transform_redis_set";
const REMOTE: &str = "transform_by_remote_pineapple";

fn of(operator: &OperatorConfig, open: &str) -> Option<String> {
    Some(format!("operator {:?}: {open}", operator.name))
}

pub fn in_params(config: &Config) -> Option<String> {
    for operator in &config.operators {
        for (param, value) in &operator.params.0 {
            if is_open(&operator.type_name, param, value) {
                return of(operator, &format!("{value} as {param}"));
            }
        }
        if operator.type_name == REMOTE && sends_two_inputs_under_one_name(operator) {
            return of(operator, "two inputs that are sent under one name");
        }
    }
    None
}

fn is_open(type_name: &str, param: &str, value: &Value) -> bool {
    let is_text = |value: &Value| value.as_str().is_some();
    match (type_name, param) {
        ("reorder_sort", "order")
        | ("transform_normalize", "method")
        | ("merge_dedup", "strategy")
        | ("observe_log", "log_prefix") => *value == Value::Nil,
        ("filter_truncate", "top_n") => value.is_beyond_int64(),
        (REDIS_GET | REDIS_SET, "resource_name" | "key_prefix" | "data_type") | (REMOTE, "host" | "endpoint") => {
            !is_text(value)
        }
        (REDIS_GET | REDIS_SET | REMOTE, "fail_on_error") | (REMOTE, "allow_private") => {
            !matches!(value, Value::Bool(_))
        }
        (REMOTE, "port" | "max_response_size") => value.as_f64().is_none(),
        (REMOTE, "timeout") => value.as_f64().is_none_or(|seconds| seconds <= 0.0),
        (REMOTE, "common_request" | "item_request" | "common_response" | "item_response") => {
            !value.as_list().is_some_and(|names| names.iter().all(is_text))
        }
        _ => false,
    }
}

fn sends_two_inputs_under_one_name(operator: &OperatorConfig) -> bool {
    let lists = &operator.metadata;
    [("common_request", &lists.common_input), ("item_request", &lists.item_input)].iter().any(|(param, inputs)| {
        let names = operator.params.get(param).as_list().unwrap_or_default();
        let mut seen = BTreeSet::new();
        !names.iter().take(inputs.len()).all(|name| seen.insert(name.as_str()))
    })
}

/// What engines use for their own books. `whole` is the config as JSON.
pub fn in_markers(config: &Config, whole: &Value, registry: &Registry) -> Option<String> {
    for operator in &config.operators {
        let mut item_fields = operator.metadata.item_input.iter().chain(&operator.metadata.item_output);
        if config.operators.len() > 1 && item_fields.any(|field| field == "_row_set_") {
            return of(operator, "the order of operators that declare _row_set_");
        }
        // Beside a Recall only a Merge can add rows, and the built-in one does not.
        let is_merge = registry.schema(&operator.type_name).is_some_and(|schema| schema.kind == OperatorType::Merge);
        let recall = whole.get("pipeline_config").get("operators").get(&operator.name).get("recall");
        if is_merge && operator.type_name != "merge_dedup" && *recall == Value::Bool(true) {
            return of(operator, "whether `recall` stamps _source on the rows of a Merge");
        }
    }
    None
}

/// `load` gives the engine, which few configs need.
pub fn in_redis(config: &Config, resources: Option<&str>, load: impl FnOnce() -> Option<Engine>) -> Option<String> {
    let (mut gets, mut sets) = (Vec::new(), Vec::new());
    for (position, operator) in config.operators.iter().enumerate() {
        if ![REDIS_GET, REDIS_SET].contains(&operator.type_name.as_str()) {
            continue;
        }
        let name = operator.params.get("resource_name").as_str()?;
        let is_of_another_type = match resources {
            Some(resources) => json::parse::<Value>(resources).ok()?.as_map()?.contains_key(name),
            None => config.resources.get(name).is_some_and(|(kind, _)| kind != "redis_connection"),
        };
        if is_of_another_type {
            return of(operator, "a resource_name that names a resource of another type");
        }
        if operator.type_name == REDIS_GET {
            gets.push((position, operator));
        } else if matches!(operator.params.get("data_type").as_str(), Some("list" | "set")) {
            sets.push((position, operator));
        }
    }
    if gets.is_empty() || sets.is_empty() {
        return None;
    }
    let engine = load()?;
    for &(get_position, get) in &gets {
        for &(set_position, set) in &sets {
            if may_share_a_key(get, set) && !order::is_fixed(&engine.plan.dag, get_position, set_position) {
                return of(get, &format!("what it sees while {:?} replaces a list or set", set.name));
            }
        }
    }
    None
}

fn may_share_a_key(one: &OperatorConfig, other: &OperatorConfig) -> bool {
    let [one, other] = [one, other].map(|operator| {
        let prefix = operator.params.get("key_prefix").as_str().unwrap_or_default();
        if bare_marker(prefix).is_some() { "" } else { prefix }
    });
    one.starts_with(other) || other.starts_with(one)
}

/// The reference refuses at load an operator that lacks a field for its rows. Others do when they come to a row.
pub fn too_few_fields(name: &str, config: &Config, request: &Request, registry: &Registry) -> Option<String> {
    let mut is_sure_of_rows = !request.items.is_empty();
    for operator in &config.operators {
        if operator.name == name {
            let uses_only_common = ["transform_size", REDIS_GET, REDIS_SET].contains(&operator.type_name.as_str())
                || operator.params.get("direction").as_str() == Some("common_to_common");
            if is_sure_of_rows || uses_only_common {
                return None;
            }
            return of(operator, "whether too few fields are an error when there are no rows");
        }
        if operator.row_set.mutates || registry.schema(&operator.type_name)?.row_set.mutates {
            is_sure_of_rows = false;
        } else if operator.type_name == "recall_static" && operator.skip.is_empty() {
            is_sure_of_rows |= operator.params.get("items").as_list().is_some_and(|items| !items.is_empty());
        }
    }
    None
}
