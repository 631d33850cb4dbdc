//! Takes typed entries out of a JSON object, and names the place of one that has the wrong type (CONFIG-6).

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::load_error::ConfigError;
use crate::config::declarations::Metadata;
use crate::data::value::{Row, Value};

/// A null entry counts as an absent one (CONFIG-5), and an absent one as empty (CONFIG-3).
pub struct Object {
    path: String,
    entries: Row,
}

impl Object {
    pub fn new(path: String, value: Value) -> Result<Self, ConfigError> {
        match value {
            Value::Nil => Ok(Self { path, entries: Row::new() }),
            Value::Map(map) => Ok(Self { path, entries: Arc::unwrap_or_clone(map) }),
            _ => Err(ConfigError::Malformed(format!("{path} must be an object"))),
        }
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.entries.remove(key).unwrap_or(Value::Nil)
    }

    pub fn object(&mut self, key: &str) -> Result<Object, ConfigError> {
        Self::new(format!("{}.{}", self.path, key.escape_debug()), self.take(key))
    }

    pub fn string(&mut self, key: &str) -> Result<String, ConfigError> {
        match self.take(key) {
            Value::Nil => Ok(String::new()),
            Value::Str(text) => Ok(text.to_string()),
            _ => Err(self.wrong_type(key, "a string")),
        }
    }

    pub fn strings(&mut self, key: &str) -> Result<Vec<String>, ConfigError> {
        strings(&self.take(key)).ok_or_else(|| self.wrong_type(key, "a list of strings"))
    }

    pub fn flag(&mut self, key: &str, default: bool) -> Result<bool, ConfigError> {
        match self.take(key) {
            Value::Nil => Ok(default),
            Value::Bool(flag) => Ok(flag),
            _ => Err(self.wrong_type(key, "true or false")),
        }
    }

    pub fn integer(&mut self, key: &str) -> Result<i64, ConfigError> {
        match self.take(key) {
            Value::Nil => Ok(0),
            Value::Int(int) => Ok(int),
            _ => Err(self.wrong_type(key, "an integer")),
        }
    }

    /// The four field lists, which a flow contract and an operator's `$metadata` both have.
    pub fn field_lists(&mut self) -> Result<Metadata, ConfigError> {
        Ok(Metadata {
            common_input: self.strings("common_input")?,
            common_output: self.strings("common_output")?,
            item_input: self.strings("item_input")?,
            item_output: self.strings("item_output")?,
        })
    }

    /// Each entry, as an object of its own.
    pub fn members(mut self) -> Result<BTreeMap<String, Object>, ConfigError> {
        let names: Vec<String> = self.entries.keys().cloned().collect();
        let mut members = BTreeMap::new();
        for name in names {
            let member = self.object(&name)?;
            members.insert(name, member);
        }
        Ok(members)
    }

    /// What has not been taken.
    pub fn rest(self) -> Row {
        self.entries
    }

    fn wrong_type(&self, key: &str, expected: &str) -> ConfigError {
        ConfigError::Malformed(format!("{}.{key} must be {expected}", self.path))
    }
}

/// `None` unless the value is nil or a list of strings.
pub fn strings(value: &Value) -> Option<Vec<String>> {
    let mut strings = Vec::new();
    if *value != Value::Nil {
        for element in value.as_list()? {
            strings.push(element.as_str()?.to_owned());
        }
    }
    Some(strings)
}
