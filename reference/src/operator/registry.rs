//! The operator types that a config may name.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::load_error::RegistryError;
use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::panics::contain_as_error;
use crate::config::declarations::{Params, RowSetMarkers};
use crate::operator::interface::Operator;

/// What the engine knows about an operator type before it has an instance.
#[derive(Clone, Debug)]
pub struct Schema {
    pub(crate) type_name: String,
    pub(crate) kind: OperatorType,
    pub(crate) required: Vec<String>,
    pub(crate) optional: Vec<String>,
    pub(crate) templatable: Vec<String>,
    /// Those of `templatable` that are strings.
    pub(crate) templatable_text: Vec<String>,
    pub(crate) row_set: RowSetMarkers,
    pub(crate) concurrent_safe: bool,
    /// Its common output is an integer in Go, where a number that came from JSON or Lua is always a float.
    pub(crate) writes_a_count: bool,
}

impl Schema {
    /// A type with no params and no markers.
    pub fn new(type_name: &str, kind: OperatorType) -> Self {
        Self {
            type_name: type_name.to_owned(),
            kind,
            required: Vec::new(),
            optional: Vec::new(),
            templatable: Vec::new(),
            templatable_text: Vec::new(),
            row_set: RowSetMarkers::default(),
            concurrent_safe: false,
            writes_a_count: false,
        }
    }

    /// Adds a param that a config has to give (CONFIG-21).
    pub fn required(mut self, param: &str) -> Self {
        self.required.push(param.to_owned());
        self
    }

    /// Adds a param that a config may give.
    pub fn optional(mut self, param: &str) -> Self {
        self.optional.push(param.to_owned());
        self
    }

    /// Lets an integer param be given as `{{field}}`; see [`crate::OperatorInput::templated_param`].
    pub fn templatable(mut self, param: &str) -> Self {
        self.templatable.push(param.to_owned());
        self
    }

    /// As [`templatable`](Self::templatable), for a string param.
    pub fn templatable_text(mut self, param: &str) -> Self {
        self.templatable_text.push(param.to_owned());
        self.templatable(param)
    }

    /// Its result is right when its rows are split into shards, so `data_parallel` may be above 1 (PARALLEL-6).
    #[doc(alias = "ConcurrentSafe")]
    pub fn concurrent_safe(mut self) -> Self {
        self.concurrent_safe = true;
        self
    }

    /// It depends on which rows there are, even if it declares no item field.
    pub fn consumes_row_set(mut self) -> Self {
        self.row_set.consumes = true;
        self
    }

    /// It removes or reorders rows.
    pub fn mutates_row_set(mut self) -> Self {
        self.row_set.mutates = true;
        self
    }

    /// It only appends rows, so it may run beside others that do. Every Recall needs this (WRITE-25).
    pub fn additive_writes_row_set(mut self) -> Self {
        self.row_set.additive = true;
        self
    }

    /// The `type_name` by which a config names the type.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Which of the six types of operator it is.
    pub fn kind(&self) -> OperatorType {
        self.kind
    }

    /// The names of its params, required ones first.
    pub fn params(&self) -> impl Iterator<Item = &str> {
        self.required.iter().chain(&self.optional).map(String::as_str)
    }
}

type Init = dyn Fn(&Params) -> Result<Box<dyn Operator>, OperatorError> + Send + Sync;

/// The operator types that a config may name. Start from [`Registry::builtin`], or from `default()` for
/// an empty one.
#[derive(Clone, Default)]
pub struct Registry {
    types: BTreeMap<String, (Schema, Arc<Init>)>,
    /// Types that Pineapple has and the reference does not, with what each needs.
    pub(crate) unsupported: BTreeMap<&'static str, &'static str>,
}

impl Registry {
    /// Adds a type, or replaces one of the same name. `init` runs once for each operator of it, at load (LIFE-1).
    pub fn register<O: Operator + 'static>(
        &mut self,
        schema: Schema,
        init: impl Fn(&Params) -> Result<O, OperatorError> + Send + Sync + 'static,
    ) {
        self.unsupported.remove(schema.type_name());
        let boxed: Arc<Init> = Arc::new(move |params| Ok(Box::new(init(params)?)));
        self.types.insert(schema.type_name.clone(), (schema, boxed));
    }

    /// Every registered type, by name.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.types.values().map(|(schema, _)| schema)
    }

    pub(crate) fn schema(&self, type_name: &str) -> Option<&Schema> {
        self.types.get(type_name).map(|(schema, _)| schema)
    }

    /// Checks an operator's type and params, and runs its Init.
    pub(crate) fn build(&self, name: &str, params: &Params) -> Result<(&Schema, Box<dyn Operator>), RegistryError> {
        let Some((schema, init)) = self.types.get(name) else {
            return Err(RegistryError::NotRegistered); // CONFIG-19
        };
        for param in &schema.required {
            if !params.0.contains_key(param) {
                return Err(RegistryError::MissingParam { param: param.clone(), type_name: name.into() }); // CONFIG-21
            }
        }
        for param in params.0.keys() {
            if !schema.params().any(|known| known == param) {
                return Err(RegistryError::UnknownParam { param: param.clone(), type_name: name.into() }); // CONFIG-23
            }
        }
        let operator = contain_as_error(|| init(params)).map_err(RegistryError::Init)?; // LIFE-3
        Ok((schema, operator))
    }
}
