//! Puts the checks on the one loop.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use pine_reference::config::Config;
use pine_reference::{Profile, StorageMode};
use serde_json::{Map, Value, json};

use super::checks::{Checks, Fields};
use super::data::first_guess;
use super::inputs::{Inputs, Known};
use super::law::Law;
use super::operator::Operator;
use super::runs::{Breach, Runs, Stop};
use crate::engine::without_secrets;
use crate::judge::baseline::AUDIT;
use crate::judge::{Judge, Player, Record, Source, Subject, Verdict};
use crate::model::config::{Field, Side};
use crate::model::{CaseResult, Failure, Level, Scenario, Status, Trial};
use crate::support::interrupt::Interrupted;
use crate::support::text::shell_quote;

/// The most requests of a run, and the most bytes of each, that a failure shows. `--out` has them all.
const SHOWN_REQUESTS: usize = 4;
const SHOWN_BYTES: usize = 600;

/// A team's config and its samples.
pub(crate) struct Team {
    config: Value,
    /// In pipeline order.
    pub operators: Vec<Operator>,
    samples: Vec<Value>,
}

impl Team {
    /// `surroundings` are `resources` and `redis`, as a case has them.
    pub fn new(text: &str, surroundings: &Map<String, Value>, samples: Vec<Value>) -> Result<Self> {
        let parsed = Config::parse(text, Profile::NULLABLE).map_err(|cause| anyhow!("it does not load: {cause}"))?;
        let config: Value = serde_json::from_str(text)?;
        let asked = Vec::from_iter(
            config["flow_contract"]["common_input"].as_array().into_iter().flatten().filter_map(Value::as_str),
        );
        let lacks = |sample: &Value| asked.iter().find(|name| sample["common"].get(name).is_none());
        if let Some(name) =
            samples.first().and_then(lacks).filter(|_| samples.iter().all(|sample| lacks(sample).is_some()))
        {
            bail!("its flow contract would refuse every request; the first has no common field {name:?}");
        }
        let operators =
            parsed.operators.iter().map(|operator| Operator::new(&config, &operator.name, surroundings)).collect();
        Ok(Self { config, operators, samples })
    }

    /// What each operator is given on one engine, and all the fields of the pipeline.
    fn inputs(&self, chosen: &[usize], player: Player, engine: usize) -> Result<(Vec<Inputs>, Fields)> {
        let (mut known, mut inputs) = (Known::new(&self.samples), Vec::new());
        let trial = Trial { engine, ..Trial::new(Scenario::new("{}", "{}"), StorageMode::Row) };
        for (position, operator) in self.operators.iter().enumerate() {
            let is_needed = chosen.contains(&position) || !operator.outputs.is_empty();
            // Nothing is known yet of how long its results are.
            let runs = Runs::new(operator, player, &trial, 32);
            inputs.push(if is_needed { known.advance(&runs, &self.config)? } else { Inputs::default() });
        }
        let mut all = BTreeMap::from_iter(known.frames.iter().cloned().rev().flatten());
        let contract = Side::ALL.into_iter().flat_map(|side| {
            let names = self.config["flow_contract"][format!("{side}_input")].as_array().into_iter().flatten();
            names.filter_map(Value::as_str).map(move |name| side.field(name))
        });
        let declared =
            self.operators.iter().flat_map(|operator| operator.inputs.iter().chain(&operator.outputs)).cloned();
        let guessed = Vec::from_iter(contract.chain(declared).filter(|field| !all.contains_key(field)));
        all.extend(guessed.iter().map(|field| (field.clone(), first_guess(field, &self.config))));
        Ok((inputs, Fields { all, samples: known.frames, guessed }))
    }
}

pub(crate) struct Audit<'a> {
    team: &'a Team,
    laws: &'a [Law],
    subjects: &'a [Subject<'a>],
    /// For each engine.
    inputs: Vec<(Vec<Inputs>, Fields)>,
    /// The start of the command that repeats a check.
    command: String,
}

impl<'a> Audit<'a> {
    /// Runs the pipeline's operators one by one, to learn what the `chosen` ones read.
    pub fn new(
        team: &'a Team,
        chosen: &[usize],
        laws: &'a [Law],
        subjects: &'a [Subject<'a>],
        command: String,
    ) -> Result<Self> {
        let inputs = (0..subjects.len()).map(|engine| team.inputs(chosen, Player::new(subjects), engine));
        Ok(Self { team, laws, subjects, inputs: inputs.collect::<Result<_>>()?, command })
    }

    /// Each input of an operator whose values are guessed, with the first of them.
    pub fn guesses(&self, position: usize) -> Vec<String> {
        let inputs = &self.inputs[0].0[position];
        inputs
            .guessed
            .iter()
            .map(|field @ Field { name, .. }| format!("{name} = {}", inputs.frames[0][field][0]))
            .collect()
    }

    /// A trial's number says which operator and law it is about.
    fn about(&self, trial: &Trial) -> (usize, Law) {
        let index = trial.number as usize - 1;
        (index / self.laws.len(), self.laws[index % self.laws.len()])
    }
}

