//! Hot reload, shutdown, a client that goes away, and trouble with Redis.
//!
//! No verdict here rests on timing. A wait that ends too soon on a busy machine can only let a fault go unseen, until
//! it is as long as the time-out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use pine_reference::{Row, Value};

use super::client::{Exchange, Message};
use super::running::Running;
use crate::engine::guard;
use crate::engine::services::redis::RedisServer;
use crate::model::{Action, Observation, Outcome, Redis, Run, ServerStep};
use crate::support::exact::read_exactly;

/// Pineapple's servers look at their config every two seconds.
const TWO_LOOKS: Duration = Duration::from_secs(4);
/// How long a request stays in flight after a reload, a signal or a hang-up, for that to do its harm.
const GRACE: Duration = Duration::from_millis(500);
/// The clients of steady traffic, and the pause that each makes between requests.
const CLIENTS: usize = 2;
const PAUSE: Duration = Duration::from_millis(10);
/// More changes of answer than a right server gives. Keeping no more makes a failure read the same on every run.
const MOST_ANSWERS: usize = 3;
/// The requests that contend for Redis, how long it stands still for them to line up, and how often that is tried.
const CONTENDERS: usize = 4;
const LINE_UP: Duration = Duration::from_millis(60);
const CONTESTS: usize = 25;
const AN_ERROR: &str = "error";

