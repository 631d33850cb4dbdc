//! The little of Redis that the two operators use.

use std::any::Any;
use std::collections::BTreeMap;

/// All that a Redis holds, by key.
pub type Contents = BTreeMap<String, Entry>;

/// The kinds of value that a key can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// One string.
    String,
    /// Strings in order.
    List,
    /// Different strings, in no order.
    Set,
}

impl DataType {
    /// As the param `data_type`, and Redis itself, name it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "string" => Some(Self::String),
            "list" => Some(Self::List),
            "set" => Some(Self::Set),
            _ => None,
        }
    }
}

/// What one key holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Entry {
    /// Its kind.
    pub data_type: DataType,
    /// The one string, the elements of the list, or the members of the set in ascending order.
    pub values: Vec<String>,
    /// How long it lives. For ever, without this.
    pub ttl_seconds: Option<u64>,
}

impl Entry {
    /// The members of a set may come in any order, and more than once.
    pub fn new(data_type: DataType, mut values: Vec<String>, ttl_seconds: Option<u64>) -> Self {
        if data_type == DataType::Set {
            values.sort();
            values.dedup();
        }
        Self { data_type, values, ttl_seconds }
    }
}

/// A Redis. An error is in the client's own words.
pub trait Redis: Any + Send + Sync {
    /// The values at a key, or none if there is no such key. It fails if the key holds another type.
    fn read(&self, key: &str, data_type: DataType) -> Result<Vec<String>, String>;

    /// Replaces whatever a key holds, and its time to live.
    fn write(&self, key: &str, entry: Entry) -> Result<(), String>;

    /// Lets go of any connection, because the engine is being closed (RELOAD-5).
    fn close(&self) {}
}
