//! An operator's output, and writing it back.

use std::collections::BTreeSet;

use crate::base::error::{ExecuteError, Limit, Target};
use crate::base::limits;
use crate::base::profile::Profile;
use crate::data::frame::{Frame, check_cells};
use crate::data::value::{Row, Value};
use crate::operator::interface::OperatorType;

/// A row number. The contract's may be negative or too large, and it is the engine that must notice.
pub trait Index: Copy {
    fn signed(self) -> i64;

    fn within(self, count: usize) -> Option<usize> {
        usize::try_from(self.signed()).ok().filter(|&index| index < count)
    }
}

impl<T: TryInto<i64> + Copy> Index for T {
    fn signed(self) -> i64 {
        self.try_into().unwrap_or(i64::MAX)
    }
}

/// One call of `SetItem`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ItemWrite {
    pub index: i64,
    pub field: String,
    pub value: Value,
}

/// The changes that an operator asks for. Indexes refer to the rows of its input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OperatorOutput {
    pub(crate) common_writes: Row,
    pub(crate) item_writes: Vec<ItemWrite>,
    pub(crate) added_items: Vec<Row>,
    pub(crate) removed_items: BTreeSet<i64>,
    pub(crate) item_order: Option<Vec<i64>>,
    pub(crate) warning: Option<String>,
}

impl OperatorOutput {
    pub fn set_common(&mut self, field: &str, value: impl Into<Value>) {
        self.common_writes.insert(field.to_owned(), value.into());
    }

    pub fn set_item(&mut self, index: impl Index, field: &str, value: impl Into<Value>) {
        self.item_writes.push(ItemWrite { index: index.signed(), field: field.to_owned(), value: value.into() });
    }

    pub fn add_item(&mut self, item: Row) {
        self.added_items.push(item);
    }

    /// Marks a row. Marked rows are removed together.
    pub fn remove_item(&mut self, index: impl Index) {
        self.removed_items.insert(index.signed());
    }

    /// Entry i is the old position of new row i. A second call replaces the first.
    pub fn set_item_order(&mut self, order: impl IntoIterator<Item = impl Index>) {
        self.item_order = Some(order.into_iter().map(Index::signed).collect());
    }

    /// Reports a problem without stopping the request. The first call counts.
    pub fn set_warning(&mut self, warning: impl Into<String>) {
        self.warning.get_or_insert(warning.into());
    }

    pub(crate) fn written_item_fields(&self) -> BTreeSet<&str> {
        let mut fields = BTreeSet::new();
        for write in &self.item_writes {
            fields.insert(write.field.as_str());
        }
        fields
    }

    /// Refuses calls that operators of this type may not make.
    pub fn check_type(&self, kind: OperatorType, profile: Profile) -> Result<(), ExecuteError> {
        use OperatorType::{Filter, Merge, Recall, Reorder, Transform};
        let may_set_common = kind == Transform || kind == Recall && profile.recall_may_set_common;
        let may_add = kind == Recall || kind == Merge && profile.merge_may_add_items;
        let calls = [
            ("SetCommon", !self.common_writes.is_empty(), may_set_common),
            ("SetItem", !self.item_writes.is_empty(), matches!(kind, Transform | Merge)),
            ("AddItem", !self.added_items.is_empty(), may_add),
            ("RemoveItem", !self.removed_items.is_empty(), matches!(kind, Filter | Merge)),
            ("SetItemOrder", self.item_order.is_some(), kind == Reorder),
        ];
        let methods: Vec<_> = calls.iter().filter(|(_, called, may)| *called && !may).map(|call| call.0).collect();
        if methods.is_empty() { Ok(()) } else { Err(ExecuteError::TypeViolation { kind, methods }) }
    }

    /// Applies all of the output, or none of it: writes, then removals, then the order, then added rows.
    /// Added rows get `source`, if there is one, as their `_source`.
    pub fn apply_output(self, frame: &mut dyn Frame, source: Option<&str>) -> Result<(), ExecuteError> {
        let count = frame.item_count();
        let mut written = 0;
        for (field, value) in &self.common_writes {
            check_value(value, field, Target::Common, 0, &mut written)?;
        }
        for ItemWrite { index, field, value } in &self.item_writes {
            check_value(value, field, Target::Item(check_index("SetItem", *index, count)?), 0, &mut written)?;
        }
        let removed = self.removed_items.iter().map(|&index| check_index("RemoveItem", index, count));
        let removed = removed.collect::<Result<BTreeSet<_>, _>>()?;
        let order = self.item_order.map(|order| check_order(&order, count - removed.len())).transpose()?;
        for (field, value) in self.added_items.iter().flatten() {
            check_value(value, field, Target::AddedItem, 0, &mut written)?;
        }
        check_cells(count, &self.added_items)?;

        for (field, value) in self.common_writes {
            frame.set_common(&field, value);
        }
        for ItemWrite { index, field, value } in self.item_writes {
            frame.set_item(index as usize, &field, value);
        }
        if !removed.is_empty() {
            frame.remove_items(&removed);
        }
        if let Some(order) = order {
            frame.reorder(&order);
        }
        let source = source.map(Value::from);
        for mut item in self.added_items {
            item.extend(source.clone().map(|source| ("_source".to_owned(), source)));
            frame.add_item(item);
        }
        Ok(())
    }
}

pub(crate) fn check_index(method: &'static str, index: i64, count: usize) -> Result<usize, ExecuteError> {
    index.within(count).ok_or(ExecuteError::OutOfRange { method, index, count })
}

fn check_order(order: &[i64], count: usize) -> Result<Vec<usize>, ExecuteError> {
    if order.len() != count {
        return Err(ExecuteError::OrderLength { length: order.len(), count });
    }
    let mut seen = vec![false; count];
    let check = |&index: &i64| {
        let index = check_index("SetItemOrder", index, count)?;
        if std::mem::replace(&mut seen[index], true) { Err(ExecuteError::OrderRepeats(index)) } else { Ok(index) }
    };
    order.iter().map(check).collect()
}

/// Refuses NaN and infinity at any depth. Lists share their content, so a short pipeline can describe a vast value.
fn check_value(value: &Value, field: &str, target: Target, depth: usize, seen: &mut usize) -> Result<(), ExecuteError> {
    count_value(depth, seen)?;
    let inner = |value| check_value(value, field, target, depth + 1, seen);
    match value {
        Value::Float(float) if !float.is_finite() => Err(ExecuteError::NotFinite { target, field: field.into() }),
        Value::List(list) => list.iter().try_for_each(inner),
        Value::Map(map) => map.values().try_for_each(inner),
        _ => Ok(()),
    }
}

fn count_value(depth: usize, seen: &mut usize) -> Result<(), Limit> {
    *seen += 1;
    Limit::check(depth, limits::VALUE_DEPTH, "levels in a value")?;
    Limit::check(*seen, limits::WRITTEN_VALUES, "values in one write-back")
}
