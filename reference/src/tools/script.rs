//! A Lua operator's turn as the tools see it: cells that it writes, under choices that they make.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::Error;
use crate::base::unspecified::Ground;
use crate::builtin::transform_by_lua::choices::{Choices, Notes, Way};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::step::Step;

/// For each output, a value for each call of the function. In common mode there is one call.
pub type Cells = BTreeMap<String, Vec<Value>>;

pub struct ScriptTurn<'a> {
    pub step: &'a Step,
    pub context: &'a Context,
    pub input: &'a OperatorInput,
}

/// How a turn went under some choices.
pub struct Attempt {
    pub result: Result<OperatorOutput, Vec<Error>>,
    pub notes: Notes,
}

pub fn has_script(step: &Step) -> bool {
    step.config.type_name == "transform_by_lua"
}

impl ScriptTurn<'_> {
    pub fn is_for_items(&self) -> bool {
        self.step.config.params.get("function_for_item").as_str().is_some_and(|name| !name.is_empty())
    }

    pub fn source(&self) -> Arc<str> {
        self.step.config.params.get("lua_script").as_str().unwrap_or_default().into()
    }

    /// The fields that it writes (LUA-6, LUA-7).
    pub fn outputs(&self) -> &[String] {
        let lists = &self.step.config.metadata;
        if self.is_for_items() { &lists.item_output } else { &lists.common_output }
    }

    pub fn calls(&self) -> usize {
        if self.is_for_items() { self.input.row_count } else { 1 }
    }

    pub fn attempt(&self, ways: Vec<Way>, with_lines: bool) -> Attempt {
        let choices = Arc::new(Choices::new(&self.step.config.name, ways, with_lines));
        let context = self.context.child().with_log(|_| {}).with_extension(choices.clone());
        // The other way has one VM for all shards.
        let result = if self.step.shards(self.input).is_some() && choices.meet(Ground::Shards, 0) != 0 {
            self.step.execute(&context, self.input).map_err(|error| vec![error])
        } else {
            self.step.execute_all_shards(&context, self.input)
        };
        let mut notes = choices.notes().clone();
        // Shards may run in any order, so that choice bears on every row.
        if let Some(meetings) = notes.met.get_mut(&Ground::Shards) {
            meetings.calls.extend((0..self.calls()).map(|call| (call, 1)));
        }
        Attempt { result, notes }
    }

    pub fn cells(&self, output: &OperatorOutput) -> Cells {
        let mut cells = Cells::new();
        for field in self.outputs() {
            let mut column = vec![output.common_writes.get(field).cloned().unwrap_or_default(); self.calls()];
            for write in output.item_writes.iter().filter(|write| write.field == *field) {
                column[write.index as usize] = write.value.clone();
            }
            cells.insert(field.clone(), column);
        }
        cells
    }

    pub fn output(&self, cells: &Cells) -> Result<OperatorOutput, Vec<Error>> {
        let (mut output, is_for_items) = (OperatorOutput::within(&self.context.budget), self.is_for_items());
        for (field, column) in cells {
            for (row, value) in column.iter().enumerate() {
                if is_for_items {
                    output.set_item(row, field, value.clone());
                } else {
                    output.set_common(field, value.clone());
                }
            }
        }
        output.check_memory().map_err(|limit| vec![self.step.error(limit)])?;
        Ok(output)
    }
}
