//! A Lua 5.1 VM that a script cannot leave, exhaust or keep a request waiting on.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mlua::{ChunkMode, DebugEvent, Function, HookTriggers, Lua, LuaOptions, MultiValue, StdLib, Table, VmState};
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use crate::base::budget::Lease;
use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::base::unspecified::Ground;
use crate::builtin::sandbox::Sandbox;
use crate::builtin::transform_by_lua::bridge::{Reader, to_lua};
use crate::builtin::transform_by_lua::choices::Choices;
use crate::builtin::transform_by_lua::numbers::{Dice, nudge};
use crate::builtin::transform_by_lua::rewrite::rewrite;
use crate::builtin::watch::run_watched;
use crate::data::value::Value;
use crate::operator::context::Context;

/// Instructions between two looks at whether the script must halt.
const STRIDE: u32 = 1000;

/// Lua source that is part of the reference.
struct OwnChunk {
    source: &'static str,
    compiled: OnceLock<Vec<u8>>,
}

static SANDBOX: OwnChunk = OwnChunk { source: include_str!("sandbox.lua"), compiled: OnceLock::new() };
static CHOICES: OwnChunk = OwnChunk { source: include_str!("choices.lua"), compiled: OnceLock::new() };

/// Runs a script's top level in a new VM, and then `work`. Both have a thread of their own, which is abandoned if it is
/// inside one of Lua's C functions when it has to stop.
pub fn run<T: Send + 'static>(
    script: &Arc<str>,
    sandbox: &Sandbox,
    context: &Context,
    work: impl FnOnce(&Vm) -> Result<T, OperatorError> + Send + 'static,
) -> Result<T, OperatorError> {
    let _turn = wait_for_a_turn(context)?;
    let (script, halt, line) = (script.clone(), OnceLock::new(), AtomicUsize::new(0));
    let rules = Arc::new(Rules { script, sandbox: sandbox.clone(), context: context.clone(), halt, line });
    let shared_rules = rules.clone();
    let on_its_thread = move || work(&Vm::start(shared_rules)?);
    let start = Instant::now();
    let reason_to_stop = || {
        let mut reason = interruption(context);
        if start.elapsed() > sandbox.lua_time {
            reason.get_or_insert(Shortfall::Limit(format!("over the limit of {:?}", sandbox.lua_time)).into());
        }
        Some(rules.halt_for(reason?))
    };
    run_watched(on_its_thread, reason_to_stop)
}

