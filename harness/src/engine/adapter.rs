//! A pool of long-lived adapter processes.

use std::collections::{BTreeSet, VecDeque};
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::driver::{Death, Driver};
use super::memory;
use super::process::{self, End, Process};
use super::protocol::{self, Greeting, Job, Reply};
use super::services::redis;
use crate::model::{Circumstances, Feature, Observation, Outcome, Trial};
use crate::support::text::{excerpt, shell_quote};

/// How long after its answer a job may still kill the process.
const AFTERMATH: Duration = Duration::from_millis(100);
/// A process may take this many time-outs to start. A JVM on a busy machine needs more than one.
const START_UP: u32 = 6;
/// How many of a process's last jobs are remembered, as evidence and as suspects of its death.
const REMEMBERED: usize = 16;

/// An engine behind the [adapter protocol](super::protocol).
pub struct AdapterDriver {
    command: String,
    words: Vec<String>,
    timeout: Duration,
    greeting: Greeting,
    idle: Mutex<Vec<Adapter>>,
    suspects: Mutex<BTreeSet<u64>>,
    deaths: Mutex<Vec<Death>>,
}

struct Adapter {
    process: Process,
    /// Its last few jobs, newest first.
    answered: VecDeque<Answered>,
}

struct Answered {
    number: u64,
    trial: Option<Arc<Trial>>,
    when: Instant,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AdapterDriver {
    /// Starts one process, to hear its greeting. `command` is split as a shell would, and run without one.
    pub fn start(command: &str, timeout: Duration) -> Result<Self> {
        let words = process::split(command)?;
        let (adapter, greeting) = Adapter::start(&words, timeout)?;
        let (idle, suspects, deaths) = (Mutex::new(vec![adapter]), Mutex::default(), Mutex::default());
        Ok(Self { command: command.to_owned(), words, timeout, greeting, idle, suspects, deaths })
    }

    /// Runs a job in a new process, and adds to `readings` its resident bytes at even intervals.
    pub(crate) fn run_watching_memory(&self, job: &Job, readings: &mut Vec<u64>) -> Result<Observation> {
        let mut adapter = self.fresh()?;
        let observation;
        (observation, *readings) = memory::watch(adapter.process.group(), || adapter.ask(job, self.timeout));
        observation
    }

    fn fresh(&self) -> Result<Adapter> {
        Ok(Adapter::start(&self.words, self.timeout)?.0)
    }

    fn record_death(&self, adapter: &Adapter, outcome: Outcome, in_hand: Option<&Job>, repeated: bool) {
        lock(&self.suspects).extend(adapter.suspects().map(|job| job.number).filter(|&number| number != 0));
        let suspects = adapter.suspects().filter_map(|job| job.trial.clone()).collect();
        let (in_hand, circumstances) = (in_hand.and_then(|job| job.trial.clone()), adapter.circumstances(true));
        lock(&self.deaths).push(Death { outcome, in_hand, repeated, suspects, circumstances });
    }
}

impl Adapter {
    fn start(words: &[String], timeout: Duration) -> Result<(Self, Greeting)> {
        let mut adapter = Self { process: Process::spawn(words, &[], Stdio::piped())?, answered: VecDeque::new() };
        let (command, timeout) = (words.join(" "), timeout.saturating_mul(START_UP));
        // Another version's greeting may have another shape.
        let greets = |message: &Value| message["pine_adapter"].is_number();
        match adapter.exchange(&[], timeout, "pine_adapter", greets)? {
            Ok(greeting) if greeting["pine_adapter"] == protocol::VERSION => {
                Ok((adapter, serde_json::from_value(greeting).with_context(|| format!("{command} did not greet"))?))
            }
            Ok(greeting) => {
                let version = &greeting["pine_adapter"];
                bail!("{command} speaks version {version} of the adapter protocol, and this is {}", protocol::VERSION)
            }
            Err(Outcome::Crash(detail) | Outcome::Malformed(detail)) => bail!("{command} did not greet: {detail}"),
            Err(_) => {
                let stderr = adapter.process.stderr_excerpt();
                bail!("{command} did not greet within {timeout:?}; is it an adapter?\n{stderr}")
            }
        }
    }