/// The record's note has the runs in words, and its mismatch has them whole.
fn broken(mut record: Record, operator: &Operator, Breach { mut mismatch, runs, .. }: Breach) -> Record {
    let cut = |text: &str| {
        format!(
            "{}{}",
            &text[..text.floor_char_boundary(SHOWN_BYTES)],
            if text.len() > SHOWN_BYTES { " [...]" } else { "" }
        )
    };
    let (mut lines, mut whole) = (Vec::new(), Vec::new());
    for ((setup, shown), sign) in runs.iter().zip(&['-', '+'][2 - runs.len()..]) {
        lines.push(format!("{sign} {}:", setup.label));
        lines.extend(
            setup
                .requests
                .iter()
                .take(SHOWN_REQUESTS)
                .map(|request| format!("{sign}   request {}", cut(&request.to_string()))),
        );
        let more = setup.requests.len().saturating_sub(SHOWN_REQUESTS);
        lines.extend((more > 0).then(|| format!("{sign}   and {more} more")));
        lines.extend(shown.lines().map(|line| format!("{sign}   {}", cut(line))));

        let (config, _) = without_secrets(&operator.scenario(setup, &setup.requests).config_in(setup.storage));
        let config = serde_json::from_str::<Value>(&config).unwrap_or_default();
        whole.push(json!({"run": setup.label, "config": config, "requests": setup.requests, "seen": shown}));
    }
    mismatch.actual = serde_json::from_value(whole.into()).unwrap_or_default();
    (record.verdict, record.diagnosis.note) = (Verdict::Wrong(mismatch), Some(lines.join("\n")));
    record
}

impl Source for Audit<'_> {
    /// An operator's position in the pipeline, and an engine's among the subjects.
    type Item = (usize, usize);
    type Note = ();
    const AHEAD: usize = 64;

    fn trials(&self, (position, engine): Self::Item) -> Result<((), Vec<Trial>)> {
        let trial = |(index, law): (usize, &Law)| Trial {
            number: (position * self.laws.len() + index + 1) as u64,
            name: format!("{AUDIT}{}/{}", self.team.operators[position].name, law.name()),
            engine,
            // The judge makes the scenarios, as many as the law needs.
            ..Trial::new(Scenario::new("{}", "{}"), StorageMode::Row)
        };
        Ok(((), self.laws.iter().enumerate().map(trial).collect()))
    }
}

impl Judge for Audit<'_> {
    /// The laws of one operator on one engine share their runs.
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>> {
        let ((position, _), (inputs, fields)) = (self.about(&trials[0]), &self.inputs[trials[0].engine]);
        let (operator, inputs) = (&self.team.operators[position], &inputs[position]);
        let mut checks = Checks::new(Runs::new(operator, player, &trials[0], inputs.batch), inputs, fields);
        let unfit = match checks.survey() {
            Ok(()) => inputs.unfit.clone(),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::NotJudged(reason) | Stop::Skipped(reason)) => Some(reason),
            Err(Stop::Broken(_)) => unreachable!("the survey keeps a breach for its law"),
        };
        // A rerun tells only of what it sees itself, and need not shrink that.
        let is_rerun = player.is_alone;
        let disorder = checks.disorder().or(inputs.breach.as_ref().filter(|_| !is_rerun));
        let mut records = Vec::new();
        for trial in trials {
            let (law, kept) =
                (self.about(trial).1, Record { verdict: Verdict::Allowed, ..Record::not_judged(trial, "") });
            let checked = match (disorder, &unfit) {
                // A death is wrong even where its law was not asked for.
                (Some(breach), _) if law == Law::Survives || !self.laws.contains(&Law::Survives) => {
                    Err(Stop::Broken(breach.clone().into()))
                }
                (_, Some(reason)) => Err(Stop::NotJudged(reason.clone())),
                _ => checks.check(law),
            };
            records.push(match checked {
                Ok(()) if law.compares_answers() && !checks.runs.unsteady.is_empty() => {
                    let parts = Vec::from_iter(checks.runs.unsteady.iter().map(|part| part.name())).join(", ");
                    let mut record = kept;
                    record.diagnosis.note = Some(format!("apart from {parts}, which changes from run to run"));
                    record
                }
                Ok(()) => kept,
                // What was seen must outlive Ctrl-C.
                Err(Stop::Error(error)) if error.is::<Interrupted>() && !records.is_empty() => break,
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Skipped(reason)) => Record { is_skipped: true, ..Record::not_judged(trial, reason) },
                Err(Stop::NotJudged(reason)) => Record::not_judged(trial, format!("{}: {reason}", operator.name)),
                Err(Stop::Broken(breach)) if is_rerun => broken(kept, operator, *breach),
                Err(Stop::Broken(breach)) => {
                    broken(kept, operator, checks.runs.shrink((*breach).clone()).unwrap_or(*breach))
                }
            });
        }
        Ok(records)
    }

    fn result(&self, record: &Record) -> Option<CaseResult> {
        let (trial, subject) = (&record.trial, &self.subjects[record.trial.engine]);
        let ((position, law), note) = (self.about(trial), record.diagnosis.note.clone());
        let operator = &self.team.operators[position];
        let mut result = CaseResult::new(&trial.name, trial.storage, Level::Must, Status::Pass);
        result.title = format!("The law: {} ({}) {}", operator.name, operator.type_name(), law.in_words());
        result.covers = vec![law.requirement()];
        match &record.verdict {
            Verdict::Allowed => result.reason = note,
            Verdict::CannotTell(reason) => (result.status, result.reason) = (Status::Skip, Some(reason.to_string())),
            Verdict::Wrong(mismatch) => {
                let (engine, name) = (subject.driver.flags(), shell_quote(&operator.name));
                result.failure = Some(Failure { diff: note.unwrap_or_default(), ..mismatch.in_short() });
                result.reproduce = Some(format!("{} {engine} --operator {name} --law {}", self.command, law.name()));
                (result.status, result.intermittent) = (Status::Fail, record.intermittent.clone());
            }
        }
        subject.entry(trial).inspect(|entry| entry.apply(&mut result));
        Some(result)
    }
}
