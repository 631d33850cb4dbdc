//! A pool of long-lived adapter processes.

use std::collections::{BTreeSet, VecDeque};
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::process::{self, End, Process};
use super::{Driver, shell_quote};
use crate::case::Feature;
use crate::outcome::{Observation, Outcome, excerpt};
use crate::protocol::{self, Greeting, Job, Reply};

/// How long after its answer a job may still kill the process.
const AFTERMATH: Duration = Duration::from_millis(100);
/// The most jobs before a death that are suspected of it.
const SUSPECTS: usize = 16;

pub struct AdapterDriver {
    command: String,
    words: Vec<String>,
    timeout: Duration,
    greeting: Greeting,
    idle: Mutex<Vec<Adapter>>,
    suspects: Mutex<BTreeSet<u64>>,
}

struct Adapter {
    process: Process,
    /// The last few jobs that it answered, and when.
    answered: VecDeque<(u64, Instant)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl AdapterDriver {
    /// Starts one process, to hear its greeting. `command` is split as a shell would, and run without one.
    pub fn start(command: &str, timeout: Duration) -> Result<Self> {
        let words = process::split(command)?;
        let (adapter, greeting) = Adapter::start(&words, timeout)?;
        let (idle, suspects) = (Mutex::new(vec![adapter]), Mutex::default());
        Ok(Self { command: command.to_owned(), words, timeout, greeting, idle, suspects })
    }

    fn fresh(&self) -> Result<Adapter> {
        Ok(Adapter::start(&self.words, self.timeout)?.0)
    }
}

impl Adapter {
    fn start(words: &[String], timeout: Duration) -> Result<(Self, Greeting)> {
        let mut adapter = Self { process: Process::spawn(words, &[], Stdio::piped())?, answered: VecDeque::new() };
        let command = words.join(" ");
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
                let stderr = excerpt(&String::from_utf8_lossy(&adapter.process.stderr));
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
                self.process.stderr.clear();
                Ok(message)
            }
            (None, End::Exited(status), _) => Err(self.process.crash(status)),
            // A script may print anything, so a broken message counts only when no good one follows.
            (None, End::Cut(Outcome::TimedOut), Some(fault)) => Err(Outcome::Malformed(fault)),
            (None, End::Cut(outcome), _) => Err(outcome),
            (None, End::Heard, _) => unreachable!("a message was heard"),
        })
    }

    /// An inner error means that the process is of no more use.
    fn ask(&mut self, job: &Job, timeout: Duration) -> Result<Result<Observation, Outcome>> {
        let line = serde_json::to_string(job)? + "\n";
        let reply = self.exchange(line.as_bytes(), timeout, "reply", |reply: &Reply| reply.reply == job.number)?;
        if reply.is_ok() {
            self.answered.push_front((job.number, Instant::now()));
            self.answered.truncate(SUSPECTS);
        }
        Ok(reply.map(|reply| Observation::from_reply(job, reply)))
    }

    /// Lets the aftermath of its last job pass, and ends it. Gives the crash, if it died in that time.
    fn retire(&mut self, timeout: Duration) -> Result<Option<Outcome>> {
        let since = self.answered.front().map_or(AFTERMATH, |(_, when)| when.elapsed());
        let mut end = self.process.wait(&[], AFTERMATH.saturating_sub(since), |_| false)?;
        if !matches!(end, End::Exited(_)) {
            self.process.close_stdin();
            end = self.process.wait(&[], timeout.min(Duration::from_secs(1)), |_| false)?;
        }
        Ok(match end {
            End::Exited(status) if !status.success() => Some(self.process.crash(status)),
            _ => None,
        })
    }

    /// The jobs that it answered shortly before its last answer.
    fn suspects(&self) -> impl Iterator<Item = u64> {
        let last = self.answered.front().map(|&(_, when)| when);
        let recent = move |when: Instant| last.is_some_and(|last| last - when < AFTERMATH);
        self.answered.iter().filter(move |(_, when)| recent(*when)).map(|&(number, _)| number)
    }
}

impl Driver for AdapterDriver {
    fn name(&self) -> String {
        format!("{} {}", self.greeting.engine, self.greeting.version)
    }

    fn flags(&self) -> String {
        format!("--adapter {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        let offered = |feature: &Feature| self.greeting.features.contains(&feature.to_string());
        Feature::OF_ADAPTERS.iter().copied().filter(offered).chain([Feature::Adapter]).collect()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        let idle = lock(&self.idle).pop();
        let mut adapter = idle.map_or_else(|| self.fresh(), Ok)?;
        match adapter.ask(job, self.timeout)? {
            Ok(observation) => {
                lock(&self.idle).push(adapter);
                Ok(observation)
            }
            Err(Outcome::Crash(_)) if !adapter.answered.is_empty() => {
                let mut suspects = lock(&self.suspects);
                suspects.extend(adapter.suspects().filter(|&number| number != 0));
                drop(suspects);
                self.run_alone(job)
            }
            Err(outcome) => Ok(Observation::all(job, outcome)),
        }
    }

    fn run_alone(&self, job: &Job) -> Result<Observation> {
        let mut adapter = self.fresh()?;
        Ok(match adapter.ask(job, self.timeout)? {
            Ok(observation) => adapter.retire(self.timeout)?.map_or(observation, |crash| Observation::all(job, crash)),
            Err(outcome) => Observation::all(job, outcome),
        })
    }

    fn finish(&self) -> Result<BTreeSet<u64>> {
        let mut suspects = std::mem::take(&mut *lock(&self.suspects));
        for mut adapter in std::mem::take(&mut *lock(&self.idle)) {
            if adapter.retire(self.timeout)?.is_some() {
                suspects.extend(adapter.suspects());
            }
        }
        Ok(suspects)
    }
}
