//! What an operator reads.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::budget::Lease;
use crate::data::value::{Row, Value};
use crate::operator::index::Index;

/// An operator's own copy of the fields that it declared. Anything else reads as nil (READ-3 to READ-5).
#[derive(Clone, Debug, PartialEq)]
pub struct OperatorInput {
    pub(crate) common: Row,
    pub(crate) columns: BTreeMap<String, Vec<Value>>,
    pub(crate) row_count: usize,
    pub(crate) templated: Row,
    pub(crate) memory: Arc<Lease>,
    /// Whether the operator has asked for the number of rows, which is all that it can read undeclared (READ-2).
    pub(crate) rows_were_counted: Flag,
}

impl OperatorInput {
    pub(crate) fn new(common: Row, columns: BTreeMap<String, Vec<Value>>, row_count: usize) -> Self {
        let (memory, rows_were_counted) = Default::default();
        Self { common, columns, row_count, templated: Row::new(), memory, rows_were_counted }
    }

    /// A common input, or its default (READ-1).
    pub fn common(&self, field: &str) -> &Value {
        self.common.get(field).unwrap_or(&Value::Nil)
    }

    /// The number of rows, whether or not the operator declares an item input (READ-2).
    pub fn item_count(&self) -> usize {
        self.rows_were_counted.set();
        self.row_count
    }

    /// An item input on one row, or its default (READ-1). Nil if there is no such row (READ-6).
    pub fn item(&self, index: impl Index, field: &str) -> &Value {
        match (self.columns.get(field), index.within(self.row_count)) {
            (Some(column), Some(index)) => &column[index],
            _ => &Value::Nil,
        }
    }

    /// What a field reads as on each row (COLUMN-1).
    #[doc(alias = "ItemColumn")]
    pub fn column<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Value> {
        (0..self.item_count()).map(move |index| self.item(index, field))
    }

    /// The common inputs, sorted (READ-8).
    pub fn common_keys(&self) -> Vec<&str> {
        self.common.keys().map(String::as_str).collect()
    }

    /// The item inputs, sorted (READ-9). Empty if there is no such row (READ-10).
    pub fn item_keys(&self, index: impl Index) -> Vec<&str> {
        match index.within(self.row_count) {
            Some(_) => self.columns.keys().map(String::as_str).collect(),
            None => Vec::new(),
        }
    }

    /// This request's value for a param that the config gives as `{{field}}` (TEMPLATE-1).
    pub fn templated_param(&self, name: &str) -> Option<&Value> {
        self.templated.get(name)
    }

    /// The input of one shard: the whole common input, and these rows from index 0 (PARALLEL-10).
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let mut columns = BTreeMap::new();
        for (field, column) in &self.columns {
            columns.insert(field.clone(), column[rows.clone()].to_vec());
        }
        Self { templated: self.templated.clone(), ..Self::new(self.common.clone(), columns, rows.len()) }
    }
}

/// A flag that all its clones share. It is no part of the value of what holds it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flag(Arc<AtomicBool>);

impl Flag {
    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl PartialEq for Flag {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
