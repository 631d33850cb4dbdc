//! Checking an operator's output, and applying it to the frame.

use std::collections::BTreeSet;

use crate::base::limits::{self, Limit};
use crate::base::operator_type::OperatorType::{self, Filter, Merge, Recall, Reorder, Transform};
use crate::base::profile::Profile;
use crate::base::run_error::{ExecuteError, Target};
use crate::data::frame::Frame;
use crate::data::value::Value;
use crate::operator::index::{Index, check_index};
use crate::operator::output::{ColumnWrite, OperatorOutput};

/// The field that names the Recall that added a row.
const SOURCE_FIELD: &str = "_source";

impl OperatorOutput {
    /// Refuses calls that operators of this type may not make (WRITE-16 to WRITE-21).
    pub(crate) fn check_type(&self, kind: OperatorType, profile: Profile) -> Result<(), ExecuteError> {
        let may_set_common = kind == Transform || (kind == Recall && profile.recall_may_set_common);
        let may_add_items = kind == Recall || (kind == Merge && profile.merge_may_add_items);
        let mut methods = Vec::new();
        if !self.common_writes.is_empty() && !may_set_common {
            methods.push("SetCommon");
        }
        if self.writes_items() && !matches!(kind, Transform | Merge) {
            methods.push("SetItem");
        }
        if !self.added_items.is_empty() && !may_add_items {
            methods.push("AddItem");
        }
        if !self.removed_items.is_empty() && !matches!(kind, Filter | Merge) {
            methods.push("RemoveItem");
        }
        if self.item_order.is_some() && kind != Reorder {
            methods.push("SetItemOrder");
        }
        if methods.is_empty() { Ok(()) } else { Err(ExecuteError::TypeViolation { kind, methods }) }
    }

    /// Applies all of the output, or none of it: writes, then removals, then the order, then added rows (WRITE-10,
    /// WRITE-20). Added rows get `source`, if there is one, as their `_source` (WRITE-5).
    #[doc(hidden)]
    pub fn apply_output(self, frame: &mut dyn Frame, source: Option<&str>) -> Result<(), ExecuteError> {
        self.check_writes(frame.item_count())?;
        self.check_columns(frame.item_count())?;
        let removed = self.check_removals(frame.item_count())?;
        let order = match &self.item_order {
            Some(order) => Some(check_order(order, frame.item_count() - removed.len())?),
            None => None,
        };
        self.check_added_items()?;

        for (field, value) in self.common_writes {
            frame.set_common(&field, value);
        }
        for write in self.item_writes {
            frame.set_item(write.index as usize, &write.field, write.value);
        }
        // COLUMN-4.
        for column in self.column_writes {
            for (index, value) in column.values.into_iter().enumerate() {
                frame.set_item(index, &column.field, Value::Float(value));
            }
        }
        if !removed.is_empty() {
            frame.remove_items(&removed);
        }
        if let Some(order) = order {
            frame.reorder(&order);
        }
        let source = source.map(Value::from);
        for mut item in self.added_items {
            if let Some(source) = &source {
                item.insert(SOURCE_FIELD.to_owned(), source.clone());
            }
            frame.add_item(item);
        }
        Ok(())
    }

    /// The first bad `SetItem` is the one reported (WRITE-15).
    fn check_writes(&self, count: usize) -> Result<(), ExecuteError> {
        for (field, value) in &self.common_writes {
            check_value(value, field, Target::Common, 0)?;
        }
        for write in &self.item_writes {
            let index = check_index("SetItem", write.index, count)?;
            check_value(&write.value, &write.field, Target::Item(index), 0)?;
        }
        Ok(())
    }

    /// COLUMN-5, COLUMN-6.
    fn check_columns(&self, count: usize) -> Result<(), ExecuteError> {
        for ColumnWrite { field, values } in &self.column_writes {
            if values.len() != count {
                return Err(ExecuteError::ColumnLength { field: field.clone(), length: values.len(), count });
            }
            for (index, &value) in values.iter().enumerate() {
                check_value(&Value::Float(value), field, Target::Item(index), 0)?;
            }
        }
        Ok(())
    }

    /// WRITE-13, WRITE-14.
    fn check_removals(&self, count: usize) -> Result<BTreeSet<usize>, ExecuteError> {
        let mut outside = self.removed_items.iter().filter(|index| index.within(count).is_none());
        if let (Some(&index), Some(_)) = (outside.next(), outside.next()) {
            return Err(ExecuteError::RemovalsOutOfRange { index, count });
        }
        self.removed_items.iter().map(|&index| check_index("RemoveItem", index, count)).collect()
    }

    fn check_added_items(&self) -> Result<(), ExecuteError> {
        for item in &self.added_items {
            for (field, value) in item {
                check_value(value, field, Target::AddedItem, 0)?;
            }
        }
        Ok(())
    }
}

/// The order has to be a permutation of the rows (WRITE-11, WRITE-12).
fn check_order(order: &[i64], count: usize) -> Result<Vec<usize>, ExecuteError> {
    if order.len() != count {
        return Err(ExecuteError::OrderLength { length: order.len(), count });
    }
    let mut seen = vec![false; count];
    let mut checked = Vec::new();
    for &index in order {
        let index = check_index("SetItemOrder", index, count)?;
        if seen[index] {
            return Err(ExecuteError::OrderRepeats(index));
        }
        seen[index] = true;
        checked.push(index);
    }
    Ok(checked)
}

/// Refuses NaN and infinity at any depth (WRITE-6, LUA-20).
fn check_value(value: &Value, field: &str, target: Target, depth: usize) -> Result<(), ExecuteError> {
    Limit::check(depth, limits::VALUE_DEPTH, "levels in a value")?;
    let check_inner = |inner| check_value(inner, field, target, depth + 1);
    match value {
        Value::Float(float) if !float.is_finite() => Err(ExecuteError::NotFinite { target, field: field.into() }),
        Value::List(list) => list.iter().try_for_each(check_inner),
        Value::Map(map) => map.values().try_for_each(check_inner),
        _ => Ok(()),
    }
}
