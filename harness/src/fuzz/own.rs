//! A round on a team's own pipeline, and the way from a wrong answer of such a pipeline to a small case.

use anyhow::Result;
use pine_reference::StorageMode;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;
use serde_json::Value;

use super::bench::Failure;
use super::findings::{Origin, Subject};
use super::generate::Sample;
use super::reach::Reach;
use super::round::Round;
use super::triage::Ruling;
use super::vary::{Change, Variation, Variations};
use crate::engine::run_of;
use crate::judge::{Mismatch, Verdict};
use crate::model::{Expect, Feature, Outcome, TraceEntry};
use crate::pipeline::{Answer, Examiner, Field, Method, Pipeline};

pub(super) struct OwnRounds<'a> {
    pub variations: &'a Variations<'a>,
    pub subjects: &'a [Subject<'a>],
    pub max_rows: usize,
}

impl OwnRounds<'_> {
    pub fn round(&self, number: u64, random: &mut ChaCha8Rng) -> Result<Round> {
        let (pipeline, variation) = (self.variations.pipeline, self.variations.choose(number, random, self.max_rows));
        let sample = self.variations.sample(&variation, self.max_rows);
        // Without a replay, one storage mode is all that there is to hold the other to.
        let one_mode = [StorageMode::ALL[(random.next_u32() % 2) as usize]];
        let answers = examine(self.subjects, &sample, if pipeline.is_real { &StorageMode::ALL } else { &one_mode })?;

        let mut round = Round::default();
        round.measure(&sample, answers[0].storage);
        round.is_success = matches!(answers[0].run.outcome, Outcome::Output(_));
        let mut reach = Reach::of_round(pipeline, &self.trace(&sample, &answers[0])?);
        reach.stops.extend(self.stop(&variation, &answers[0])?);
        for answer in &answers {
            let origin = Origin { round: number, subject: answer.engine, storage: answer.storage };
            match &answer.verdict {
                Verdict::Allowed => *reach.judged.entry(answer.method.to_string()).or_default() += 1,
                Verdict::CannotTell(doubt) => round.doubts.push(doubt.clone()),
                // The other mode most often has the same cause.
                Verdict::Wrong(_) if round.rulings.iter().any(|(other, _)| other.subject == answer.engine) => {}
                Verdict::Wrong(mismatch) => {
                    let rulings = rule(&self.subjects[answer.engine], pipeline, &sample.json, answer, mismatch)?;
                    round.rulings.extend(rulings.into_iter().map(|ruling| (origin, ruling)));
                }
            }
        }
        round.reach = Some(reach);
        Ok(round)
    }

    /// The engine's own, or else the reference's.
    fn trace(&self, sample: &Sample, answer: &Answer) -> Result<Vec<TraceEntry>> {
        if let Some(trace) = &answer.run.trace {
            return Ok(trace.clone());
        }
        let execution = self.subjects[0].oracle.in_pipeline_order(&sample.scenario(), answer.storage)?;
        Ok(execution.and_then(|execution| run_of(&execution).trace).unwrap_or_default())
    }

    /// If the round's field was missing or nil, and the request runs well but for that: which field, and the error.
    fn stop(&self, variation: &Variation, answer: &Answer) -> Result<Option<(String, String)>> {
        let mut without = variation.clone();
        let (Outcome::Error(error), Some(Change { field, value: value @ (None | Some(Value::Null)), .. })) =
            (&answer.run.outcome, without.changes.pop())
        else {
            return Ok(None);
        };
        let whole = examine(&self.subjects[..1], &self.variations.sample(&without, self.max_rows), &[answer.storage])?;
        let what = format!("{}.{} is {}", field.side, field.name, if value.is_none() { "missing" } else { "nil" });
        let first_line = error.message.lines().next().unwrap_or_default();
        let is_to_blame = matches!(whole[0].run.outcome, Outcome::Output(_));
        Ok(is_to_blame.then(|| (what, first_line.to_owned() + &self.doubt_of_guesses(&field, first_line))))
    }

    /// An operator may fail only because a stand-in has fed it nonsense.
    fn doubt_of_guesses(&self, changed: &Field, error: &str) -> String {
        let pipeline = self.variations.pipeline;
        let failed = pipeline.operators().filter(|(name, _)| error.starts_with(&format!("operator {name:?}: ")));
        let mut inputs = failed.flat_map(|(_, operator)| Field::all(operator, "input"));
        let guessed = inputs.find(|field| field != changed && pipeline.values.guessed.contains(field));
        let guessed = guessed.filter(|_| !error.contains(&format!("{:?}", changed.name)));
        guessed.map_or(String::new(), |field| format!(" (it also reads {}, whose value is a guess)", field.name))
    }
}

fn examine(subjects: &[Subject], sample: &Sample, modes: &[StorageMode]) -> Result<Vec<Answer>> {
    let examiner = Examiner::new(subjects.iter().map(|subject| (subject.target, subject.oracle.clone())).collect());
    Ok(examiner.examine(&sample.json, &[&sample.json["data"].to_string()], modes)?.swap_remove(0))
}

/// Works out the cause of a wrong answer to `inputs`.
///
/// Real operators cannot be shrunk. So if they ran, the failure is looked for with stand-ins, and then with the probes of
/// the replay. If it needs the real ones, it is kept as it is.
pub(super) fn rule(
    subject: &Subject,
    pipeline: &Pipeline,
    inputs: &Value,
    answer: &Answer,
    mismatch: &Mismatch,
) -> Result<Vec<Ruling>> {
    let triage = subject.triage(answer.storage);
    let (sample, circumstances) = (Sample { json: inputs.clone() }, answer.circumstances.clone());
    let failure = Failure { sample, mismatch: mismatch.clone(), right: None, circumstances };
    if answer.method == Method::Reference {
        return triage.rule(failure);
    }
    let replayed = answer.replayed.clone().map(|mut json| {
        json["data"] = inputs["data"].clone();
        Sample { json }
    });
    let has_probes = subject.target.identity.features.contains(&Feature::Probe);
    let with_stand_ins = Sample { json: pipeline.with_stand_ins(&inputs["data"])? };
    for plainer in [&with_stand_ins].into_iter().chain(replayed.as_ref().filter(|_| has_probes)) {
        if let Some(found) = triage.bench.fails(plainer)? {
            return triage.rule(found);
        }
    }
    let expect = match (&answer.rival, replayed) {
        (Some((.., expect)), _) => Some(expect.clone()),
        (_, Some(replayed)) => {
            let allowed = subject.oracle.allowed(&replayed.scenario(), answer.storage)?;
            allowed.ok().map(|allowed| allowed.expect(subject.oracle.with_extras))
        }
        _ => None,
    };
    Ok(vec![Ruling::Whole { failure, expect: Box::new(expect.unwrap_or_else(Expect::any_error)) }])
}
