//! The list of built-in operators.

use crate::builtin::sandbox::Sandbox;
use crate::builtin::{
    filter_condition, filter_paginate, filter_truncate, merge_dedup, observe_log, recall_resource, recall_static,
    reorder_shuffle_by_salt, reorder_sort, transform_by_lua, transform_by_remote_pineapple, transform_copy,
    transform_dispatch, transform_normalize, transform_resource_lookup, transform_size,
};
use crate::operator::registry::Registry;

impl Registry {
    /// The built-in operators, in the default [`Sandbox`].
    pub fn builtin() -> Self {
        Self::builtin_in(&Sandbox::default())
    }

    /// The built-in operators, held to this sandbox.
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
        transform_by_lua::operator::register(&mut registry, sandbox.clone());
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
