//! Takes typed entries out of a JSON object, and names the place of one that has the wrong type.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::ConfigError;
use crate::data::value::{Row, Value};

/// A null entry counts as an absent one, and an absent one as empty.
pub(super) struct Object {
    path: String,
    entries: Row,
}

impl Object {
    pub fn root(value: Value) -> Result<Self, ConfigError> {
        Self::new("config".to_owned(), value)
    }

    fn new(path: String, value: Value) -> Result<Self, ConfigError> {
        match value {
            Value::Nil => Ok(Self { path, entries: Row::new() }),
            Value::Map(map) => Ok(Self { path, entries: Arc::unwrap_or_clone(map) }),
            _ => Err(ConfigError::Malformed(format!("{path} must be an object"))),
        }
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.entries.remove(key).unwrap_or_default()
    }

    fn typed<T: Default>(&mut self, key: &str, kind: &str, cast: fn(&Value) -> Option<T>) -> Result<T, ConfigError> {
        match self.take(key) {
            Value::Nil => Ok(T::default()),
            value => cast(&value).ok_or_else(|| ConfigError::Malformed(format!("{}.{key} must be {kind}", self.path))),
        }
    }

    pub fn object(&mut self, key: &str) -> Result<Object, ConfigError> {
        Self::new(format!("{}.{}", self.path, key.escape_debug()), self.take(key))
    }

    pub fn string(&mut self, key: &str) -> Result<String, ConfigError> {
        self.typed(key, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn strings(&mut self, key: &str) -> Result<Vec<String>, ConfigError> {
        self.typed(key, "a list of strings", strings)
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>, ConfigError> {
        self.typed(key, "true or false", |value| if let Value::Bool(flag) = *value { Some(Some(flag)) } else { None })
    }

    pub fn integer(&mut self, key: &str) -> Result<i64, ConfigError> {
        self.typed(key, "an integer", |value| if let Value::Int(int) = *value { Some(int) } else { None })
    }

    /// Reads each entry as an object of its own.
    pub fn entries<T>(
        mut self,
        read: impl Fn(&str, Object) -> Result<T, ConfigError>,
    ) -> Result<BTreeMap<String, T>, ConfigError> {
        let names: Vec<String> = self.entries.keys().cloned().collect();
        names.into_iter().map(|name| read(&name, self.object(&name)?).map(|entry| (name, entry))).collect()
    }

    /// What has not been taken.
    pub fn rest(self) -> Row {
        self.entries
    }
}

pub(super) fn strings(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Nil => Some(Vec::new()),
        _ => value.as_list()?.iter().map(|entry| entry.as_str().map(str::to_owned)).collect(),
    }
}
