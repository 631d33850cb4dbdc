//! Loading a config, and running requests on it.

pub mod dag;
pub mod engine;
pub mod host;
pub mod in_order;
pub mod plan;
pub mod scheduler;
pub mod shard;
pub mod step;
pub mod template;
pub mod trace;
