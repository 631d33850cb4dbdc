//! A VM's part in the search for unspecified ground. It serves `choices.lua`, and meets the choices that no script sees.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use mlua::{ChunkMode, Function, Lua, Table};
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use crate::base::shortfall::Shortfall;
use crate::base::unspecified::Ground;
use crate::builtin::transform_by_lua::numbers::{Dice, nudge};
use crate::builtin::transform_by_lua::rewrite::rewrite;
use crate::builtin::transform_by_lua::rules::Rules;
use crate::builtin::transform_by_lua::syntax::OPTIONAL_NAMES;

/// Calls inside one another that some VM has no stack for.
const DEEP: usize = 180;

/// How our VM says that a script has met a limit of its build.
const LIMITS: [&str; 10] = [
    "stack overflow",
    "has more than",
    "too complex",
    "too many syntax levels",
    "too many local variables",
    "too many results",
    "too many captures",
    "too long",
    "table overflow",
    "length overflow",
];

pub struct Watcher {
    rules: Arc<Rules>,
    /// The globals that an engine may have or lack, as keys.
    optional_globals: Table,
    /// The script's function, as its top level left it.
    function: mlua::Value,
}

pub fn compile(lua: &Lua, source: &str) -> mlua::Result<Function> {
    lua.load(source).set_name("=script").set_mode(ChunkMode::Text).into_function()
}

impl Watcher {
    /// Runs `wrappers`, which is `choices.lua`, and then the script's top level. `sandbox` is what `sandbox.lua` gave.
    pub fn start(lua: &Lua, rules: &Arc<Rules>, wrappers: &Function, sandbox: Table) -> mlua::Result<Self> {
        let (syntax, compiled) = (rules.syntax(), compile(lua, &rules.script.source));
        if compiled.is_ok() || syntax.may_be_later_lua() {
            for spot in syntax.hazards() {
                rules.refuse(spot.ground, spot.line);
            }
        }
        if let Err(error) = &compiled
            && syntax.may_be_later_lua()
            && (syntax.has_loose_statement() || error.to_string().contains("is deprecated"))
        {
            rules.refuse(Ground::Dialect, 0);
        }
        compiled?;
        rules.check()?;

        let (hand_over, optional_globals): (Function, Table) = wrappers.call((host_table(lua, rules)?, sandbox))?;
        let top_level = compile(lua, &rewrite(syntax, &|ground, line| rules.meet(ground, line)));
        let top_level = top_level.inspect_err(|error| {
            rules.halt_for(Shortfall::Limit(format!("it cannot watch this script: {error}")));
        })?;
        // The other way runs it twice.
        for _ in 0..=rules.meet(Ground::TopLevel, 0) {
            let operator = rules.choices().map(|choices| choices.operator.as_str());
            lua.set_app_data(Dice::new(&rules.script.source, operator.unwrap_or_default()));
            lua.globals().raw_set("_PINE", &hand_over)?;
            top_level.call::<()>(())?;
        }
        let function = lua.globals().raw_get(rules.script.function.as_str())?;
        Ok(Self { rules: rules.clone(), optional_globals, function })
    }

    /// An input replaces any global of its name, even with nil (LUA-8).
    pub fn note_input(&self, name: &str) -> mlua::Result<()> {
        self.optional_globals.raw_set(name, mlua::Nil)
    }

    /// `function` is what the function's name stands for now.
    pub fn before_call(&self, lua: &Lua, function: &mlua::Value) -> mlua::Result<()> {
        if let (Some(choices), Some(mut dice)) = (self.rules.choices(), lua.app_data_mut::<Dice>()) {
            dice.start_call(choices.enter_function());
        }
        if *function != self.function {
            self.rules.refuse(Ground::OwnName, 0);
        }
        self.rules.check()
    }
}

/// Notes the error that ends a script.
pub fn note_failure(rules: &Rules, message: &str) {
    let Some(choices) = rules.choices() else { return };
    // A tail call leaves no line in the message.
    let named = message.strip_prefix("script:").and_then(|rest| rest.split(':').next()?.parse().ok());
    let line = named.unwrap_or(rules.line.load(Relaxed));
    if choices.with_lines {
        choices.notes().failed_at.extend(rules.syntax().lines_around(line));
    }
    check_limits(rules, message);
}

fn check_limits(rules: &Rules, message: &str) {
    let is_endless = message.ends_with("stack overflow") && rules.syntax().has_endless_recursion;
    if LIMITS.iter().any(|words| message.contains(words)) && !is_endless {
        rules.refuse(Ground::VmLimit, rules.line.load(Relaxed));
    }
}

pub fn check_depth(lua: &Lua, rules: &Rules) {
    // Lua counts tail calls as levels, though they use no stack (LUA-27). A run of them has no call in its middle.
    let is_call = |level| lua.inspect_stack(level, |frame| frame.source().what != "tail");
    let has_call_near = |level: usize| (level..level + 4).map_while(is_call).any(|is_call| is_call);
    if has_call_near(DEEP) && has_call_near(DEEP / 2) && !rules.syntax().has_endless_recursion {
        rules.refuse(Ground::VmLimit, rules.line.load(Relaxed));
    }
}

/// What `choices.lua` may ask of the engine. A ground goes by its name, and the line is by default the current one.
fn host_table(lua: &Lua, rules: &Arc<Rules>) -> mlua::Result<Table> {
    let host = lua.create_table()?;
    let add = |name: &str, action: fn(&Rules, Ground, usize) -> usize| {
        let rules = rules.clone();
        let function = lua.create_function(move |_, (ground, line): (String, Option<usize>)| {
            let ground = Ground::deserialize(StrDeserializer::<serde::de::value::Error>::new(&ground));
            let way = action(&rules, ground.map_err(mlua::Error::external)?, line.unwrap_or(rules.line.load(Relaxed)));
            rules.check().map(|()| way)
        });
        host.set(name, function?)
    };
    add("meet", Rules::meet)?;
    add("refuse", Rules::refuse)?;
    host.set("optional_names", OPTIONAL_NAMES)?;

    let shared = rules.clone();
    host.set("line", lua.create_function(move |_, ()| Ok(shared.line.load(Relaxed)))?)?;
    let shared = rules.clone();
    let limits = move |_: &Lua, message: mlua::String| {
        check_limits(&shared, &message.to_string_lossy());
        Ok(())
    };
    host.set("check_limits", lua.create_function(limits)?)?;
    host.set("function_at", lua.create_function(|lua, level| Ok(lua.inspect_stack(level, |at| at.function())))?)?;

    host.set("nudge", lua.create_function(|_, (result, argument, way)| Ok(nudge(result, argument, way)))?)?;
    let draw = |lua: &Lua, (way, low, high): (usize, Option<f64>, Option<f64>)| {
        Ok(lua.app_data_mut::<Dice>().map(|mut dice| dice.draw(low.zip(high), way)))
    };
    host.set("draw", lua.create_function(draw)?)?;
    let seed = |lua: &Lua, seed: f64| {
        if let Some(mut dice) = lua.app_data_mut::<Dice>() {
            dice.seed(seed);
        }
        Ok(())
    };
    host.set("seed", lua.create_function(seed)?)?;
    Ok(host)
}
