//! Hands each different outcome to the caller once, and counts the states that the search may still visit.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use crate::base::error::Error;
use crate::data::request::Response;
use crate::run::trace::{Execution, Trace};
use crate::tools::search::digest::{Digest, Digester};

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SearchEnd {
    /// Every outcome was visited.
    Complete,
    /// The visitor asked for no more.
    Stopped,
    /// The search met `max_states`, or the context's `stop` gave true.
    OutOfBudget,
}

/// An `Err` ends the search early.
pub type Searching<T = ()> = Result<T, SearchEnd>;

impl SearchEnd {
    pub(crate) fn of(searching: Searching) -> Self {
        searching.err().unwrap_or(SearchEnd::Complete)
    }
}

pub struct Listing<'a> {
    visit: &'a mut dyn FnMut(Execution) -> ControlFlow<()>,
    states_left: usize,
    successes: HashSet<Digest>,
    /// An error cannot be hashed, so its message picks the few to compare it with.
    failures: HashMap<String, Vec<Execution>>,
}

impl<'a> Listing<'a> {
    pub fn new(visit: &'a mut dyn FnMut(Execution) -> ControlFlow<()>, max_states: usize) -> Self {
        Self { visit, states_left: max_states, successes: HashSet::new(), failures: HashMap::new() }
    }

    pub fn count_state(&mut self) -> Searching {
        self.states_left = self.states_left.checked_sub(1).ok_or(SearchEnd::OutOfBudget)?;
        Ok(())
    }

    pub fn add_success(&mut self, response: Response, trace: Vec<Option<Trace>>) -> Searching {
        let mut digester = Digester::new();
        digester.row(&response.common);
        digester.rows(&response.items);
        for step in trace.iter().flatten() {
            digester.trace(step);
        }
        if !self.successes.insert(digester.finish()) {
            return Ok(());
        }
        self.hand_over(Execution::new(Ok(response), trace))
    }

    pub fn add_failure(&mut self, error: Error, trace: Vec<Option<Trace>>) -> Searching {
        let alike = self.failures.entry(error.to_string()).or_default();
        let failure = Execution::new(Err(error), trace);
        if alike.contains(&failure) {
            return Ok(());
        }
        alike.push(failure.clone());
        self.hand_over(failure)
    }

    fn hand_over(&mut self, execution: Execution) -> Searching {
        match (self.visit)(execution) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(SearchEnd::Stopped),
        }
    }
}
