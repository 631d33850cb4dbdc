//! Redis for a job. The reference in this process gets one in memory, and any other engine a real one of its own.

mod connection;
mod server;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use pine_reference::redis::Redis as Store;
use pine_reference::{Registry, Sandbox, Value, json};

use self::connection::Connection;
pub(crate) use self::server::RedisServer;
use super::Port;
use crate::engine::play::config_for_services;
use crate::engine::protocol::Job;
use crate::model::{Feature, Observation, Redis};
use crate::support::layout::Node;

/// The feature of a driver whose jobs can have a real Redis, if they can.
pub(crate) fn feature() -> Option<Feature> {
    server::program().map(|_| Feature::RedisServer)
}

/// Whether a config has a `redis_connection`. Most can be told without parsing, unless they spell a name with escapes.
pub(crate) fn is_used_by(config: &str) -> bool {
    (config.contains("redis_connection") || config.contains("\\u"))
        && json::parse::<Value>(config).is_ok_and(|config| Redis::connections(&config).next().is_some())
}

/// Runs a job with its connections pointed at a new Redis, and adds what that holds afterwards.
pub(crate) fn beside(job: &Job, run: impl FnOnce(&Job) -> Result<Observation>) -> Result<Observation> {
    let Some(memory) = &job.redis else { return run(job) };
    let (port, mut job) = (Port::reserve()?, job.clone());
    job.redis_port = Some(port.address.port());
    if let Some(contents) = memory.contents() {
        job.redis_server = Some(Arc::new(RedisServer::start(port.address, &contents)?));
    }
    job.config = config_for_services(&job.config, &job);
    let mut observation = run(&job)?;
    observation.hide_port(port.address.port());
    if let Some(server) = &job.redis_server {
        observation.redis = Redis::keys_of(server.contents()?);
    }
    Ok(observation)
}

/// Gives every `redis_connection` this address, whatever it had, so that no engine reaches another Redis.
pub(crate) fn redirect<'a>(config: &mut Node<'a>, address: &'a str) {
    let Some(Node::Object(resources)) = config.entry("resource_config") else { return };
    for (_, resource) in resources {
        let kind = resource.entry("type").and_then(|kind| json::parse::<String>(&kind.inline()).ok());
        if let (Some("redis_connection"), Some(Node::Object(params))) = (kind.as_deref(), resource.entry("params")) {
            params.retain(|(name, _)| !["addr", "password", "db"].contains(&name.as_str()));
            params.push(("addr".to_owned(), Node::Scalar(address)));
        }
    }
}

/// Gives the reference its Redis operators for a job: on the job's memory, or else on real connections.
pub(crate) fn register(registry: &mut Registry, job: &Job, sandbox: &Sandbox) {
    let mut stores: BTreeMap<String, Arc<dyn Store>> = BTreeMap::new();
    // Static resources take the place of all others (RESOURCE-4).
    if job.resources.is_none() && is_used_by(&job.config) {
        let config: Value = json::parse(&job.config).unwrap_or_default();
        for (name, params) in Redis::connections(&config) {
            match &job.redis {
                Some(memory) => stores.insert(name.clone(), Arc::new(memory.clone())),
                None => stores.insert(name.clone(), Arc::new(Connection::new(params, &sandbox.allowed_hosts))),
            };
        }
    }
    pine_reference::redis::register(registry, stores);
}
