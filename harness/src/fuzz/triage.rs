//! Works out the causes of a wrong answer whose input is no case. When in doubt, it is new.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde_json::Value;

use super::examples::{self, Example};
use super::generate::Sample;
use super::shrinker::{Counterexample, Shrinker};
use super::traits::{self, Traits};
use super::{edit, evidence, without};
use crate::engine::without_secrets;
use crate::judge::{CannotTell, Diagnosis, Judge, Known, Mismatch, Player, Record, Subject, Verdict, shipped};
use crate::model::config::{ENGINE_KEYS, users_name};
use crate::model::{Defect, Pattern, Relation, Suite, Symptom, Trial};
use crate::pipeline::ByReference;
use crate::support::interrupt::{self, Interrupted};

/// How many causes are taken out of one sample, one after another, to see what else is wrong with it.
const MOST_CAUSES: usize = 64;

pub(super) struct Triage<'a> {
    /// Judges the command's trials.
    first: &'a dyn Judge,
    /// Judges their variants.
    pub by: &'a ByReference<'a>,
    /// For each engine.
    examples: Vec<Vec<Example<'a>>>,
    /// Whether a new failure is to be saved, and so is worth shrinking.
    is_saved: bool,
    /// The new failures so far, so that others like them need only be counted.
    seen: Mutex<Vec<Seen>>,
}

struct Seen {
    engine: usize,
    number: u64,
    looks: Pattern,
    diagnosis: Diagnosis,
}

/// A pattern that may explain a failure.
struct Candidate {
    cause: String,
    pattern: Pattern,
    is_known: bool,
}

impl Judge for Triage<'_> {
    fn judge(&self, trials: &[Arc<Trial>], player: Player) -> Result<Vec<Record>> {
        self.first.judge(trials, player)
    }

    fn diagnose(&self, mut record: Record, player: Player) -> Result<Vec<Record>> {
        let Some(mismatch) = record.mismatch().filter(|found| found.symptom != Symptom::Leak).cloned() else {
            return Ok(vec![record]);
        };
        let (engine, number, looks) = (record.trial.engine, record.trial.number, self.looks(&record, &mismatch)?);
        if let Some(diagnosis) = self.seen_before(engine, number + 1, &mismatch, &looks) {
            return Ok(vec![Record { diagnosis, is_settled: true, ..record }]);
        }

        let mut diagnoses = match self.causes(&mut record, &mismatch, player) {
            Err(error) if error.is::<Interrupted>() => {
                if !player.subject(&record.trial).known.is_empty() || !self.examples[engine].is_empty() {
                    let reason = "a wrong answer that may be a known one was not looked into".to_owned();
                    return Ok(vec![Record { verdict: Verdict::CannotTell(CannotTell::NotRun(reason)), ..record }]);
                }
                Vec::new()
            }
            diagnoses => diagnoses?,
        };
        if diagnoses.is_empty() {
            diagnoses
                .push(Diagnosis { pattern: Some(Pattern::like(&mismatch, looks.clone())), ..record.diagnosis.clone() });
        }
        diagnoses.sort_by_key(|diagnosis| diagnosis.is_known);
        if let Some(first) = diagnoses.first().filter(|first| !first.is_known) {
            let needs =
                if self.by.pipeline.is_some() { Some(looks) } else { first.pattern.clone().map(|own| own.needs) };
            if let Some(needs) = needs.filter(|_| self.by.pipeline.is_some() || record.circumstances.has_died) {
                let diagnosis = Diagnosis {
                    cause: first.cause.clone(),
                    pattern: first.pattern.clone(),
                    same_as: Some(Arc::new(Record { diagnosis: first.clone(), ..record.clone() })),
                    ..Diagnosis::default()
                };
                self.seen().push(Seen { engine, number, looks: Pattern::like(&mismatch, needs), diagnosis });
            }
        }
        let answers = std::iter::once(record.answers).chain(std::iter::repeat(0));
        Ok(diagnoses
            .into_iter()
            .zip(answers)
            .map(|(diagnosis, answers)| Record { diagnosis, answers, ..record.clone() })
            .collect())
    }
}

