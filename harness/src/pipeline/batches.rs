//! The source of `verify`: a team's requests, in batches that each go to one loaded engine.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use pine_reference::StorageMode;
use serde_json::Value;
use serde_json::value::RawValue;

use super::prepared::Pipeline;
use super::requests::Line;
use crate::judge::{Record, Source, Subject};
use crate::model::{Feature, Scenario, Trial};

/// The requests of the first batch, the most of any, and the most bytes of them.
const FIRST: usize = 16;
const MOST: usize = 256;
const MOST_BYTES: usize = 4 << 20;
/// A batch is one job, so it grows only while it takes less than this share of the time-out.
const SHARE: u32 = 40;

pub(crate) struct Batches<'a> {
    scenario: Scenario,
    subjects: &'a [Subject<'a>],
    modes: &'a [StorageMode],
    size: AtomicUsize,
}

impl<'a> Batches<'a> {
    pub fn new(pipeline: &Pipeline, subjects: &'a [Subject<'a>], modes: &'a [StorageMode]) -> Self {
        let scenario = Scenario::of_json(&pipeline.inputs(&pipeline.values, pipeline.recall_rows, &Value::Null));
        Self { scenario, subjects, modes, size: FIRST.into() }
    }

    /// A runner starts a process for each request, so batches would only keep its jobs from running side by side.
    pub fn of(&self, mut lines: impl Iterator<Item = Result<Line>>) -> impl Iterator<Item = Result<Vec<Line>>> {
        let takes_several = self.subjects.iter().any(|subject| subject.identity.features.contains(&Feature::Adapter));
        // To compare what a request writes to Redis, it must have that to itself.
        let takes_several = takes_several && !(self.subjects.len() > 1 && self.scenario.writes_to_redis());
        let mut fault = None;
        std::iter::from_fn(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            let size = if takes_several { self.size.load(Ordering::Relaxed) } else { 1 };
            while batch.len() < size && bytes < MOST_BYTES && fault.is_none() {
                match lines.next() {
                    Some(Ok(line)) => {
                        bytes += line.text.as_ref().map_or(0, String::len);
                        batch.push(line);
                    }
                    Some(Err(error)) => fault = Some(error),
                    None => break,
                }
            }
            if batch.is_empty() { fault.take().map(Err) } else { Some(Ok(batch)) }
        })
    }

    /// Sizes the next batches by how long this one took.
    pub fn pace(&self, records: &[Record], timeout: Duration) {
        let is_quick = records.iter().all(|record| record.time < timeout / SHARE && record.trial.parts.len() > 1);
        let size = self.size.load(Ordering::Relaxed);
        self.size.store(if is_quick { MOST.min(size * 2) } else { 2.max(size * 3 / 4) }, Ordering::Relaxed);
    }
}

/// What a batch had in it.
pub(crate) struct Batch {
    pub requests: u64,
    /// Each line that is no request, and why.
    pub bad_lines: Vec<(u64, String)>,
}

impl Source for Batches<'_> {
    type Item = Result<Vec<Line>>;
    type Note = Batch;
    const AHEAD: usize = 2;

    fn trials(&self, lines: Self::Item) -> Result<(Batch, Vec<Trial>)> {
        let (mut numbers, mut requests, mut bad_lines) = (Vec::new(), Vec::new(), Vec::new());
        for Line { number, text } in lines? {
            match text {
                Ok(text) => {
                    numbers.push(number);
                    requests.push(RawValue::from_string(text)?);
                }
                Err(cause) => bad_lines.push((number, cause)),
            }
        }
        let (batch, mut trials) = (Batch { requests: numbers.len() as u64, bad_lines }, Vec::new());
        let Some(last) = requests.pop() else { return Ok((batch, trials)) };
        let mut scenario = Scenario { request: last.get().into(), ..self.scenario.clone() };
        scenario.session.before = requests;
        let parts = Vec::from_iter(numbers.iter().map(|number| format!("line {number}")));
        let name = parts[parts.len() - 1].clone();
        for engine in 0..self.subjects.len() {
            for &storage in self.modes {
                let (name, parts, scenario) = (name.clone(), parts.clone(), scenario.clone());
                trials.push(Trial { number: numbers[0], name, parts, engine, scenario, storage });
            }
        }
        Ok((batch, trials))
    }
}
