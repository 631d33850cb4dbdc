//! A pool of long-lived adapter processes.

mod conversation;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use self::conversation::Adapter;
use super::driver::{Death, Driver};
use super::memory;
use super::play::with_real_redis;
use super::process;
use super::protocol::{Greeting, Job};
use super::services::redis;
use crate::model::{Circumstances, Feature, Observation, Outcome};
use crate::support::text::shell_quote;

/// An engine behind the [adapter protocol](super::protocol).
pub struct AdapterDriver {
    command: String,
    words: Vec<String>,
    timeout: Duration,
    greeting: Greeting,
    idle: Mutex<Vec<Adapter>>,
    suspects: Mutex<BTreeSet<u64>>,
    deaths: Mutex<Vec<Death>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn in_greetings() -> impl Iterator<Item = Feature> {
    Feature::OF_ADAPTERS.iter().copied().chain([Feature::Audit])
}

impl AdapterDriver {
    /// Starts one process, to hear its greeting. `command` is split as a shell would, and run without one.
    pub fn start(command: &str, timeout: Duration) -> Result<Self> {
        let words = process::split(command)?;
        let (adapter, greeting) = Adapter::start(&words, timeout)?;
        let (idle, suspects, deaths) = (Mutex::new(vec![adapter]), Mutex::default(), Mutex::default());
        Ok(Self { command: command.to_owned(), words, timeout, greeting, idle, suspects, deaths })
    }

    /// Whatever goes wrong until the process has ended is this job's outcome.
    fn in_a_new_process(
        &self,
        job: &Job,
        ask: impl FnOnce(&mut Adapter, &Job) -> Result<Observation>,
    ) -> Result<Observation> {
        let mut adapter = self.fresh()?;
        let mut observation = with_real_redis(job, |job| ask(&mut adapter, job))?;
        if !observation.circumstances.has_died
            && let Some(outcome) = adapter.retire(self.timeout)?
        {
            observation = Observation::all(job, outcome);
            observation.circumstances =
                Circumstances { before: Vec::new(), has_died_after_answering: true, ..adapter.circumstances(true) };
        }
        Ok(observation)
    }

    /// The features in its greeting that the harness does not know.
    pub(crate) fn unknown_features(&self) -> impl Iterator<Item = &String> {
        let is_known = |name: &String| in_greetings().any(|feature| feature.to_string() == *name);
        self.greeting.features.iter().filter(move |name| !is_known(name))
    }

    fn fresh(&self) -> Result<Adapter> {
        Ok(Adapter::start(&self.words, self.timeout)?.0)
    }

    fn record_death(&self, adapter: &Adapter, outcome: Outcome, in_hand: Option<&Job>, repeated: bool) {
        lock(&self.suspects).extend(adapter.suspects().map(|job| job.number).filter(|&number| number != 0));
        let suspects = adapter.suspects().filter_map(|job| job.trial.clone()).collect();
        let (in_hand, circumstances) = (in_hand.and_then(|job| job.trial.clone()), adapter.circumstances(true));
        lock(&self.deaths).push(Death { outcome, in_hand, repeated, suspects, circumstances });
    }
}

impl Driver for AdapterDriver {
    fn name(&self) -> String {
        format!("{} {}", self.greeting.engine, self.greeting.version)
    }

    fn family(&self) -> String {
        self.greeting.engine.clone()
    }

    fn flags(&self) -> String {
        format!("--adapter {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        let offered = |feature: &Feature| self.greeting.features.contains(&feature.to_string());
        in_greetings().filter(offered).chain([Feature::Adapter]).chain(redis::feature()).collect()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        let idle = lock(&self.idle).pop();
        let mut adapter = idle.map_or_else(|| self.fresh(), Ok)?;
        let observation = with_real_redis(job, |job| adapter.ask(job, self.timeout))?;
        match observation.disorder() {
            _ if !observation.circumstances.has_died => lock(&self.idle).push(adapter),
            // An earlier job may have killed it, so this one gets a process of its own.
            Some(end) if adapter.may_blame_the_past(end) => {
                let alone = self.run_alone(job);
                let repeated = alone.as_ref().is_ok_and(|alone| alone.circumstances.has_died);
                self.record_death(&adapter, end.clone(), Some(job), repeated);
                return alone;
            }
            _ => {}
        }
        Ok(observation)
    }

    fn run_alone(&self, job: &Job) -> Result<Observation> {
        let mut memory = Vec::new();
        let mut observation = self.in_a_new_process(job, |adapter, job| {
            let observation;
            (observation, memory) = memory::watch(adapter.group(), || adapter.ask(job, self.timeout));
            observation
        })?;
        observation.circumstances.memory = memory;
        Ok(observation)
    }

    fn finish(&self) -> Result<BTreeSet<u64>> {
        let idle = std::mem::take(&mut *lock(&self.idle));
        for mut adapter in idle {
            if let Some(outcome) = adapter.retire(self.timeout)? {
                self.record_death(&adapter, outcome, None, false);
            }
        }
        Ok(std::mem::take(&mut *lock(&self.suspects)))
    }

    fn deaths(&self) -> Vec<Death> {
        std::mem::take(&mut *lock(&self.deaths))
    }
}
