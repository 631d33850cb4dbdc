//! What the engine refuses, far above real use.

/// Bytes in a JSON file.
pub const FILE_BYTES: u64 = 256 << 20;
/// Operators in a config, and entries of its pipeline once sub-flows are expanded.
pub const OPERATORS: usize = 100_000;
/// Levels of sub-flow.
pub const SUB_FLOW_DEPTH: usize = 256;
/// The value of `data_parallel`.
pub const DATA_PARALLEL: usize = 1024;
/// Operators of one request that run at the same time. Others wait their turn.
pub const THREADS: usize = 64;
/// Rows times distinct fields in a request or a recall: a column frame allocates them all.
pub const CELLS: usize = 50_000_000;
/// Values in one write-back, counting those inside lists and maps.
pub const WRITTEN_VALUES: usize = 50_000_000;
/// Levels of list or map in a written value. A result or a snapshot around it can still be read as JSON.
pub const VALUE_DEPTH: usize = 100;
/// Bytes that one Execute of a Lua operator may hold, and again that it may return.
pub const LUA_MEMORY: usize = 256 << 20;
/// Instructions in one Execute of a Lua operator.
pub const LUA_INSTRUCTIONS: u64 = 500_000_000;
/// States that a search for every allowed outcome visits.
pub const SCHEDULE_STATES: usize = 20_000;