impl Running<'_> {
    /// Sends the job's requests, and then takes its session's steps. `None` if the server never became ready.
    pub fn play(&self) -> Result<Option<Observation>> {
        if !self.wait_until_ready() {
            return Ok(None);
        }
        let session = self.job.trial.as_ref().map(|trial| trial.scenario.session.clone()).unwrap_or_default();
        let (mut observation, last_judged) = self.send_requests(&session);
        if observation.disorder().is_none() {
            for step in &session.steps {
                observation.steps.push(self.take(step, &last_judged)?);
            }
        }
        Ok(Some(observation))
    }

    /// Gives what was seen, in the form that a case expects it. Each request that it sends is `message`.
    fn take(&self, step: &ServerStep, message: &Message) -> Result<Row> {
        let mut seen = Row::new();
        let mut note = |key: &str, value| seen.insert(key.to_owned(), value);
        let before = self.ask(message);
        let connections = self.job.redis_server.as_ref().map(|redis| redis.clients()).transpose()?;
        let mut in_flight = if step.in_flight { Some(self.hold(message)) } else { None };
        match step.action {
            Action::Reload => {
                let (answers, held) = self.reload(step, message, before, in_flight.take())?;
                note("answers", answers.into());
                held.map(|held| note("in_flight", held));
                if let (Some(redis), Some(old)) = (&self.job.redis_server, connections) {
                    let left = || redis.clients().map(|now| now.intersection(&old).count());
                    self.wait_until(self.timeout, || left().is_ok_and(|left| left == 0));
                    note("old_redis_connections", if left()? == 0 { "closed" } else { "open" }.into());
                }
            }
            Action::Shutdown => {
                if let Some(config) = step.new_config() {
                    self.replace_config(config, step.same_second)?;
                    self.wait_until(TWO_LOOKS, || false);
                }
                self.terminate();
                in_flight.map(|exchange| note("in_flight", self.release(exchange)));
                self.wait_until(self.timeout, || false);
                note("exits", self.has_exited().into());
            }
            Action::Abandon => {
                drop(in_flight.unwrap_or_else(|| self.start(&message.cut_short())));
                self.wait_until(GRACE, || false);
                self.job.gate.iter().for_each(|gate| gate.open());
                note("answers", changes([before, self.ask(message)]).into());
            }
            Action::StallRedis | Action::RestartRedis => {
                let other = step.data.as_ref().map(|data| self.message(data.get()));
                let meanwhile = || self.ask_without_words(other.as_ref().unwrap_or(message));
                let during = match step.action {
                    Action::StallRedis => self.redis().stalled(meanwhile)?,
                    _ => self.redis().restarted(meanwhile)?,
                };
                // An engine may need a few requests to notice that Redis is back.
                let mut after = Value::Nil;
                self.wait_until(self.timeout, || {
                    after = self.ask_without_words(message);
                    after.as_str() != Some(AN_ERROR)
                });
                note("during", during);
                note("after", after);
            }
            Action::Contend => {
                let (answers, is_unchanged) = self.contend(message, before)?;
                note("answers", answers.into());
                note("redis", if is_unchanged { "unchanged" } else { "changed" }.into());
            }
        }
        Ok(seen)
    }

    fn redis(&self) -> &RedisServer {
        self.job.redis_server.as_ref().expect("a step that acts on Redis has one")
    }

    /// Gives the answers, and whether each contest left Redis as one request alone had left it.
    fn contend(&self, message: &Message, before: Value) -> Result<(Vec<Value>, bool)> {
        let keys = || self.redis().contents().map(|contents| serde_json::json!(Redis::keys_of(contents)));
        let (alone, mut answers) = (keys()?, vec![before]);
        for _ in 0..CONTESTS {
            let exchanges = self.redis().stalled(|| {
                let exchanges = Vec::from_iter((0..CONTENDERS).map(|_| self.start(message)));
                self.wait_until(LINE_UP, || false);
                exchanges
            })?;
            answers.extend(exchanges.into_iter().map(|exchange| in_short(self.finish(exchange))));
            answers = changes(answers);
            let is_unchanged = keys()? == alone;
            if !is_unchanged || answers.len() > 1 {
                return Ok((answers, is_unchanged));
            }
        }
        Ok((answers, true))
    }

    /// As [`ask`](Self::ask), where the words of an error are unspecified.
    fn ask_without_words(&self, message: &Message) -> Value {
        let run = self.finish(self.start(message));
        if matches!(run.outcome, Outcome::Error(_)) { AN_ERROR.into() } else { in_short(run) }
    }

    /// The answers of the client that saw the most changes, and that of the request in flight.
    fn reload(
        &self,
        step: &ServerStep,
        message: &Message,
        before: Value,
        in_flight: Option<std::io::Result<Exchange>>,
    ) -> Result<(Vec<Value>, Option<Value>)> {
        let (has_changed, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
        // A server may let no request pass the one in flight, and then it cannot be asked.
        let refusals = if in_flight.is_none() { self.refused_reloads() } else { None };
        let is_taken_up = || has_changed.load(Ordering::Relaxed);
        let client = || {
            let mut answers = vec![before.clone()];
            while !is_over.load(Ordering::Relaxed) && answers.len() < MOST_ANSWERS {
                answers = changes(answers.into_iter().chain([self.ask(message)]));
                has_changed.fetch_or(answers.len() > 1, Ordering::Relaxed);
                std::thread::sleep(PAUSE);
            }
            answers
        };
        self.replace_config(step.new_config().unwrap_or_default(), step.same_second)?;
        let (seen, held) = std::thread::scope(|scope| {
            let clients = Vec::from_iter((0..CLIENTS).map(|_| scope.spawn(client)));
            let held = in_flight.map(|exchange| {
                self.wait_until(TWO_LOOKS, is_taken_up);
                self.release(exchange)
            });
            self.wait_until(self.timeout, || is_taken_up() || refusals.is_some() && self.refused_reloads() > refusals);
            self.wait_until(GRACE, || false);
            is_over.store(true, Ordering::Relaxed);
            (Vec::from_iter(clients.into_iter().map(|client| client.join().expect("a client does not panic"))), held)
        });
        let after = self.ask(message);
        let seen = seen.into_iter().map(|answers| changes(answers.into_iter().chain([after.clone()])));
        Ok((seen.max_by_key(Vec::len).unwrap_or_default(), held))
    }

    fn ask(&self, message: &Message) -> Value {
        in_short(self.finish(self.start(message)))
    }

    /// Starts a request, and waits until it has called the stand-in.
    fn hold(&self, message: &Message) -> std::io::Result<Exchange> {
        let gate = self.job.gate.as_ref().expect("a step with a request in flight has a downstream");
        gate.catch_next();
        let exchange = self.start(message)?;
        match self.wait_until(self.timeout, || gate.has_caught()) {
            true => Ok(exchange),
            false => Err(std::io::ErrorKind::TimedOut.into()),
        }
    }

    fn release(&self, exchange: std::io::Result<Exchange>) -> Value {
        self.wait_until(GRACE, || false);
        self.job.gate.iter().for_each(|gate| gate.open());
        in_short(self.finish(exchange))
    }

    /// In one move, so that the server never reads half a file.
    fn replace_config(&self, config: &str, in_same_second: bool) -> Result<()> {
        let draft = self.config.with_extension("new");
        let replace = || {
            std::fs::write(&draft, guard::redirect(config, self.job.stand_in_port, self.job.redis_port))?;
            let (file, last) =
                (std::fs::File::options().write(true).open(&draft)?, self.config.metadata()?.modified()?);
            file.set_modified(last + Duration::from_millis(500))?;
            // Some file systems keep only whole seconds.
            if !in_same_second || file.metadata()?.modified()? <= last {
                file.set_modified(last.max(SystemTime::now()) + Duration::from_secs(2))?;
            }
            std::fs::rename(&draft, self.config)
        };
        replace().with_context(|| format!("cannot replace {}", self.config.display()))
    }

    /// It only saves waiting for a change that will not come, so a server need not tell.
    fn refused_reloads(&self) -> Option<i64> {
        let stats = read_exactly(str::from_utf8(&self.get("/stats").ok()?.body).ok()?).ok()?;
        stats.get("server").get("reload_error_count").as_i64()
    }
}

/// The first few answers, without those that repeat the one before.
fn changes(answers: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut answers = Vec::from_iter(answers);
    answers.dedup();
    answers.truncate(MOST_ANSWERS);
    answers
}

/// A result, or else a few words.
fn in_short(run: Run) -> Value {
    match run.outcome {
        Outcome::Output(output) => output,
        Outcome::Error(error) => format!("error: {}", error.message).into(),
        Outcome::Crash(_) => "lost".into(),
        other => other.symptom().map_or("", |symptom| symptom.in_words()).into(),
    }
}
