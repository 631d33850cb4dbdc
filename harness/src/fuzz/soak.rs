//! The source and the judge of `soak`: thousands of requests on one loaded engine, to see whether its memory keeps growing.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::generate::Sample;
use crate::judge::{CannotTell, Difference, Judge, Mismatch, Player, Record, Source, Verdict, compare};
use crate::model::config::{kind, operators, pinned};
use crate::model::{Alternative, Case, Outcome, Run, Scenario, Symptom, Trial};
use crate::pipeline::ByReference;

/// Less growth than this is noise.
const SLACK: u64 = 24 << 20;
/// An adapter holds all the answers of a job. This is what it may spend on each, and on each byte of one.
const HELD: u64 = 2 << 10;
const HELD_PER_BYTE: u64 = 8;
/// Two readings of memory in each third of the run.
const FEWEST_READINGS: usize = 6;

pub(crate) struct Soak<'a> {
    pub by: &'a ByReference<'a>,
    pub requests: u32,
}

impl<'a> Source for Soak<'a> {
    type Item = (usize, &'a Case);
    type Note = ();
    const AHEAD: usize = 1;

    /// The modes take turns, since a run in each would double the time.
    fn trials(&self, (turn, case): Self::Item) -> Result<((), Vec<Trial>)> {
        let mut scenario = self_contained(case).with_context(|| format!("{}: its config does not load", case.id))?;
        scenario.session.repeat = Some(self.requests);
        let (modes, name) = (case.storage_modes(), format!("the soak of {}", case.id));
        Ok(((), vec![Trial { number: turn as u64 + 1, name, ..Trial::new(scenario, modes[turn % modes.len()]) }]))
    }
}

impl Judge for Soak<'_> {
    /// A record for each different answer, and then one for the memory.
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>> {
        let [trial] = trials else { return self.by.judge(trials, player) };
        if trial.scenario.session.repeat.is_none() {
            return self.by.judge(trials, player);
        }
        let (mut observation, once) = (player.alone().play(trial)?, Arc::new(trial.only(0)));
        let readings = std::mem::take(&mut observation.circumstances.memory);
        let (mut records, mut fresh) = (Vec::new(), None);
        for alike in observation.runs.chunk_by(|a, b| a == b) {
            let mut record = Record::of_run(trial, 0, alike[0].clone(), &observation.circumstances);
            record.answers = alike.len() as u64;
            if !record.is_wrong() {
                record.verdict = self.by.verdict_as_if(&record, &once.scenario, player.subject(trial))?;
            }
            if let Verdict::CannotTell(_) = record.verdict {
                let fresh = match &mut fresh {
                    Some(fresh) => fresh,
                    None => {
                        fresh.insert([player.play(&once)?.runs.swap_remove(0), player.play(&once)?.runs.swap_remove(0)])
                    }
                };
                (record.verdict, record.basis) =
                    (as_fresh(fresh, &alike[0]), "by comparing with an engine just loaded");
            }
            records.push(record);
        }
        if records.iter().all(|record| !record.is_wrong()) {
            records.push(self.memory(trial, &readings, &observation.runs[0]));
        }
        Ok(records)
    }
}

impl Soak<'_> {
    /// Warming up is over within the first third. A leak may come in steps, as when an arena doubles.
    fn memory(&self, trial: &Arc<Trial>, readings: &[u64], answer: &Run) -> Record {
        if readings.len() < FEWEST_READINGS {
            return Record::not_judged(trial, "it was over too soon to watch its memory, on Linux; raise --requests");
        }
        let third = |part: usize| readings[part * readings.len() / 3..(part + 1) * readings.len() / 3].iter().max();
        let [first, second, last] = [0, 1, 2].map(|part| third(part).copied().unwrap_or(0));
        let bytes =
            answer.outcome.in_words().len() + trial.scenario.request.len() + 40 * answer.trace.iter().flatten().count();
        let between = (u64::from(self.requests) * 2 / 3).max(1);
        let allowed = SLACK.max(first / 4) + between * (HELD + HELD_PER_BYTE * bytes as u64);
        let peaks = format!("{}, {} and {} MiB in the thirds of the run", first >> 20, second >> 20, last >> 20);
        let mut record = Record { answers: 0, ..Record::not_judged(trial, "") };
        record.diagnosis.note = Some(format!(
            "{peaks}; a leak of under {} KiB a request would not show",
            (allowed / between).div_ceil(1024)
        ));
        record.verdict = Verdict::Allowed;
        if last > first + allowed {
            let differences = vec![Difference::new("", "memory that levels off", "memory that keeps growing")];
            let (expected, actual) = (Default::default(), peaks.into());
            (record.verdict, record.answers) =
                (Verdict::Wrong(Mismatch { symptom: Symptom::Leak, differences, expected, actual }), 1);
        }
        record
    }
}

/// For an answer that the reference cannot judge, as with an operator of the team's own.
fn as_fresh([first, second]: &[Run; 2], run: &Run) -> Verdict {
    if let Some(mismatch) = [first, second].into_iter().find_map(|fresh| compare::disorder(&fresh.outcome)) {
        return Verdict::Wrong(mismatch);
    }
    match &first.outcome {
        Outcome::Output(output) if first.outcome == second.outcome => {
            compare::judge_outcome(&[Alternative::Output(output.clone())], &run.outcome)
                .map_or(Verdict::Allowed, Verdict::Wrong)
        }
        Outcome::Output(_) => Verdict::CannotTell(CannotTell::Unsteady),
        other => Verdict::CannotTell(CannotTell::NotRun(format!("the engine {}", other.in_words()))),
    }
}

/// The rows come from a Recall, and only the first is returned, so that the adapter has little to hold.
fn self_contained(case: &Case) -> Option<Scenario> {
    let Sample { mut json } = Sample::of_case(case).ok()?;
    let rows = json["data"].get_mut("items").map_or(json!([]), |rows| std::mem::replace(rows, json!([])));
    let fields = BTreeSet::from_iter(rows.as_array()?.iter().filter_map(Value::as_object).flat_map(|row| row.keys()));
    let config = &mut json["config"];
    let all = config.pointer_mut("/pipeline_config/operators")?.as_object_mut()?;
    all.shift_insert(
        0,
        "soak_rows".into(),
        json!({"type_name": "recall_static", "items": rows, "$metadata": {"item_output": fields}}),
    );
    all.insert("soak_cut".into(), json!({"type_name": "filter_truncate", "top_n": 1, "$metadata": {}}));
    for group in config.get_mut("pipeline_group")?.as_object_mut()?.values_mut() {
        let pipeline = group.get_mut("pipeline")?.as_array_mut()?;
        pipeline.insert(0, json!("soak_rows"));
        pipeline.push(json!("soak_cut"));
    }
    config["flow_contract"] =
        json!({"item_output": config["flow_contract"]["item_output"].as_array().unwrap_or(&vec![])});
    let recalls = operators(config).filter(|(_, operator)| kind(operator) == pine_reference::OperatorType::Recall);
    let config = pinned(&config.to_string(), &[recalls.map(|(name, _)| name.clone()).collect()]).ok()?.into();
    Some(Scenario { config, request: json["data"].to_string().into(), session: Default::default(), ..case.scenario() })
}
