//! `transform_redis_get` and `transform_redis_set`, and the store that they use.
//!
//! The reference has no Redis client. Its caller gives it one for each `redis_connection` resource, or a
//! [`MemoryRedis`]. Without that, a config with these operators is refused as not supported.

mod get;
mod key;
mod memory;
mod set;
mod store;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::memory::MemoryRedis;
pub use self::store::{Contents, DataType, Entry, Redis};
use crate::operator::interface::Operator;
use crate::operator::registry::Registry;

/// Adds the two operators. `stores` has one for each `redis_connection` resource of the config to be loaded, by name.
pub fn register(registry: &mut Registry, stores: BTreeMap<String, Arc<dyn Redis>>) {
    get::register(registry, stores.clone());
    set::register(registry, stores);
}

/// The Redis that an operator reads, if it is a get.
pub(crate) fn read_by(operator: &dyn Operator) -> Option<&dyn Redis> {
    (operator as &dyn Any).downcast_ref::<get::Get>()?.place.store.as_deref()
}

/// The Redis that an operator writes to, if it is a set.
pub(crate) fn written_by(operator: &dyn Operator) -> Option<&dyn Redis> {
    (operator as &dyn Any).downcast_ref::<set::Set>()?.place.store.as_deref()
}
