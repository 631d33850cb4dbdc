//! Samples from the families of enumerated cases, beyond the lengths and places that the cases have.

use serde_json::Value;

use super::values::Dice;
use crate::model::enumerated::graph::{self, Shape};
use crate::model::enumerated::sequence::{self, Change};
use crate::model::{Feature, Identity};

/// A lost edge need not show in every round, so the slow operator is far quicker than a case's.
const PAUSE_MS: u64 = 5;

/// Some fields, through up to eight write-backs.
pub(super) fn sequence(bytes: &[u8], identity: &Identity) -> Option<Value> {
    let mut dice = Dice(bytes);
    let changes = Vec::from_iter((0..3 + dice.below(6)).map(|_| dice.pick(&Change::ALL)));
    let choices = sequence::choices(&changes);
    let fields = Vec::from_iter((0..24).map(|_| choices.iter().map(|choice| dice.pick(choice)).collect()));
    identity.features.contains(&Feature::Probe).then(|| question(sequence::case(&changes, &fields)))
}

/// A wide graph, in which any one spoke is slow, and then the last.
pub(super) fn graph(bytes: &[u8], identity: &Identity) -> Option<Value> {
    let mut dice = Dice(bytes);
    let (shape, spokes) = (dice.pick(&Shape::ALL), dice.pick(&graph::SIZES) + dice.below(8));
    let needed = if shape.spreads() { Feature::Remote } else { Feature::Probe };
    let slow = [dice.below(spokes - 1), spokes - 1];
    identity.features.contains(&needed).then(|| question(graph::case(shape, spokes, &slow, PAUSE_MS)))
}

/// The oracle judges a sample, so that it can be shrunk.
fn question(mut case: Value) -> Value {
    case.as_object_mut().map(|keys| keys.shift_remove("expect"));
    case
}
