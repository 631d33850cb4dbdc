//! The judge that holds each answer to the reference: of a generated pipeline, or of a team's own.

use std::slice::from_ref;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use pine_reference::{Phase, StorageMode, Witness};
use serde_json::Value;

use super::comparison::Comparison;
use super::foreign::{self, Foreign};
use super::prepared::Pipeline;
use super::{replay, witness};
use crate::engine::BODY_BYTES;
use crate::judge::oracle::Loaded;
use crate::judge::{CannotTell, Judge, Player, Record, Subject, Verdict, compare};
use crate::model::{Feature, Outcome, Run, Scenario, Trial};

const COMPARED: &str = "by comparing modes and engines";
const COMPARED_AND_PLAIN: &str = "by comparing modes and engines, and by the reference with stand-ins";

pub(crate) struct ByReference<'a> {
    /// `None` for generated pipelines, which keep clear of doubt.
    pub pipeline: Option<&'a Pipeline>,
    /// The types of a team's own that generated pipelines may have.
    pub taught: &'a [&'a str],
    /// The storage modes that the command may use.
    pub modes: &'a [StorageMode],
}

impl Judge for ByReference<'_> {
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for trial in trials {
            records.extend(self.judge_trial(trial, player, &records)?);
        }
        Ok(records)
    }
}

