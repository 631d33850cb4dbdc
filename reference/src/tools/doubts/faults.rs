//! Lists the faults of a config, where loading stops at the first, since the specification orders only some.

use std::collections::BTreeSet;

use crate::base::error::Error;
use crate::base::load_error::{ConfigError, OperatorConfigError, RegistryError, ValidationError};
use crate::base::profile::Profile;
use crate::config::document::Document;
use crate::config::operator_config::OperatorConfig;
use crate::config::sequence;
use crate::data::json;
use crate::operator::registry::Registry;
use crate::run::plan::{add_markers, check_data_parallel, set_metadata};
use crate::run::template::{Counts, Templates};

/// The kinds of fault that can come beside one another.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NoTypeName,
    UndefinedSource,
    BadSkip,
    NameClash,
    NoGroupToRun,
    ForwardSource,
    /// The first fault in an operator's type and params.
    Init,
    /// Any other fault of an operator.
    Other,
}

impl Fault {
    /// CONFIG-30, LIFE-5.
    fn is_reported_before(self, other: Fault) -> bool {
        use Fault::{BadSkip, ForwardSource, Init, NameClash, NoGroupToRun, NoTypeName, UndefinedSource};
        matches!(
            (self, other),
            (NoTypeName, UndefinedSource | BadSkip | NameClash | NoGroupToRun | ForwardSource)
                | (UndefinedSource, NameClash | NoGroupToRun | ForwardSource)
                | (BadSkip, NoGroupToRun | ForwardSource)
                | (NameClash, ForwardSource)
                | (Init, Init)
        )
    }
}

/// Whether the config has a fault that an engine may report in place of `first`.
pub fn another_may_come_first(first: &Error, config: &str, registry: &Registry, profile: Profile) -> bool {
    let first = match first {
        Error::Config(ConfigError::Operator { operator, cause }) => match cause {
            OperatorConfigError::MalformedSkip => return has_a_fault_beside_skip(operator, config, registry, profile),
            OperatorConfigError::NoTypeName => Fault::NoTypeName,
            OperatorConfigError::UndefinedSource(_) => Fault::UndefinedSource,
            OperatorConfigError::PublicSkipField(_) | OperatorConfigError::UndeclaredSkipField(_) => Fault::BadSkip,
            _ => Fault::Other,
        },
        Error::Config(ConfigError::AmbiguousName(_)) => Fault::NameClash,
        Error::Validation { cause: ValidationError::ForwardSource(_), .. } => Fault::ForwardSource,
        Error::Validation { .. } => Fault::Other,
        Error::Registry { .. } => Fault::Init,
        // With these there is no pipeline, so no operator is built, and CONFIG-30 orders the rest.
        _ => return false,
    };
    let Ok(document) = Document::read(config, profile) else { return false };
    let mut others = faults(&document, registry);
    if let Some(position) = others.iter().position(|&fault| fault == first) {
        others.remove(position);
    }
    others.into_iter().any(|other| !first.is_reported_before(other))
}

/// Reading stops at a malformed `skip`, so this reads the config without it.
fn has_a_fault_beside_skip(operator: &str, config: &str, registry: &Registry, profile: Profile) -> bool {
    let Ok(mut config) = json::parse::<serde_json::Value>(config) else { return false };
    config["pipeline_config"]["operators"][operator]["skip"].take();
    match Document::read(&config.to_string(), profile) {
        Ok(document) => document.groups.is_empty() || !faults(&document, registry).is_empty(),
        Err(_) => true,
    }
}

fn faults(document: &Document, registry: &Registry) -> Vec<Fault> {
    let Document { operators, sub_flows, groups, .. } = document;
    let mut faults = Vec::new();
    for (name, operator) in operators {
        if operator.type_name.is_empty() {
            faults.push(Fault::NoTypeName);
        }
        if operator.check_guards().is_err() {
            faults.push(Fault::BadSkip);
        }
        if sub_flows.contains_key(name) {
            faults.push(Fault::NameClash);
        }
        for source in &operator.sources {
            if !operators.contains_key(source) {
                faults.push(Fault::UndefinedSource);
            }
        }
    }
    let mut sub_flows = sub_flows.clone();
    sub_flows.retain(|name, _| !operators.contains_key(name));
    let pipeline = match sequence::expand(operators.clone(), &sub_flows, groups) {
        Ok(pipeline) => pipeline,
        Err(ConfigError::NoMainGroup) => return [faults, vec![Fault::NoGroupToRun]].concat(),
        Err(_) => return faults,
    };
    let mut earlier = BTreeSet::new();
    for operator in &pipeline {
        for source in &operator.sources {
            if operators.contains_key(source) && !earlier.contains(source) {
                faults.push(Fault::ForwardSource);
            }
        }
        earlier.insert(&operator.name);
        faults.extend(of_operator(operator, registry));
    }
    faults
}

fn of_operator(operator: &OperatorConfig, registry: &Registry) -> Vec<Fault> {
    // A type that the reference lacks may be a team's own.
    let Some(schema) = registry.schema(&operator.type_name) else { return Vec::new() };
    let mut faults = Vec::new();
    let mut params = operator.params.clone();
    params.0.retain(|param, _| schema.params().any(|known| known == param));
    let mut in_params = operator.params.0.len() - params.0.len();
    let mut lacks_fields = false;
    match registry.build(&operator.type_name, &params) {
        Ok((_, mut built)) => lacks_fields = set_metadata(built.as_mut(), operator).is_err(),
        Err(RegistryError::Init(error)) if error.shortfall.is_some() => {}
        Err(RegistryError::Init(_)) => in_params += 1,
        Err(_) => in_params += schema.required.iter().filter(|param| !params.0.contains_key(*param)).count(),
    }
    if in_params > 0 {
        faults.push(Fault::Init);
    }
    // A marker that is not allowed is often what Init refuses too, and then the two are one fault (TEMPLATE-10).
    let has_stray_marker = in_params == 0 && Templates::new(&params, schema, &Counts::default()).is_err();
    for is_a_fault in [
        in_params > 1,
        lacks_fields,
        has_stray_marker,
        check_data_parallel(operator, schema).is_err(),
        add_markers(&mut operator.clone(), schema).is_err(),
    ] {
        if is_a_fault {
            faults.push(Fault::Other);
        }
    }
    faults
}
