//! `data_parallel`: splitting an input by rows, and merging the outputs.

use std::ops::Range;

use crate::base::run_error::ExecuteError;
use crate::operator::index::{Index, check_index};
use crate::operator::output::{ColumnWrite, ItemWrite, OperatorOutput};

/// Runs of neighbouring rows whose sizes differ by at most one, the larger first (PARALLEL-8, PARALLEL-9).
pub(crate) fn split(rows: usize, at_most: usize) -> Vec<Range<usize>> {
    let count = at_most.min(rows).max(1);
    let (smaller_size, larger_count) = (rows / count, rows % count);
    let mut shards = Vec::new();
    let mut start = 0;
    for shard in 0..count {
        let size = if shard < larger_count { smaller_size + 1 } else { smaller_size };
        shards.push(start..start + size);
        start += size;
    }
    shards
}

/// One output with the frame's indexes, from each shard's rows and output.
pub(crate) fn merge(shards: &[Range<usize>], outputs: Vec<OperatorOutput>) -> Result<OperatorOutput, ExecuteError> {
    let row_count = shards.last().map_or(0, |rows| rows.end);
    let mut merged = OperatorOutput::default();
    for (rows, output) in shards.iter().zip(outputs) {
        if !output.common_writes.is_empty() || !output.added_items.is_empty() || output.item_order.is_some() {
            return Err(ExecuteError::ShardMisuse); // PARALLEL-17
        }
        let in_frame = |index: i64| index.saturating_add(rows.start.signed());
        for mut write in output.item_writes {
            check_index("SetItem", in_frame(write.index), row_count)?; // PARALLEL-14
            if write.index.within(rows.len()).is_none() {
                return Err(ExecuteError::OutsideShard { index: write.index, count: rows.len() });
            }
            write.index = in_frame(write.index);
            merged.item_writes.push(write);
        }
        // A shard's column covers its own rows only (COLUMN-9).
        for ColumnWrite { field, values } in output.column_writes {
            if values.len() != rows.len() {
                return Err(ExecuteError::ColumnUnlikeShard { length: values.len(), count: rows.len() });
            }
            for (index, value) in rows.clone().zip(values) {
                merged.item_writes.push(ItemWrite { index: index.signed(), field: field.clone(), value: value.into() });
            }
        }
        // These fail later, as a type violation (PARALLEL-16).
        merged.removed_items.extend(output.removed_items.into_iter().map(in_frame));
        merged.warning = merged.warning.or(output.warning); // PARALLEL-13
        merged.unspecified = merged.unspecified.or(output.unspecified);
        merged.memory.absorb(output.memory);
    }
    Ok(merged)
}