impl ByReference<'_> {
    /// `earlier` are the records of the same requests, in the other mode and on other engines.
    fn judge_trial(&self, trial: &Arc<Trial>, player: Player, earlier: &[Record]) -> Result<Vec<Record>> {
        let (scenario, config) = self.witnessed(&trial.scenario);
        let played = Arc::new(Trial { scenario, ..Trial::clone(trial) });
        let observation = player.play(&played)?;
        let (own, is_several) = (trial.scenario.session.before.len(), trial.parts.len() > 1);
        if let Some(outcome) = observation.disorder().filter(|_| !is_several || observation.circumstances.has_died) {
            let lost = Record::of_run(trial, own, outcome.clone().into(), &observation.circumstances);
            return if is_several && self.pipeline.is_some() { self.in_halves(lost, player) } else { Ok(vec![lost]) };
        }

        let (circumstances, runs) = (observation.circumstances.clone(), observation.into_runs());
        let (subject, mut loaded, mut records) = (player.subject(trial), None, Vec::new());
        for (position, (request, run)) in trial.requests().into_iter().zip(runs).enumerate() {
            if !is_several && position != own {
                continue;
            }
            let mut record = Record::of_run(trial, position, run, &circumstances);
            if request.len() > BODY_BYTES && subject.identity.features.contains(&Feature::Server) {
                record.verdict = not_run("a server refuses a request of over 10 MiB (HTTP-5)");
            } else if let Some(twin) = earlier.iter().find(|other| are_alike(other, &record, player)) {
                (record.verdict, record.basis) = (twin.verdict.clone(), twin.basis);
                record.cells_on_trust = twin.cells_on_trust;
            } else if !record.is_wrong() {
                let real = self.real_in(&config);
                let comparison = Comparison { played: &played, config: &config, real: &real, player, earlier };
                record = match self.hold(&mut record, &played, &config, subject, &mut loaded)? {
                    true => self.with_first_engine(record, &comparison)?,
                    false => self.without_replay(record, &comparison)?,
                };
            }
            // A generated request after a wrong answer may be wrong only as a consequence.
            let is_last = record.is_wrong() && self.pipeline.is_none();
            records.push(record);
            if is_last {
                break;
            }
        }
        Ok(records)
    }

    /// What the reference would make of a record's answer, if that had been to another scenario.
    pub fn verdict_as_if(&self, record: &Record, scenario: &Scenario, subject: &Subject) -> Result<Verdict> {
        let (scenario, config) = self.witnessed(scenario);
        let played = Arc::new(record.trial.of(scenario));
        let Some(run) = record.run.clone() else { return Ok(record.verdict.clone()) };
        let mut other = Record::of_run(&played, played.scenario.session.before.len(), run, &record.circumstances);
        self.hold(&mut other, &played, &config, subject, &mut None)?;
        Ok(other.verdict)
    }

    /// The foreign operators that really run in a config.
    pub fn real_in(&self, config: &Value) -> Vec<Foreign> {
        if let Some(pipeline) = self.pipeline {
            return pipeline.real_in(config);
        }
        let mut found = foreign::find(config, None);
        found.retain(|one| self.taught.contains(&&*one.type_name));
        found
    }

    /// The scenario with probes that write what the real operators were seen to, if a run shows that.
    pub fn replayed(&self, scenario: &Scenario, run: &Run) -> Option<Scenario> {
        let config = serde_json::from_str(&scenario.config).ok()?;
        Some(replay::with_probes(scenario, &config, &self.real_in(&config), run)?.scenario)
    }

    /// The scenario as an engine gets it, and its config if that may have a team's scripts or operators.
    fn witnessed(&self, scenario: &Scenario) -> (Scenario, Value) {
        let is_needed = self.pipeline.is_some() || self.taught.iter().any(|name| scenario.config.contains(name));
        let parsed = is_needed.then(|| serde_json::from_str::<Value>(&scenario.config).ok()).flatten();
        let mut config = parsed.unwrap_or_default();
        if self.pipeline.is_none() || config.is_null() {
            return (scenario.clone(), config);
        }
        witness::add(&mut config);
        (Scenario { config: config.to_string().into(), ..scenario.clone() }, config)
    }

    /// Gives the record its verdict. False if real operators ran, and the reference cannot replay them.
    fn hold(
        &self,
        record: &mut Record,
        played: &Trial,
        config: &Value,
        subject: &Subject,
        loaded: &mut Option<Loaded>,
    ) -> Result<bool> {
        let Some(run) = &record.run else { return Ok(true) };
        let (request, mut oracle) = (played.requests()[record.position], subject.oracle.clone());
        let witness = Arc::new(match &run.outcome {
            Outcome::Output(output) => witness::read(config, output),
            _ => Witness::default(),
        });
        let real = self.real_in(config);
        let verdict = if real.is_empty() {
            // The requests of a trial share one loaded config, and so one time-out.
            oracle.timeout = oracle.timeout.saturating_mul(played.parts.len().max(1) as u32);
            let loaded = match loaded {
                Some(loaded) => loaded,
                None => loaded.insert(oracle.load(&played.scenario, played.storage)?),
            };
            loaded.judge(request, run, Some(&witness))?
        } else if let Some(refusal) = record.error().filter(|error| error.phases == [Phase::Load]) {
            // A campaign varies the params of what it was taught, so the refusal may be right.
            if self.pipeline.is_none() {
                return Ok(false);
            }
            let types = Vec::from_iter(real.iter().map(|operator| &*operator.type_name)).join(", ");
            not_run(&format!("the config, with your {types}, does not load: {}", refusal.message))
        } else {
            let shows_snapshots = subject.identity.features.contains(&Feature::Adapter);
            let Some(replayed) = replay::with_probes(&played.scenario, config, &real, run).filter(|_| shows_snapshots)
            else {
                return Ok(false);
            };
            record.basis = "by the reference, which replayed what the real operators wrote";
            record.cells_on_trust = replayed.cells;
            oracle.our_snapshots = real.iter().map(|operator| operator.name.clone()).collect();
            oracle.load(&replayed.scenario, played.storage)?.judge(request, run, Some(&witness))?
        };
        record.cells_on_trust += witness.cells_on_trust() as u64;
        record.verdict = match verdict {
            Verdict::Wrong(mismatch) if self.pipeline.is_some() => Verdict::Wrong(witness::hide(mismatch)),
            verdict => verdict,
        };
        Ok(true)
    }

    /// The reference takes what real operators write on trust, and holds each engine to its own profile. So two answers
    /// that it finds right may still differ.
    fn with_first_engine(&self, record: Record, comparison: &Comparison) -> Result<Record> {
        let (own, first) = (comparison.player.subject(&record.trial), &comparison.player.subjects[0]);
        let is_of_other_profile = self.pipeline.is_some() && own.identity.profile != first.identity.profile;
        let may_differ = !comparison.real.is_empty() || is_of_other_profile;
        let is_right = matches!(record.verdict, Verdict::Allowed);
        if record.trial.engine == 0 || !may_differ || !is_right {
            return Ok(record);
        }
        // What the first engine's profile allows too, such as another random number, is no difference.
        let counts = |record: &Record| {
            let scenario = record.trial.only(record.position).scenario;
            Ok(!comparison.real.is_empty()
                || matches!(self.verdict_as_if(record, &scenario, first)?, Verdict::Wrong(_)))
        };
        let other = (0, record.trial.storage);
        comparison.hold(record, other, counts)
    }

    /// Two modes of one engine can be wrong alike, so the built-in operators are judged with stand-ins as well.
    fn without_replay(&self, record: Record, comparison: &Comparison) -> Result<Record> {
        let (engine, storage, player) = (record.trial.engine, record.trial.storage, comparison.player);
        let other = match self.modes.iter().find(|&&mode| mode != storage) {
            _ if engine > 0 => (0, storage),
            Some(&other_mode) => (0, other_mode),
            None if player.subjects.len() > 1 => (1, storage),
            None => return Ok(Record { verdict: Verdict::CannotTell(CannotTell::NothingToCompare), ..record }),
        };
        let compared =
            comparison.hold(Record { verdict: Verdict::Allowed, basis: COMPARED, ..record }, other, |_| Ok(true))?;
        let (Verdict::Allowed, Some(pipeline)) = (&compared.verdict, self.pipeline) else { return Ok(compared) };
        let alone = compared.trial.only(compared.position);
        let with_stand_ins = Arc::new(alone.of(pipeline.with_stand_ins(&alone.scenario.request)));
        let other = self.judge(from_ref(&with_stand_ins), player)?.swap_remove(0);
        Ok(if matches!(other.verdict, Verdict::Allowed) {
            Record { basis: COMPARED_AND_PLAIN, ..compared }
        } else {
            other
        })
    }

    /// A death or a time-out costs the answers of a whole batch, so each half of it then runs by itself.
    fn in_halves(&self, mut lost: Record, player: Player) -> Result<Vec<Record>> {
        let (all, mut records, mut time) = (lost.trial.parts.len(), Vec::new(), Duration::ZERO);
        for half in [0..all / 2, all / 2..all] {
            let judged = self.judge_trial(&Arc::new(lost.trial.part(half)), player, &[])?;
            time += judged.iter().filter(|record| record.position == 0).map(|record| record.time).sum();
            records.extend(judged);
        }
        if records.iter().any(|record| record.mismatch().is_some_and(|mismatch| !mismatch.symptom.is_orderly())) {
            return Ok(records);
        }
        // Neither half does it, so it took more requests, or it comes and goes. Or else they are just slow.
        if lost.run.as_ref().is_some_and(|run| run.outcome == Outcome::TimedOut) && time > lost.time / 2 {
            if time > lost.time {
                return Ok(records);
            }
            lost.verdict = not_run("several requests on one engine had no answer in time; see --timeout");
        }
        records.push(lost);
        Ok(records)
    }
}

