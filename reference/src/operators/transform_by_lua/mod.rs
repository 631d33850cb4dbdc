//! Calls a Lua function with its inputs as globals: once for each row, or once with whole columns.

mod bridge;
mod vm;

use std::sync::atomic::{AtomicBool, Ordering};

use self::vm::Vm;
use super::{Outcome, Sandbox};
use crate::base::error::OperatorError;
use crate::data::text::Quoted;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator, OperatorType, Params};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

struct ByLua {
    script: String,
    function: String,
    per_item: bool,
    sandbox: Sandbox,
    fields: MetadataHolder,
    closed: AtomicBool,
}

pub(super) fn register(registry: &mut Registry, sandbox: Sandbox) {
    let schema = Schema::new("transform_by_lua", OperatorType::Transform).concurrent_safe().required("lua_script");
    let schema = schema.optional("function_for_item").optional("function_for_common");
    registry.register(schema, move |params| init(params, &sandbox).map_err(|error| error.prefixed("lua")));
}

fn init(params: &Params, sandbox: &Sandbox) -> Result<ByLua, OperatorError> {
    let script = params.string("lua_script", "")?;
    let (function, per_item) =
        match (params.string("function_for_item", "")?, params.string("function_for_common", "")?) {
            ("", "") => return Err("exactly one of function_for_item or function_for_common must be set".into()),
            (function, "") => (function, true),
            ("", function) => (function, false),
            _ => return Err("cannot set both function_for_item and function_for_common".into()),
        };
    let stop = sandbox.stop.clone();
    let vm = Vm::start(script, sandbox, &Context::new().with_stop(move || stop.is_due()))
        .map_err(|error| error.prefixed("failed to load script"))?;
    if !vm.defines(function) {
        return Err(format!("function {} not defined in script", Quoted(function)).into());
    }
    Ok(ByLua {
        script: script.to_owned(),
        function: function.to_owned(),
        per_item,
        sandbox: sandbox.clone(),
        fields: MetadataHolder::default(),
        closed: AtomicBool::new(false),
    })
}

impl ByLua {
    fn run(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        if self.closed.load(Ordering::Acquire) {
            return Err("pool is closed".into());
        }
        // A new VM each time is the simplest way to carry nothing between requests.
        let (vm, fields) = (Vm::start(&self.script, &self.sandbox, context)?, &self.fields);
        for field in &fields.common_input {
            vm.set_global(field, input.common(field))?;
        }
        if self.per_item {
            for row in 0..input.item_count() {
                let call = || {
                    fields.item_input.iter().try_for_each(|field| vm.set_global(field, input.item(row, field)))?;
                    vm.call(&self.function, fields.item_output.len())
                };
                let results = call().map_err(|error| error.prefixed(&format!("item[{row}]")))?;
                fields.item_output.iter().zip(results).for_each(|(field, value)| output.set_item(row, field, value));
            }
        } else {
            for field in &fields.item_input {
                vm.set_global(field, &input.column(field).cloned().collect())?;
            }
            let results = vm.call(&self.function, fields.common_output.len())?;
            fields.common_output.iter().zip(results).for_each(|(field, value)| output.set_common(field, value));
        }
        Ok(())
    }
}

impl Operator for ByLua {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.fields)
    }

    fn execute(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        self.run(context, input, output).map_err(|error| error.prefixed("lua"))
    }

    fn close(&self) -> Outcome {
        self.closed.store(true, Ordering::Release);
        Ok(())
    }
}
