//! How far random numbers can move each cell, in a script that uses them plainly.
//!
//! A *corner* is a way in which each draw is at one end of its range. Where the corners give a cell's only values, or its
//! least or greatest, no right engine gives another.

use std::collections::BTreeMap;

use crate::data::value::Value;
use crate::tools::script::Cells;
use crate::tools::witness::digits::{has_moved, rounds_to};
use crate::tools::witness::place::Place;

/// The share of its span by which a number may lie beyond the corners. It covers a slight bend between them.
const MARGIN: f64 = 0.1;

/// The cells that are held to their reach. Of any other, nothing is ruled out.
#[derive(Default)]
pub struct Reach(BTreeMap<Place, Values>);

#[derive(Default)]
struct Values {
    at_corners: Vec<Value>,
    /// Whether some other way gave none of those.
    has_others: bool,
    /// The least and the greatest number among such others.
    span_of_others: Option<(f64, f64)>,
}

impl Reach {
    pub fn of(places: &[Place]) -> Self {
        Self(places.iter().map(|place| (place.clone(), Values::default())).collect())
    }

    /// Notes what one way gave.
    pub fn add(&mut self, cells: &Cells, is_corner: bool) {
        for (place, values) in &mut self.0 {
            let value = place.of(cells);
            if values.at_corners.iter().any(|corner| !has_moved(corner, value)) {
                continue;
            }
            if is_corner {
                values.at_corners.push(value.clone());
            } else {
                values.has_others = true;
                values.span_of_others = widened(values.span_of_others, value);
            }
        }
    }

    /// Lets go of the cells that some other choice moves too.
    pub fn let_go(&mut self, base: &Cells, other: &Cells) {
        self.0.retain(|place, _| !has_moved(place.of(base), place.of(other)));
    }

    /// Until `is_final`, a later way may take this back.
    pub fn rules_out(&self, place: &Place, seen: &Value, is_final: bool) -> bool {
        let Some(values) = self.0.get(place) else { return false };
        if values.at_corners.iter().any(|corner| rounds_to(seen, corner)) {
            return false;
        }
        if !values.has_others {
            return true;
        }
        let (Some(seen), Some((least, greatest))) = (seen.as_f64(), values.at_corners.iter().fold(None, widened))
        else {
            return false;
        };
        // Where some other way passes the corners, nothing tells how far a draw can go.
        let (least_other, greatest_other) = values.span_of_others.filter(|_| is_final).unwrap_or((least, greatest));
        let margin = MARGIN * (greatest - least);
        seen < least - margin && least_other >= least || seen > greatest + margin && greatest_other <= greatest
    }
}

fn widened(span: Option<(f64, f64)>, value: &Value) -> Option<(f64, f64)> {
    let Some(number) = value.as_f64() else { return span };
    let (least, greatest) = span.unwrap_or((number, number));
    Some((least.min(number), greatest.max(number)))
}
