//! Which cells can change with one open choice, as far as the ways tried so far show.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::{Discriminant, discriminant};

use crate::base::unspecified::Ground;
use crate::builtin::transform_by_lua::choices::Meetings;
use crate::data::value::Value;
use crate::tools::script::Cells;
use crate::tools::witness::digits::{Fit, has_moved, rounds_to};
use crate::tools::witness::place::Place;
use crate::tools::witness::stock::Stock;

pub struct Evidence<'a> {
    ground: Ground,
    meetings: &'a Meetings,
    stock: &'a Stock,
    /// By field.
    changes: BTreeMap<String, Changes>,
}

#[derive(Default)]
struct Changes {
    rows: BTreeSet<usize>,
    /// Of the values that those rows had.
    types: HashSet<Discriminant<Value>>,
    has_fraction: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(ground: Ground, meetings: &'a Meetings, stock: &'a Stock) -> Self {
        Self { ground, meetings, stock, changes: BTreeMap::new() }
    }

    pub fn add(&mut self, base: &Cells, other: &Cells) {
        for (field, column) in base {
            for (row, (before, after)) in column.iter().zip(&other[field]).enumerate() {
                let has_changed = if self.is_an_order() { has_moved(before, after) } else { before != after };
                if has_changed && !(is_nan(before) && is_nan(after)) {
                    let changes = self.changes.entry(field.clone()).or_default();
                    changes.rows.insert(row);
                    changes.types.extend([discriminant(before), discriminant(after)]);
                    changes.has_fraction |= is_fraction(before) || is_fraction(after);
                }
            }
        }
    }

    /// `usual` is what the cell has when the choice is made in the usual way.
    pub fn fit(&self, Place { field, row }: &Place, seen: &Value, usual: &Value) -> Fit {
        if self.is_an_order() && rounds_to(seen, usual) {
            return Fit::Checked;
        }
        let Some(changes) = self.changes.get(field) else { return Fit::Unexplained };
        // Not every way is tried. What one did to this field in one row, another may do in any that met the choice.
        let can_change = changes.rows.contains(row) || self.meetings.calls.contains_key(row);
        let is_possible = match seen {
            Value::Str(text) if !self.stock.may_give_text(text) => false,
            // Only random numbers are tried in enough ways to show every type, and whether a number is always whole.
            _ if self.ground != Ground::Random => true,
            Value::Float(number) if is_fraction(seen) => changes.has_fraction || self.stock.has_number(*number),
            _ => changes.types.contains(&discriminant(seen)),
        };
        Fit::trusted_if(can_change && is_possible)
    }

    /// Whether the choice can put the terms of a sum in another order.
    fn is_an_order(&self) -> bool {
        matches!(self.ground, Ground::TraversalOrder | Ground::SortTies)
    }
}

fn is_fraction(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() != 0.0)
}

fn is_nan(value: &Value) -> bool {
    value.as_f64().is_some_and(f64::is_nan)
}
