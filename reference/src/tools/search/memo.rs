//! What operators gave for the inputs that they have had. An operator gives the same output for the same input.

use std::collections::HashMap;

use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::tools::search::digest::{Digest, Digester};

/// About how many bytes a memo may take. It then starts afresh.
const MOST_BYTES: usize = 32 << 20;

pub struct Memo<T> {
    runs: HashMap<Digest, T>,
    bytes: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { runs: HashMap::new(), bytes: 0 }
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, key: &Digest) -> Option<T> {
        self.runs.get(key).cloned()
    }

    /// `bytes` is how much the run holds, beside its own size.
    pub fn insert(&mut self, key: Digest, run: &T, bytes: usize) {
        let bytes = bytes + size_of::<T>();
        if bytes > MOST_BYTES {
            return;
        }
        if self.bytes + bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.runs.insert(key, run.clone());
        self.bytes += bytes;
    }
}

/// Stands for one input of one operator of an engine.
pub fn key(operator: &str, input: &OperatorInput) -> Digest {
    let mut digester = Digester::new();
    digester.add(operator);
    digester.input(input);
    digester.finish()
}

pub fn size_of_output(output: &OperatorOutput) -> usize {
    let indexes = output.removed_items.len() + output.item_order.as_ref().map_or(0, Vec::len);
    output.memory.amount() + indexes * size_of::<i64>()
}
