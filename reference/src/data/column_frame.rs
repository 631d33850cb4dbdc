//! Column storage: one array for each field, a presence bitmap beside it, and a row count (STORAGE-1).

use std::collections::{BTreeMap, BTreeSet};

use crate::data::frame::Frame;
use crate::data::value::{Cell, Row, Value};

/// A frame in column mode.
#[derive(Clone, Debug)]
pub struct ColumnFrame {
    common: Row,
    columns: BTreeMap<String, Column>,
    row_count: usize,
}

/// Both arrays always have `row_count` entries. Only `present` tells a missing cell from a nil one.
#[derive(Clone, Debug)]
struct Column {
    values: Vec<Value>,
    present: Vec<bool>,
}

impl ColumnFrame {
    /// A frame that holds this data.
    pub fn new(common: Row, items: Vec<Row>) -> Self {
        let mut frame = Self { common, columns: BTreeMap::new(), row_count: 0 };
        for item in items {
            frame.add_item(item);
        }
        frame
    }
}

impl Frame for ColumnFrame {
    fn common(&self, field: &str) -> Cell<'_> {
        self.common.get(field).into()
    }

    fn item(&self, index: usize, field: &str) -> Cell<'_> {
        match self.columns.get(field) {
            Some(column) if column.present[index] => Cell::from(Some(&column.values[index])),
            _ => Cell::Missing,
        }
    }

    fn item_count(&self) -> usize {
        self.row_count
    }

    fn set_common(&mut self, field: &str, value: Value) {
        self.common.insert(field.to_owned(), value);
    }

    fn set_item(&mut self, index: usize, field: &str, value: Value) {
        let rows = self.row_count;
        let empty = || Column { values: vec![Value::Nil; rows], present: vec![false; rows] };
        let column = self.columns.entry(field.to_owned()).or_insert_with(empty);
        column.present[index] = true;
        column.values[index] = value;
    }

    fn add_item(&mut self, item: Row) {
        let index = self.row_count;
        self.row_count += 1;
        for column in self.columns.values_mut() {
            column.values.push(Value::Nil);
            column.present.push(false);
        }
        for (field, value) in item {
            self.set_item(index, &field, value);
        }
    }

    fn remove_items(&mut self, indexes: &BTreeSet<usize>) {
        let kept: Vec<usize> = (0..self.row_count).filter(|index| !indexes.contains(index)).collect();
        for column in self.columns.values_mut() {
            column.values = pick(&mut column.values, &kept);
            column.present = pick(&mut column.present, &kept);
        }
        self.row_count = kept.len();
    }

    fn reorder(&mut self, order: &[usize]) {
        for column in self.columns.values_mut() {
            column.values = pick(&mut column.values, order);
            column.present = pick(&mut column.present, order);
        }
    }

    fn duplicate(&self) -> Box<dyn Frame> {
        Box::new(self.clone())
    }
}

/// Moves the cells at these indexes into a new array.
fn pick<T: Default>(cells: &mut [T], indexes: &[usize]) -> Vec<T> {
    indexes.iter().map(|&index| std::mem::take(&mut cells[index])).collect()
}
