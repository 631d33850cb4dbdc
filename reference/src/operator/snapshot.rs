//! An operator's input and output as JSON, for debugging. A part that is empty is left out.

use std::collections::BTreeMap;

use crate::data::size;
use crate::data::value::{Row, Value};
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;

/// `common` and `items`, as the operator reads them (DEBUG-3 to DEBUG-5).
pub fn of_input(input: &OperatorInput) -> Value {
    let mut snapshot = Row::new();
    if !input.common.is_empty() {
        snapshot.insert("common".into(), input.common.clone().into());
    }
    if !input.columns.is_empty() && input.row_count > 0 {
        let mut items = vec![Row::new(); input.row_count];
        for (field, column) in &input.columns {
            for (item, value) in items.iter_mut().zip(column) {
                item.insert(field.clone(), value.clone());
            }
        }
        snapshot.insert("items".into(), items.into_iter().collect());
    }
    snapshot.into()
}

/// DEBUG-6, DEBUG-7.
pub fn of_output(output: &OperatorOutput) -> Value {
    let mut snapshot = Row::new();
    if !output.common_writes.is_empty() {
        snapshot.insert("common_writes".into(), output.common_writes.clone().into());
    }
    let mut rows: BTreeMap<i64, Row> = BTreeMap::new();
    for write in &output.item_writes {
        rows.entry(write.index).or_default().insert(write.field.clone(), write.value.clone());
    }
    // COLUMN-8.
    for column in &output.column_writes {
        for (index, &value) in (0..).zip(&column.values) {
            rows.entry(index).or_default().insert(column.field.clone(), Value::Float(value));
        }
    }
    if !rows.is_empty() {
        let by_index: Row = rows.into_iter().map(|(index, row)| (index.to_string(), row.into())).collect();
        snapshot.insert("item_writes".into(), by_index.into());
    }
    if !output.added_items.is_empty() {
        snapshot.insert("added_items".into(), output.added_items.iter().cloned().collect());
    }
    if !output.removed_items.is_empty() {
        snapshot.insert("removed_items".into(), output.removed_items.iter().copied().collect());
    }
    snapshot.into()
}

/// The memory that [`of_input`] will take.
pub fn size_of_input(input: &OperatorInput) -> usize {
    let mut bytes = size::of_row(&input.common);
    for (field, column) in &input.columns {
        bytes += size::total(column.iter().map(|value| size::of_field(field, value)));
    }
    if input.columns.is_empty() { bytes } else { bytes + input.row_count * size::ROW }
}

/// The most memory that [`of_output`] will take, for an input of this many rows.
pub fn size_of_output(output: &OperatorOutput, rows: usize) -> usize {
    let written_rows = if output.column_writes.is_empty() { output.item_writes.len().min(rows) } else { rows };
    output.memory.amount() + written_rows * (size::FIELD + size::ROW) + output.removed_items.len() * size::VALUE
}
