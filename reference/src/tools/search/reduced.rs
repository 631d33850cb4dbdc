//! The search that skips orders that cannot matter. Three ideas keep it exact.
//!
//! 1. A move that races with no move still to come gives the same wherever it stands in a schedule. So it is made at
//!    once, and the search branches only where every possible move has a rival.
//! 2. A failure holds back only the operators that depend on it, and the others go on. Each error that is met so could
//!    have been the first, since the failures before it changed nothing. So one schedule finds many errors.
//! 3. Races are worked out from footprints, which are learnt by running. The first pass assumes that there is no race,
//!    and so is a single schedule. If a pass makes a footprint grow, there is another pass. When none grows, none can:
//!    up to its first step outside the footprints, any schedule is a reordering of one that was tried.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::data::request_frame::RequestFrame;
use crate::operator::context::Context;
use crate::run::plan::Plan;
use crate::tools::search::digest::Digest;
use crate::tools::search::footprint::Part;
use crate::tools::search::listing::{Listing, Searching};
use crate::tools::search::races::Races;
use crate::tools::search::runs::Runs;
use crate::tools::search::state::{State, visible_parts};

pub fn search(
    plan: &Plan,
    frame: RequestFrame,
    context: &Context,
    prefer: &[String],
    listing: &mut Listing,
) -> Searching {
    let ranks = ranks(plan, prefer);
    let start = State::new(plan, frame, &ranks);
    let mut runs = Runs::new(plan, context);
    let mut races = Races::none(&plan.dag, plan.steps.len());
    let mut assumed = Vec::new();
    loop {
        let visible = visible_parts(&runs);
        Pass { runs: &mut runs, listing, races, visible, seen: HashSet::new() }.explore(start.clone())?;
        races = Races::new(&plan.dag, &runs.footprints);
        if races.is_empty() || runs.footprints == assumed {
            return Ok(());
        }
        assumed = runs.footprints.clone();
        runs.start_remembering();
    }
}

/// Operators that are not preferred go first, so that they never hold back one that is.
fn ranks(plan: &Plan, prefer: &[String]) -> Vec<usize> {
    let mut by_name = HashMap::new();
    for (index, name) in prefer.iter().enumerate() {
        by_name.entry(name).or_insert(index + 1);
    }
    plan.steps.iter().map(|step| by_name.get(&step.config.name).copied().unwrap_or(0)).collect()
}

/// A state in which every move has a rival, and which of those moves a schedule makes.
struct Choice {
    taken: usize,
    count: usize,
}

/// A search under one assumption about the races.
struct Pass<'a, 'plan, 'visit> {
    runs: &'a mut Runs<'plan>,
    listing: &'a mut Listing<'visit>,
    races: Races<'plan>,
    visible: BTreeSet<Part>,
    seen: HashSet<Digest>,
}

impl Pass<'_, '_, '_> {
    /// Depth first. Each schedule is run again from the first choice, so memory does not grow with the depth.
    fn explore(&mut self, mut start: State) -> Searching {
        self.advance_to_a_choice(&mut start)?;
        if start.movers.is_empty() {
            return start.conclude(self.runs.plan, self.listing);
        }
        let mut choices = Vec::new();
        loop {
            self.follow(start.clone(), &mut choices)?;
            while choices.last().is_some_and(|choice| choice.taken + 1 == choice.count) {
                choices.pop();
            }
            let Some(choice) = choices.last_mut() else { return Ok(()) };
            choice.taken += 1;
            self.listing.count_state()?;
        }
    }

    /// Makes the given choices, and then the first move of each new one, up to the end or a state that is known.
    fn follow(&mut self, mut state: State, choices: &mut Vec<Choice>) -> Searching {
        let mut depth = 0;
        while !state.movers.is_empty() {
            if depth == choices.len() {
                if !self.seen.insert(state.digest(&self.visible)) {
                    return Ok(());
                }
                self.listing.count_state()?;
                choices.push(Choice { taken: 0, count: state.movers.len() });
            }
            // An operator that is not a function of its input, such as a remote call, can take a choice away.
            let Some(&mover) = state.movers.iter().nth(choices[depth].taken) else { return Ok(()) };
            state.advance(mover, self.runs, self.listing)?;
            self.advance_to_a_choice(&mut state)?;
            depth += 1;
        }
        state.conclude(self.runs.plan, self.listing)
    }

    fn advance_to_a_choice(&mut self, state: &mut State) -> Searching {
        loop {
            let is_alone = state.movers.len() == 1;
            let free =
                state.movers.iter().find(|mover| is_alone || !self.races.has_rival(mover.position, &state.stages));
            let Some(&mover) = free else { return Ok(()) };
            state.advance(mover, self.runs, self.listing)?;
        }
    }
}
