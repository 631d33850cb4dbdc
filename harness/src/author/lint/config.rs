//! A config on its own: whether it loads, whether it would compile, and what the profiles make of it.

use std::time::Duration;

use pine_reference::config::{Config, OperatorConfig, compile};
use pine_reference::error::RegistryError;
use pine_reference::{
    Context, Engine, Error, Operator, OperatorError, OperatorInput, OperatorOutput, OperatorType, Profile, Row,
    Sandbox, Schema, Shortfall, Value,
};

use super::finding::{Finding, Rules, listed};
use super::walk::{entries, operators};
use super::{engines, keys, lua, races, types};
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
    findings.extend(engines::traps(config));
    findings.extend(race_warnings(text, timeout).into_iter().map(Finding::warning));
    if let (None, Ok(parsed)) = (only, Config::parse(text, profile)) {
        findings.extend(profile_differences(&parsed.operators));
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
    let config = pine_reference::json::parse(text).ok()?;
    load(text, &config, profile, timeout).err().filter(|error| error.shortfall().is_none())
}

/// A message for each way in which one engine can give two different pages.
pub(crate) fn race_warnings(text: &str, timeout: Duration) -> Vec<String> {
    let found = || {
        let mut config: serde_json::Value = serde_json::from_str(text).ok()?;
        // Resources make no edges, and the reference lacks most types of them.
        config.as_object_mut()?.shift_remove("resource_config");
        let text = config.to_string();
        let engine = load(&text, &pine_reference::json::parse(&text).ok()?, Profile::NULLABLE, timeout).ok()?;
        let parsed = Config::parse(&text, Profile::NULLABLE).ok()?;
        Some(races::find(&config, &Vec::from_iter(parsed.operators.iter().map(|one| &*one.name)), &engine))
    };
    found().unwrap_or_default()
}

fn load(text: &str, config: &Value, profile: Profile, timeout: Duration) -> Result<Engine, Error> {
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
        let schema = match type_name.split('_').next() {
            Some("recall") => Schema::new(type_name, OperatorType::Recall).additive_writes_row_set(),
            Some("filter" | "merge" | "reorder") => {
                Schema::new(type_name, OperatorType::Filter).consumes_row_set().mutates_row_set()
            }
            _ => Schema::new(type_name, OperatorType::Transform).concurrent_safe(),
        };
        let schema = params.into_iter().fold(schema, |schema, param| schema.optional(param).templatable(param));
        registry.register(schema, |_| Ok(Absent));
    }
    // To load this one would only show that the reference may contact no host.
    let remote = registry.schemas().find(|schema| schema.type_name() == "transform_by_remote_pineapple").cloned();
    registry.register(remote.expect("it is built in"), |_| Ok(Absent));
    Engine::load(text, &registry, profile)
}

fn load_error(text: &str, config: &Value, profile: Profile, timeout: Duration) -> Option<Finding> {
    match load(text, config, profile, timeout).err()? {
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

/// One warning for each way in which the profiles differ.
fn profile_differences(operators: &[OperatorConfig]) -> Vec<Finding> {
    let (mut may_be_nil, mut strict_lists, mut set_common) = (Vec::new(), Vec::new(), Vec::new());
    // A condition writes true or false, and one that is skipped has its readers skipped too.
    let guards = Vec::from_iter(operators.iter().flat_map(|operator| &operator.skip));
    for operator in operators {
        let place = format!("operator {:?}", operator.name);
        let hidden = [&operator.common_input_skip, &operator.common_input_template];
        let is_read = |field: &&String| {
            !guards.contains(field) && !field.starts_with('_') && !hidden.iter().any(|list| list.contains(field))
        };
        let sides: [(&str, Vec<&String>, &Row, &[String]); 2] = [
            (
                "common",
                operator.metadata.common_input.iter().filter(is_read).collect(),
                &operator.common_defaults,
                &operator.strict_common,
            ),
            ("item", operator.metadata.item_input.iter().collect(), &operator.item_defaults, &operator.strict_item),
        ];
        for (side, mut fields, defaults, strict) in sides {
            fields.retain(|field| !defaults.contains_key(*field) && !strict.contains(field));
            may_be_nil.extend((!fields.is_empty()).then(|| format!("{place}, {side}_input {fields:?}")));
            strict_lists.extend((!strict.is_empty()).then(|| format!("{place}, strict_{side}")));
        }
        if operator.type_name == "recall_static" && entries(operator.params.get("set_common")).next().is_some() {
            set_common.push(place);
        }
    }
    let of_nil = "a nil is an error under strict, and reaches the operator under nullable; a default makes them agree, \
                  and strict_common or strict_item keeps the error";
    let causes = [
        (of_nil, may_be_nil),
        ("this key does not load under strict", strict_lists),
        ("set_common is a type violation under strict", set_common),
    ];
    causes.into_iter().filter_map(|(cause, places)| listed(cause, places)).collect()
}
