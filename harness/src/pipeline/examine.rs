//! Runs requests of one pipeline on engines, and judges each answer in the best way that there is.

use std::fmt;
use std::slice::from_ref;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use pine_reference::StorageMode;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{foreign, operators, replay};
use crate::engine::{Target, play_as};
use crate::judge::{CannotTell, Oracle, Verdict, compare};
use crate::model::{Alternative, Circumstances, Expect, ExpectedError, ExpectedPhase, Feature, Outcome, Run, Scenario};

/// How many times each of two answers that differ must repeat, before the difference is believed.
const STEADY: usize = 3;

pub(crate) struct Examiner<'a> {
    /// Each engine, with the oracle for it.
    pub engines: Vec<(&'a Target, Oracle)>,
    jobs: AtomicU64,
}

/// What an answer was held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    /// The reference, which ran the same config.
    Reference,
    /// The reference, which replayed what foreign operators wrote.
    Replay,
    /// The other storage mode and the other engines. This says why there could be no replay.
    Comparison(&'static str),
}

/// What one engine made of one request, in one storage mode.
pub(crate) struct Answer {
    /// A position among the engines.
    pub engine: usize,
    pub storage: StorageMode,
    pub run: Run,
    pub circumstances: Circumstances,
    pub method: Method,
    pub verdict: Verdict,
    /// With a wrong answer that was replayed: the inputs that the reference ran.
    pub replayed: Option<Value>,
    /// With a wrong answer that was compared: the engine and the mode that gave the other, and what that was.
    pub rival: Option<(usize, StorageMode, Expect)>,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Method::Reference => f.write_str("by the reference"),
            Method::Replay => f.write_str("by the reference, which replayed what the real operators wrote"),
            Method::Comparison(reason) => write!(f, "only by comparing modes and engines, since {reason}"),
        }
    }
}

