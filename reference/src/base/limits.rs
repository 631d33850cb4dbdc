//! What the reference refuses, far above real use. The specification has no such limits.

use std::time::Duration;

/// Bytes in a JSON file.
pub const FILE_BYTES: u64 = 256 << 20;
/// Levels of list or object in JSON text.
pub const JSON_DEPTH: usize = 127;
/// Bytes of memory that a parsed config takes, and again a file of resources.
pub const CONFIG_MEMORY: usize = 512 << 20;
/// Operators in a config, and entries of its pipeline once sub-flows are expanded.
pub const OPERATORS: usize = 100_000;
/// Levels of sub-flow.
pub const SUB_FLOW_DEPTH: usize = 256;

/// Bytes that one request holds at a time in its frame, its operators' inputs and outputs, and its snapshots.
pub const REQUEST_MEMORY: usize = 1 << 30;
/// Rows times distinct item fields in a frame. A column frame allocates them all.
pub const CELLS: usize = 20_000_000;
/// Levels of list or map in a written value. A result or a snapshot around it can still be read as JSON.
pub const VALUE_DEPTH: usize = 100;
/// Operators of one request that run at the same time, and again shards. Others wait their turn.
pub const THREADS: usize = 64;
/// Threads that were told to stop and still run, in the whole process. With more, no script or remote call starts.
pub const ABANDONED_THREADS: usize = 128;

/// Lua VMs of one request that run at the same time. Others wait their turn.
pub const LUA_VMS: usize = 3;
/// Bytes that one Lua VM may hold, and again that one call of its function may return.
pub const LUA_MEMORY: usize = 256 << 20;
/// Instructions in one Execute of a Lua operator.
pub const LUA_INSTRUCTIONS: u64 = 500_000_000;
/// The time that one Execute of a Lua operator may take.
pub const LUA_TIME: Duration = Duration::from_secs(20);
/// The marks `?`, `*`, `+` and `-` in a Lua pattern. The matcher recurses once for each.
pub const LUA_PATTERN_MARKS: usize = 10_000;

/// A bound for [`Engine::search`](crate::Engine::search) that is enough for every order of seven Recalls.
pub const SCHEDULE_STATES: usize = 20_000;

/// One of the limits was passed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("over the limit of {limit} {what}")]
pub struct Limit {
    /// The most that is allowed.
    pub limit: usize,
    /// What is counted.
    pub what: &'static str,
}

impl Limit {
    pub(crate) fn check(amount: usize, limit: usize, what: &'static str) -> Result<(), Limit> {
        if amount > limit { Err(Limit { limit, what }) } else { Ok(()) }
    }
}
