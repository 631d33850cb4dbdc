//! What a VM, its callbacks and the thread that watches it share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::base::unspecified::Ground;
use crate::builtin::sandbox::Sandbox;
use crate::builtin::transform_by_lua::choices::Choices;
use crate::builtin::transform_by_lua::syntax::Syntax;
use crate::operator::context::Context;

#[derive(Clone)]
pub struct Script {
    pub source: Arc<str>,
    /// The name of the global function to call.
    pub function: String,
}

pub struct Rules {
    pub script: Script,
    pub sandbox: Sandbox,
    pub context: Context,
    /// Why the script must stop. Once this is set, `pcall` passes every error on.
    pub halt: OnceLock<OperatorError>,
    /// The line of the script that made the latest call. 0 unless the request's choices ask for lines.
    pub line: AtomicUsize,
    syntax: OnceLock<Syntax>,
}

impl Rules {
    pub fn new(script: &Script, sandbox: &Sandbox, context: &Context) -> Self {
        let (halt, line, syntax) = Default::default();
        Self { script: script.clone(), sandbox: sandbox.clone(), context: context.clone(), halt, line, syntax }
    }

    /// Gives the reason that stands, which is the first.
    pub fn halt_for(&self, reason: impl Into<OperatorError>) -> OperatorError {
        self.halt.get_or_init(|| reason.into()).clone()
    }

    pub fn halt_for_memory(&self) -> OperatorError {
        self.halt_for(Limit { limit: self.sandbox.lua_memory, what: "bytes in a Lua VM" })
    }

    /// Raises a Lua error if the script must stop.
    pub fn check(&self) -> mlua::Result<()> {
        self.halt.get().map_or(Ok(()), |reason| Err(mlua::Error::runtime(reason)))
    }

    /// Present only while the engine looks for unspecified ground.
    pub fn choices(&self) -> Option<&Choices> {
        self.context.extension()
    }

    /// The way in which to make a choice that the specification leaves open. 0 is the usual one.
    pub fn meet(&self, ground: Ground, line: usize) -> usize {
        self.choices().map_or(0, |choices| choices.meet(ground, line))
    }

    /// For a choice whose other ways are anyone's guess. In place of one, the script must stop.
    pub fn refuse(&self, ground: Ground, line: usize) -> usize {
        let way = self.meet(ground, line);
        if way != 0 {
            self.halt_for(Shortfall::Unspecified(ground.to_string()));
        }
        way
    }

    pub fn syntax(&self) -> &Syntax {
        self.syntax.get_or_init(|| Syntax::parse(self.script.source.clone()))
    }
}
