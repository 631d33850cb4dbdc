//! What a config from a stranger may make the built-in operators do.

use std::time::Duration;

use crate::base::limits;
use crate::operator::context::Stop;

/// What the built-in operators may use. The default has the [`limits`](crate::limits), and allows no host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sandbox {
    /// Bytes that one Lua VM may hold, and again that one call of its function may return.
    pub lua_memory: usize,
    /// Instructions in one Execute of a Lua operator.
    pub lua_instructions: u64,
    /// The time that one Execute of a Lua operator may take.
    pub lua_time: Duration,
    /// The marks `?`, `*`, `+` and `-` in a Lua pattern.
    pub lua_pattern_marks: usize,
    /// What `transform_by_remote_pineapple` may contact, each as `host` or `host:port`.
    pub allowed_hosts: Vec<String>,
    pub(crate) stop: Stop,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            lua_memory: limits::LUA_MEMORY,
            lua_instructions: limits::LUA_INSTRUCTIONS,
            lua_time: limits::LUA_TIME,
            lua_pattern_marks: limits::LUA_PATTERN_MARKS,
            allowed_hosts: Vec::new(),
            stop: Stop::default(),
        }
    }
}

impl Sandbox {
    /// As [`Context::with_stop`](crate::Context::with_stop), for loading, where the top level of a Lua script runs.
    #[must_use]
    pub fn with_stop(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Stop::new(stop), ..self }
    }
}
