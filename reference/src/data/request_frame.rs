//! A frame of either mode that keeps within the reference's limits. It changes nothing that is stored.

use std::collections::BTreeSet;

use crate::base::budget::{Budget, Lease};
use crate::base::limits::{self, Limit};
use crate::data::frame::Frame;
use crate::data::request::Request;
use crate::data::size;
use crate::data::storage::{StorageMode, new_frame};
use crate::data::value::{Cell, Row, Value};

/// Both modes are counted alike, so that a limit cannot tell them apart either.
#[derive(Debug)]
pub struct RequestFrame {
    storage: Box<dyn Frame>,
    /// Every item field that a row has had.
    item_fields: BTreeSet<String>,
    pub memory: Lease,
}

impl RequestFrame {
    pub fn new(mode: StorageMode, request: Request, budget: &Budget) -> Result<Self, Limit> {
        let bytes = size::of_row(&request.common) + size::total(request.items.iter().map(size::of_row));
        let memory = budget.memory.lease(bytes)?;
        let mut item_fields = BTreeSet::new();
        for field in request.items.iter().flat_map(Row::keys) {
            note_field(&mut item_fields, field);
        }
        check_cells(request.items.len(), item_fields.len())?;
        Ok(Self { storage: new_frame(mode, request.common, request.items), item_fields, memory })
    }

    pub fn has_item_field(&self, field: &str) -> bool {
        self.item_fields.contains(field)
    }

    /// Refuses a write-back of these item fields and this many new rows, if columns for them would not fit.
    pub fn check_room(&self, fields: &BTreeSet<&str>, new_rows: usize) -> Result<(), Limit> {
        let new_fields = fields.iter().filter(|field| !self.has_item_field(field)).count();
        check_cells(self.item_count() + new_rows, self.item_fields.len() + new_fields)
    }
}

fn note_field(fields: &mut BTreeSet<String>, field: &str) {
    if !fields.contains(field) {
        fields.insert(field.to_owned());
    }
}

fn check_cells(rows: usize, fields: usize) -> Result<(), Limit> {
    Limit::check(rows.saturating_mul(fields), limits::CELLS, "cells (rows times distinct fields)")
}

fn size_of_cell(field: &str, cell: Cell) -> usize {
    cell.present().map_or(0, |value| size::of_field(field, value))
}

impl Clone for RequestFrame {
    fn clone(&self) -> Self {
        Self { storage: self.storage.duplicate(), item_fields: self.item_fields.clone(), memory: self.memory.clone() }
    }
}

/// What is written had a lease while it was an operator's output, so the frame takes it in without asking again.
impl Frame for RequestFrame {
    fn common(&self, field: &str) -> Cell<'_> {
        self.storage.common(field)
    }

    fn item(&self, index: usize, field: &str) -> Cell<'_> {
        self.storage.item(index, field)
    }

    fn item_count(&self) -> usize {
        self.storage.item_count()
    }

    fn set_common(&mut self, field: &str, value: Value) {
        self.memory.shrink(size_of_cell(field, self.storage.common(field)));
        self.memory.grow_regardless(size::of_field(field, &value));
        self.storage.set_common(field, value);
    }

    fn set_item(&mut self, index: usize, field: &str, value: Value) {
        note_field(&mut self.item_fields, field);
        self.memory.shrink(size_of_cell(field, self.storage.item(index, field)));
        self.memory.grow_regardless(size::of_field(field, &value));
        self.storage.set_item(index, field, value);
    }

    fn add_item(&mut self, item: Row) {
        for field in item.keys() {
            note_field(&mut self.item_fields, field);
        }
        self.memory.grow_regardless(size::of_row(&item));
        self.storage.add_item(item);
    }

    fn remove_items(&mut self, indexes: &BTreeSet<usize>) {
        for &index in indexes {
            let cells = self.item_fields.iter().map(|field| size_of_cell(field, self.storage.item(index, field)));
            self.memory.shrink(size::ROW + size::total(cells));
        }
        self.storage.remove_items(indexes);
    }

    fn reorder(&mut self, order: &[usize]) {
        self.storage.reorder(order);
    }

    fn duplicate(&self) -> Box<dyn Frame> {
        Box::new(self.clone())
    }
}
