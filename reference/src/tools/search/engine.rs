//! The search, as methods of the engine.

use std::ops::ControlFlow;

use crate::data::request::Request;
use crate::operator::context::Context;
use crate::run::engine::Engine;
use crate::run::trace::Execution;
use crate::tools::search::listing::{Listing, SearchEnd};
use crate::tools::search::{exhaustive, order, reduced};

/// What the legal schedules of one request give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcomes {
    /// Each different one, with that of pipeline order first. Any number of independent operators may have finished
    /// before a failure, so its trace has only those that met unspecified ground.
    pub allowed: Vec<Execution>,
    /// False if the search met its bound, so that there may be more.
    pub complete: bool,
}

impl Engine {
    /// Calls `visit` with each different outcome that a legal schedule gives, skipping orders that cannot matter.
    ///
    /// `prefer` lists operator names. The first schedule writes those back in that order, as far as the DAG allows. If
    /// it is empty, the first outcome is that of pipeline order.
    ///
    /// A state counts towards `max_states` only if it follows a choice between moves whose order can matter, so a
    /// pipeline without such a choice needs none. If the context's `stop` ends the search, that is not an outcome.
    pub fn search(
        &self,
        request: Request,
        context: &Context,
        prefer: &[String],
        max_states: usize,
        visit: &mut dyn FnMut(Execution) -> ControlFlow<()>,
    ) -> SearchEnd {
        let mut listing = Listing::new(visit, max_states);
        let searched = self.with_frame(request, context, |plan, frame, context| {
            reduced::search(plan, frame, context, prefer, &mut listing)
        });
        SearchEnd::of(searched.unwrap_or_else(|refusal| listing.add_failure(refusal, Vec::new())))
    }

    /// Every outcome that [`search`](Self::search) finds within `max_states`.
    pub fn allowed_outcomes(&self, request: Request, context: &Context, max_states: usize) -> Outcomes {
        collect(|visit| self.search(request, context, &[], max_states, visit))
    }

    /// As [`allowed_outcomes`](Self::allowed_outcomes), but it tries every order. It is the test of that method.
    #[doc(hidden)]
    pub fn exhaustive_outcomes(&self, request: Request, context: &Context, max_states: usize) -> Outcomes {
        collect(|visit| {
            let mut listing = Listing::new(visit, max_states);
            let searched = self.with_frame(request, context, |plan, frame, context| {
                exhaustive::search(plan, frame, context, &mut listing)
            });
            SearchEnd::of(searched.unwrap_or_else(|refusal| listing.add_failure(refusal, Vec::new())))
        })
    }

    /// Whether the DAG fixes the order of two operators, by name. False if either is not in the pipeline.
    pub fn runs_in_order(&self, one: &str, other: &str) -> bool {
        let position = |name: &str| self.plan.steps.iter().position(|step| step.config.name == name);
        position(one).zip(position(other)).is_some_and(|(one, other)| order::is_fixed(&self.plan.dag, one, other))
    }

    /// Each set of two or more row-appending operators (Recalls) whose order the DAG leaves open, by name and in
    /// pipeline order. If each one names the one before it in `sources`, rows are appended in one order only.
    pub fn unordered_appenders(&self) -> Vec<Vec<String>> {
        let plan = &self.plan;
        let mut sets: Vec<Vec<String>> = Vec::new();
        let mut previous = None;
        for (position, step) in plan.steps.iter().enumerate() {
            if !step.config.row_set.additive {
                continue;
            }
            let name = step.config.name.clone();
            match (previous, sets.last_mut()) {
                (Some(previous), Some(set)) if !order::is_fixed(&plan.dag, previous, position) => set.push(name),
                _ => sets.push(vec![name]),
            }
            previous = Some(position);
        }
        sets.retain(|set| set.len() > 1);
        sets
    }
}

fn collect(search: impl FnOnce(&mut dyn FnMut(Execution) -> ControlFlow<()>) -> SearchEnd) -> Outcomes {
    let mut allowed = Vec::new();
    let end = search(&mut |execution| {
        allowed.push(execution);
        ControlFlow::Continue(())
    });
    Outcomes { allowed, complete: end == SearchEnd::Complete }
}
