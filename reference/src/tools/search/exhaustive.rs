//! Tries every move from every state. It is the test of the reduced search, so it is as plain as can be.

use std::collections::HashSet;

use crate::data::request_frame::RequestFrame;
use crate::operator::context::Context;
use crate::run::plan::Plan;
use crate::tools::search::listing::{Listing, Searching};
use crate::tools::search::runs::Runs;
use crate::tools::search::state::{State, visible_parts};

pub fn search(plan: &Plan, frame: RequestFrame, context: &Context, listing: &mut Listing) -> Searching {
    let mut runs = Runs::new(plan, context);
    runs.start_remembering();
    let visible = visible_parts(&runs);
    let ranks = vec![0; plan.steps.len()];
    let mut seen = HashSet::new();

    // Each entry is a state, and the move to make from it. The last is tried first, so pipeline order comes first.
    let mut untried = vec![(State::new(plan, frame, &ranks), None)];
    while let Some((mut state, mover)) = untried.pop() {
        if let Some(mover) = mover {
            state.advance(mover, &mut runs, listing)?;
        }
        if state.has_failed() || !seen.insert(state.digest(&visible)) {
            continue;
        }
        listing.count_state()?;
        for &mover in state.movers.iter().rev() {
            untried.push((state.clone(), Some(mover)));
        }
        if state.movers.is_empty() {
            state.conclude(plan, listing)?;
        }
    }
    Ok(())
}