impl<'a> Examiner<'a> {
    pub fn new(engines: Vec<(&'a Target, Oracle)>) -> Self {
        Self { engines, jobs: AtomicU64::new(1) }
    }

    /// For each request, an answer from each engine in each mode. `inputs` are the keys of a case, and the requests take
    /// the place of its own. They all go to one loaded engine, in turn.
    pub fn examine(&self, inputs: &Value, requests: &[&str], modes: &[StorageMode]) -> Result<Vec<Vec<Answer>>> {
        let scenario = Scenario::of_json(inputs);
        let mut answers: Vec<Vec<Answer>> = requests.iter().map(|_| Vec::new()).collect();
        for engine in 0..self.engines.len() {
            for &storage in modes {
                let given = self.ask(engine, &scenario, requests, storage)?;
                answers.iter_mut().zip(given).for_each(|(others, answer)| others.push(answer));
            }
        }
        if foreign::find(&inputs["config"], inputs.get("resources")).is_empty() {
            self.by_reference(&scenario, requests, &mut answers)?;
        } else {
            for (request, answers) in requests.iter().zip(&mut answers) {
                answers.iter_mut().try_for_each(|answer| self.by_replay(inputs, request, answer))?;
                self.by_comparison(inputs, request, answers)?;
            }
        }
        Ok(answers)
    }

    /// The answers have yet to be judged, but for crashes and their kin.
    fn ask(&self, engine: usize, scenario: &Scenario, requests: &[&str], storage: StorageMode) -> Result<Vec<Answer>> {
        let (last, before) = requests.split_last().expect("there is a request");
        let mut scenario = Scenario { request: (*last).into(), ..scenario.clone() };
        scenario.session.before =
            before.iter().map(|&text| RawValue::from_string(text.into())).collect::<Result<_, _>>()?;
        let (number, driver) = (self.jobs.fetch_add(1, Ordering::Relaxed), &self.engines[engine].0.driver);
        let observation = play_as(number, &scenario, storage, |job| driver.run(&job))?;
        let answer = |run: Run| Answer {
            engine,
            storage,
            circumstances: observation.circumstances.clone(),
            method: Method::Reference,
            verdict: compare::disorder(&run.outcome).map_or(Verdict::Allowed, Verdict::Wrong),
            replayed: None,
            rival: None,
            run,
        };
        Ok(observation.runs.into_iter().map(answer).collect())
    }

    /// The reference loads the config once, and runs a request once for all the answers that are the same.
    fn by_reference(&self, scenario: &Scenario, requests: &[&str], answers: &mut [Vec<Answer>]) -> Result<()> {
        let load = |(_, oracle): &(_, Oracle)| {
            let mut oracle = oracle.clone();
            oracle.timeout = oracle.timeout.saturating_mul(requests.len().try_into().unwrap_or(u32::MAX));
            oracle.load(scenario, StorageMode::Row)
        };
        let loaded = self.engines.iter().map(load).collect::<Result<Vec<_>>>()?;
        for (request, answers) in requests.iter().zip(answers) {
            for position in 0..answers.len() {
                let (earlier, [answer, ..]) = answers.split_at_mut(position) else { continue };
                let twin = earlier.iter().find(|other| self.are_alike(other, answer));
                answer.verdict = match twin {
                    Some(twin) => twin.verdict.clone(),
                    None => loaded[answer.engine].judge(request, &answer.run)?,
                };
            }
        }
        Ok(())
    }

    /// Whether the oracle would say the same of both.
    fn are_alike(&self, one: &Answer, other: &Answer) -> bool {
        let terms =
            |answer: &Answer| (self.engines[answer.engine].1.profile, self.engines[answer.engine].1.with_extras);
        // `==` takes negative zero for zero.
        let same_outcome = match (&one.run.outcome, &other.run.outcome) {
            (Outcome::Output(one), Outcome::Output(other)) => compare::differences("", one, other).is_empty(),
            (one, other) => one == other,
        };
        terms(one) == terms(other)
            && same_outcome
            && one.run.warnings == other.run.warnings
            && one.run.snapshots.is_empty()
            && other.run.snapshots.is_empty()
    }

    fn by_replay(&self, inputs: &Value, request: &str, answer: &mut Answer) -> Result<()> {
        let (target, oracle) = &self.engines[answer.engine];
        answer.method = Method::Replay;
        if !answer.run.outcome.is_orderly() {
            return Ok(());
        }
        let shows_snapshots = target.identity.features.contains(&Feature::Adapter);
        let replayed = match shows_snapshots {
            true => replay::with_probes(inputs, &mut answer.run),
            false => Err("a runner does not show what an operator wrote"),
        };
        match replayed {
            Err(reason) => answer.method = Method::Comparison(reason),
            Ok(replayed) => {
                let loaded = oracle.load(&Scenario::of_json(&replayed), StorageMode::Row)?;
                answer.verdict = loaded.judge(request, &answer.run)?;
                answer.replayed = matches!(answer.verdict, Verdict::Wrong(_)).then_some(replayed);
                answer.run.snapshots.clear();
            }
        }
        Ok(())
    }

    /// Holds each answer that had no replay to another: one that did and was right, or else the first.
    fn by_comparison(&self, inputs: &Value, request: &str, answers: &mut [Answer]) -> Result<()> {
        let is_compared = |answer: &Answer| matches!(answer.method, Method::Comparison(_));
        for position in 0..answers.len() {
            let answer = &answers[position];
            let profile = |answer: &Answer| self.engines[answer.engine].1.profile;
            let others = answers.iter().enumerate().filter(|(other, rival)| {
                *other != position && matches!(rival.verdict, Verdict::Allowed) && profile(rival) == profile(answer)
            });
            let rival = others.min_by_key(|(_, rival)| is_compared(rival));
            let (verdict, rival) = match rival {
                _ if !is_compared(answer) => continue,
                None => (Verdict::CannotTell(CannotTell::NothingToCompare), None),
                // The later of the two is held to the earlier, when its turn comes.
                Some((at, rival)) if at > position && is_compared(rival) => continue,
                Some((_, rival)) if difference(&rival.run, &answer.run).is_none() => continue,
                Some((_, rival)) => self.confirm(inputs, request, rival, answer)?,
            };
            (answers[position].verdict, answers[position].rival) = (verdict, rival);
        }
        Ok(())
    }

    /// Two answers may differ because Recalls ran in another order, or because an operator reads a clock. So both
    /// engines run again with the Recalls in one order, and each must keep to its answer.
    fn confirm(&self, inputs: &Value, request: &str, rival: &Answer, answer: &Answer) -> Result<(Verdict, Rival)> {
        let (scenario, mut steady) = (Scenario::of_json(&with_recalls_in_order(inputs)), Vec::new());
        for Answer { engine, storage, .. } in [rival, answer] {
            let mut runs = Vec::new();
            for _ in 0..STEADY {
                runs.push(self.ask(*engine, &scenario, &[request], *storage)?.swap_remove(0).run);
            }
            if let Some(mismatch) = runs.iter().find_map(|run| compare::disorder(&run.outcome)) {
                return Ok((Verdict::Wrong(mismatch), None));
            }
            if runs.iter().any(|run| difference(&runs[0], run).is_some()) {
                return Ok((Verdict::CannotTell(CannotTell::Unsteady), None));
            }
            steady.push(runs.swap_remove(0));
        }
        let expect = Expect::any_of(vec![like(&steady[0])]);
        Ok(match difference(&steady[0], &steady[1]) {
            Some(mismatch) => (Verdict::Wrong(mismatch), Some((rival.engine, rival.storage, expect))),
            None => (Verdict::Allowed, None),
        })
    }
}

type Rival = Option<(usize, StorageMode, Expect)>;

/// The same result, or any error: a team's operators word theirs in each language's own way.
fn like(run: &Run) -> Alternative {
    match &run.outcome {
        Outcome::Output(output) => Alternative::Output(output.clone()),
        _ => Alternative::Error(ExpectedError::new(ExpectedPhase::Any)),
    }
}

fn difference(expected: &Run, actual: &Run) -> Option<compare::Mismatch> {
    compare::judge_outcome(from_ref(&like(expected)), &actual.outcome)
}

fn with_recalls_in_order(inputs: &Value) -> Value {
    let is_recall = |operator: &Value| {
        operator["recall"] == true || operator["type_name"].as_str().is_some_and(|kind| kind.starts_with("recall_"))
    };
    let recalls = Vec::from_iter(operators(&inputs["config"]).filter(|(_, operator)| is_recall(operator)));
    let mut ordered = inputs.clone();
    for ((earlier, _), (name, operator)) in recalls.iter().zip(recalls.iter().skip(1)) {
        let mut sources = operator["sources"].as_array().cloned().unwrap_or_default();
        sources.push(json!(earlier));
        ordered["config"]["pipeline_config"]["operators"][name]["sources"] = sources.into();
    }
    ordered
}
