//! Building an operator's input.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{ExecuteError, Place};
use crate::base::profile::Profile;
use crate::config::OperatorConfig;
use crate::data::frame::Frame;
use crate::data::value::{Cell, Row, Value};
use crate::operator::output::Index;

/// What an input does when its cell holds no value.
#[derive(Clone, Debug)]
enum Class {
    Strict,
    Nullable,
    Defaulted(Value),
}

/// An operator's declared inputs, classed once at load, in the order that they are checked.
#[derive(Clone, Debug)]
pub struct InputSpec {
    common: Vec<(String, Class)>,
    item: Vec<(String, Class)>,
}

impl InputSpec {
    pub fn new(operator: &OperatorConfig, profile: Profile) -> Self {
        let classify = |fields: Vec<&String>, defaults: &Row, strict: &[String]| {
            let class = |field: &String| match defaults.get(field) {
                Some(default) => Class::Defaulted(default.clone()),
                None if profile.nullable_inputs && !strict.contains(field) => Class::Nullable,
                None => Class::Strict,
            };
            let mut classed: Vec<_> = fields.into_iter().map(|field| (field.clone(), class(field))).collect();
            classed.sort_by_key(|(_, class)| !matches!(class, Class::Strict));
            classed
        };
        // The engine reads skip and template fields for itself, and keeps them from the operator.
        let hidden = [&operator.skip, &operator.common_input_skip, &operator.common_input_template];
        let common = operator.metadata.common_input.iter().filter(|field| !hidden.iter().any(|h| h.contains(field)));
        let item = operator.metadata.item_input.iter();
        Self {
            common: classify(common.collect(), &operator.common_defaults, &operator.strict_common),
            item: classify(item.collect(), &operator.item_defaults, &operator.strict_item),
        }
    }

    /// Copies the declared fields out of the frame: common first, then row by row.
    pub fn build_input(&self, frame: &dyn Frame) -> Result<OperatorInput, ExecuteError> {
        let mut common = Row::new();
        for (field, class) in &self.common {
            common.insert(field.clone(), class.read(frame.common(field), field, Place::Common)?);
        }
        let item_count = frame.item_count();
        let mut columns = vec![Vec::new(); self.item.len()];
        for index in 0..item_count {
            for ((field, class), column) in self.item.iter().zip(&mut columns) {
                column.push(class.read(frame.item(index, field), field, Place::Item(index))?);
            }
        }
        let columns = self.item.iter().map(|(field, _)| field.clone()).zip(columns).collect();
        Ok(OperatorInput { common, columns, row_count: item_count, templated: Row::new(), counted: Arc::default() })
    }
}

impl Class {
    fn read(&self, cell: Cell, field: &str, place: Place) -> Result<Value, ExecuteError> {
        match (cell, self) {
            (Cell::Value(value), _) => Ok(value.clone()),
            (Cell::Nil | Cell::Missing, Class::Defaulted(default)) => Ok(default.clone()),
            (Cell::Nil | Cell::Missing, Class::Strict) => Err(ExecuteError::NilInput { field: field.into(), place }),
            (Cell::Nil, Class::Nullable) => Ok(Value::Nil),
            (Cell::Missing, Class::Nullable) => Err(ExecuteError::MissingInput { field: field.into(), place }),
        }
    }
}

/// An operator's own copy of the fields that it declared. Anything else reads as nil.
#[derive(Clone, Debug)]
pub struct OperatorInput {
    pub(crate) common: Row,
    pub(crate) columns: BTreeMap<String, Vec<Value>>,
    pub(crate) row_count: usize,
    pub(crate) templated: Row,
    /// Whether anyone has asked for the number of rows. The search for allowed outcomes needs to know.
    counted: Arc<AtomicBool>,
}

impl PartialEq for OperatorInput {
    fn eq(&self, other: &Self) -> bool {
        self.common == other.common
            && self.columns == other.columns
            && self.row_count == other.row_count
            && self.templated == other.templated
    }
}

impl OperatorInput {
    pub fn common(&self, field: &str) -> &Value {
        self.common.get(field).unwrap_or(&Value::Nil)
    }

    pub fn item_count(&self) -> usize {
        self.counted.store(true, Ordering::Relaxed);
        self.row_count
    }

    pub fn item(&self, index: impl Index, field: &str) -> &Value {
        let cell = self.columns.get(field).zip(index.within(self.row_count));
        cell.map_or(&Value::Nil, |(column, index)| &column[index])
    }

    /// What a field reads as on each row.
    pub fn column<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Value> {
        (0..self.item_count()).map(move |index| self.item(index, field))
    }

    /// Sorted.
    pub fn common_keys(&self) -> Vec<&str> {
        self.common.keys().map(String::as_str).collect()
    }

    /// Sorted; empty if there is no such row.
    pub fn item_keys(&self, index: impl Index) -> Vec<&str> {
        self.columns.keys().map(String::as_str).filter(|_| index.within(self.row_count).is_some()).collect()
    }

    /// This request's value for a param that the config gives as `{{field}}`.
    pub fn templated_param(&self, name: &str) -> Option<&Value> {
        self.templated.get(name)
    }

    pub(crate) fn rows_were_counted(&self) -> bool {
        self.counted.load(Ordering::Relaxed)
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let columns = self.columns.iter().map(|(field, column)| (field.clone(), column[rows.clone()].to_vec()));
        Self {
            common: self.common.clone(),
            columns: columns.collect(),
            row_count: rows.len(),
            counted: self.counted.clone(),
            templated: self.templated.clone(),
        }
    }
}
