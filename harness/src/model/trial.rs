//! One thing to try on one engine.

use std::ops::Range;

use pine_reference::StorageMode;
use serde_json::value::RawValue;

use super::scenario::Scenario;

/// A scenario in one storage mode, for one engine. It holds all that is needed to run it again.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// Its place in the command's work, from 1. It is 0 for one that was made on the way, as in shrinking.
    pub number: u64,
    /// Such as a case's id, `round 7` or `line 3`.
    pub name: String,
    /// If every request of its session is to be judged, a name for each. Otherwise only the scenario's own is.
    pub parts: Vec<String>,
    /// A position among the command's engines.
    pub engine: usize,
    pub scenario: Scenario,
    pub storage: StorageMode,
}

impl Trial {
    /// One that has no place in the command's work.
    pub fn new(scenario: Scenario, storage: StorageMode) -> Self {
        Self { number: 0, name: "a trial".to_owned(), parts: Vec::new(), engine: 0, scenario, storage }
    }

    /// The same trial of another scenario, in which only that scenario's own request is judged.
    pub fn of(&self, scenario: Scenario) -> Self {
        Self { name: self.name.clone(), parts: Vec::new(), scenario, ..*self }
    }

    /// Each request once, in the order of the answers.
    pub fn requests(&self) -> Vec<&str> {
        let session = &self.scenario.session;
        let mut requests = Vec::from_iter(session.before.iter().map(|request| request.get()));
        requests.push(&self.scenario.request);
        requests.extend(session.beside.iter().map(|request| request.get()));
        requests
    }

    /// The trial of one of its requests, with no other before or beside it.
    pub fn only(&self, position: usize) -> Self {
        let Scenario { config, resources, downstream, redis, fixed_storage, .. } = &self.scenario;
        let mut scenario = Scenario::new(config, self.requests()[position]);
        (scenario.resources, scenario.downstream) = (resources.clone(), downstream.clone());
        (scenario.redis, scenario.fixed_storage) = (redis.clone(), *fixed_storage);
        Self { name: self.parts.get(position).unwrap_or(&self.name).clone(), ..self.of(scenario) }
    }

    /// For a trial whose requests all run in turn, the trial of some of them.
    pub fn part(&self, positions: Range<usize>) -> Self {
        let mut trial = self.only(positions.end - 1);
        trial.scenario.session.before = self.scenario.session.before[positions.start..positions.end - 1].to_vec();
        Self { parts: self.parts[positions].to_vec(), ..trial }
    }

    /// The trial of one of its requests, with those that ran before it and beside it.
    pub fn up_to(&self, position: usize) -> Self {
        let (mut trial, requests) = (self.only(position), self.requests());
        let first_together = self.scenario.session.before.len();
        for (other, request) in requests.into_iter().enumerate() {
            let Ok(request) = RawValue::from_string(request.to_owned()) else { continue };
            if other < position.min(first_together) {
                trial.scenario.session.before.push(request);
            } else if position >= first_together && other != position {
                trial.scenario.session.beside.push(request);
            }
        }
        trial
    }
}
