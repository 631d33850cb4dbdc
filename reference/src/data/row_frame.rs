//! Row storage: one map for each item (STORAGE-1). A field is present if the map has its key.

use std::collections::BTreeSet;

use crate::data::frame::Frame;
use crate::data::value::{Cell, Row, Value};

/// A frame in row mode.
#[derive(Clone, Debug)]
pub struct RowFrame {
    common: Row,
    items: Vec<Row>,
}

impl RowFrame {
    /// A frame that holds this data.
    pub fn new(common: Row, items: Vec<Row>) -> Self {
        Self { common, items }
    }
}

impl Frame for RowFrame {
    fn common(&self, field: &str) -> Cell<'_> {
        self.common.get(field).into()
    }

    fn item(&self, index: usize, field: &str) -> Cell<'_> {
        self.items[index].get(field).into()
    }

    fn item_count(&self) -> usize {
        self.items.len()
    }

    fn set_common(&mut self, field: &str, value: Value) {
        self.common.insert(field.to_owned(), value);
    }

    fn set_item(&mut self, index: usize, field: &str, value: Value) {
        self.items[index].insert(field.to_owned(), value);
    }

    fn add_item(&mut self, item: Row) {
        self.items.push(item);
    }

    fn remove_items(&mut self, indexes: &BTreeSet<usize>) {
        let mut kept = Vec::new();
        for (index, item) in self.items.drain(..).enumerate() {
            if !indexes.contains(&index) {
                kept.push(item);
            }
        }
        self.items = kept;
    }

    fn reorder(&mut self, order: &[usize]) {
        self.items = order.iter().map(|&old| std::mem::take(&mut self.items[old])).collect();
    }

    fn duplicate(&self) -> Box<dyn Frame> {
        Box::new(self.clone())
    }
}
