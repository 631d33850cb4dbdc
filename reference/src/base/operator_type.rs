//! The six types of operator.

/// Decides which output methods an operator may call (WRITE-16).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatorType {
    /// Adds rows.
    Recall,
    /// Writes common and item fields.
    Transform,
    /// Removes rows.
    Filter,
    /// Writes item fields and removes rows. In the `strict` profile it may add rows too.
    Merge,
    /// Changes the order of rows.
    Reorder,
    /// Changes nothing.
    Observe,
}
