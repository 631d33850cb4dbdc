//! A config on its own: whether it loads, whether it would compile, and what the profiles make of it.

use std::time::Duration;

use pine_reference::config::{Config, OperatorConfig, compile};
use pine_reference::error::RegistryError;
use pine_reference::{
    Context, Engine, Error, Operator, OperatorError, OperatorInput, OperatorOutput, OperatorType, Profile, Row,
    Sandbox, Schema, Shortfall, Value,
};

use super::finding::{Finding, Rules};
use super::walk::{entries, operators};
use super::{keys, lua, types};
use crate::engine::TimeLimit;
use crate::model::config::ENGINE_KEYS;

pub(super) fn check(text: &str, config: &Value, rules: &Rules) -> Vec<Finding> {
    let (only, timeout) = (rules.only, rules.oracle.timeout);
    let mut findings = [keys::unknown(config, rules.own_types), keys::test_only(config)].concat();
    // Every config that loads under strict loads under nullable too.
    let profile = only.unwrap_or(Profile::NULLABLE);
    findings.extend(load_error(text, config, profile, timeout));
    findings.extend(compile_rules(text));
    findings.extend(types::mixed(config, &[]));
    findings.extend(lua::known_defects(config));
    if let (None, Ok(parsed)) = (only, Config::parse(text, profile)) {
        findings.extend(parsed.operators.iter().flat_map(profile_differences));
    }
    findings
}

pub(super) fn compile_rules(text: &str) -> Vec<Finding> {
    let breaches = Config::parse(text, Profile::NULLABLE).map(|config| compile::check(&config)).unwrap_or_default();
    breaches.iter().map(|breach| Finding::error(format!("the compiler would refuse this: {breach}"))).collect()
}

/// Takes the place of an operator that the reference lacks, so that the rest of the config is still loaded.
struct Absent;

impl Operator for Absent {
    fn execute(&self, _: &Context, _: &OperatorInput, _: &mut OperatorOutput) -> Result<(), OperatorError> {
        Ok(())
    }
}

/// Why every engine would refuse a config, whatever its own operators are.
pub(crate) fn refusal(text: &str, profile: Profile, timeout: Duration) -> Option<Error> {
    load(text, &pine_reference::json::parse(text).ok()?, profile, timeout).filter(|error| error.shortfall().is_none())
}

fn load(text: &str, config: &Value, profile: Profile, timeout: Duration) -> Option<Error> {
    let mut registry = keys::registry(&Sandbox::default().with_stop(TimeLimit::from_now(Some(timeout)).stop()));
    let known: Vec<String> = registry.schemas().map(|schema| schema.type_name().to_owned()).collect();
    let mut absent = std::collections::BTreeMap::<&str, Vec<&String>>::new();
    for (_, operator) in operators(config) {
        let type_name = operator.get("type_name").as_str().unwrap_or_default();
        if !known.iter().any(|known| known == type_name) {
            absent.entry(type_name).or_default().extend(entries(operator).map(|(key, _)| key));
        }
    }
    for (type_name, params) in absent {
        let schema = Schema::new(type_name, OperatorType::Transform).concurrent_safe();
        let schema = params.into_iter().fold(schema, |schema, param| schema.optional(param).templatable(param));
        registry.register(schema, |_| Ok(Absent));
    }
    // To load this one would only show that the reference may contact no host.
    let remote = registry.schemas().find(|schema| schema.type_name() == "transform_by_remote_pineapple")?.clone();
    registry.register(remote, |_| Ok(Absent));
    Engine::load(text, &registry, profile).err()
}

fn load_error(text: &str, config: &Value, profile: Profile, timeout: Duration) -> Option<Finding> {
    match load(text, config, profile, timeout)? {
        // That has been reported, with a suggestion.
        Error::Registry { cause: RegistryError::UnknownParam { param, .. }, .. } if !ENGINE_KEYS.contains(&&*param) => {
            None
        }
        error => match error.shortfall() {
            None => Some(Finding::error(format!("it does not load: {error}"))),
            // Such as a resource of a type that only the real engines have.
            Some(Shortfall::Unsupported(_)) => None,
            Some(shortfall) => {
                Some(Finding::warning(format!("the reference cannot tell whether it loads: {shortfall}")))
            }
        },
    }
}

fn profile_differences(operator: &OperatorConfig) -> Vec<Finding> {
    let hidden = [&operator.skip, &operator.common_input_skip, &operator.common_input_template];
    let common = operator.metadata.common_input.iter().filter(|field| !hidden.iter().any(|list| list.contains(field)));
    let sides: [(&str, Vec<&String>, &Row, &[String]); 2] = [
        ("common", common.collect(), &operator.common_defaults, &operator.strict_common),
        ("item", operator.metadata.item_input.iter().collect(), &operator.item_defaults, &operator.strict_item),
    ];
    let mut messages = Vec::new();
    for (side, mut fields, defaults, strict) in sides {
        fields.retain(|field| !defaults.contains_key(*field) && !strict.contains(field));
        if !fields.is_empty() {
            messages.push(format!(
                "a nil in {side}_input {fields:?} is an error under strict, and reaches the operator under nullable; \
                 {side}_defaults makes them agree, and strict_{side} keeps the error"
            ));
        }
        if !strict.is_empty() {
            messages.push(format!("strict_{side} does not load under strict"));
        }
    }
    if operator.type_name == "recall_static" && entries(operator.params.get("set_common")).next().is_some() {
        messages.push("set_common is a type violation under strict".to_owned());
    }
    messages.into_iter().map(|message| Finding::warning(format!("operator {:?}: {message}", operator.name))).collect()
}