impl<'a> Triage<'a> {
    pub fn new(
        first: &'a dyn Judge,
        by: &'a ByReference,
        subjects: &[Subject],
        suite: Option<&'a Suite>,
        is_saved: bool,
    ) -> Self {
        let of = |(engine, subject)| suite.map_or(Vec::new(), |suite| examples::of(suite, subject, engine));
        Self { first, by, examples: subjects.iter().enumerate().map(of).collect(), is_saved, seen: Mutex::default() }
    }

    /// A new failure as one job would have diagnosed it. With more, an earlier one like it may still have been in hand.
    pub fn in_hindsight(&self, record: &Record) -> Result<Record> {
        let Some(mismatch) = record.mismatch().filter(|_| record.intermittent.is_none()) else {
            return Ok(record.clone());
        };
        let earlier =
            self.seen_before(record.trial.engine, record.trial.number, mismatch, &self.looks(record, mismatch)?);
        Ok(match earlier {
            Some(diagnosis) => Record { diagnosis, is_settled: true, ..record.clone() },
            None => record.clone(),
        })
    }

    /// The diagnosis of the first failure that looks like this one, among the trials numbered below `end`.
    fn seen_before(&self, engine: usize, end: u64, mismatch: &Mismatch, looks: &Traits) -> Option<Diagnosis> {
        let is_like = |old: &&Seen| old.engine == engine && old.number < end && old.looks.fits(mismatch, looks);
        self.seen().iter().filter(is_like).min_by_key(|old| old.number).map(|old| old.diagnosis.clone())
    }

    fn seen(&self) -> MutexGuard<'_, Vec<Seen>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What tells failures apart at a glance: in one pipeline the place of the first difference, and else their traits.
    fn looks(&self, record: &Record, mismatch: &Mismatch) -> Result<Traits> {
        Ok(match self.by.pipeline {
            Some(_) => {
                [format!("at {}", mismatch.differences[0].path.replace(|c: char| c.is_ascii_digit(), ""))].into()
            }
            None => traits::telling(&Sample::of_scenario(&record.trial.up_to(record.position).scenario)?),
        })
    }

    /// Empty if it does not fail again. The record's trial becomes that of its own request.
    fn causes(&self, record: &mut Record, mismatch: &Mismatch, player: Player) -> Result<Vec<Diagnosis>> {
        let (whole, position) = (record.trial.clone(), record.position);
        let original = |record: &mut Record, trial: Trial| {
            (record.position, record.trial) = (trial.scenario.session.before.len(), Arc::new(trial));
            let sample = Sample::of_scenario(&record.trial.scenario)?;
            anyhow::Ok(Counterexample { sample, mismatch: mismatch.clone(), record: record.clone(), right: None })
        };
        let (mut found, subject) = (original(record, whole.only(position))?, player.subject(&whole));
        if let Some((diagnosis, None)) = self.by_rounding(&found, subject, self.is_saved)? {
            return Ok(vec![diagnosis]);
        }

        let mut shrinker = Shrinker::new(self.by, player, &whole);
        shrinker.has_real_operators = !self.by.real_in(&found.sample.json["config"]).is_empty();
        let mut again = self.again(&mut shrinker, &found)?;
        if again.is_none() && whole.scenario.has_several_requests() {
            found = original(record, whole.up_to(position))?;
            again = self.again(&mut shrinker, &found)?;
        }
        let again = match again {
            None if self.by.pipeline.is_none() => steadied(&shrinker, &found)?,
            again => again,
        };
        let Some(again) = again else { return self.by_known_race(&shrinker, found) };
        if !shrinker.has_real_operators {
            let diagnoses = self.take_apart(&shrinker, again)?;
            // A race may repeat once, and then leave no evidence as it is taken apart.
            let is_unexplained = matches!(&diagnoses[..], [only] if only.cause.is_none());
            let as_a_race = match is_unexplained && record.trial.scenario.has_several_requests() {
                true => self
                    .by_known_race(&shrinker, found)
                    .or_else(|error| if error.is::<Interrupted>() { Ok(Vec::new()) } else { Err(error) })?,
                false => Vec::new(),
            };
            return Ok(if as_a_race.is_empty() { diagnoses } else { as_a_race });
        }

        // Real operators are not shrunk. So the failure is looked for with stand-ins, and then with the probes of the replay.
        let (scenario, plain) = (again.sample.scenario(), Shrinker::new(self.by, shrinker.player, &whole));
        let replayed = again.record.run.as_ref().and_then(|run| self.by.replayed(&scenario, run));
        let with_stand_ins = self.by.pipeline.map(|pipeline| pipeline.with_stand_ins(&scenario.request));
        for plainer in with_stand_ins.iter().chain(&replayed) {
            if record.other_side.is_some() {
                break;
            }
            if let Some(found) = plain.fails_like(mismatch, &Sample::of_scenario(plainer)?)? {
                return self.take_apart(&plain, found);
            }
        }
        let allowed = replayed.map(|replayed| subject.oracle.allowed(&replayed, whole.storage)).transpose()?;
        let expect = allowed.and_then(Result::ok).map(|allowed| allowed.expect(false));
        Ok(vec![Diagnosis { expect, ..located(&shrinker.earliest(&again)?, self.by) }])
    }

