//! A config, parsed and checked as far as that can be done without its operators.

pub mod compile;
mod object;
mod sequence;

use std::collections::BTreeMap;

use self::object::Object;
use crate::base::error::{ConfigError, Limit, OperatorConfigError};
use crate::base::limits;
use crate::base::profile::Profile;
use crate::data::frame::StorageMode;
use crate::data::json;
use crate::data::value::{Row, Value};
use crate::operator::interface::{Metadata, Params};
use crate::operator::registry::RowSetMarkers;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The operators of the pipeline, in order, with sub-flows expanded.
    pub operators: Vec<OperatorConfig>,
    pub contract: Metadata,
    pub storage_mode: StorageMode,
    /// The `type` and the `params.value` of each entry in `resource_config`.
    pub resources: BTreeMap<String, (String, Value)>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OperatorConfig {
    pub name: String,
    pub type_name: String,
    pub metadata: Metadata,
    pub common_input_skip: Vec<String>,
    pub common_input_template: Vec<String>,
    pub skip: Vec<String>,
    pub sources: Vec<String>,
    pub common_defaults: Row,
    pub item_defaults: Row,
    pub strict_common: Vec<String>,
    pub strict_item: Vec<String>,
    pub row_set: RowSetMarkers,
    pub data_parallel: i64,
    pub debug: bool,
    pub for_branch_control: bool,
    /// Every key that is not the engine's.
    pub params: Params,
}

impl Config {
    pub fn parse(text: &str, profile: Profile) -> Result<Self, ConfigError> {
        let mut root = Object::root(json::parse(text).map_err(ConfigError::Malformed)?)?;
        let debug = root.flag("debug")?.unwrap_or(false);
        let storage_mode =
            if root.string("storage_mode")? == "column" { StorageMode::Column } else { StorageMode::Row };
        root.string("log_prefix")?;
        let contract = metadata(&mut root.object("flow_contract")?)?;
        let resources = root
            .object("resource_config")?
            .entries(|_, mut resource| Ok((resource.string("type")?, resource.object("params")?.take("value"))))?;
        let groups = root.object("pipeline_group")?.entries(|_, mut group| group.strings("pipeline"))?;
        let mut pipeline_config = root.object("pipeline_config")?;
        let sub_flows = pipeline_config.object("pipeline_map")?.entries(|_, mut flow| flow.strings("pipeline"))?;
        let operators = pipeline_config.object("operators")?;
        let operators = operators.entries(|name, keys| OperatorConfig::parse(name, keys, debug, profile))?;

        if operators.is_empty() {
            return Err(ConfigError::NoOperators);
        }
        if groups.is_empty() {
            return Err(ConfigError::NoGroups);
        }
        Limit::check(operators.len(), limits::OPERATORS, "operators")?;
        if let Some(operator) = operators.values().find(|operator| operator.type_name.is_empty()) {
            return Err(operator.error(OperatorConfigError::NoTypeName));
        }
        for operator in operators.values() {
            operator.check(&operators).map_err(|cause| operator.error(cause))?;
        }
        Ok(Self { operators: sequence::expand(operators, &sub_flows, &groups)?, contract, storage_mode, resources })
    }
}

impl OperatorConfig {
    fn parse(name: &str, mut keys: Object, debug: bool, profile: Profile) -> Result<Self, ConfigError> {
        let mut lists = keys.object("$metadata")?;
        keys.string("$code_info")?;
        keys.flag("recall")?;
        let mut operator = Self {
            name: name.to_owned(),
            type_name: keys.string("type_name")?,
            metadata: metadata(&mut lists)?,
            common_input_skip: lists.strings("common_input_skip")?,
            common_input_template: lists.strings("common_input_template")?,
            sources: keys.strings("sources")?,
            common_defaults: keys.object("common_defaults")?.rest(),
            item_defaults: keys.object("item_defaults")?.rest(),
            row_set: RowSetMarkers {
                consumes: keys.flag("consumes_row_set")?.unwrap_or(false),
                mutates: keys.flag("mutates_row_set")?.unwrap_or(false),
                additive: keys.flag("additive_writes_row_set")?.unwrap_or(false),
            },
            data_parallel: keys.integer("data_parallel")?,
            debug: keys.flag("debug")?.unwrap_or(debug),
            for_branch_control: keys.flag("for_branch_control")?.unwrap_or(false),
            ..Self::default()
        };
        operator.skip = match keys.take("skip") {
            Value::Str(field) => [field.to_string()].into_iter().filter(|field| !field.is_empty()).collect(),
            list => object::strings(&list).ok_or_else(|| operator.error(OperatorConfigError::MalformedSkip))?,
        };
        // Where every input is strict these two keys do not exist, so they are left to fail as unknown params.
        if profile.nullable_inputs {
            operator.strict_common = keys.strings("strict_common")?;
            operator.strict_item = keys.strings("strict_item")?;
        }
        operator.params = Params(keys.rest());
        Ok(operator)
    }

    fn check(&self, operators: &BTreeMap<String, Self>) -> Result<(), OperatorConfigError> {
        if let Some(source) = self.sources.iter().find(|source| !operators.contains_key(*source)) {
            return Err(OperatorConfigError::UndefinedSource(source.clone()));
        }
        if let Some(field) = self.skip.iter().find(|field| !field.starts_with('_')) {
            return Err(OperatorConfigError::PublicSkipField(field.clone()));
        }
        let declared = |field| self.metadata.common_input.contains(field) || self.common_input_skip.contains(field);
        match self.skip.iter().find(|field| !declared(field)) {
            Some(field) => Err(OperatorConfigError::UndeclaredSkipField(field.clone())),
            None => Ok(()),
        }
    }

    /// The common fields that it, or the engine on its behalf, reads.
    pub fn common_reads(&self) -> impl Iterator<Item = &String> {
        self.metadata.common_input.iter().chain(&self.common_input_skip).chain(&self.common_input_template)
    }

    pub(crate) fn error(&self, cause: OperatorConfigError) -> ConfigError {
        ConfigError::Operator { operator: self.name.clone(), cause }
    }
}

fn metadata(lists: &mut Object) -> Result<Metadata, ConfigError> {
    Ok(Metadata {
        common_input: lists.strings("common_input")?,
        common_output: lists.strings("common_output")?,
        item_input: lists.strings("item_input")?,
        item_output: lists.strings("item_output")?,
    })
}
