//! How each law is checked.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use pine_reference::{OperatorType, StorageMode};
use serde_json::Value;

use super::answer::Part;
use super::data::{self, Base, Frame, MARK, MOST_ROWS, kinds, request};
use super::evidence::{ONCE, UNSTEADY};
use super::faults;
use super::inputs::Inputs;
use super::law::Law;
use super::operator::{NO_STAMP, Setup};
use super::runs::{Breach, Checked, Runs, Seen, Stop, Test};
use crate::judge::Difference;
use crate::model::config::{Field, Side, kind};
use crate::model::{Auditing, Feature, Held};

/// A clock may show only whole seconds.
const TICK: Duration = Duration::from_millis(1050);
/// How often one request is sent, to see whether the operator makes a random choice.
const CHANCES: usize = 200;
/// Requests that run at once have this many rows, and each is repeated this often or for a second.
const BUSY_ROWS: usize = 60;
const REPEATS: u32 = 5000;
/// How many times an operator is loaded and closed: at first, and if the process seems to grow.
const LIVES: [u32; 2] = [8, 32];
/// What each of those may leave behind, on average, before it counts as a leak.
const SLACK: Held = Held { threads: 0.4, files: 0.4, bytes: 32.0 * 1024.0 };

/// The fields of the pipeline. Those that no sample has and no operator wrote are guessed.
pub(super) struct Fields {
    pub all: Frame,
    /// Those of each sample, with all its rows.
    pub samples: Vec<Frame>,
    pub guessed: Vec<Field>,
}

/// One operator on one engine, with what its laws share.
pub(super) struct Checks<'a> {
    pub runs: Runs<'a>,
    inputs: &'a Inputs,
    fields: &'a Fields,
    base: Base,
    /// The plain requests, their variations and the edges.
    all: Setup,
    /// A crash or a hang on one of those. The other laws then have only the first.
    disorder: Option<Breach>,
}

impl<'a> Checks<'a> {
    pub fn new(runs: Runs<'a>, inputs: &'a Inputs, fields: &'a Fields) -> Self {
        let (base, mut requests) = (Base::new(&inputs.frames[0]), Vec::new());
        let plain = [request(&base.0)].into_iter().chain(inputs.frames.iter().map(request));
        for request in
            plain.chain(base.neighbours(&inputs.frames)).chain(base.edges()).chain([data::corners(&inputs.frames)])
        {
            requests.extend((!requests.contains(&request)).then_some(request));
        }
        let all = Setup { watched: runs.has(Feature::Adapter), ..Setup::new("in row mode", requests) };
        Self { runs, inputs, fields, base, all, disorder: None }
    }