    /// The same failure once more. A death may show only in a process of its own.
    fn again(&self, shrinker: &mut Shrinker, found: &Counterexample) -> Result<Option<Counterexample>> {
        let circumstances = &found.record.circumstances;
        shrinker.player.is_alone = circumstances.has_died_after_answering;
        let mut again = shrinker.fails_like(&found.mismatch, &found.sample)?;
        if again.is_none() && circumstances.has_died && found.mismatch.symptom != Symptom::Hang {
            shrinker.player.is_alone = true;
            again = shrinker.fails_like(&found.mismatch, &found.sample)?;
        }
        // A known defect in every answer must not hide what is wrong in one of them.
        let is_steady = self.by.pipeline.is_some()
            && !shrinker.has_real_operators
            && !found.record.trial.scenario.config.contains("random");
        let must_be_equal = is_steady && found.mismatch.symptom == Symptom::WrongResult;
        Ok(again.filter(|again| !must_be_equal || again.mismatch.summary() == found.mismatch.summary()))
    }

    /// Each cause in turn. Once one is explained, the rest of the sample is judged without it.
    fn take_apart(&self, shrinker: &Shrinker, first: Counterexample) -> Result<Vec<Diagnosis>> {
        let (mut diagnoses, mut waiting) = (Vec::new(), vec![first]);
        while let Some(whole) = waiting.pop() {
            let (diagnosis, rest) = match self.one_cause(shrinker, &whole) {
                Err(error) if error.is::<Interrupted>() && !diagnoses.is_empty() => break,
                found => found?,
            };
            diagnoses.push(diagnosis);
            for sample in rest.iter().filter(|_| diagnoses.len() < MOST_CAUSES && !interrupt::requested()) {
                waiting.extend(shrinker.fails(sample)?);
            }
            waiting.extend(shrinker.strays.take().into_iter().next().filter(|_| diagnoses.len() < MOST_CAUSES));
        }
        Ok(diagnoses)
    }

