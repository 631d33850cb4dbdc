//! A Lua 5.1 VM that a script cannot leave, exhaust or keep a request waiting on.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mlua::{ChunkMode, DebugEvent, Function, HookTriggers, Lua, LuaOptions, StdLib, Table, VmState};

use crate::base::budget::Lease;
use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::base::unspecified::Ground;
use crate::builtin::sandbox::Sandbox;
use crate::builtin::transform_by_lua::bridge::{Reader, to_lua};
use crate::builtin::transform_by_lua::rules::{Rules, Script};
use crate::builtin::transform_by_lua::watcher::{self, Watcher};
use crate::builtin::watch::run_watched;
use crate::data::value::Value;
use crate::operator::context::Context;

/// Instructions between two looks at whether the script must halt.
const STRIDE: u32 = 1000;
/// The same under a watcher, which must not miss a deep call.
const WATCHED_STRIDE: u32 = 100;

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
    script: &Script,
    sandbox: &Sandbox,
    context: &Context,
    work: impl FnOnce(&Vm) -> Result<T, OperatorError> + Send + 'static,
) -> Result<T, OperatorError> {
    let _turn = wait_for_a_turn(context)?;
    let rules = Arc::new(Rules::new(script, sandbox, context));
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

pub struct Vm {
    lua: Lua,
    globals: Table,
    rules: Arc<Rules>,
    /// Calls a function, and gives its results in a table. mlua panics if it is handed thousands of values.
    collect: Function,
    watcher: Option<Watcher>,
}

impl Vm {
    fn start(rules: Arc<Rules>) -> Result<Self, OperatorError> {
        // LUA-21, LUA-25.
        let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH, LuaOptions::default());
        let lua = lua.map_err(|error| Shortfall::Limit(error.to_string()))?;
        Self::run_top_level(lua, rules.clone()).map_err(|error| explain(&rules, &error))
    }

    fn run_top_level(lua: Lua, rules: Arc<Rules>) -> mlua::Result<Self> {
        let sandbox = confine(&lua, &rules)?;
        let collect = sandbox.get("collect")?;
        let mut watcher = None;
        if let Some(choices) = rules.choices() {
            choices.enter_top_level();
            watcher = Some(Watcher::start(&lua, &rules, &CHOICES.load(&lua)?, sandbox)?);
        } else {
            watcher::compile(&lua, &rules.script.source)?.call::<()>(())?;
        }
        Ok(Self { globals: lua.globals(), lua, rules, collect, watcher })
    }

    pub fn has_its_function(&self) -> bool {
        self.globals.raw_get::<Function>(self.rules.script.function.as_str()).is_ok()
    }

    pub fn set_global(&self, name: &str, value: &Value) -> Result<(), OperatorError> {
        let set = || {
            if let Some(watcher) = &self.watcher {
                watcher.note_input(name)?;
            }
            self.globals.raw_set(name, to_lua(&self.lua, value)?)
        };
        set().map_err(|error| explain(&self.rules, &error))
    }

    /// Gives exactly `count` results: nil for those that the function leaves out (LUA-10), and no more (LUA-12).
    pub fn call(&self, count: usize) -> Result<Vec<Value>, OperatorError> {
        let returned = self.call_function().map_err(|error| explain(&self.rules, &error))?;
        let mut reader = Reader::new(self.rules.sandbox.lua_memory, &self.rules.context.budget);
        let mut results = Vec::new();
        for position in 1..=count {
            let result = reader.read(returned.raw_get(position).map_err(|error| explain(&self.rules, &error))?);
            let way = if std::mem::take(&mut reader.has_guessed) { self.rules.meet(Ground::Returned, 0) } else { 0 };
            results.push(match way {
                0 => result?,
                1 => "another reading".into(),
                _ => return Err(OperatorError::unspecified("the value cannot be read")),
            });
        }
        Ok(results)
    }

    fn call_function(&self) -> mlua::Result<Table> {
        let function: mlua::Value = self.globals.raw_get(self.rules.script.function.as_str())?;
        if let Some(watcher) = &self.watcher {
            watcher.before_call(&self.lua, &function)?;
        }
        let returned = self.collect.call(function)?;
        self.rules.check()?;
        Ok(returned)
    }
}

