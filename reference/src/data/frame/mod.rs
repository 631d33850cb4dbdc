//! The DataFrame of one request: one `common` row and many items, in either of two layouts.

mod column;
mod row;

use std::collections::BTreeSet;

pub use column::ColumnFrame;
pub use row::RowFrame;

use crate::base::error::Limit;
use crate::base::limits;
use crate::data::request::Response;
use crate::data::value::{Cell, Row, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StorageMode {
    #[default]
    Row,
    Column,
}

impl StorageMode {
    pub const ALL: [StorageMode; 2] = [StorageMode::Row, StorageMode::Column];

    pub fn name(self) -> &'static str {
        match self {
            StorageMode::Row => "row",
            StorageMode::Column => "column",
        }
    }
}

/// Storage and nothing else. Callers check indexes first, and hold the lock.
pub trait Frame: Send + Sync + std::fmt::Debug {
    fn common(&self, field: &str) -> Cell<'_>;
    fn item(&self, index: usize, field: &str) -> Cell<'_>;
    fn item_count(&self) -> usize;
    fn set_common(&mut self, field: &str, value: Value);
    fn set_item(&mut self, index: usize, field: &str, value: Value);
    fn add_item(&mut self, item: Row);
    fn remove_items(&mut self, indexes: &BTreeSet<usize>);
    /// Entry i of `order`, a permutation, is the old position of new row i.
    fn reorder(&mut self, order: &[usize]);
    fn duplicate(&self) -> Box<dyn Frame>;
}

pub fn new_frame(mode: StorageMode, common: Row, items: Vec<Row>) -> Box<dyn Frame> {
    match mode {
        StorageMode::Row => Box::new(RowFrame::new(common, items)),
        StorageMode::Column => Box::new(ColumnFrame::new(common, items)),
    }
}

/// The listed fields that are present. A missing one is left out, and a nil one stays.
pub fn to_result(frame: &dyn Frame, common_output: &[String], item_output: &[String]) -> Response {
    fn project<'a>(fields: &[String], cell: impl Fn(&str) -> Cell<'a>) -> Row {
        fields.iter().filter_map(|field| Some((field.clone(), cell(field).present()?.clone()))).collect()
    }
    Response {
        common: project(common_output, |field| frame.common(field)),
        items: (0..frame.item_count()).map(|index| project(item_output, |field| frame.item(index, field))).collect(),
    }
}

/// Refuses rows so sparse that columns for them would not fit in memory. It holds in both modes, to keep them alike.
pub(crate) fn check_cells(existing_rows: usize, new_items: &[Row]) -> Result<(), Limit> {
    let fields: BTreeSet<&String> = new_items.iter().flat_map(Row::keys).collect();
    let cells = fields.len().saturating_mul(existing_rows + new_items.len());
    Limit::check(cells, limits::CELLS, "cells (rows times distinct fields)")
}
