//! The causes of errors in the phases `request` and `execute`, and their wording.

#![allow(missing_docs, reason = "each variant is told by its message")]

use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::base::shortfall::Shortfall;

/// Why a request was refused before any operator ran.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    #[error("{0}")]
    Malformed(String),
    /// Text that engines read differently, such as an object with one key twice.
    #[error("{0}")]
    Unspecified(String),
    #[error("request.Common must not be nil")]
    NoCommon,
    #[error("missing required common input field {}", Quoted(.0))]
    MissingCommon(String),
    #[error("item[{index}] missing required item input field {}", Quoted(field))]
    MissingItem { index: usize, field: String },
    #[error("the engine is shut down")]
    ShutDown,
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// Why an operator's turn failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ExecuteError {
    #[error("required field {} is nil {place}", Quoted(field))]
    NilInput { field: String, place: Place },
    #[error("required field {} is missing {place}", Quoted(field))]
    MissingInput { field: String, place: Place },
    #[error("templated param {} references common field {} which is missing", Quoted(param), Quoted(field))]
    TemplateFieldMissing { param: String, field: String },
    #[error("templated param {} cannot coerce {} to int64", Quoted(param), Quoted(text))]
    TemplateNotInteger { param: String, text: String },
    #[error("templated param {} would take an int64 above 2^53, whose text is unspecified", Quoted(param))]
    TemplateLargeInteger { param: String },
    #[error("{0}")]
    Returned(OperatorError),
    #[error("{0}")]
    Panic(String),
    #[error("the request was cancelled")]
    Cancelled,
    #[error("{}", Shortfall::OutOfTime)]
    OutOfTime,
    /// The system gave the reference no thread, or the reference's own code panicked.
    #[error("the engine could not go on: {0}")]
    Breakdown(String),
    #[error("type violation: operator type {kind:?} must not call [{}]", methods.join(" "))]
    TypeViolation { kind: OperatorType, methods: Vec<&'static str> },
    #[error("{method} index {index} out of range [0, {count})")]
    OutOfRange { method: &'static str, index: i64, count: usize },
    /// The least of several such indexes. An engine may report any.
    #[error("RemoveItem index {index} out of range [0, {count})")]
    RemovalsOutOfRange { index: i64, count: usize },
    #[error("SetItemOrder length {length} does not match item count {count}")]
    OrderLength { length: usize, count: usize },
    #[error("SetItemOrder duplicate index {0} (order must be a permutation)")]
    OrderRepeats(usize),
    #[error("SetItemColumnFloat64 {} length {length} does not match item count {count}", Quoted(field))]
    ColumnLength { field: String, length: usize, count: usize },
    #[error("{target} write: field {}: NaN/Inf is not a valid JSON value", Quoted(field))]
    NotFinite { target: Target, field: String },
    #[error(
        "data_parallel shard emitted added_items, item_order, or common writes; only item_writes / removed_items / \
         warnings are allowed"
    )]
    ShardMisuse,
    #[error("SetItem index {index} is outside its shard of {count} rows")]
    OutsideShard { index: i64, count: usize },
    #[error("a column of {length} values was written in a shard of {count} rows")]
    ColumnUnlikeShard { length: usize, count: usize },
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// Where an input was looked for.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Place {
    #[error("in common")]
    Common,
    #[error("on item[{0}]")]
    Item(usize),
}

/// Where a value was to be written.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Target {
    #[error("common")]
    Common,
    #[error("item[{0}]")]
    Item(usize),
    #[error("added item")]
    AddedItem,
}
