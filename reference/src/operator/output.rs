//! What an operator asks for. It never touches the frame itself.

use std::collections::BTreeSet;

use crate::base::budget::{Budget, Lease};
use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::data::size;
use crate::data::value::{Row, Value};
use crate::operator::index::Index;

/// One call of `SetItem`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ItemWrite {
    pub index: i64,
    pub field: String,
    pub value: Value,
}

/// One call of `SetItemColumnFloat64`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ColumnWrite {
    pub field: String,
    pub values: Vec<f64>,
}

/// The changes that an operator asks for. Indexes refer to the rows of its input (WRITE-10).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OperatorOutput {
    pub(crate) common_writes: Row,
    pub(crate) item_writes: Vec<ItemWrite>,
    pub(crate) column_writes: Vec<ColumnWrite>,
    pub(crate) added_items: Vec<Row>,
    pub(crate) removed_items: BTreeSet<i64>,
    pub(crate) item_order: Option<Vec<i64>>,
    pub(crate) warning: Option<OperatorError>,
    /// The first thing that the operator did whose result the specification leaves open.
    pub(crate) unspecified: Option<String>,
    pub(crate) memory: Lease,
    /// Set once the request's memory has run out. Further values are dropped, and the operator fails.
    refusal: Option<Limit>,
}

impl OperatorOutput {
    pub(crate) fn within(budget: &Budget) -> Self {
        Self { memory: budget.memory.empty_lease(), ..Self::default() }
    }

    /// Writes a common field (WRITE-1). The last write to it stands (WRITE-2).
    pub fn set_common(&mut self, field: &str, value: impl Into<Value>) {
        let value = value.into();
        if self.has_room(|| size::of_field(field, &value)) {
            self.common_writes.insert(field.to_owned(), value);
        }
    }

    /// Writes a field of one row (WRITE-1). The last write to it stands (WRITE-2).
    pub fn set_item(&mut self, index: impl Index, field: &str, value: impl Into<Value>) {
        let value = value.into();
        if self.has_room(|| size::of_field(field, &value)) {
            self.item_writes.push(ItemWrite { index: index.signed(), field: field.to_owned(), value });
        }
    }

    /// Writes a field of every row (COLUMN-3), after all calls of [`set_item`](Self::set_item) (COLUMN-4).
    #[doc(alias = "SetItemColumnFloat64")]
    pub fn set_item_column(&mut self, field: &str, values: Vec<f64>) {
        if self.has_room(|| size::of_field(field, &Value::Float(0.0)).saturating_mul(values.len())) {
            self.column_writes.push(ColumnWrite { field: field.to_owned(), values });
        }
    }

    /// Puts a row after the last one (WRITE-4).
    pub fn add_item(&mut self, item: Row) {
        if self.has_room(|| size::of_row(&item)) {
            self.added_items.push(item);
        }
    }

    /// Marks a row. Marked rows are removed together (WRITE-7).
    pub fn remove_item(&mut self, index: impl Index) {
        self.removed_items.insert(index.signed());
    }

    /// Entry i is the old position of new row i (WRITE-8). A second call replaces the first (WRITE-9).
    pub fn set_item_order(&mut self, order: impl IntoIterator<Item = impl Index>) {
        self.item_order = Some(order.into_iter().map(Index::signed).collect());
    }

    /// Reports a problem without stopping the request (FAIL-1). The first call counts (FAIL-2).
    pub fn set_warning(&mut self, warning: impl Into<String>) {
        self.warn_of(warning.into().into());
    }

    /// As [`set_warning`](Self::set_warning), in words that are specified only if the error's are.
    pub(crate) fn warn_of(&mut self, error: OperatorError) {
        self.warning.get_or_insert(error);
    }

    /// Says that another right engine may give another output, because the specification leaves `what` open.
    pub(crate) fn depends_on(&mut self, what: &str) {
        self.unspecified.get_or_insert_with(|| what.to_owned());
    }

    fn has_room(&mut self, bytes: impl FnOnce() -> usize) -> bool {
        if self.refusal.is_none() {
            self.refusal = self.memory.grow(bytes()).err();
        }
        self.refusal.is_none()
    }

    /// An error if the output has outgrown the request's memory.
    pub(crate) fn check_memory(&self) -> Result<(), Limit> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// Whether it writes to the rows of its input, by cell or by column (COLUMN-7).
    pub(crate) fn writes_items(&self) -> bool {
        !self.item_writes.is_empty() || !self.column_writes.is_empty()
    }

    /// The item fields that it writes, or that its added rows have.
    pub(crate) fn item_fields(&self) -> BTreeSet<&str> {
        let mut fields = BTreeSet::new();
        for write in &self.item_writes {
            fields.insert(write.field.as_str());
        }
        for column in &self.column_writes {
            fields.insert(column.field.as_str());
        }
        for item in &self.added_items {
            fields.extend(item.keys().map(String::as_str));
        }
        fields
    }
}