    /// The first cause, and if that is explained, samples that have all the rest in them.
    fn one_cause(&self, shrinker: &Shrinker, whole: &Counterexample) -> Result<(Diagnosis, Vec<Sample>)> {
        let subject = shrinker.player.subject(&whole.record.trial);
        if let Some((diagnosis, rest)) = self.by_rounding(whole, subject, false)? {
            let is_all = rest.is_none();
            // If the engine is right on the rounded sample, rounding is not what is wrong.
            if is_all || rest.as_ref().map(|rest| shrinker.fails(rest)).transpose()?.flatten().is_some() {
                if diagnosis.is_known || !self.is_saved || !is_all {
                    return Ok((diagnosis, Vec::from_iter(rest)));
                }
                let is_rounding =
                    |found: &Counterexample| matches!(self.by_rounding(found, subject, false), Ok(Some((_, None))));
                let shrunk = shrinker.shrink(&shrinker.earliest(whole)?, is_rounding)?;
                return Ok((Diagnosis { smallest: smallest(&shrunk), ..diagnosis }, Vec::new()));
            }
        }

        let earliest = shrinker.earliest(whole)?;
        let (mut diagnosis, mut candidates) = (located(&earliest, self.by), candidates(subject));
        let at_last_operator = evidence::traits_at_last_operator(&earliest);
        let mut cause = find(&candidates, subject, |pattern| {
            evidence::by_taking_out(pattern, &earliest, &at_last_operator, shrinker)
        })?;
        // A cause that only advises must not keep a known one from being found.
        let is_new = cause.as_ref().is_none_or(|one| !one.is_known);
        if is_new {
            let examples = &self.examples[whole.record.trial.engine];
            let taught = examples::teach(examples, &earliest, self.by, shrinker.player)?;
            candidates.extend(taught.into_iter().map(|(cause, pattern)| Candidate { cause, pattern, is_known: true }));
            candidates.sort_by_key(|candidate| !candidate.is_known);
        }
        let traits = earliest.traits();
        let may_explain =
            |one: &Candidate| one.pattern.needs.is_subset(&traits) && one.pattern.may_show(earliest.mismatch.symptom);
        if is_new && (self.is_saved || candidates.iter().any(|one| one.is_known && may_explain(one))) {
            let keep = |found: &Counterexample| {
                cause.as_ref().is_none_or(|one| one.pattern.fits(&found.mismatch, &found.traits()))
            };
            let shrunk = shrinker.shrink(&earliest, keep)?;
            (diagnosis.pattern, diagnosis.smallest) =
                (Some(Pattern::like(&shrunk.mismatch, shrunk.traits())), smallest(&shrunk));
            let other = find(&candidates, subject, |pattern| Ok(evidence::by_shrinking(pattern, &shrunk)))?;
            cause = other.filter(|other| other.is_known || cause.is_none()).or(cause);
        }
        let Some(Candidate { cause, pattern, is_known }) = cause else { return Ok((diagnosis, Vec::new())) };

        let length = earliest.sample.operators().count();
        let rest = without::rest(&whole.sample, length, &pattern, shrinker.oracle());
        Ok((Diagnosis { cause: Some(cause), is_known, ..diagnosis }, rest))
    }

    /// For an engine that rounds large integers. If its answer is not right even for the rounded sample, that comes too.
    fn by_rounding(
        &self,
        found: &Counterexample,
        subject: &Subject,
        only_known: bool,
    ) -> Result<Option<(Diagnosis, Option<Sample>)>> {
        let Some(rounded) = evidence::rounded(&found.sample).filter(|_| found.mismatch.symptom.is_orderly()) else {
            return Ok(None);
        };
        let cause = find(&candidates(subject), subject, |pattern| Ok(pattern.relation == Relation::Rounded))?;
        let Some(Candidate { cause, is_known, .. }) = cause.filter(|one| one.is_known || !only_known) else {
            return Ok(None);
        };
        let is_all = !matches!(self.by.verdict_as_if(&found.record, &rounded.scenario(), subject)?, Verdict::Wrong(_));
        Ok(Some((Diagnosis { cause: Some(cause), is_known, ..Diagnosis::default() }, (!is_all).then_some(rounded))))
    }

    /// A failure that does not repeat can only have the cause of a defect that is itself a race.
    fn by_known_race(&self, shrinker: &Shrinker, mut found: Counterexample) -> Result<Vec<Diagnosis>> {
        let (trial, mut traits) = (found.record.trial.clone(), found.traits());
        for execution in
            shrinker.oracle().allowed(&trial.scenario, trial.storage)?.into_iter().flat_map(|all| all.executions)
        {
            let outcome = execution.result.map(Into::into);
            traits.extend(traits::of_outcome(&outcome));
            found.right.get_or_insert(outcome);
        }
        let subject = shrinker.player.subject(&trial);
        let is_it =
            |pattern: &Pattern| Ok(pattern.racy && evidence::by_taking_out(pattern, &found, &traits, shrinker)?);
        let cause = find(&candidates(subject), subject, is_it)?;
        Ok(Vec::from_iter(cause.map(|one| Diagnosis {
            cause: Some(one.cause),
            is_known: one.is_known,
            ..Diagnosis::default()
        })))
    }
}

