//! A probe, and the log in which it records what happens to it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::builtin::support::Outcome;
use crate::config::declarations::Params;
use crate::data::value::Value;

/// The events of some probes, as the adapter protocol has them.
#[derive(Clone, Default)]
pub struct ProbeLog(Arc<Mutex<Shared>>);

#[derive(Default)]
pub(super) struct Shared {
    events: Vec<Value>,
    /// How many calls of `meet` have named each place.
    pub arrivals: BTreeMap<String, u64>,
}

impl ProbeLog {
    /// Removes and returns the events so far.
    pub fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.shared().events)
    }

    pub(super) fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Probe {
    pub params: Params,
    pub log: ProbeLog,
}

impl Probe {
    pub fn record<const N: usize>(&self, event: &str, details: [(&str, Value); N]) {
        let label = self.params.get("label").as_str().unwrap_or("");
        let event = Value::map([("probe", label.into()), ("event", event.into())].into_iter().chain(details));
        self.log.shared().events.push(event);
    }

    pub fn fail_if(&self, param: &str) -> Outcome {
        self.params.get(param).as_str().map_or(Ok(()), |text| Err(text.into()))
    }
}