impl OwnChunk {
    /// Compiling one takes longer than most scripts run, so it is done once.
    fn load(&self, lua: &Lua) -> mlua::Result<Function> {
        if let Some(compiled) = self.compiled.get() {
            return lua.load(compiled).set_mode(ChunkMode::Binary).into_function();
        }
        let function = lua.load(self.source).set_name("=sandbox").into_function()?;
        self.compiled.get_or_init(|| function.dump(false));
        Ok(function)
    }
}

/// Gives what `sandbox.lua` returns.
fn confine(lua: &Lua, rules: &Arc<Rules>) -> mlua::Result<Table> {
    let sandbox = SANDBOX.load(lua)?.call(host_table(lua, rules)?)?;
    lua.set_memory_limit(rules.sandbox.lua_memory)?;

    let (rules, instructions, is_watched) = (rules.clone(), Cell::new(0), rules.choices().is_some());
    let stride = if is_watched { WATCHED_STRIDE } else { STRIDE };
    let mut triggers = HookTriggers::new().every_nth_instruction(stride);
    triggers.on_calls = rules.choices().is_some_and(|choices| choices.with_lines);
    lua.set_hook(triggers, move |lua, event| {
        if event.event() == DebugEvent::Call {
            // This is the only time at which the caller of a tail call can be seen.
            lua.inspect_stack(1, |caller| {
                if caller.source().source.as_deref() == Some("=script") {
                    rules.line.store(caller.current_line().unwrap_or(0), Relaxed);
                }
            });
            return Ok(VmState::Continue);
        }
        if is_watched {
            watcher::check_depth(lua, &rules);
        }
        instructions.set(instructions.get() + u64::from(stride));
        let limit = rules.sandbox.lua_instructions;
        if instructions.get() > limit {
            rules.halt_for(Shortfall::Limit(format!("over the limit of {limit} instructions")));
        }
        rules.check().map(|()| VmState::Continue)
    })?;
    Ok(sandbox)
}

/// What `sandbox.lua` may ask of the engine. Each function raises an error if the script must stop.
fn host_table(lua: &Lua, rules: &Arc<Rules>) -> mlua::Result<Table> {
    let host = lua.create_table()?;
    let add = |name: &str, action: fn(&Rules, String)| {
        let rules = rules.clone();
        let function = lua.create_function(move |_, text: Option<mlua::String>| {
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
    host.set("max_marks", rules.sandbox.lua_pattern_marks)?;
    Ok(host)
}

/// The operator's error for one of Lua's (LUA-19).
fn explain(rules: &Rules, error: &mlua::Error) -> OperatorError {
    if let Some(reason) = rules.halt.get() {
        return reason.clone();
    }
    let message = match error {
        mlua::Error::MemoryError(_) => return rules.halt_for_memory(),
        mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => at_scripts_line(text),
        other => at_scripts_line(&other.to_string()),
    };
    watcher::note_failure(rules, &message);
    rules.halt.get().cloned().unwrap_or(OperatorError::unspecified(message))
}

/// The message without its traceback. In place of a line of our own Lua it names the script's, if that is known.
fn at_scripts_line(text: &str) -> String {
    let (message, traceback) = text.rsplit_once("\nstack traceback:").unwrap_or((text, ""));
    let Some((_, words)) = message.strip_prefix("sandbox:").and_then(|rest| rest.split_once(": ")) else {
        return message.to_owned();
    };
    let mut frames = traceback.lines().map(str::trim_start);
    // The caller of a tail call is gone.
    let caller = frames.find(|frame| frame.starts_with("script:") || frame.starts_with("(tail call)"));
    match caller.and_then(|frame| frame.strip_prefix("script:")?.split_once(':')) {
        Some((line, _)) => format!("script:{line}: {words}"),
        None => words.to_owned(),
    }
}
