//! Which moves race. Two do if the DAG leaves their order open, and one writes a part that the other touches.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::run::dag::Dag;
use crate::tools::search::footprint::{Footprint, Part};
use crate::tools::search::order;
use crate::tools::search::state::Stage;

/// One move touches one part.
#[derive(Clone, Copy)]
struct Touch {
    position: usize,
    /// The stage that the operator is in before the move.
    stage: Stage,
    writes: bool,
}

pub struct Races<'a> {
    dag: &'a Dag,
    /// For each part that some moves race for, all who touch it.
    contested: Vec<Vec<Touch>>,
    /// For each operator, its own touches of those parts, each with the part's index in `contested`.
    stakes: Vec<Vec<(Touch, usize)>>,
    /// For each operator, whether any move of it races at all.
    is_in_a_race: Vec<OnceCell<bool>>,
}

impl<'a> Races<'a> {
    pub fn none(dag: &'a Dag, operators: usize) -> Self {
        let (stakes, is_in_a_race) = (vec![Vec::new(); operators], vec![OnceCell::new(); operators]);
        Self { dag, contested: Vec::new(), stakes, is_in_a_race }
    }

    pub fn new(dag: &'a Dag, footprints: &[Footprint]) -> Self {
        let mut races = Self::none(dag, footprints.len());
        for touches in touches_by_part(footprints).into_values() {
            if are_in_fixed_order(dag, &touches) {
                continue;
            }
            for &touch in &touches {
                races.stakes[touch.position].push((touch, races.contested.len()));
            }
            races.contested.push(touches);
        }
        races
    }

    pub fn is_empty(&self) -> bool {
        self.contested.is_empty()
    }

    /// Whether an operator's next move races with a move that is still to come. `stages` has each operator's stage.
    pub fn has_rival(&self, position: usize, stages: &[Stage]) -> bool {
        let is_next = |own: Touch| own.stage == stages[position];
        let is_to_come = |other: Touch| stages[other.position] <= other.stage;
        *self.is_in_a_race[position].get_or_init(|| self.any_race(position, |_| true, |_| true))
            && self.any_race(position, is_next, is_to_come)
    }

    fn any_race(&self, position: usize, own_counts: impl Fn(Touch) -> bool, counts: impl Fn(Touch) -> bool) -> bool {
        for &(own, part) in &self.stakes[position] {
            if !own_counts(own) {
                continue;
            }
            for &other in &self.contested[part] {
                if (own.writes || other.writes) && counts(other) && !is_fixed(self.dag, own, other) {
                    return true;
                }
            }
        }
        false
    }
}

/// Each part's touches, in pipeline order.
fn touches_by_part(footprints: &[Footprint]) -> BTreeMap<&Part, Vec<Touch>> {
    let mut touches: BTreeMap<&Part, Vec<Touch>> = BTreeMap::new();
    for (position, footprint) in footprints.iter().enumerate() {
        for (parts, stage, writes) in [
            (&footprint.input_reads, Stage::ToRead, false),
            (&footprint.write_back_reads, Stage::ToWriteBack, false),
            (&footprint.write_back_writes, Stage::ToWriteBack, true),
        ] {
            for part in parts {
                touches.entry(part).or_default().push(Touch { position, stage, writes });
            }
        }
    }
    touches
}

/// It is enough that each touch follows the last write, and that each write follows the reads since then.
fn are_in_fixed_order(dag: &Dag, touches: &[Touch]) -> bool {
    let mut last_write = None;
    let mut reads_since = Vec::new();
    for &touch in touches {
        if last_write.is_some_and(|write| !is_fixed(dag, write, touch)) {
            return false;
        }
        if !touch.writes {
            reads_since.push(touch);
            continue;
        }
        if reads_since.drain(..).any(|read| !is_fixed(dag, read, touch)) {
            return false;
        }
        last_write = Some(touch);
    }
    true
}

fn is_fixed(dag: &Dag, one: Touch, other: Touch) -> bool {
    one.position == other.position || order::is_fixed(dag, one.position, other.position)
}
