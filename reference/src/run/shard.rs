//! `data_parallel`: splitting an input by rows, and merging the outputs.

use std::ops::Range;

use crate::base::error::ExecuteError;
use crate::operator::output::{Index, ItemWrite, OperatorOutput, check_index};

/// Contiguous ranges whose sizes differ by at most one, the larger first. There is always at least one.
pub(crate) fn split(rows: usize, shards: usize) -> Vec<Range<usize>> {
    let shards = shards.min(rows).max(1);
    let start = |shard: usize| shard * (rows / shards) + shard.min(rows % shards);
    (0..shards).map(|shard| start(shard)..start(shard + 1)).collect()
}

/// One output with the frame's indexes, from each shard's rows and output.
pub(crate) fn merge(shards: Vec<(Range<usize>, OperatorOutput)>) -> Result<OperatorOutput, ExecuteError> {
    let total = shards.last().map_or(0, |(rows, _)| rows.end);
    let mut merged = OperatorOutput::default();
    for (rows, output) in shards {
        if !output.common_writes.is_empty() || !output.added_items.is_empty() || output.item_order.is_some() {
            return Err(ExecuteError::ShardMisuse);
        }
        let in_frame = |index: i64| index.saturating_add(rows.start.signed());
        for ItemWrite { index, field, value } in output.item_writes {
            check_index("SetItem", in_frame(index), total)?;
            index.within(rows.len()).ok_or(ExecuteError::OutsideShard { index, count: rows.len() })?;
            merged.item_writes.push(ItemWrite { index: in_frame(index), field, value });
        }
        merged.removed_items.extend(output.removed_items.into_iter().map(in_frame));
        merged.warning = merged.warning.or(output.warning);
    }
    Ok(merged)
}