    /// Sends `input`, and waits for a line that is an object with `key` and is `wanted`. Other lines are stray text.
    fn exchange<T: DeserializeOwned>(
        &mut self,
        input: &[u8],
        timeout: Duration,
        key: &str,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Result<T, Outcome>> {
        let (key, mut line_start, mut scanned) = (format!("\"{key}\""), 0, 0);
        let (mut message, mut fault) = (None, None);
        let end = self.process.wait(input, timeout, |stdout| {
            while let Some(length) = stdout[scanned..].iter().position(|&byte| byte == b'\n') {
                let line = String::from_utf8_lossy(&stdout[line_start..scanned + length]);
                line_start = scanned + length + 1;
                scanned = line_start;
                // An adapter that forgets its leading newline is still heard.
                let Some(start) = line.find('{').filter(|_| line.contains(&key)) else { continue };
                let retry =
                    |error| line.find(&format!("{{{key}")).map_or(Err(error), |at| serde_json::from_str(&line[at..]));
                match serde_json::from_str(&line[start..]).or_else(retry) {
                    Ok(parsed) if wanted(&parsed) => message = Some(parsed),
                    Ok(_) => {}
                    Err(error) => fault = Some(format!("{error}\n{}", excerpt(&line))),
                }
            }
            scanned = stdout.len();
            message.is_some()
        })?;
        Ok(match (message, end, fault) {
            (Some(message), ..) => {
                self.process.stdout.clear();
                Ok(message)
            }
            (None, End::Exited(status), _) => Err(self.process.crash(status)),
            // A script may print anything, so a broken message counts only when no good one follows.
            (None, End::Cut(Outcome::TimedOut), Some(fault)) => Err(Outcome::Malformed(fault)),
            (None, End::Cut(outcome), _) => Err(outcome),
            (None, End::Heard, _) => unreachable!("a message was heard"),
        })
    }

    fn ask(&mut self, job: &Job, timeout: Duration) -> Result<Observation> {
        let line = serde_json::to_string(job)? + "\n";
        let mut reply = self.exchange(line.as_bytes(), timeout, "reply", |reply: &Reply| reply.reply == job.number)?;
        if self.process.sanitizer_report().is_some() {
            // The rest of the report may still be on its way.
            self.process.wait(&[], AFTERMATH, |_| false)?;
            reply = self.process.sanitizer_report().map_or(reply, Err);
        }
        let circumstances = self.circumstances(reply.is_err());
        let observation = match reply {
            Ok(reply) => {
                self.process.stderr.clear();
                let answered = Answered { number: job.number, trial: job.trial.clone(), when: Instant::now() };
                self.answered.push_front(answered);
                self.answered.truncate(REMEMBERED);
                Observation::from_reply(job, reply)
            }
            Err(outcome) => Observation::all(job, outcome),
        };
        Ok(Observation { circumstances, ..observation })
    }

    fn circumstances(&self, has_died: bool) -> Circumstances {
        let before = self.answered.iter().rev().filter_map(|job| job.trial.clone()).collect();
        Circumstances { before, stderr: self.process.stderr_excerpt(), has_died }
    }

    /// Lets the aftermath of its last job pass, and ends it. Gives what went wrong, unless it lived until its stdin
    /// ended and then left in good order.
    fn retire(&mut self, timeout: Duration) -> Result<Option<Outcome>> {
        let since = self.answered.front().map_or(AFTERMATH, |job| job.when.elapsed());
        if let End::Exited(status) = self.process.wait(&[], AFTERMATH.saturating_sub(since), |_| false)? {
            return Ok(Some(self.process.crash(status)));
        }
        self.process.close_stdin();
        Ok(match self.process.wait(&[], timeout, |_| false)? {
            End::Exited(status) if !status.success() => Some(self.process.crash(status)),
            End::Cut(outcome) => Some(outcome),
            _ => self.process.sanitizer_report(),
        })
    }

    /// The jobs that it answered shortly before its last answer.
    fn suspects(&self) -> impl Iterator<Item = &Answered> {
        let last = self.answered.front().map(|job| job.when);
        self.answered.iter().filter(move |job| last.is_some_and(|last| last - job.when < AFTERMATH))
    }
}

impl Driver for AdapterDriver {
    fn name(&self) -> String {
        format!("{} {}", self.greeting.engine, self.greeting.version)
    }

    fn family(&self) -> String {
        self.greeting.engine.clone()
    }

    fn flags(&self) -> String {
        format!("--adapter {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        let offered = |feature: &Feature| self.greeting.features.contains(&feature.to_string());
        Feature::OF_ADAPTERS.iter().copied().filter(offered).chain([Feature::Adapter]).chain(redis::feature()).collect()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        let idle = lock(&self.idle).pop();
        let mut adapter = idle.map_or_else(|| self.fresh(), Ok)?;
        let observation = redis::beside(job, |job| adapter.ask(job, self.timeout))?;
        match observation.disorder() {
            _ if !observation.circumstances.has_died => lock(&self.idle).push(adapter),
            // An earlier job may have killed it, so this one gets a process of its own.
            Some(crash @ Outcome::Crash(_)) if !adapter.answered.is_empty() => {
                let alone = self.run_alone(job);
                let repeated = alone.as_ref().is_ok_and(|alone| alone.circumstances.has_died);
                self.record_death(&adapter, crash.clone(), Some(job), repeated);
                return alone;
            }
            _ => {}
        }
        Ok(observation)
    }

    fn run_alone(&self, job: &Job) -> Result<Observation> {
        let mut adapter = self.fresh()?;
        let mut observation = redis::beside(job, |job| adapter.ask(job, self.timeout))?;
        if !observation.circumstances.has_died
            && let Some(outcome) = adapter.retire(self.timeout)?
        {
            observation = Observation::all(job, outcome);
            observation.circumstances = Circumstances { before: Vec::new(), ..adapter.circumstances(true) };
        }
        Ok(observation)
    }

    fn finish(&self) -> Result<BTreeSet<u64>> {
        let idle = std::mem::take(&mut *lock(&self.idle));
        for mut adapter in idle {
            if let Some(outcome) = adapter.retire(self.timeout)? {
                self.record_death(&adapter, outcome, None, false);
            }
        }
        Ok(std::mem::take(&mut *lock(&self.suspects)))
    }

    fn deaths(&self) -> Vec<Death> {
        std::mem::take(&mut *lock(&self.deaths))
    }
}