    /// Finds out whether the operator runs, and which parts of its answers differ between two new processes.
    pub fn survey(&mut self) -> Checked {
        let start = Instant::now();
        match self.runs.once(&self.all).and_then(|first| {
            let each = start.elapsed() / self.all.requests.len() as u32;
            if !self.runs.operator.is_built_in() {
                std::thread::sleep(TICK.saturating_sub(start.elapsed()));
            }
            self.unsteady(&first, each)
        }) {
            Ok(unsteady) => self.runs.unsteady = unsteady,
            Err(Stop::Broken(breach)) if self.disorder.is_none() => {
                self.disorder = Some(*breach);
                self.all.requests.truncate(1);
                return self.survey();
            }
            Err(Stop::Broken(_)) => return Err(Stop::NotJudged("it does not survive a plain request".to_owned())),
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    /// A random choice may be rare, so the second process also gets the first request many times over. State can change
    /// those answers too, but then does so alike in a third process. `each` is about how long a request takes.
    fn unsteady(&self, first: &Seen, each: Duration) -> Checked<BTreeSet<Part>> {
        let affordable = (self.runs.timeout() / 3).div_duration_f64(each) as usize;
        let (count, mut longer) = (self.all.requests.len(), self.all.clone());
        let more = if self.runs.has(Feature::Adapter) { affordable.min(CHANCES) } else { 0 };
        longer.requests.resize(count + more, self.all.requests[0].clone());
        let (mut second, mut parts) = (self.runs.play(&longer)?, BTreeSet::new());
        if second.answers[count..].iter().any(|answer| !self.runs.differences(&second.answers[0], answer).is_empty()) {
            parts.extend(self.runs.pairs(&second, &self.runs.play(&longer)?).into_keys());
        }
        second.answers.truncate(count);
        parts.extend(self.runs.pairs(first, &second).into_keys());
        Ok(parts)
    }

    pub fn disorder(&self) -> Option<&Breach> {
        self.disorder.as_ref()
    }

    /// A law is kept only if the operator got as far as a result, and its answers could be compared.
    pub fn check(&self, law: Law) -> Checked {
        let (seen, operator) = (self.runs.once(&self.all)?, self.runs.operator);
        let never_ran = seen.answers.iter().all(|answer| !answer.is_result() || data::rows(&answer.request).is_empty());
        let is_steady = |field: &Field| !self.runs.unsteady.contains(&Part::Field(field.clone()));
        let is_blind = self.runs.unsteady.iter().any(|part| !matches!(part, Part::Field(_)))
            || !self.runs.unsteady.is_empty() && !operator.outputs.iter().any(is_steady);
        // A panic on the first request may be the fault of the types that it was given.
        let is_doubtful = !seen.answers[0].is_result() && (self.inputs.is_learnt || !self.inputs.guessed.is_empty());
        let checked = match law {
            // The rows cannot be compared, and a race detector may still have something to say.
            Law::Reentrant if is_blind && self.runs.has(Feature::Adapter) => self.runs.play(&self.together()).map(drop),
            _ if is_blind && law.compares_answers() => Ok(()),
            Law::State => self.state(),
            Law::Reentrant => self.reentrant(),
            Law::Shards => self.shards(),
            Law::Reads => self.reads(),
            Law::Writes => self.writes(),
            Law::Mutation => self.mutation(),
            Law::Survives if is_doubtful => Ok(()),
            Law::Survives if self.inputs.is_ambiguous => Err(Stop::NotJudged(
                "it panics on some guessed types, and not on others; give it a --request".to_owned(),
            )),
            Law::Survives => self.in_both_modes(survives),
            Law::Storage => self.storage(),
            Law::Close => self.close(),
        };
        match checked {
            Ok(()) if never_ran || is_doubtful => {
                let cure = if self.inputs.guessed.is_empty() { "" } else { ", on guessed values; give it a --request" };
                Err(Stop::NotJudged(format!("a plain request gives {}{cure}", seen.answers[0].in_words())))
            }
            Ok(()) if is_blind && law.compares_answers() => Err(Stop::Skipped(UNSTEADY.to_owned())),
            checked => checked,
        }
    }

    fn needs(&self, feature: Feature, reason: &str) -> Checked {
        if self.runs.has(feature) { Ok(()) } else { Err(Stop::Skipped(reason.to_owned())) }
    }

    /// For a law that found nothing with what the driver has.
    fn needs_audit(&self) -> Checked {
        self.needs(Feature::Audit, "only an adapter with the feature audit shows all of this")
    }

    fn in_both_modes(&self, test: Test) -> Checked {
        test(&self.runs, std::slice::from_ref(&self.all))?;
        test(&self.runs, &[self.in_columns()])
    }

    fn in_columns(&self) -> Setup {
        Setup { storage: StorageMode::Column, ..self.all.named("in column mode") }
    }

    /// Sends the same requests in several orders, and holds any that gets two answers to its answer alone.
    fn state(&self) -> Checked {
        self.needs(Feature::Adapter, "a runner takes only one request")?;
        let (all, base) = (&self.all.requests, &self.all.requests[0]);
        let each_before_the_base =
            |others: &[Value]| others.iter().flat_map(|other| [other.clone(), base.clone()]).collect();
        let (mut orders, neighbours) = (vec![all.clone()], self.base.neighbours(&self.inputs.frames));
        orders.extend(neighbours.chunks(1).filter(|one| all.contains(&one[0])).map(each_before_the_base));
        orders.extend([all.iter().rev().cloned().collect(), each_before_the_base(all)]);
        orders.push(each_before_the_base(&self.base.spoilt()));

        let mut played = Vec::new();
        for (number, order) in orders.iter().enumerate().filter(|(_, order)| !order.is_empty()) {
            match self.runs.once(&if number == 0 {
                self.all.clone()
            } else {
                Setup::new("after others", order.clone())
            }) {
                // A spoilt request may kill the process.
                Err(Stop::Broken(_)) if number == orders.len() - 1 => {}
                seen => played.push((order, seen?)),
            }
        }
        let mut firsts = HashMap::new();
        for (order, answer) in
            played.iter().flat_map(|(order, seen)| seen.answers.iter().map(move |answer| (order, answer)))
        {
            let (first_order, first) = *firsts.entry(&answer.request).or_insert((order, answer));
            if self.runs.differences(first, answer).is_empty() {
                continue;
            }
            let alone = Setup::new("alone", vec![answer.request.clone()]);
            for (order, answer) in [(order, answer), (first_order, first)] {
                let job = &order[answer.position - answer.position % self.runs.batch..=answer.position];
                self.runs.compare(&alone, &Setup::new("after others", job.to_vec()))?;
            }
            let has_moved_on = !self.runs.differences(first, &self.runs.once(&alone)?.answers[0]).is_empty();
            return Err(if has_moved_on {
                Stop::Skipped(UNSTEADY.to_owned())
            } else {
                Stop::NotJudged(ONCE.to_owned())
            });
        }
        Ok(())
    }

    /// An adapter stops repeating a request at its first other answer, so what is unsteady stays out of the result.
    fn together(&self) -> Setup {
        let hidden = self
            .runs
            .operator
            .outputs
            .iter()
            .filter(|field| self.runs.unsteady.contains(&Part::Field((*field).clone())));
        let frames = [
            &self.base.0,
            &self.base.spread(1),
            &self.inputs.frames[self.inputs.frames.len() - 1],
            &self.base.spread(2),
            &self.base.with_common_zeros(),
        ];
        let requests = frames.iter().enumerate().map(|(number, frame)| data::with_rows(frame, BUSY_ROWS - number));
        let audit = Auditing { repeats: REPEATS, lives: 0 };
        Setup {
            together: true,
            audit,
            hidden: hidden.cloned().collect(),
            ..Setup::new("at the same time", requests.collect())
        }
    }

    fn reentrant(&self) -> Checked {
        self.needs(Feature::Adapter, "a runner takes only one request")?;
        let together = self.together();
        let in_turn = Setup { together: false, audit: Auditing::default(), ..together.named("one at a time") };
        self.runs.compare(&in_turn, &together)?;
        self.needs_audit()
    }

    fn shards(&self) -> Checked {
        let operator = self.runs.operator;
        if kind(&operator.entry) != OperatorType::Transform
            || operator.outputs.iter().any(|field| field.side == Side::Common)
        {
            return Err(Stop::Skipped("only a Transform with no common output can be sharded".to_owned()));
        }
        // Every script is ConcurrentSafe to the engine, so only the config can make that claim for it.
        if operator.is_lua() && !operator.is_sharded {
            return Err(Stop::Skipped("the config does not shard this script".to_owned()));
        }
        for (shards, label) in [(2, "in 2 shards"), (3, "in 3 shards"), (MOST_ROWS, "in a shard for each row")] {
            match self.runs.compare(&self.all.named("whole"), &Setup { shards: Some(shards), ..self.all.named(label) })
            {
                Err(Stop::NotJudged(refusal)) if refusal.contains("data_parallel") && !operator.is_sharded => {
                    return Err(Stop::Skipped("it does not claim ConcurrentSafe".to_owned()));
                }
                checked => checked?,
            }
        }
        Ok(())
    }

    /// The same requests, without and with every other field of the pipeline.
    fn with_and_without(&self) -> [Setup; 2] {
        let others = Base::new(&self.fields.all);
        let mut extras = vec![others.0.clone(), others.spread(1)];
        for kind in kinds().into_iter().filter(|_| !self.fields.guessed.is_empty()) {
            let guessed = self.fields.guessed.iter().map(|field| (field.clone(), kind.clone()));
            extras.push(others.0.clone().into_iter().chain(guessed).collect());
        }
        let (mut without, mut with) = (Vec::new(), Vec::new());
        for (mut extra, frame) in extras.into_iter().zip(self.inputs.frames.iter().cycle()) {
            let own = Base::new(frame).0;
            without.push(request(&own));
            extra.extend(own);
            with.push(request(&extra));
        }
        for (sample, own) in self.fields.samples.iter().zip(&self.inputs.frames) {
            let both = Frame::from_iter([&others.0, sample, own].into_iter().flat_map(Frame::clone));
            with.push(request(&both));
            without.push(data::with_rows(own, data::rows(&with[with.len() - 1]).len()));
        }
        [Setup::new("with only its inputs", without), Setup::new("with other fields", with)]
    }

    fn reads(&self) -> Checked {
        let [without, with] = self.with_and_without();
        self.runs.compare(&without, &with)
    }

    fn writes(&self) -> Checked {
        self.in_both_modes(writes)?;
        let has_snapshots = self.runs.once(&self.all)?.answers.iter().any(|answer| !answer.run.snapshots.is_empty());
        // A guess of the wrong type may pass through in some rows, and not in others.
        if self.inputs.guessed.is_empty() {
            self.in_both_modes(one_type)?;
        }
        if has_snapshots {
            return Ok(());
        }
        writes(&self.runs, &self.with_and_without()[1..])?;
        self.needs(Feature::Adapter, "a runner shows no write to a field that the config does not name")
    }

    fn mutation(&self) -> Checked {
        self.in_both_modes(mutation)?;
        if kind(&self.runs.operator.entry) == OperatorType::Recall && self.runs.has(Feature::Adapter) {
            let [mut stamped, mut plain] = [0, 0].map(|first| self.all.requests[first].clone());
            for (request, is_skipped) in [(&mut stamped, false), (&mut plain, true)] {
                (request["common"][MARK], request["common"][NO_STAMP]) = ((-1).into(), is_skipped.into());
            }
            let label = "after a request in which a later operator wrote to its rows";
            let setup = Setup { stamps: true, ..Setup::new(label, vec![stamped, plain]) };
            if let Some(answer) = self.runs.play(&setup)?.answers.last()
                && data::rows(&answer.result).iter().any(|row| row[MARK] == -1)
            {
                let difference = Difference::new("", "added rows that are the request's own", "rows that it keeps");
                let shown = format!("request 2 gives {}", answer.in_words());
                return Err(Stop::broken(difference, vec![(setup, shown)], None));
            }
        }
        self.needs_audit()
    }

    fn storage(&self) -> Checked {
        self.runs.compare(&self.all, &self.in_columns())?;
        let (mut given, mut defaulted) = (Vec::new(), Vec::new());
        for field in &self.runs.operator.inputs {
            let Some(default) = self.runs.operator.entry[format!("{}_defaults", field.side)].get(&field.name) else {
                continue;
            };
            let in_even_rows =
                |new: &Value| self.base.with(Some(field), |old, row| if row % 2 == 0 { new } else { old }.clone());
            let mut missing = request(&self.base.0);
            data::remove(&mut missing, field);
            defaulted.extend([request(&in_even_rows(&Value::Null)), missing]);
            given.extend([
                request(&in_even_rows(default)),
                request(&self.base.with(Some(field), |_, _| default.clone())),
            ]);
        }
        for storage in StorageMode::ALL.into_iter().filter(|_| !given.is_empty()) {
            let setup = |label, requests: &[Value]| Setup { storage, ..Setup::new(label, requests.to_vec()) };
            self.runs.compare(&setup("with the default's value", &given), &setup("with the default", &defaulted))?;
        }
        Ok(())
    }

    fn close(&self) -> Checked {
        self.needs(Feature::Close, "it takes an adapter, and an engine that can be closed")?;
        let setup = |label, lives| {
            let audit = Auditing { repeats: 0, lives };
            Setup { closes_twice: true, audit, ..Setup::new(label, self.all.requests[..1].to_vec()) }
        };
        let twice = setup("closed twice", LIVES[0]);
        let seen = self.runs.play(&twice)?;
        if let Some(at) = seen.closes.iter().rposition(|error| !error.is_empty()) {
            let (which, error) = (["first", "second"][at.min(1)], &seen.closes[at]);
            let got =
                format!("an error from the {which}: {}", faults::without_numbers(error.lines().next().unwrap_or("")));
            let shown = vec![(twice, format!("the {which} close gives {error}"))];
            return Err(Stop::broken(Difference::new("", "two closes without an error", got), shown, None));
        }
        self.needs_audit()?;
        if leak(&seen.held, &[]).is_none() {
            return Ok(());
        }
        // The engine and its resources may leak too, and that is not the operator's doing.
        let many = setup("loaded and closed many times", LIVES[1]);
        let (own, idle) = (self.runs.play(&many)?, self.runs.of(&self.runs.operator.idle()).play(&many)?);
        let Some((what, each)) = leak(&own.held, &idle.held) else { return Ok(()) };
        let shown = vec![(many, format!("each load leaves {what} behind: {each:.0}"))];
        Err(Stop::broken(Difference::new(what, "none left after Close", "more with each load"), shown, None))
    }
}

fn survives(runs: &Runs, setups: &[Setup]) -> Checked {
    runs.inspect(&setups[0], survives, faults::panic)
}

fn writes(runs: &Runs, setups: &[Setup]) -> Checked {
    runs.inspect(&setups[0], writes, |answer| faults::bad_write(runs.operator, answer))
}

fn one_type(runs: &Runs, setups: &[Setup]) -> Checked {
    runs.inspect(&setups[0], one_type, |answer| faults::mixed_types(runs.operator, answer))
}

fn mutation(runs: &Runs, setups: &[Setup]) -> Checked {
    runs.inspect(&setups[0], mutation, |answer| faults::mutation(runs.operator, answer))
}

/// What grows with each life, beyond what it does without the operator, and by how much. The first half is for warming up.
fn leak(own: &[Held], idle: &[Held]) -> Option<(&'static str, f64)> {
    type Measure = fn(&Held) -> f64;
    let measures: [(_, Measure); 3] =
        [("threads", |held| held.threads), ("open files", |held| held.files), ("bytes", |held| held.bytes)];
    measures.into_iter().find_map(|(what, of)| {
        let growth = |held: &[Held]| match &held[held.len() / 2..] {
            late @ [first, .., last] => (of(last) - of(first)) / (late.len() - 1) as f64,
            _ => 0.0,
        };
        let each = growth(own) - growth(idle).max(0.0);
        (each > of(&SLACK)).then_some((what, each))
    })
}
