//! A Redis in memory, in which no time passes.

use std::sync::{Arc, Mutex};

use crate::base::panics::NO_PANIC;
use crate::builtin::redis::store::{Contents, DataType, Entry, Redis};

/// A clone is the same store. A schedule search leaves it as it was.
#[derive(Clone, Debug)]
pub struct MemoryRedis {
    /// `None` if it is unreachable.
    contents: Option<Arc<Mutex<Contents>>>,
    is_full: bool,
}

impl MemoryRedis {
    /// One that starts with these keys.
    pub fn new(contents: Contents) -> Self {
        Self { contents: Some(Arc::new(Mutex::new(contents))), is_full: false }
    }

    /// One that has these keys, and on which every write fails.
    pub fn full(contents: Contents) -> Self {
        Self { is_full: true, ..Self::new(contents) }
    }

    /// One on which every command fails.
    pub fn unreachable() -> Self {
        Self { contents: None, is_full: false }
    }

    /// Whether it was made by [`full`](Self::full).
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// What it holds now. `None` if it is unreachable.
    pub fn contents(&self) -> Option<Contents> {
        Some(self.contents.as_ref()?.lock().expect(NO_PANIC).clone())
    }

    /// Puts other contents in it, and gives those that it had.
    pub(crate) fn replace(&self, contents: Contents) -> Contents {
        match &self.contents {
            Some(own) => std::mem::replace(&mut own.lock().expect(NO_PANIC), contents),
            None => Contents::new(),
        }
    }

    fn reach(&self) -> Result<&Mutex<Contents>, String> {
        self.contents.as_deref().ok_or_else(|| "connection refused".to_owned())
    }
}

impl Redis for MemoryRedis {
    fn read(&self, key: &str, data_type: DataType) -> Result<Vec<String>, String> {
        match self.reach()?.lock().expect(NO_PANIC).get(key) {
            None => Ok(Vec::new()),
            Some(entry) if entry.data_type == data_type => Ok(entry.values.clone()),
            Some(_) => Err("the key holds another type".to_owned()),
        }
    }

    fn write(&self, key: &str, entry: Entry) -> Result<(), String> {
        if self.is_full {
            return Err("out of memory".to_owned());
        }
        self.reach()?.lock().expect(NO_PANIC).insert(key.to_owned(), entry);
        Ok(())
    }
}