/// A request has only a few VMs at a time, so that their heaps together stay within its memory.
fn wait_for_a_turn(context: &Context) -> Result<Lease, OperatorError> {
    loop {
        if let Ok(turn) = context.budget.lua_vms.lease(1) {
            return Ok(turn);
        }
        if let Some(reason) = interruption(context) {
            return Err(reason);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn interruption(context: &Context) -> Option<OperatorError> {
    if context.is_stopped() {
        Some(Shortfall::OutOfTime.into())
    } else if context.is_cancelled() {
        Some(OperatorError::unspecified("the request was cancelled")) // FAIL-13
    } else {
        None
    }
}

/// What the VM, its callbacks and the thread that watches it share.
struct Rules {
    script: Arc<str>,
    sandbox: Sandbox,
    context: Context,
    /// Why the script must stop. Once this is set, `pcall` passes every error on.
    halt: OnceLock<OperatorError>,
    /// The line of the script that made the latest call. 0 unless the request's choices ask for lines.
    line: AtomicUsize,
}

impl Rules {
    /// Gives the reason that stands, which is the first.
    fn halt_for(&self, reason: impl Into<OperatorError>) -> OperatorError {
        self.halt.get_or_init(|| reason.into()).clone()
    }

    fn halt_for_memory(&self) -> OperatorError {
        self.halt_for(Limit { limit: self.sandbox.lua_memory, what: "bytes in a Lua VM" })
    }

    /// Present only while the engine looks for unspecified ground.
    fn choices(&self) -> Option<&Choices> {
        self.context.extension()
    }

    /// The way in which to make a choice that the specification leaves open. 0 is the usual one.
    fn meet(&self, ground: Ground, line: usize) -> usize {
        self.choices().map_or(0, |choices| choices.meet(ground, line))
    }

    /// For a choice whose other ways are anyone's guess. In place of one, the script must stop.
    fn refuse(&self, ground: Ground, line: usize) -> usize {
        let way = self.meet(ground, line);
        if way != 0 {
            self.halt_for(Shortfall::Unspecified(ground.to_string()));
        }
        way
    }

    /// Raises a Lua error if the script must stop.
    fn check(&self) -> mlua::Result<()> {
        self.halt.get().map_or(Ok(()), |reason| Err(mlua::Error::runtime(reason)))
    }
}

pub struct Vm {
    lua: Lua,
    globals: Table,
    rules: Arc<Rules>,
}

impl Vm {
    fn start(rules: Arc<Rules>) -> Result<Self, OperatorError> {
        // LUA-21, LUA-25.
        let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH, LuaOptions::default());
        let lua = lua.map_err(|error| Shortfall::Limit(error.to_string()))?;
        let vm = Self { globals: lua.globals(), lua, rules };
        vm.confine().map_err(|error| vm.explain(&error))?;
        vm.run_top_level().map_err(|error| vm.explain(&error))?;
        Ok(vm)
    }

    fn run_top_level(&self) -> mlua::Result<()> {
        let load = |source: &str| self.lua.load(source).set_name("=script").set_mode(ChunkMode::Text).into_function();
        let Some(choices) = self.rules.choices() else { return load(&self.rules.script)?.call(()) };
        choices.enter_top_level();
        self.lua.set_app_data(Dice::new(&self.rules.script, (&choices.operator, choices.notes().calls)));
        let stand_ins: MultiValue = self.own_chunk(&CHOICES)?.call(self.choices_table()?)?;
        load(&rewrite(&self.rules.script))?.call::<Function>(stand_ins)?.call(())
    }

    /// Compiling one takes longer than most scripts run, so it is done once.
    fn own_chunk(&self, chunk: &OwnChunk) -> mlua::Result<Function> {
        if let Some(compiled) = chunk.compiled.get() {
            return self.lua.load(compiled).set_mode(ChunkMode::Binary).into_function();
        }
        let function = self.lua.load(chunk.source).set_name("=sandbox").into_function()?;
        chunk.compiled.get_or_init(|| function.dump(false));
        Ok(function)
    }

    fn confine(&self) -> mlua::Result<()> {
        self.own_chunk(&SANDBOX)?.call::<()>(self.host_table()?)?;
        self.lua.set_memory_limit(self.rules.sandbox.lua_memory)?;

        let (rules, instructions) = (self.rules.clone(), Cell::new(0));
        let mut triggers = HookTriggers::new().every_nth_instruction(STRIDE);
        triggers.on_calls = rules.choices().is_some_and(|choices| choices.with_lines);
        self.lua.set_hook(triggers, move |lua, event| {
            if event.event() == DebugEvent::Call {
                // This is the only time at which the caller of a tail call can be seen.
                lua.inspect_stack(1, |caller| {
                    if caller.source().source.as_deref() == Some("=script") {
                        rules.line.store(caller.current_line().unwrap_or(0), Relaxed);
                    }
                });
                return Ok(VmState::Continue);
            }
            instructions.set(instructions.get() + u64::from(STRIDE));
            let limit = rules.sandbox.lua_instructions;
            if instructions.get() > limit {
                rules.halt_for(Shortfall::Limit(format!("over the limit of {limit} instructions")));
            }
            rules.check().map(|()| VmState::Continue)
        })
    }

    /// What `sandbox.lua` may ask of the engine. Each function raises an error if the script must stop.
    fn host_table(&self) -> mlua::Result<Table> {
        let host = self.lua.create_table()?;
        let add = |name: &str, action: fn(&Rules, String)| {
            let rules = self.rules.clone();
            let function = self.lua.create_function(move |_, text: Option<mlua::String>| {
                rules.check()?;
                action(&rules, text.map(|text| text.to_string_lossy()).unwrap_or_default());
                rules.check()
            });
            host.set(name, function?)
        };
        add("check_halt", |_, _| {})?;
        add("log", |rules, line| rules.context.log(&line))?;
        add("halt_for_memory", |rules, _| _ = rules.halt_for_memory())?;
        add("halt_for_marks", |rules, _| {
            rules.halt_for(Limit { limit: rules.sandbox.lua_pattern_marks, what: "repetition marks in a pattern" });
        })?;
        host.set("max_marks", self.rules.sandbox.lua_pattern_marks)?;
        Ok(host)
    }

    /// What `choices.lua` may ask of the engine. A ground goes by its name, and the line is by default the current one.
    fn choices_table(&self) -> mlua::Result<Table> {
        let host = self.lua.create_table()?;
        let add = |name: &str, action: fn(&Rules, Ground, usize) -> usize| {
            let rules = self.rules.clone();
            let function = self.lua.create_function(move |_, (ground, line): (String, Option<usize>)| {
                let ground = Ground::deserialize(StrDeserializer::<serde::de::value::Error>::new(&ground));
                let way =
                    action(&rules, ground.map_err(mlua::Error::external)?, line.unwrap_or(rules.line.load(Relaxed)));
                rules.check().map(|()| way)
            });
            host.set(name, function?)
        };
        add("meet", Rules::meet)?;
        add("refuse", Rules::refuse)?;
        let rules = self.rules.clone();
        host.set("line", self.lua.create_function(move |_, ()| Ok(rules.line.load(Relaxed)))?)?;
        host.set("nudge", self.lua.create_function(|_, (result, argument, way)| Ok(nudge(result, argument, way)))?)?;
        let draw = |lua: &Lua, (way, low, high): (usize, Option<f64>, Option<f64>)| {
            Ok(lua.app_data_mut::<Dice>().map(|mut dice| dice.draw(low.zip(high), way)))
        };
        host.set("draw", self.lua.create_function(draw)?)?;
        let seed = |lua: &Lua, seed: f64| Ok(lua.app_data_mut::<Dice>().map(|mut dice| dice.seed(seed)).is_some());
        host.set("seed", self.lua.create_function(seed)?)?;
        Ok(host)
    }

    pub fn defines(&self, function: &str) -> bool {
        self.globals.raw_get::<Function>(function).is_ok()
    }

    pub fn set_global(&self, name: &str, value: &Value) -> Result<(), OperatorError> {
        let value = to_lua(&self.lua, value).map_err(|error| self.explain(&error))?;
        self.globals.raw_set(name, value).map_err(|error| self.explain(&error))
    }

    /// Gives exactly `count` results: nil for those that the function leaves out (LUA-10), and no more (LUA-12).
    pub fn call(&self, function: &str, count: usize) -> Result<Vec<Value>, OperatorError> {
        if let (Some(choices), Some(mut dice)) = (self.rules.choices(), self.lua.app_data_mut::<Dice>()) {
            choices.enter_function();
            dice.start_again();
        }
        let function: Function = self.globals.raw_get(function).map_err(|error| self.explain(&error))?;
        let mut returned: MultiValue = function.call(()).map_err(|error| self.explain(&error))?;
        self.rules.check().map_err(|error| self.explain(&error))?;
        let mut reader = Reader::new(self.rules.sandbox.lua_memory, &self.rules.context.budget);
        let mut results = Vec::new();
        for _ in 0..count {
            let result = reader.read(returned.pop_front().unwrap_or(mlua::Nil));
            let way = if std::mem::take(&mut reader.has_guessed) { self.rules.meet(Ground::Returned, 0) } else { 0 };
            results.push(match way {
                0 => result?,
                1 => "another reading".into(),
                _ => return Err(OperatorError::unspecified("the value cannot be read")),
            });
        }
        Ok(results)
    }

    /// The operator's error for one of Lua's (LUA-19).
    fn explain(&self, error: &mlua::Error) -> OperatorError {
        if let Some(reason) = self.rules.halt.get() {
            return reason.clone();
        }
        let text = match error {
            mlua::Error::MemoryError(_) => return self.rules.halt_for_memory(),
            mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => text.clone(),
            other => other.to_string(),
        };
        if let Some(choices) = self.rules.choices() {
            // An error that a library function raises has the line of its call.
            let named = text.strip_prefix("script:").and_then(|rest| rest.split(':').next()?.parse().ok());
            choices.notes().failed_at.insert(named.unwrap_or(self.rules.line.load(Relaxed)));
        }
        match text.rsplit_once("\nstack traceback:") {
            Some((message, _traceback)) => OperatorError::unspecified(message),
            None => OperatorError::unspecified(text),
        }
    }
}
