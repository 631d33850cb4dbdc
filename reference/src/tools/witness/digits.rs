//! Whether other last digits of inexact functions explain an engine's value.

use std::mem::discriminant;

use crate::data::value::Value;

/// A change of this size or less, relative to the value or to 1, is rounding and no jump.
const ROUNDING: f64 = 1e-12;
/// A way that moves a number by this share or less has only rounded it otherwise, as another order of a sum does.
const MOVE_BY_ROUNDING: f64 = 1e-11;
/// An engine may then move it by this share, since its way need not be one of ours.
const ROOM_FOR_ROUNDING: f64 = 1e-9;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Checked,
    /// It may be right, and nothing more can be said.
    Trusted,
    Unexplained,
}

impl Fit {
    pub fn trusted_if(may_be_right: bool) -> Self {
        if may_be_right { Fit::Trusted } else { Fit::Unexplained }
    }
}

/// `nudged` has what the other ways gave in place of `usual`. They come in pairs, which nudge in opposite directions.
pub fn fit(seen: &Value, usual: &Value, nudged: &[&Value]) -> Fit {
    if seen == usual || nudged.contains(&seen) {
        return Fit::Checked;
    }
    if let Some(fit) = fit_of_entries(seen, usual, nudged) {
        return fit;
    }
    let bound = bound(usual, nudged);
    let is_near = |one: &Value, other: &Value| match (one.as_f64(), other.as_f64()) {
        (Some(one), Some(other)) => (one - other).abs() <= bound,
        _ => one == other,
    };
    if is_near(seen, usual) || nudged.iter().any(|other| is_near(seen, other)) {
        return Fit::Checked;
    }
    // A `floor` or a branch makes a value jump. If there are several jumps, not every mix of them has been tried.
    let jumps: Vec<&Value> = nudged.iter().copied().filter(|other| !is_near(other, usual)).collect();
    let are_several = jumps.iter().any(|jump| !is_near(jump, jumps[0]));
    let is_in_reach = match (seen.as_f64(), usual.as_f64()) {
        (Some(seen), Some(usual)) => {
            let widest = jumps.iter().filter_map(|jump| jump.as_f64()).map(|jump| (jump - usual).abs());
            (seen - usual).abs() <= 2.0 * widest.fold(0.0, f64::max)
        }
        _ => jumps.iter().chain([&usual]).any(|other| discriminant(*other) == discriminant(seen)),
    };
    Fit::trusted_if(are_several && is_in_reach)
}

/// Whether one of our ways has changed a value by more than rounding.
pub fn has_moved(before: &Value, after: &Value) -> bool {
    !is_within(MOVE_BY_ROUNDING, before, after)
}

/// Whether an engine's value is one of ours, but for rounding.
pub fn rounds_to(seen: &Value, ours: &Value) -> bool {
    is_within(ROOM_FOR_ROUNDING, seen, ours)
}

fn is_within(share: f64, one: &Value, other: &Value) -> bool {
    if let (Some(ours), Some(theirs)) = (entries_like(one, one), entries_like(other, one)) {
        return ours.into_iter().zip(theirs).all(|(one, other)| is_within(share, one, other));
    }
    let (Some(one), Some(other)) = (one.as_f64(), other.as_f64()) else { return one == other };
    // Two ids or times are different, however large they are.
    let are_whole = [one, other].iter().all(|number| number.fract() == 0.0 && number.abs() < 2f64.powi(53));
    one == other || !are_whole && (one - other).abs() <= share * one.abs().min(other.abs())
}

/// The worst fit of an entry, if all are lists of one length, or maps with the same keys.
fn fit_of_entries(seen: &Value, usual: &Value, nudged: &[&Value]) -> Option<Fit> {
    let usual_entries = entries_like(usual, usual)?;
    let seen_entries = entries_like(seen, usual)?;
    let nudged_entries: Vec<_> = nudged.iter().map(|other| entries_like(other, usual)).collect::<Option<_>>()?;
    let mut worst = Fit::Checked;
    for (index, (seen, usual)) in seen_entries.into_iter().zip(usual_entries).enumerate() {
        let nudged: Vec<&Value> = nudged_entries.iter().map(|entries| entries[index]).collect();
        worst = worst.max(fit(seen, usual, &nudged));
    }
    Some(worst)
}

fn entries_like<'a>(value: &'a Value, model: &Value) -> Option<Vec<&'a Value>> {
    match (value, model) {
        (Value::List(list), Value::List(model)) if list.len() == model.len() => Some(list.iter().collect()),
        (Value::Map(map), Value::Map(model)) if map.keys().eq(model.keys()) => Some(map.values().collect()),
        _ => None,
    }
}

/// The sum of how far each pair of ways moves a number, jumps left out.
fn bound(usual: &Value, nudged: &[&Value]) -> f64 {
    let mut bound = 0.0;
    for pair in nudged.chunks_exact(2) {
        let (Some(usual), Some(one), Some(other)) = (usual.as_f64(), pair[0].as_f64(), pair[1].as_f64()) else {
            continue;
        };
        let (one, other) = (one - usual, other - usual);
        if !(one + other).is_finite() {
            continue;
        }
        let (smaller, larger) = (one.abs().min(other.abs()), one.abs().max(other.abs()));
        if larger <= ROUNDING * usual.abs().max(1.0) {
            bound += larger;
        } else if (one < 0.0) != (other < 0.0) {
            // It moves both ways, however much the script magnifies it. A jump goes one way only.
            bound += smaller;
        }
    }
    bound
}
