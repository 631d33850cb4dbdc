//! A Lua 5.1 VM that a script cannot leave, exhaust or keep running.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mlua::{ChunkMode, Function, HookTriggers, Lua, LuaOptions, MultiValue, StdLib, Table, VmState};

use super::bridge::{Reader, to_lua};
use crate::base::error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operators::Sandbox;

/// Instructions between two looks at the budget and at cancellation.
const STRIDE: u32 = 1000;

pub(super) struct Vm {
    lua: Lua,
    globals: Table,
    reader: Reader,
    /// Why the script must stop. Once this is set, `pcall` passes every error on.
    halt: Rc<RefCell<Option<OperatorError>>>,
}

impl Vm {
    pub fn start(script: &str, sandbox: &Sandbox, context: &Context) -> Result<Self, OperatorError> {
        let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH, LuaOptions::default());
        let lua = lua.map_err(|error| OperatorError::unspecified(error.to_string()))?;
        let reader = Reader { bytes_left: Cell::new(sandbox.lua_memory) };
        let vm = Self { globals: lua.globals(), lua, reader, halt: Rc::default() };
        vm.confine(sandbox, context)
            .and_then(|()| vm.lua.load(script).set_name("=script").set_mode(ChunkMode::Text).exec())
            .map_err(|error| vm.explain(&error))?;
        Ok(vm)
    }

    fn confine(&self, sandbox: &Sandbox, context: &Context) -> mlua::Result<()> {
        let halt = self.halt.clone();
        let must_halt = self.lua.create_function(move |_, out_of_memory: bool| {
            let mut halt = halt.borrow_mut();
            if out_of_memory {
                halt.get_or_insert_with(over_memory);
            }
            Ok(halt.is_some())
        })?;
        let request = context.clone();
        let log = self.lua.create_function(move |_, line: mlua::String| {
            request.log(&line.to_string_lossy());
            Ok(())
        })?;
        let sandbox_script = self.lua.load(include_str!("sandbox.lua")).set_name("=sandbox");
        sandbox_script.call::<()>((must_halt, log, include_str!("rehearse.lua")))?;

        self.lua.set_memory_limit(sandbox.lua_memory)?;
        let (halt, context, limit) = (self.halt.clone(), context.clone(), sandbox.lua_instructions);
        let used = Cell::new(0);
        self.lua.set_hook(HookTriggers::new().every_nth_instruction(STRIDE), move |_, _| {
            used.set(used.get() + u64::from(STRIDE));
            let reason = match () {
                () if context.is_stopped() => Shortfall::OutOfTime.into(),
                () if context.is_cancelled() => OperatorError::unspecified("the request was cancelled"),
                () if used.get() > limit => Shortfall::Limit(format!("over the limit of {limit} instructions")).into(),
                () => return Ok(VmState::Continue),
            };
            Err(mlua::Error::runtime(halt.borrow_mut().get_or_insert(reason)))
        })
    }

    pub fn defines(&self, function: &str) -> bool {
        self.globals.raw_get::<Function>(function).is_ok()
    }

    pub fn set_global(&self, name: &str, value: &Value) -> Result<(), OperatorError> {
        to_lua(&self.lua, value)
            .and_then(|value| self.globals.raw_set(name, value))
            .map_err(|error| self.explain(&error))
    }

    /// Gives exactly `count` results: nil for those that the function leaves out.
    pub fn call(&self, function: &str, count: usize) -> Result<Vec<Value>, OperatorError> {
        let results = self.globals.raw_get::<Function>(function).and_then(|function| function.call::<MultiValue>(()));
        let results = results.map_err(|error| self.explain(&error))?.into_iter().chain(std::iter::repeat(mlua::Nil));
        results.take(count).map(|result| self.reader.read(result, 0)).collect()
    }

    fn explain(&self, error: &mlua::Error) -> OperatorError {
        if let Some(reason) = &*self.halt.borrow() {
            return reason.clone();
        }
        let text = match error {
            mlua::Error::MemoryError(_) => return over_memory(),
            mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => text.clone(),
            other => other.to_string(),
        };
        OperatorError::unspecified(text.rsplit_once("\nstack traceback:").map_or(&*text, |(text, _)| text))
    }
}

fn over_memory() -> OperatorError {
    Shortfall::Limit("over the memory limit".to_owned()).into()
}