fn not_run(reason: &str) -> Verdict {
    Verdict::CannotTell(CannotTell::NotRun(reason.to_owned()))
}

/// Whether the reference would say the same of both.
fn are_alike(one: &Record, other: &Record, player: Player) -> bool {
    let terms = |record: &Record| {
        let oracle = &player.subject(&record.trial).oracle;
        (record.position, oracle.profile, oracle.with_extras)
    };
    // `==` takes negative zero for zero, and the comparator a rounded number for one that was expected as a float.
    let same = |a: &_, b: &_| compare::differences("", a, b).is_empty() && compare::differences("", b, a).is_empty();
    let same_run = |a: &Run, b: &Run| match (&a.outcome, &b.outcome) {
        _ if (&a.warnings, &a.redis) != (&b.warnings, &b.redis)
            || !a.snapshots.is_empty()
            || !b.snapshots.is_empty() =>
        {
            false
        }
        (Outcome::Output(a), Outcome::Output(b)) => same(a, b),
        (a, b) => a == b,
    };
    Arc::ptr_eq(&one.trial.scenario.config, &other.trial.scenario.config)
        && terms(one) == terms(other)
        && !one.basis.starts_with(COMPARED)
        && one.other_side.is_none()
        && one.run.as_ref().zip(other.run.as_ref()).is_some_and(|(a, b)| same_run(a, b))
}
