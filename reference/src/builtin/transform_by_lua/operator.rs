//! Calls a Lua function with its inputs as globals: once for each row, or once with whole columns.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::builtin::sandbox::Sandbox;
use crate::builtin::support::Outcome;
use crate::builtin::transform_by_lua::vm::{self, Vm};
use crate::config::declarations::Params;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct ByLua {
    script: Arc<str>,
    call: Call,
    sandbox: Sandbox,
    closed: AtomicBool,
}

/// What to do with a VM in which the script has run.
#[derive(Clone)]
struct Call {
    function: String,
    is_for_items: bool,
    fields: MetadataHolder,
}

pub fn register(registry: &mut Registry, sandbox: Sandbox) {
    let schema = Schema::new("transform_by_lua", OperatorType::Transform).concurrent_safe().required("lua_script");
    let schema = schema.optional("function_for_item").optional("function_for_common");
    registry.register(schema, move |params| init(params, &sandbox).map_err(|error| error.prefixed("lua")));
}

fn init(params: &Params, sandbox: &Sandbox) -> Result<ByLua, OperatorError> {
    let script: Arc<str> = params.string("lua_script", "")?.into();
    let (for_item, for_common) = (params.string("function_for_item", "")?, params.string("function_for_common", "")?);
    // LUA-1, LUA-2.
    let function = match (for_item, for_common) {
        ("", "") => return Err("exactly one of function_for_item or function_for_common must be set".into()),
        (function, "") | ("", function) => function,
        _ => return Err("cannot set both function_for_item and function_for_common".into()),
    };

    // LUA-3, LUA-4.
    let mut loading = Context::new();
    loading.stop = sandbox.stop.clone();
    let name = function.to_owned();
    let is_defined = vm::run(&script, sandbox, &loading, move |vm| Ok(vm.defines(&name)));
    if !is_defined.map_err(|error| error.prefixed("failed to load script"))? {
        return Err(format!("function {} not defined in script", Quoted(function)).into());
    }
    let call = Call { function: function.to_owned(), is_for_items: !for_item.is_empty(), fields: Default::default() };
    Ok(ByLua { script, call, sandbox: sandbox.clone(), closed: AtomicBool::new(false) })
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
            self.for_item(vm, input, row, output).map_err(|error| error.prefixed(&format!("item[{row}]")))?;
        }
        Ok(())
    }

    /// LUA-6.
    fn for_item(&self, vm: &Vm, input: &OperatorInput, row: usize, output: &mut OperatorOutput) -> Outcome {
        for field in &self.fields.item_input {
            vm.set_global(field, input.item(row, field))?;
        }
        let results = vm.call(&self.function, self.fields.item_output.len())?;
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
        let results = vm.call(&self.function, self.fields.common_output.len())?;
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
        *output = result.map_err(|error| error.prefixed("lua"))?;
        Ok(())
    }

    fn close(&self) -> Outcome {
        self.closed.store(true, Ordering::Release);
        Ok(())
    }
}
