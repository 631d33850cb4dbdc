//! What a Redis holds, before and after a scenario.

use std::collections::{BTreeMap, BTreeSet};

use pine_reference::Value;
use pine_reference::redis::{Contents, DataType, Entry, MemoryRedis};
use serde::{Deserialize, Serialize};

use crate::support::exact::optional_integer;

/// The Redis that every `redis_connection` resource of a scenario is pointed at.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with keys, full or unreachable")]
#[non_exhaustive]
pub struct Redis {
    /// What it holds at the start.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, RedisKey>,
    /// Nothing listens at its address.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unreachable: bool,
    /// It has no memory left, so it refuses to store more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub full: bool,
}

/// What one key holds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct RedisKey(Entry);

/// The form in a file. A real Redis tells only how long a key has left, so that is rounded up to whole minutes.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with string, list or set")]
struct Written {
    #[serde(skip_serializing_if = "Option::is_none")]
    string: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    set: Option<BTreeSet<String>>,
    #[serde(deserialize_with = "optional_integer", skip_serializing_if = "Option::is_none")]
    ttl_minutes: Option<std::num::NonZeroU32>,
}

impl TryFrom<Written> for RedisKey {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let (data_type, values) = match (written.string, written.list, written.set) {
            (Some(text), None, None) => (DataType::String, vec![text]),
            (None, Some(list), None) if !list.is_empty() => (DataType::List, list),
            (None, None, Some(set)) if !set.is_empty() => (DataType::Set, Vec::from_iter(set)),
            _ => {
                return Err(
                    "a Redis key must have exactly one of string, list and set, and the last two cannot be empty",
                );
            }
        };
        Ok(Self(Entry::new(data_type, values, written.ttl_minutes.map(|minutes| 60 * u64::from(minutes.get())))))
    }
}

impl From<RedisKey> for Written {
    fn from(RedisKey(entry): RedisKey) -> Self {
        let minutes = entry.ttl_seconds.map(|seconds| seconds.div_ceil(60).try_into().unwrap_or(u32::MAX));
        let written = Self { ttl_minutes: minutes.and_then(std::num::NonZeroU32::new), ..Self::default() };
        match entry.data_type {
            DataType::String => Self { string: entry.values.into_iter().next(), ..written },
            DataType::List => Self { list: Some(entry.values), ..written },
            DataType::Set => Self { set: Some(entry.values.into_iter().collect()), ..written },
        }
    }
}

impl Redis {
    /// The names of a config's `redis_connection` resources, each with its params.
    pub(crate) fn connections(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
        let resources = config.get("resource_config").as_map().into_iter().flatten();
        let connections = resources.filter(|(_, resource)| resource.get("type").as_str() == Some("redis_connection"));
        connections.map(|(name, resource)| (name, resource.get("params")))
    }

    pub(crate) fn in_memory(&self) -> MemoryRedis {
        let contents = self.keys.iter().map(|(key, RedisKey(entry))| (key.clone(), entry.clone())).collect();
        match self {
            Self { unreachable: true, .. } => MemoryRedis::unreachable(),
            Self { full: true, .. } => MemoryRedis::full(contents),
            _ => MemoryRedis::new(contents),
        }
    }

    pub(crate) fn keys_of(contents: Contents) -> BTreeMap<String, RedisKey> {
        contents.into_iter().map(|(key, entry)| (key, RedisKey(entry))).collect()
    }
}
