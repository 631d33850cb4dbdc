//! Holds engines to the reference on a team's own pipeline and requests.

mod locate;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use pine_reference::StorageMode;
use serde_json::Value;

pub(crate) use self::locate::Culprit;
use crate::judge::{Mismatch, Verdict, compare};
use crate::model::{Outcome, Symptom};
use crate::pipeline::{Answer, Examiner, Line, Method, Pipeline};
use crate::support::{interrupt, parallel};

/// The most requests, and the most bytes of them, that one loaded engine gets.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 4 << 20;
/// A batch is one job, so it must take far less than the time-out. It grows until it takes about this long.
const BATCH_TIME: Duration = Duration::from_millis(500);
/// Only so many kinds of failure are looked into. Further ones are counted.
const MOST_FAULTS: usize = 20;

pub(crate) struct Verifier<'a> {
    pub pipeline: &'a Pipeline,
    pub examiner: Examiner<'a>,
    pub modes: Vec<StorageMode>,
    pub jobs: usize,
}

/// What has been seen so far. It does not grow with the number of requests.
#[derive(Default)]
pub(crate) struct Tally {
    pub requests: u64,
    pub bad_lines: u64,
    /// The requests that the first engine answered with an error, and the first of those errors.
    pub errors: u64,
    pub first_error: Option<String>,
    /// The answers that were found right, by what they were held to.
    pub right: BTreeMap<Method, u64>,
    pub wrong: u64,
    /// The answers that could not be judged, by the reason.
    pub undecided: BTreeMap<String, u64>,
    pub faults: Vec<Fault>,
    /// The engines whose process died with no request to blame, and how.
    pub deaths: Vec<(usize, Mismatch)>,
}

/// The wrong answers of one engine that are wrong in the same way.
pub(crate) struct Fault {
    /// The rest describes the first of them, which was to the request on this line.
    pub line: u64,
    pub inputs: Value,
    pub answer: Answer,
    pub mismatch: Mismatch,
    pub culprit: Option<Culprit>,
    pub count: u64,
}

