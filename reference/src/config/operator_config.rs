//! One operator's entry in a config.

use std::collections::BTreeSet;

use crate::base::load_error::{ConfigError, OperatorConfigError};
use crate::base::profile::Profile;
use crate::config::declarations::{Metadata, Params, RowSetMarkers};
use crate::config::object::{self, Object};
use crate::data::value::{Row, Value};

/// Each field holds the reserved key of its name.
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
    /// Every key that is not reserved (CONFIG-18).
    pub params: Params,
}

impl OperatorConfig {
    /// `debug` is the config's top-level one, which is the operator's default (DEBUG-1).
    pub(super) fn parse(name: String, mut keys: Object, debug: bool, profile: Profile) -> Result<Self, ConfigError> {
        let mut lists = keys.object("$metadata")?;
        keys.string("$code_info")?;
        keys.flag("recall", false)?;
        let mut operator = Self {
            name,
            type_name: keys.string("type_name")?,
            metadata: lists.field_lists()?,
            common_input_skip: lists.strings("common_input_skip")?,
            common_input_template: lists.strings("common_input_template")?,
            sources: keys.strings("sources")?,
            common_defaults: keys.object("common_defaults")?.rest(),
            item_defaults: keys.object("item_defaults")?.rest(),
            row_set: RowSetMarkers {
                consumes: keys.flag("consumes_row_set", false)?,
                mutates: keys.flag("mutates_row_set", false)?,
                additive: keys.flag("additive_writes_row_set", false)?,
            },
            data_parallel: keys.integer("data_parallel")?,
            debug: keys.flag("debug", debug)?,
            for_branch_control: keys.flag("for_branch_control", false)?,
            ..Self::default()
        };
        // SKIP-2.
        operator.skip = match keys.take("skip") {
            Value::Str(field) if field.is_empty() => Vec::new(),
            Value::Str(field) => vec![field.to_string()],
            list => object::strings(&list).ok_or_else(|| operator.error(OperatorConfigError::MalformedSkip))?,
        };
        // Where every input is strict these two keys are left to fail as unknown params (INPUT-16).
        if profile.nullable_inputs {
            operator.strict_common = keys.strings("strict_common")?;
            operator.strict_item = keys.strings("strict_item")?;
        }
        operator.params = Params(keys.rest());
        Ok(operator)
    }

    /// SKIP-3.
    pub(crate) fn check_guards(&self) -> Result<(), ConfigError> {
        for guard in &self.skip {
            if !guard.starts_with('_') {
                return Err(self.error(OperatorConfigError::PublicSkipField(guard.clone())));
            }
        }
        let declared: BTreeSet<&String> = self.metadata.common_input.iter().chain(&self.common_input_skip).collect();
        for guard in &self.skip {
            if !declared.contains(guard) {
                return Err(self.error(OperatorConfigError::UndeclaredSkipField(guard.clone())));
            }
        }
        Ok(())
    }

    /// The common fields that it declares as read, by itself or by the engine on its behalf (SKIP-10, TEMPLATE-2).
    pub fn common_reads(&self) -> impl Iterator<Item = &String> {
        self.metadata.common_input.iter().chain(&self.common_input_skip).chain(&self.common_input_template)
    }

    pub(crate) fn error(&self, cause: OperatorConfigError) -> ConfigError {
        ConfigError::Operator { operator: self.name.clone(), cause }
    }
}
