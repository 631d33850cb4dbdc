//! Which cells can change with one open choice, as far as the ways tried so far show.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::{Discriminant, discriminant};

use crate::base::unspecified::Ground;
use crate::builtin::transform_by_lua::choices::Meetings;
use crate::data::value::Value;
use crate::tools::script::Cells;

pub struct Evidence<'a> {
    ground: Ground,
    meetings: &'a Meetings,
    /// By field.
    changes: BTreeMap<String, Changes>,
}

#[derive(Default)]
struct Changes {
    rows: BTreeSet<usize>,
    /// Of the values that those rows had.
    types: HashSet<Discriminant<Value>>,
}

impl<'a> Evidence<'a> {
    pub fn new(ground: Ground, meetings: &'a Meetings) -> Self {
        Self { ground, meetings, changes: BTreeMap::new() }
    }

    pub fn add(&mut self, base: &Cells, other: &Cells) {
        for (field, column) in base {
            for (row, (before, after)) in column.iter().zip(&other[field]).enumerate() {
                if before != after && !(is_nan(before) && is_nan(after)) {
                    let changes = self.changes.entry(field.clone()).or_default();
                    changes.rows.insert(row);
                    changes.types.extend([discriminant(before), discriminant(after)]);
                }
            }
        }
    }

    pub fn allows(&self, field: &str, row: usize, value: &Value) -> bool {
        let Some(changes) = self.changes.get(field) else { return false };
        // Not every way is tried. What one did to this field in one row, another may do in any that met the choice.
        let can_change = changes.rows.contains(&row) || self.meetings.calls.contains(&row);
        // Only random numbers are tried in enough ways to show every type.
        can_change && (self.ground != Ground::Random || changes.types.contains(&discriminant(value)))
    }
}

fn is_nan(value: &Value) -> bool {
    value.as_f64().is_some_and(f64::is_nan)
}