/// What the caller hears of, as soon as it is known.
pub(crate) enum Event<'a> {
    BadLine(u64, &'a str),
    Fault(&'a Fault),
    Progress(&'a Tally),
}

impl Verifier<'_> {
    /// After Ctrl-C or an error, `tally` has what was seen.
    pub fn run(
        &self,
        mut lines: impl Iterator<Item = Result<Line>>,
        tally: &mut Tally,
        mut tell: impl FnMut(Event),
    ) -> Result<()> {
        let inputs = self.pipeline.inputs(&self.pipeline.values, self.pipeline.recall_rows, &Value::Null);
        let mut size = 1;
        loop {
            let mut batches = Vec::new();
            for _ in 0..2 * self.jobs {
                batches.push(next_batch(&mut lines, size, tally, &mut tell)?);
            }
            batches.retain(|batch| !batch.is_empty());
            if batches.is_empty() {
                return self.finish(tally);
            }
            let began = Instant::now();
            let examined = parallel::map(&batches, self.jobs, |batch| self.examine(&inputs, batch))?;
            size = if began.elapsed() < 2 * BATCH_TIME { BATCH.min(size * 2) } else { size.div_ceil(2) };
            for ((number, request), answers) in batches.iter().flatten().zip(examined.into_iter().flatten()) {
                tally.count_request(&answers[0]);
                for answer in answers {
                    if let Some((answer, mismatch)) = tally.count_answer(answer) {
                        let fault = self.look_into(*number, request, &inputs, answer, mismatch)?;
                        tell(Event::Fault(&fault));
                        tally.faults.push(fault);
                    }
                }
            }
            tell(Event::Progress(tally));
            interrupt::check()?;
        }
    }

    /// A crash or a time-out costs the answers of the whole batch, so each of its requests then runs alone.
    fn examine(&self, inputs: &Value, batch: &[(u64, String)]) -> Result<Vec<Vec<Answer>>> {
        let requests = Vec::from_iter(batch.iter().map(|(_, request)| request.as_str()));
        let together = self.examiner.examine(inputs, &requests, &self.modes)?;
        let is_lost = |answer: &Answer| !answer.run.outcome.is_orderly();
        if batch.len() == 1 || !together.iter().flatten().any(is_lost) {
            return Ok(together);
        }
        let mut alone = Vec::new();
        for request in &requests {
            alone.extend(self.examiner.examine(inputs, &[request], &self.modes)?);
        }
        // If no request does it alone, it took several. A batch may well need more time than one, though.
        let mut lost =
            together.into_iter().flatten().filter(|one| is_lost(one) && one.run.outcome != Outcome::TimedOut);
        if let Some(crash) = lost.next().filter(|_| !alone.iter().flatten().any(is_lost)) {
            alone[0].push(crash);
        }
        Ok(alone)
    }

    fn look_into(&self, line: u64, request: &str, inputs: &Value, answer: Answer, mismatch: Mismatch) -> Result<Fault> {
        let mut inputs = inputs.clone();
        inputs["data"] = serde_json::from_str(request).unwrap_or_default();
        // An answer that was compared needs its rival beside it.
        let sides = answer.rival.iter().map(|(engine, storage, _)| (*engine, *storage));
        let (mut engines, mut modes): (Vec<_>, Vec<_>) = sides.chain([(answer.engine, answer.storage)]).unzip();
        engines.dedup();
        modes.dedup();
        let examiner = Examiner::new(engines.iter().map(|&engine| self.examiner.engines[engine].clone()).collect());
        let culprit = locate::locate(&examiner, &inputs, &modes)?;
        Ok(Fault { line, inputs, answer, mismatch, culprit, count: 1 })
    }

    /// A process may die after its last answer.
    fn finish(&self, tally: &mut Tally) -> Result<()> {
        for (engine, (target, _)) in self.examiner.engines.iter().enumerate() {
            target.driver.finish()?;
            let deaths = target.driver.deaths().into_iter().filter(|death| !death.repeated);
            tally.deaths.extend(deaths.take(1).filter_map(|death| Some((engine, compare::disorder(&death.outcome)?))));
        }
        Ok(())
    }
}

fn next_batch(
    lines: &mut impl Iterator<Item = Result<Line>>,
    size: usize,
    tally: &mut Tally,
    tell: &mut impl FnMut(Event),
) -> Result<Vec<(u64, String)>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < size && bytes < BATCH_BYTES {
        match lines.next().transpose()? {
            None => break,
            Some(Line { number, text: Ok(request) }) => {
                bytes += request.len();
                batch.push((number, request));
            }
            Some(Line { number, text: Err(cause) }) => {
                tally.bad_lines += 1;
                tell(Event::BadLine(number, &cause));
            }
        }
    }
    Ok(batch)
}

impl Tally {
    fn count_request(&mut self, first: &Answer) {
        self.requests += 1;
        if let Outcome::Error(error) = &first.run.outcome {
            self.errors += 1;
            self.first_error.get_or_insert_with(|| error.message.clone());
        }
    }

    /// Gives the answer back if it is wrong in a new way.
    fn count_answer(&mut self, answer: Answer) -> Option<(Answer, Mismatch)> {
        match &answer.verdict {
            Verdict::Allowed => *self.right.entry(answer.method).or_default() += 1,
            Verdict::CannotTell(reason) => *self.undecided.entry(reason.to_string()).or_default() += 1,
            Verdict::Wrong(mismatch) => {
                self.wrong += 1;
                let is_alike =
                    |old: &&mut Fault| old.answer.engine == answer.engine && way(&old.mismatch) == way(mismatch);
                if let Some(fault) = self.faults.iter_mut().find(is_alike) {
                    fault.count += 1;
                } else if self.faults.len() < MOST_FAULTS {
                    let mismatch = mismatch.clone();
                    return Some((answer, mismatch));
                }
            }
        }
        None
    }

    pub fn is_right(&self) -> bool {
        self.wrong == 0 && self.deaths.is_empty()
    }
}

/// How an answer is wrong, but for its numbers: the place of the first difference, and the engine's error.
fn way(mismatch: &Mismatch) -> (Symptom, String) {
    let words = [&mismatch.differences[0].path, mismatch.engine_message().unwrap_or_default()].concat();
    (mismatch.symptom, words.replace(|letter: char| letter.is_ascii_digit(), ""))
}
