//! The built-in operators, one to a file.

mod filter_condition;
mod filter_paginate;
mod filter_truncate;
mod merge_dedup;
mod observe_log;
mod recall_resource;
mod recall_static;
mod reorder_shuffle_by_salt;
mod reorder_sort;
mod transform_by_lua;
mod transform_by_remote_pineapple;
mod transform_copy;
mod transform_dispatch;
mod transform_normalize;
mod transform_resource_lookup;
mod transform_size;

use crate::operator::context::Stop;
pub use crate::tools::probe::ProbeLog;

use crate::base::error::OperatorError;
use crate::base::limits;
use crate::data::text::{Quoted, type_name};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{OperatorType, Params};
use crate::operator::registry::{Registry, Schema};

/// What the built-in operators may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sandbox {
    pub lua_memory: usize,
    pub lua_instructions: u64,
    /// What `transform_by_remote_pineapple` may contact, each as `host` or `host:port`. By default, nothing.
    pub allowed_hosts: Vec<String>,
    stop: Stop,
}

impl Sandbox {
    /// Loading ends within moments once `stop` gives true. It matters where the top level of a Lua script runs long.
    #[must_use]
    pub fn with_stop(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Stop::new(stop), ..self }
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            lua_memory: limits::LUA_MEMORY,
            lua_instructions: limits::LUA_INSTRUCTIONS,
            allowed_hosts: Vec::new(),
            stop: Stop::default(),
        }
    }
}

impl Registry {
    /// The built-in operators, in the default [`Sandbox`].
    pub fn builtin() -> Self {
        Self::builtin_in(&Sandbox::default())
    }

    pub fn builtin_in(sandbox: &Sandbox) -> Self {
        let mut registry = Self::default();
        filter_condition::register(&mut registry);
        filter_paginate::register(&mut registry);
        filter_truncate::register(&mut registry);
        merge_dedup::register(&mut registry);
        observe_log::register(&mut registry);
        recall_resource::register(&mut registry);
        recall_static::register(&mut registry);
        reorder_shuffle_by_salt::register(&mut registry);
        reorder_sort::register(&mut registry);
        transform_by_lua::register(&mut registry, sandbox.clone());
        transform_by_remote_pineapple::register(&mut registry, sandbox.clone());
        transform_copy::register(&mut registry);
        transform_dispatch::register(&mut registry);
        transform_normalize::register(&mut registry);
        transform_resource_lookup::register(&mut registry);
        transform_size::register(&mut registry);
        registry.unsupported.extend([("transform_redis_get", "Redis"), ("transform_redis_set", "Redis")]);
        registry
    }
}

pub(crate) type Outcome = Result<(), OperatorError>;

/// The schema of an operator that removes or reorders rows.
pub(crate) fn row_changer(name: &str, kind: OperatorType) -> Schema {
    Schema::new(name, kind).consumes_row_set().mutates_row_set()
}

/// The first field of a list that must not be empty.
fn first(fields: Vec<String>, list: &str) -> Result<String, OperatorError> {
    fields.into_iter().next().ok_or_else(|| OperatorError::unspecified(format!("$metadata.{list} must name a field")))
}

/// A string param that must be one of `choices`. The first is its default.
fn choice<'a>(params: &'a Params, operator: &str, param: &str, choices: &[&'a str]) -> Result<&'a str, OperatorError> {
    match params.string(param, choices[0])? {
        chosen if choices.contains(&chosen) => Ok(chosen),
        other => Err(format!("{operator}: unsupported {param} {}", Quoted(other)).into()),
    }
}

/// A field that must be a number on every row.
fn numbers(input: &OperatorInput, operator: &str, field: &str) -> Result<Vec<f64>, OperatorError> {
    let number = |(index, value): (usize, &Value)| {
        let error = || format!("{operator}: item[{index}].{field}: cannot convert {} to float64", type_name(value));
        Ok(value.as_f64().ok_or_else(error)?)
    };
    input.column(field).enumerate().map(number).collect()
}

fn resource<'a>(context: &'a Context, operator: &str, name: &str) -> Result<&'a Value, OperatorError> {
    Ok(context.resource(name).ok_or_else(|| format!("{operator}: resource {} not found", Quoted(name)))?)
}
