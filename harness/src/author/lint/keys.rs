//! Names in a config that no engine knows. Engines ignore most of these without a word.

use pine_reference::{ProbeLog, Registry, Sandbox, Schema, Value};

use super::finding::Finding;
use super::walk::{entries, operators};
use crate::model::config::ENGINE_KEYS;
use crate::model::needs::is_probe;
use crate::support::files::suggestion;

pub(super) const ROOT: [&str; 7] =
    ["pipeline_config", "pipeline_group", "flow_contract", "resource_config", "storage_mode", "log_prefix", "debug"];
const LISTS: [&str; 6] =
    ["common_input", "common_output", "item_input", "item_output", "common_input_skip", "common_input_template"];
/// A name this few edits from a built-in type, with none but that type's params, is taken for a slip. Any other is a
/// team's own operator.
const SLIP: usize = 2;

/// The built-in operators and the probes.
pub(super) fn registry(sandbox: &Sandbox) -> Registry {
    let mut registry = Registry::builtin_in(sandbox);
    pine_reference::redis::register(&mut registry, Default::default());
    ProbeLog::default().register(&mut registry);
    registry
}

pub(super) fn unknown(config: &Value, own_types: &[String]) -> Vec<Finding> {
    let mut findings = ignored("the config", config, &ROOT);
    findings.extend(ignored("flow_contract", config.get("flow_contract"), &LISTS[..4]));
    findings.extend(ignored("pipeline_config", config.get("pipeline_config"), &["operators", "pipeline_map"]));
    let parts: [(&str, &Value, &[&str]); 3] = [
        ("pipeline_group", config.get("pipeline_group"), &["pipeline"]),
        ("pipeline_map", config.get("pipeline_config").get("pipeline_map"), &["pipeline"]),
        ("resource_config", config.get("resource_config"), &["type", "interval", "params"]),
    ];
    for (part, named, known) in parts {
        findings.extend(entries(named).flat_map(|(name, entry)| ignored(&format!("{part} {name:?}"), entry, known)));
    }
    if let Some(mode) = config.get("storage_mode").as_str().filter(|mode| !["", "row", "column"].contains(mode)) {
        let like = suggestion(mode, ["row", "column"]);
        findings.push(Finding::error(format!("storage_mode {mode:?} is neither row nor column{like}")));
    }
    let registry = registry(&Sandbox::default());
    for (name, operator) in operators(config) {
        let place = format!("operator {name:?}");
        findings.extend(ignored(&format!("{place}: $metadata"), operator.get("$metadata"), &LISTS));
        findings.extend(params(&place, operator, &registry, own_types));
        findings.extend(undeclared(&place, operator));
    }
    findings
}

/// Only a test has any business with these.
pub(super) fn test_only(config: &Value) -> Vec<Finding> {
    let finding = |(name, operator): (&String, &Value)| {
        let type_name = operator.get("type_name").as_str()?;
        let purpose = match type_name {
            "transform_bench_cpu" | "transform_bench_sleep" => "is only for benchmarks",
            _ if is_probe(type_name) => "is only for tests, and no released engine has it",
            _ => return None,
        };
        Some(Finding::warning(format!("operator {name:?}: the type {type_name:?} {purpose}")))
    };
    operators(config).filter_map(finding).collect()
}

/// A request without `items` is valid, so a misspelling of it runs on no rows. Still, that may be meant.
pub(super) fn in_request(request: &Value) -> Vec<Finding> {
    let findings = ignored("the request", request, &["common", "items"]);
    findings.into_iter().map(|finding| Finding::warning(finding.message)).collect()
}

/// A key that is like a known one is an error. One that starts with `_` or `$` is a remark, or the compiler's.
fn ignored(place: &str, object: &Value, known: &[&str]) -> Vec<Finding> {
    let unknown = entries(object).filter(|(key, _)| !known.contains(&key.as_str()) && !key.starts_with(['_', '$']));
    let finding = |(key, _): (&String, _)| {
        let like = suggestion(key, known.iter().copied());
        let message = format!("{place} has the key {key:?}, which engines ignore{like}");
        if like.is_empty() { Finding::warning(message) } else { Finding::error(message) }
    };
    unknown.map(finding).collect()
}

