//! Families of cases that try every value of one dimension. docs/cases.md describes them.
//!
//! Each works out its expectation from the requirement, with no help from the reference, which must pass it like any
//! engine.

mod counts;
pub(crate) mod graph;
mod parts;
pub(crate) mod sequence;

use super::portion::Portion;

/// Each with its id.
pub(super) fn cases() -> Vec<(String, Portion)> {
    [graph::cases(), sequence::cases(), counts::shards(), counts::projections()].concat()
}
