//! `transform_redis_get` and `transform_redis_set`, and the store that they use.
//!
//! The reference has no Redis client. Its caller gives it one for each `redis_connection` resource, or a
//! [`MemoryRedis`]. Without that, a config with these operators is refused as not supported.

mod get;
mod key;
mod set;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use crate::operator::memory_redis::MemoryRedis;
pub use crate::operator::redis::{Contents, DataType, Entry, Redis};

use crate::operator::registry::Registry;

/// Adds the two operators. `stores` has one for each `redis_connection` resource of the config to be loaded, by name.
pub fn register(registry: &mut Registry, stores: BTreeMap<String, Arc<dyn Redis>>) {
    get::register(registry, stores.clone());
    set::register(registry, stores);
}