/// What the engine is known to have, and then every other defect, which can only lend a failure its name.
fn candidates(subject: &Subject) -> Vec<Candidate> {
    let shipped = Defect::all().iter().flat_map(Known::patterns_of).map(|known| (known, false));
    let own =
        subject.known.iter().filter(|known| matches!(known, Known::Pattern { .. })).map(|known| (known.clone(), true));
    let candidate = |(known, is_known)| match known {
        Known::Pattern { cause, pattern } => Some(Candidate { cause, pattern, is_known }),
        Known::Exact(_) => None,
    };
    own.chain(shipped).filter_map(candidate).collect()
}

/// The first that there is evidence for. One that is not known counts only if this engine shows that defect in a case.
fn find(
    candidates: &[Candidate],
    subject: &Subject,
    is_it: impl Fn(&Pattern) -> Result<bool>,
) -> Result<Option<Candidate>> {
    for Candidate { cause, pattern, is_known } in candidates {
        let has_it = |family| shipped::has_defect(subject.driver, subject.identity, family, cause);
        if is_it(pattern)? && (*is_known || subject.family().is_some_and(has_it)) {
            return Ok(Some(Candidate { cause: cause.clone(), pattern: pattern.clone(), is_known: *is_known }));
        }
    }
    Ok(None)
}

fn located(earliest: &Counterexample, by: &ByReference) -> Diagnosis {
    let name = edit::operator_names(&earliest.sample).pop().unwrap_or_default();
    let mut operator = format!("operator {:?}", users_name(&name));
    // A generated name says nothing of a team's operator, and its params may be all that matters.
    let config = without_secrets(&earliest.record.trial.scenario.config).0.parse::<Value>().unwrap_or_default();
    let taught = by.real_in(&config).into_iter().find(|one| by.pipeline.is_none() && one.name == users_name(&name));
    let note = taught.map(|taught| {
        let keys = config["pipeline_config"]["operators"][&taught.name].as_object().into_iter().flatten();
        let params = Value::from_iter(
            keys.filter(|(key, _)| !ENGINE_KEYS.contains(&&***key)).map(|(key, value)| (key, value.clone())),
        );
        operator = taught.type_name;
        format!("{operator} had the params {params}")
    });
    let how = if earliest.record.other_side.is_some() { "they part" } else { "first wrong" };
    let place = format!("{how} at {operator}: {}", earliest.mismatch.differences[0]);
    Diagnosis {
        place: Some(place),
        note,
        pattern: Some(Pattern::like(&earliest.mismatch, [operator].into())),
        ..Diagnosis::default()
    }
}

fn smallest(shrunk: &Counterexample) -> Option<(Arc<Trial>, Mismatch)> {
    Some((shrunk.record.trial.clone(), shrunk.mismatch.clone()))
}

/// A defect that is no race can still show on one schedule only. Then the same operators, with one left out or forced
/// into an order, give the very same wrong answer every time.
fn steadied(shrinker: &Shrinker, original: &Counterexample) -> Result<Option<Counterexample>> {
    let allowed = shrinker.oracle().allowed(&original.sample.scenario(), original.record.trial.storage)?;
    // Even the one right error may race with a wrong one.
    if !original.mismatch.symptom.is_orderly()
        || allowed.is_ok_and(|all| matches!(&all.executions[..], [only] if only.result.is_ok()))
    {
        return Ok(None);
    }
    let gives_the_same = |sample: &Sample| {
        anyhow::Ok(shrinker.fails(sample)?.filter(|found| found.mismatch.actual == original.mismatch.actual))
    };
    for variant in edit::with_fewer_schedules(&original.sample) {
        if gives_the_same(&variant)?.is_some()
            && let Some(steady) = gives_the_same(&variant)?
        {
            return Ok(Some(steady));
        }
    }
    Ok(None)
}
