//! Redis for a job. The reference in this process gets one in memory, and any other engine a real one of its own.

mod connection;
mod server;

use std::collections::BTreeMap;
use std::sync::Arc;

use pine_reference::redis::{MemoryRedis, Redis as Store};
use pine_reference::{Registry, Sandbox, Value, json};

use self::connection::Connection;
pub(crate) use self::server::RedisServer;
use crate::model::{Feature, Redis};

/// The feature of a driver whose jobs can have a real Redis, if they can.
pub(crate) fn feature() -> Option<Feature> {
    server::program().map(|_| Feature::RedisServer)
}

/// Whether a config has a `redis_connection`. Most can be told without parsing, unless they spell a name with escapes.
pub(crate) fn is_used_by(config: &str) -> bool {
    (config.contains("redis_connection") || config.contains("\\u"))
        && json::parse::<Value>(config).is_ok_and(|config| Redis::connections(&config).next().is_some())
}

/// Gives the reference the Redis operators of a config: on `memory`, or else on real connections.
pub(crate) fn register(registry: &mut Registry, config: &str, memory: Option<&MemoryRedis>, sandbox: &Sandbox) {
    let mut stores: BTreeMap<String, Arc<dyn Store>> = BTreeMap::new();
    if is_used_by(config) {
        let config: Value = json::parse(config).unwrap_or_default();
        for (name, params) in Redis::connections(&config) {
            match memory {
                Some(memory) => stores.insert(name.clone(), Arc::new(memory.clone())),
                None => stores.insert(name.clone(), Arc::new(Connection::new(params, &sandbox.allowed_hosts))),
            };
        }
    }
    pine_reference::redis::register(registry, stores);
}
