//! Building an operator's input: which fields it gets, and what happens where one is nil or missing.

use std::collections::BTreeSet;

use crate::base::profile::Profile;
use crate::base::run_error::{ExecuteError, Place};
use crate::config::operator_config::OperatorConfig;
use crate::data::frame::Frame;
use crate::data::size;
use crate::data::value::{Cell, Row, Value};
use crate::operator::input::OperatorInput;

/// What an input does when its cell holds no value.
#[derive(Clone, Debug)]
enum Class {
    Strict,
    Nullable,
    Defaulted(Value),
}

impl Class {
    fn read(&self, cell: Cell, field: &str, place: Place) -> Result<Value, ExecuteError> {
        match (cell, self) {
            // INPUT-6.
            (Cell::Value(value), _) => Ok(value.clone()),
            // INPUT-5, INPUT-8.
            (Cell::Nil | Cell::Missing, Class::Defaulted(default)) => Ok(default.clone()),
            // INPUT-2 to INPUT-4, INPUT-13, INPUT-14.
            (Cell::Nil | Cell::Missing, Class::Strict) => Err(ExecuteError::NilInput { field: field.into(), place }),
            // INPUT-10.
            (Cell::Nil, Class::Nullable) => Ok(Value::Nil),
            // INPUT-11, INPUT-12.
            (Cell::Missing, Class::Nullable) => Err(ExecuteError::MissingInput { field: field.into(), place }),
        }
    }
}

#[derive(Clone, Debug)]
struct Input {
    field: String,
    class: Class,
}

/// An operator's declared inputs, classed once at load, in the order that they are checked.
#[derive(Clone, Debug)]
pub struct InputSpec {
    common: Vec<Input>,
    item: Vec<Input>,
}

impl InputSpec {
    /// Classes the inputs of one operator.
    pub fn new(operator: &OperatorConfig, profile: Profile) -> Self {
        // Guards and template fields are for the engine, which keeps them from the operator (READ-11 to READ-13).
        let mut hidden: BTreeSet<&String> = operator.skip.iter().collect();
        hidden.extend(&operator.common_input_skip);
        hidden.extend(&operator.common_input_template);
        let mut common = operator.metadata.common_input.clone();
        common.retain(|field| !hidden.contains(field));

        let item = operator.metadata.item_input.clone();
        Self {
            common: classify(common, &operator.common_defaults, &operator.strict_common, profile),
            item: classify(item, &operator.item_defaults, &operator.strict_item, profile),
        }
    }

    /// Copies the declared fields out of the frame: common first, then row by row (INPUT-17, INPUT-18).
    pub fn build_input(&self, frame: &dyn Frame) -> Result<OperatorInput, ExecuteError> {
        let mut common = Row::new();
        for Input { field, class } in &self.common {
            common.insert(field.clone(), class.read(frame.common(field), field, Place::Common)?);
        }
        let mut columns = vec![Vec::new(); self.item.len()];
        for index in 0..frame.item_count() {
            for (Input { field, class }, column) in self.item.iter().zip(&mut columns) {
                column.push(class.read(frame.item(index, field), field, Place::Item(index))?);
            }
        }
        let fields = self.item.iter().map(|input| input.field.clone());
        Ok(OperatorInput::new(common, fields.zip(columns).collect(), frame.item_count()))
    }

    /// The memory that an input of this many rows may take. It shares the frame's values, and may be copied once more.
    pub(crate) fn size(&self, rows: usize) -> usize {
        let row = size::total(self.item.iter().map(|input| match &input.class {
            Class::Defaulted(default) => size::VALUE + size::of_value(default),
            Class::Strict | Class::Nullable => 2 * size::VALUE,
        }));
        row.saturating_mul(rows)
    }
}

/// Classes the inputs of one side (INPUT-1, INPUT-15), and puts the strict ones first (INPUT-17).
fn classify(fields: Vec<String>, defaults: &Row, opted_in: &[String], profile: Profile) -> Vec<Input> {
    let opted_in: BTreeSet<&String> = opted_in.iter().collect();
    let (mut strict, mut others) = (Vec::new(), Vec::new());
    for field in fields {
        if let Some(default) = defaults.get(&field) {
            others.push(Input { field, class: Class::Defaulted(default.clone()) });
        } else if profile.nullable_inputs && !opted_in.contains(&field) {
            others.push(Input { field, class: Class::Nullable });
        } else {
            strict.push(Input { field, class: Class::Strict });
        }
    }
    strict.extend(others);
    strict
}
