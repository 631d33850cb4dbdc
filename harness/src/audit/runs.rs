//! Runs one operator on one engine. Each run has a process of its own, since state may be kept outside the instance.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use pine_reference::{Phase, Value as Shown};

use super::answer::{Answer, Part};
use super::operator::{Operator, Setup};
use crate::engine::Refused;
use crate::judge::{Difference, Mismatch, Player, compare};
use crate::model::{Feature, Held, Observation, Outcome, Symptom, Trial};

/// How often requests are sent at once, where the driver cannot repeat them itself.
const ROUNDS: u32 = 25;

/// Why a check ended before its law was seen to be kept.
pub(super) enum Stop {
    Broken(Box<Breach>),
    /// The law does not apply, or this driver cannot show it.
    Skipped(String),
    /// It should have been checked, and could not be.
    NotJudged(String),
    Error(anyhow::Error),
}

pub(super) type Checked<T = ()> = Result<T, Stop>;
/// Makes some runs, and fails if they show a breach.
pub(super) type Test = fn(&Runs, &[Setup]) -> Checked;

#[derive(Clone)]
pub(super) struct Breach {
    /// Its summary holds nothing that changes with the data, so that a baseline can record it.
    pub mismatch: Mismatch,
    /// One or two, each with what came of it.
    pub runs: Vec<(Setup, String)>,
    /// What looks for the same in smaller runs.
    pub test: Option<Test>,
}

impl Stop {
    pub fn broken(difference: Difference, runs: Vec<(Setup, String)>, test: Option<Test>) -> Self {
        let (differences, symptom) = (vec![difference], Symptom::WrongResult);
        let mismatch = Mismatch { symptom, differences, expected: Shown::Nil, actual: Shown::Nil };
        Self::Broken(Breach { mismatch, runs, test }.into())
    }
}

/// What one run showed.
#[derive(Default)]
pub(super) struct Seen {
    /// A request that was repeated may have several.
    pub answers: Vec<Answer>,
    pub closes: Vec<String>,
    pub held: Vec<Held>,
}

pub(super) struct Runs<'a> {
    pub operator: &'a Operator,
    player: Player<'a>,
    trial: &'a Trial,
    /// The most requests of one job, so that its reply is not too long.
    pub batch: usize,
    /// The parts of its answers that change from one new process to the next.
    pub unsteady: BTreeSet<Part>,
    made: RefCell<Vec<(Setup, Rc<Seen>)>>,
}

impl<'a> Runs<'a> {
    pub fn new(operator: &'a Operator, player: Player<'a>, trial: &'a Trial, batch: usize) -> Self {
        Self { operator, player: player.alone(), trial, batch, unsteady: BTreeSet::new(), made: RefCell::default() }
    }

    pub fn of<'b>(&'b self, operator: &'b Operator) -> Runs<'b> {
        Runs::new(operator, self.player, self.trial, self.batch)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.player.subject(self.trial).identity.features.contains(&feature)
    }

    pub fn timeout(&self) -> std::time::Duration {
        self.player.subject(self.trial).oracle.timeout
    }

    /// As [`play`](Self::play), unless another law has made the same run.
    pub fn once(&self, setup: &Setup) -> Checked<Rc<Seen>> {
        let unnamed = setup.named("");
        if let Some((_, seen)) = self.made.borrow().iter().find(|(made, _)| *made == unnamed) {
            return Ok(seen.clone());
        }
        let seen = Rc::new(self.play(setup)?);
        self.made.borrow_mut().push((unnamed, seen.clone()));
        Ok(seen)
    }

    /// A crash, a hang or a race report breaks whichever law was being checked.
    pub fn play(&self, setup: &Setup) -> Checked<Seen> {
        let mut seen = Seen::default();
        let batch = if setup.together { setup.requests.len() } else { self.batch };
        for (number, requests) in setup.requests.chunks(batch).enumerate() {
            let observation = self.observe(setup, requests)?;
            if let Some(outcome) = observation.disorder() {
                let setup = Setup { requests: requests.to_vec(), ..setup.clone() };
                if *outcome == Outcome::TimedOut && self.is_slow(&setup)? {
                    return Err(Stop::NotJudged("it is too slow for the time-out; raise --timeout".to_owned()));
                }
                let mismatch = compare::disorder(outcome).expect("it is a disorder");
                let test: Test = |runs, setups| runs.play(&setups[0]).map(drop);
                let runs = vec![(setup, format!("the engine {}", outcome.in_words()))];
                return Err(Stop::Broken(Breach { mismatch, runs, test: Some(test) }.into()));
            }
            if let Some(Outcome::Error(error)) = observation.runs.first().map(|run| &run.outcome)
                && error.phases.contains(&Phase::Load)
            {
                return Err(Stop::NotJudged(format!(
                    "it does not load: {}",
                    error.message.lines().next().unwrap_or("")
                )));
            }
            for (index, mut run) in observation.runs.into_iter().enumerate() {
                let (position, other) = (number * batch + index % requests.len(), run.other.take());
                let runs = [run].into_iter().chain(other.map(|other| *other));
                seen.answers.extend(runs.map(|run| Answer::new(position, &setup.requests[position], run)));
            }
            (seen.closes, seen.held) = (observation.closes, observation.held);
        }
        // The engine itself is wrong if a result has a field that was not asked for, and then no law can be trusted.
        if let Some((field, answer)) = seen
            .answers
            .iter()
            .find_map(|answer| Some((answer.stray(&[&self.operator.inputs, &self.operator.outputs])?, answer)))
        {
            let difference =
                Difference::new(&Part::Field(field).name(), "only the contract's outputs", "another field");
            return Err(Stop::broken(difference, vec![(setup.clone(), format!("gives {}", answer.in_words()))], None));
        }
        Ok(seen)
    }

    fn observe(&self, setup: &Setup, requests: &[serde_json::Value]) -> Checked<Observation> {
        let mut scenario = self.operator.scenario(setup, requests);
        scenario.show_requests = setup.watched && self.has(Feature::RequestAfter);
        scenario.audit = self.has(Feature::Audit).then_some(setup.audit);
        scenario.session.repeat = (setup.together && scenario.audit.is_none()).then_some(ROUNDS);
        let played = self.player.play(&Arc::new(Trial { storage: setup.storage, ..self.trial.of(scenario) }));
        played.map_err(
            |error| if error.is::<Refused>() { Stop::NotJudged(error.to_string()) } else { Stop::Error(error) },
        )
    }

    /// Whether a job that timed out had too much to do. Then a quarter of it takes long too, and a hang does not.
    fn is_slow(&self, setup: &Setup) -> Checked<bool> {
        let mut part = setup.clone();
        while part.requests.len() > 1 || part.audit.lives > 0 {
            part.requests.truncate(part.requests.len().div_ceil(4));
            (part.audit.lives, part.audit.repeats) = (part.audit.lives / 4, 0);
            let observation = self.observe(&part, &part.requests)?;
            if observation.disorder() != Some(&Outcome::TimedOut) {
                let start_up =
                    self.of(&self.operator.idle()).observe(&Setup::default(), &part.requests[..1])?.circumstances.time;
                return Ok(observation.circumstances.time > start_up + self.timeout() / 5);
            }
        }
        Ok(false)
    }
}
