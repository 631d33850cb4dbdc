//! The built-in operators, one to a file. `catalogue` registers them all.

mod catalogue;
mod filter_condition;
mod filter_paginate;
mod filter_truncate;
mod merge_dedup;
mod observe_log;
mod recall_resource;
mod recall_static;
pub mod redis;
mod remote_service;
mod reorder_shuffle_by_salt;
mod reorder_sort;
pub mod sandbox;
pub mod support;
pub(crate) mod transform_by_lua;
mod transform_by_remote_pineapple;
mod transform_copy;
mod transform_dispatch;
mod transform_normalize;
mod transform_resource_lookup;
mod transform_size;
mod watch;
