//! The DataFrame of one request: one `common` row and many items.

use std::collections::BTreeSet;

use crate::data::request::Response;
use crate::data::value::{Cell, Row, Value};

/// Storage and nothing else. Callers check indexes first, and hold the lock.
pub trait Frame: Send + Sync + std::fmt::Debug {
    /// A field of the common row.
    fn common(&self, field: &str) -> Cell<'_>;
    /// A field of one item.
    fn item(&self, index: usize, field: &str) -> Cell<'_>;
    /// The number of items, with or without fields (STORAGE-7).
    fn item_count(&self) -> usize;
    /// Makes the cell present, even if the value is nil (PRESENCE-2).
    fn set_common(&mut self, field: &str, value: Value);
    /// Makes the cell present, and leaves the field's other rows as they are (PRESENCE-2, PRESENCE-3).
    fn set_item(&mut self, index: usize, field: &str, value: Value);
    /// Puts a row after the last. A field that it lacks is missing on it (PRESENCE-6).
    fn add_item(&mut self, item: Row);
    /// The other rows keep their order and the state of each cell (PRESENCE-4).
    fn remove_items(&mut self, indexes: &BTreeSet<usize>);
    /// Entry i of `order`, a permutation, is the old position of new row i (PRESENCE-5).
    fn reorder(&mut self, order: &[usize]);
    /// A frame with the same content.
    fn duplicate(&self) -> Box<dyn Frame>;
}

/// The listed fields that are present (RESULT-2). A missing one is left out, and a nil one stays (PRESENCE-1).
pub fn to_result(frame: &dyn Frame, common_output: &[String], item_output: &[String]) -> Response {
    let mut response = Response::default();
    for field in common_output {
        if let Some(value) = frame.common(field).present() {
            response.common.insert(field.clone(), value.clone());
        }
    }
    for index in 0..frame.item_count() {
        let mut item = Row::new();
        for field in item_output {
            if let Some(value) = frame.item(index, field).present() {
                item.insert(field.clone(), value.clone());
            }
        }
        response.items.push(item);
    }
    response
}
