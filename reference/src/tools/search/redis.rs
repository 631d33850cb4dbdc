//! What one schedule has written to Redis. The store itself keeps what it had, since other schedules start from that.
//!
//! An operator reads Redis as it builds its input, and writes to it with its write-back. All stores count as one.

use std::any::Any;
use std::collections::BTreeMap;

use crate::builtin::redis::{Contents, MemoryRedis, read_by, written_by};
use crate::operator::interface::Operator;

#[derive(Clone, Default, Hash)]
pub struct RedisWrites {
    done: Contents,
    /// By the position of the operator that is yet to write back.
    pending: BTreeMap<usize, Contents>,
}

pub fn uses_redis(operator: &dyn Operator) -> bool {
    read_by(operator).is_some() || written_by(operator).is_some()
}

impl RedisWrites {
    /// Lets `execute` run an operator on Redis as this schedule has it.
    pub fn around<T>(&mut self, position: usize, operator: &dyn Operator, execute: impl FnOnce() -> T) -> T {
        let store = read_by(operator).or(written_by(operator));
        // Only a store in memory can take writes back.
        let Some(store) = store.and_then(|store| (store as &dyn Any).downcast_ref::<MemoryRedis>()) else {
            return execute();
        };
        // A writer gets an empty store, so what that holds afterwards is what it wrote.
        let at_the_start = store.replace(Contents::new());
        if read_by(operator).is_some() {
            store.replace(at_the_start.clone().into_iter().chain(self.done.clone()).collect());
        }
        let executed = execute();
        let afterwards = store.replace(at_the_start);
        if written_by(operator).is_some() {
            self.pending.insert(position, afterwards);
        }
        executed
    }

    pub fn write_back(&mut self, position: usize) {
        self.done.extend(self.pending.remove(&position).unwrap_or_default());
    }
}
