//! The top level of a config.

use std::collections::BTreeMap;

use crate::base::limits::{self, Limit};
use crate::base::load_error::{ConfigError, OperatorConfigError};
use crate::base::profile::Profile;
use crate::config::declarations::Metadata;
use crate::config::object::Object;
use crate::config::operator_config::OperatorConfig;
use crate::config::sequence::{self, Flows};
use crate::data::json::{self, JsonError};
use crate::data::storage::StorageMode;
use crate::data::value::Value;

/// The `type` and the `params.value` of each entry in `resource_config`, by name.
type Resources = BTreeMap<String, (String, Value)>;

/// A whole config. Keys that the specification does not name are ignored (CONFIG-2).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The operators of the pipeline, in order, with sub-flows expanded.
    pub operators: Vec<OperatorConfig>,
    pub contract: Metadata,
    pub storage_mode: StorageMode,
    pub resources: Resources,
}

impl Config {
    pub fn parse(text: &str, profile: Profile) -> Result<Self, ConfigError> {
        let Document { operators, sub_flows, groups, contract, storage_mode, resources } =
            Document::read(text, profile)?;
        check(&operators, &groups)?;
        Ok(Self { operators: sequence::expand(operators, &sub_flows, &groups)?, contract, storage_mode, resources })
    }
}

/// A config whose values have the right types, before any name in it is looked up.
pub(crate) struct Document {
    pub operators: BTreeMap<String, OperatorConfig>,
    pub sub_flows: Flows,
    pub groups: Flows,
    contract: Metadata,
    storage_mode: StorageMode,
    resources: Resources,
}

impl Document {
    pub fn read(text: &str, profile: Profile) -> Result<Self, ConfigError> {
        let root = json::parse_value(text, limits::CONFIG_MEMORY).map_err(|error| match error {
            JsonError::Malformed(cause) => ConfigError::Malformed(cause),
            JsonError::Unspecified(cause) => ConfigError::Unspecified(cause),
            JsonError::Limit(limit) => ConfigError::Limit(limit),
        })?;
        let mut root = Object::new("config".to_owned(), root)?;
        let debug = root.flag("debug", false)?;
        // Any other string is accepted too (STORAGE-3).
        let is_column = root.string("storage_mode")? == "column";
        let storage_mode = if is_column { StorageMode::Column } else { StorageMode::Row };
        root.string("log_prefix")?;
        let contract = root.object("flow_contract")?.field_lists()?;
        // Whether a malformed resource refuses the whole config is unspecified.
        let resources = resources(root.object("resource_config")?).map_err(|error| match error {
            ConfigError::Malformed(cause) => ConfigError::Unspecified(cause),
            other => other,
        })?;
        let groups = flows(root.object("pipeline_group")?)?;
        let mut pipeline_config = root.object("pipeline_config")?;
        let sub_flows = flows(pipeline_config.object("pipeline_map")?)?;
        let mut operators = BTreeMap::new();
        for (name, keys) in pipeline_config.object("operators")?.members()? {
            operators.insert(name.clone(), OperatorConfig::parse(name, keys, debug, profile)?);
        }
        Ok(Self { operators, sub_flows, groups, contract, storage_mode, resources })
    }
}

/// The first checks of CONFIG-30, in its order. They hold for operators outside the pipeline too (CONFIG-24).
fn check(operators: &BTreeMap<String, OperatorConfig>, groups: &Flows) -> Result<(), ConfigError> {
    if operators.is_empty() {
        return Err(ConfigError::NoOperators); // CONFIG-7
    }
    if groups.is_empty() {
        return Err(ConfigError::NoGroups); // CONFIG-7
    }
    Limit::check(operators.len(), limits::OPERATORS, "operators")?;
    for operator in operators.values() {
        if operator.type_name.is_empty() {
            return Err(operator.error(OperatorConfigError::NoTypeName)); // CONFIG-16, CONFIG-17
        }
    }
    for operator in operators.values() {
        for source in &operator.sources {
            if !operators.contains_key(source) {
                return Err(operator.error(OperatorConfigError::UndefinedSource(source.clone()))); // CONFIG-26
            }
        }
        operator.check_guards()?;
    }
    Ok(())
}

fn flows(object: Object) -> Result<Flows, ConfigError> {
    let mut flows = Flows::new();
    for (name, mut flow) in object.members()? {
        flows.insert(name, flow.strings("pipeline")?);
    }
    Ok(flows)
}

/// RESOURCE-2.
fn resources(object: Object) -> Result<Resources, ConfigError> {
    let mut resources = Resources::new();
    for (name, mut resource) in object.members()? {
        resource.integer("interval")?;
        resources.insert(name, (resource.string("type")?, resource.object("params")?.take("value")));
    }
    Ok(resources)
}