fn params(place: &str, operator: &Value, registry: &Registry, own_types: &[String]) -> Vec<Finding> {
    let keys = || entries(operator).map(|(key, _)| key.as_str()).filter(|key| !ENGINE_KEYS.contains(key));
    let unknown = |key: &str, like: String| Finding::error(format!("{place} has the unknown param {key:?}{like}"));
    let type_name = operator.get("type_name").as_str();
    if let Some(schema) = registry.schemas().find(|schema| Some(schema.type_name()) == type_name) {
        let keys = keys().filter(|key| !schema.params().any(|param| param == *key));
        return keys.map(|key| unknown(key, suggestion(key, schema.params().chain(ENGINE_KEYS)))).collect();
    }
    let is_slip = |name: &str, known: &str| strsim::damerau_levenshtein(&name.to_lowercase(), known) <= SLIP;
    let is_meant = |schema: &&Schema| {
        let (known, has_param) = (schema.type_name(), |key: &str| schema.params().any(|param| param == key));
        let is_near = type_name.is_some_and(|name| is_slip(name, known) && !own_types.iter().any(|own| own == name));
        is_near && !is_probe(known) && keys().all(has_param)
    };
    let of_type = registry.schemas().find(is_meant).zip(type_name).map(|(schema, name)| {
        let known = schema.type_name();
        Finding::error(format!(
            "{place} has the unknown type {name:?}; did you mean {known:?}? If it is your own, say so with --own-type"
        ))
    });
    // Short words are too often within two edits of each other.
    let slips = keys().filter_map(|key| {
        let known = ENGINE_KEYS.iter().find(|known| known.len() > 4 * SLIP && is_slip(key, known))?;
        Some(Finding::warning(format!("{place} has the param {key:?}; did you mean {known:?}?")))
    });
    of_type.into_iter().chain(slips).collect()
}

/// Defaults and strictness have no effect on a field that is no input.
fn undeclared(place: &str, operator: &Value) -> Vec<Finding> {
    fn strings(list: &Value) -> impl Iterator<Item = &str> {
        list.as_list().into_iter().flatten().filter_map(Value::as_str)
    }
    let mut findings = Vec::new();
    for side in ["common", "item"] {
        let inputs = || strings(operator.get("$metadata").get(&format!("{side}_input")));
        let (defaults, strict) = (format!("{side}_defaults"), format!("strict_{side}"));
        let defaulted = entries(operator.get(&defaults)).map(|(field, _)| (&defaults, field.as_str()));
        for (key, field) in defaulted.chain(strings(operator.get(&strict)).map(|field| (&strict, field))) {
            if !inputs().any(|input| input == field) {
                let like = suggestion(field, inputs());
                findings.push(Finding::warning(format!(
                    "{place}: {key} has {field:?}, which is not in {side}_input{like}"
                )));
            }
        }
    }
    findings
}

/// The first operator type that the reference lacks, or param that it lacks and that looks like no misspelling.
pub(super) fn of_the_teams_own(config: &str) -> Option<String> {
    let (config, registry) = (pine_reference::json::parse::<Value>(config).ok()?, registry(&Sandbox::default()));
    operators(&config).find_map(|(_, operator)| {
        let type_name = operator.get("type_name").as_str()?;
        let Some(schema) = registry.schemas().find(|schema| schema.type_name() == type_name) else {
            return Some(format!("operator type {type_name:?}"));
        };
        let known = || schema.params().chain(ENGINE_KEYS);
        let is_new = |key: &&String| known().all(|name| name != *key) && suggestion(key, known()).is_empty();
        entries(operator).map(|(key, _)| key).find(is_new).map(|key| format!("param {key:?} of {type_name}"))
    })
}
