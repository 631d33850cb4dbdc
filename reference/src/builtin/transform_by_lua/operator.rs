//! Calls a Lua function with its inputs as globals: once for each row, or once with whole columns.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::base::shortfall::Shortfall;
use crate::builtin::sandbox::Sandbox;
use crate::builtin::support::Outcome;
use crate::builtin::transform_by_lua::choices::{Choices, Way};
use crate::builtin::transform_by_lua::rules::Script;
use crate::builtin::transform_by_lua::vm::{self, Vm};
use crate::config::declarations::Params;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct ByLua {
    script: Script,
    call: Call,
    sandbox: Sandbox,
    closed: AtomicBool,
}

/// What to do with a VM in which the script has run.
#[derive(Clone)]
struct Call {
    is_for_items: bool,
    fields: MetadataHolder,
}

pub fn register(registry: &mut Registry, sandbox: Sandbox) {
    let schema = Schema::new("transform_by_lua", OperatorType::Transform).concurrent_safe().required("lua_script");
    let schema = schema.optional("function_for_item").optional("function_for_common");
    registry.register(schema, move |params| init(params, &sandbox).map_err(|error| error.prefixed("lua")));
}

fn init(params: &Params, sandbox: &Sandbox) -> Result<ByLua, OperatorError> {
    for name in ["lua_script", "function_for_item", "function_for_common"] {
        if params.0.get(name) == Some(&Value::Nil) {
            return Err(Shortfall::Unspecified(format!("{name} is null")).into());
        }
    }
    let source = params.string("lua_script", "")?.into();
    let (for_item, for_common) = (params.string("function_for_item", "")?, params.string("function_for_common", "")?);
    // LUA-1, LUA-2.
    let function = match (for_item, for_common) {
        ("", "") => return Err("exactly one of function_for_item or function_for_common must be set".into()),
        (function, "") | ("", function) => function,
        _ => return Err("cannot set both function_for_item and function_for_common".into()),
    };

    let script = Script { source, function: function.to_owned() };
    let mut loading = Context::new();
    loading.stop = sandbox.stop.clone();
    if let Err(error) = load(&script, sandbox, &loading) {
        return Err(match why_it_may_load(&script, sandbox, &loading, &error) {
            Some(shortfall) => error.because_of(shortfall),
            None => error,
        });
    }
    let call = Call { is_for_items: !for_item.is_empty(), fields: Default::default() };
    Ok(ByLua { script, call, sandbox: sandbox.clone(), closed: AtomicBool::new(false) })
}

/// LUA-3, LUA-4.
fn load(script: &Script, sandbox: &Sandbox, context: &Context) -> Outcome {
    let is_defined = vm::run(script, sandbox, context, |vm| Ok(vm.has_its_function()));
    if !is_defined.map_err(|error| error.prefixed("failed to load script"))? {
        return Err(format!("function {} not defined in script", Quoted(&script.function)).into());
    }
    Ok(())
}

/// The open choice, if there is one, by which another engine may load a script that we refuse with `error`.
fn why_it_may_load(script: &Script, sandbox: &Sandbox, context: &Context, error: &OperatorError) -> Option<Shortfall> {
    if error.shortfall.is_some() {
        return None;
    }
    let may_load = |choices: Arc<Choices>| match load(script, sandbox, &context.clone().with_extension(choices)) {
        Ok(()) => true,
        Err(error) => error.shortfall.is_some(),
    };
    let usual = Arc::new(Choices::new("", Vec::new(), false));
    may_load(usual.clone());
    let grounds = Vec::from_iter(usual.notes().met.keys().copied());
    for ground in grounds {
        for number in 1..=ground.other_ways(1) {
            if may_load(Arc::new(Choices::new("", vec![Way { ground, number, line: None }], false))) {
                return Some(Shortfall::Unspecified(format!("whether a script loads depends on {ground}: {error}")));
            }
        }
    }
    None
}

/// Says where an error arose, unless its words are specified (LUA-17).
fn placed(error: OperatorError, place: &str) -> OperatorError {
    if error.wording_is_specified { error } else { error.prefixed(place) }
}

impl Call {
    fn run(&self, vm: &Vm, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        for field in &self.fields.common_input {
            vm.set_global(field, input.common(field))?; // LUA-8
        }
        if !self.is_for_items {
            return self.for_common(vm, input, output);
        }
        for row in 0..input.item_count() {
            self.for_item(vm, input, row, output).map_err(|error| placed(error, &format!("item[{row}]")))?;
        }
        Ok(())
    }

    /// LUA-6.
    fn for_item(&self, vm: &Vm, input: &OperatorInput, row: usize, output: &mut OperatorOutput) -> Outcome {
        for field in &self.fields.item_input {
            vm.set_global(field, input.item(row, field))?;
        }
        let results = vm.call(self.fields.item_output.len())?;
        for (field, value) in self.fields.item_output.iter().zip(results) {
            output.set_item(row, field, value);
        }
        Ok(output.check_memory()?)
    }

    /// LUA-7.
    fn for_common(&self, vm: &Vm, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        for field in &self.fields.item_input {
            vm.set_global(field, &input.column(field).cloned().collect())?;
        }
        let results = vm.call(self.fields.common_output.len())?;
        for (field, value) in self.fields.common_output.iter().zip(results) {
            output.set_common(field, value);
        }
        Ok(())
    }
}

impl Operator for ByLua {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.call.fields)
    }

    fn execute(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        if self.closed.load(Ordering::Acquire) {
            return Err("lua: pool is closed".into()); // LIFE-13, LIFE-14
        }
        // The VM's thread may outlive this call, so it gets its own copy of everything.
        let (call, input, mut written) = (self.call.clone(), input.clone(), OperatorOutput::within(&context.budget));
        // A new VM each time is the simplest way to carry nothing between requests (LIFE-17, LIFE-18).
        let result = vm::run(&self.script, &self.sandbox, context, move |vm| {
            call.run(vm, &input, &mut written)?;
            Ok(written)
        });
        *output = result.map_err(|error| placed(error, "lua"))?;
        Ok(())
    }

    fn close(&self) -> Outcome {
        self.closed.store(true, Ordering::Release);
        Ok(())
    }
}
