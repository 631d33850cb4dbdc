//! Keys of a config or a request that engines read in different ways.

use crate::data::value::Value;

const STAMPS: [&str; 2] = ["_PINEAPPLE_VERSION", "_PINEAPPLE_CREATE_TIME"];

// The keys of the specification's tables, with spaces between them.
const TOP: &str = "pipeline_config pipeline_group flow_contract storage_mode resource_config debug log_prefix \
    _PINEAPPLE_VERSION _PINEAPPLE_CREATE_TIME";
const FIELD_LISTS: &str = "common_input common_output item_input item_output";
const OPERATOR: &str = "type_name $metadata common_defaults item_defaults strict_common strict_item skip sources \
    consumes_row_set mutates_row_set additive_writes_row_set data_parallel debug for_branch_control recall $code_info";

pub fn in_config(config: &Value) -> Option<String> {
    for stamp in STAMPS {
        if !matches!(config.get(stamp), Value::Nil | Value::Str(_)) {
            return Some(format!("a {stamp} that is not a string"));
        }
    }
    let pipeline_config = config.get("pipeline_config");
    let mut objects =
        vec![(config, TOP), (pipeline_config, "operators pipeline_map"), (config.get("flow_contract"), FIELD_LISTS)];
    for flow in members(config.get("pipeline_group")).chain(members(pipeline_config.get("pipeline_map"))) {
        objects.push((flow, "pipeline"));
    }
    for resource in members(config.get("resource_config")) {
        objects.push((resource, "type interval params"));
    }
    for operator in members(pipeline_config.get("operators")) {
        let lists = operator.get("$metadata");
        objects.extend([
            (operator, OPERATOR),
            (lists, FIELD_LISTS),
            (lists, "common_input_skip common_input_template"),
        ]);
    }
    objects.into_iter().find_map(|(object, keys)| in_another_case(object, keys).or_else(|| null_name(object, keys)))
}

pub fn in_request(request: &Value, config: &str) -> Option<String> {
    const ASKS_FOR_A_TRACE: &str = "_return_trace";
    let asks = request.get("common").as_map().is_some_and(|common| common.contains_key(ASKS_FOR_A_TRACE));
    if asks && config.contains(ASKS_FOR_A_TRACE) {
        return Some(format!("whether operators see {ASKS_FOR_A_TRACE}"));
    }
    in_another_case(request, "common items")
}

fn members(object: &Value) -> impl Iterator<Item = &Value> {
    object.as_map().into_iter().flat_map(|members| members.values())
}

fn in_another_case(object: &Value, keys: &str) -> Option<String> {
    // By way of upper case, since Go takes a long s for an s.
    let folded = |key: &str| key.to_uppercase().to_lowercase();
    for given in object.as_map()?.keys() {
        if keys.split(' ').any(|key| key == given) {
            continue;
        }
        let given_folded = folded(given);
        if let Some(key) = keys.split(' ').find(|key| key.eq_ignore_ascii_case(&given_folded)) {
            return Some(format!("whether the key {given:?} is read as {key:?}"));
        }
    }
    None
}

fn null_name(object: &Value, keys: &str) -> Option<String> {
    let key = keys.split(' ').find(|key| object.get(key).as_list().is_some_and(|names| names.contains(&Value::Nil)))?;
    Some(format!("null inside the list {key:?}"))
}
