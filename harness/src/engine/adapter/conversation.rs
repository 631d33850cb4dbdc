//! One adapter process, from its greeting to its exit.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::engine::process::{self, End, Process};
use crate::engine::protocol::{self, Greeting, Job};
use crate::model::{Circumstances, Observation, Outcome, Trial};
use crate::support::exact::read_deep;
use crate::support::text::excerpt;

/// How long after its answer a job may still kill the process.
const AFTERMATH: Duration = Duration::from_millis(100);
/// How much longer that may be, while the process is still at work or waits for a processor.
const BUSY_AFTERMATH: Duration = Duration::from_secs(2);
/// A process may take this many time-outs to start. A JVM on a busy machine needs more than one.
const START_UP: u32 = 6;
/// How many of a process's last jobs are remembered, as evidence and as suspects of its death.
const REMEMBERED: usize = 16;
/// Each job of a process gets the next id, so that a late reply cannot pass for that of a later job. They start high,
/// away from the numbers that a script may print.
const FIRST_ID: u64 = 700_001;

pub(super) struct Adapter {
    process: Process,
    /// The id of the job in hand, or else of the next.
    id: u64,
    /// Its last few jobs, newest first.
    answered: VecDeque<Answered>,
    /// The id of a job that it has answered twice.
    repeated: Option<u64>,
}

pub(super) struct Answered {
    id: u64,
    pub number: u64,
    pub trial: Option<Arc<Trial>>,
    when: Instant,
}

/// The key that makes a line a message, whatever else is in it.
#[derive(Deserialize)]
struct Heading {
    pine_adapter: Option<serde_json::Number>,
    reply: Option<u64>,
}

impl Adapter {
    pub fn start(words: &[String], timeout: Duration) -> Result<(Self, Greeting)> {
        let process = Process::spawn(process::command(words).stdin(Stdio::piped()))?;
        let mut adapter = Self { process, id: FIRST_ID, answered: VecDeque::new(), repeated: None };
        let (command, timeout) = (words.join(" "), timeout.saturating_mul(START_UP));
        let greeting = match adapter.exchange(&[], timeout, "pine_adapter")? {
            Ok(greeting) => greeting,
            Err(Outcome::Crash(detail) | Outcome::Malformed(detail)) => bail!("{command} did not greet: {detail}"),
            Err(_) => {
                let stderr = adapter.process.stderr_excerpt();
                bail!("{command} did not greet within {timeout:?}; is it an adapter?\n{stderr}")
            }
        };
        // Another version's greeting may have another shape.
        let greeting: serde_json::Value = serde_json::from_str(&greeting)?;
        let version = &greeting["pine_adapter"];
        if *version != protocol::VERSION {
            bail!("{command} speaks version {version} of the adapter protocol, and this is {}", protocol::VERSION);
        }
        Ok((adapter, serde_json::from_value(greeting).with_context(|| format!("{command} did not greet"))?))
    }

    /// The number of its process group.
    pub fn group(&self) -> u32 {
        self.process.group()
    }

    /// Sends `input`, and waits for the greeting or for the reply to the job in hand. `key` says which.
    fn exchange(&mut self, input: &[u8], timeout: Duration, key: &str) -> Result<Result<String, Outcome>> {
        let (mut line_start, mut scanned) = (0, 0);
        let (mut message, mut fault) = (None, None);
        let end = self.process.wait(input, timeout, |stdout| {
            while let Some(length) = stdout[scanned..].iter().position(|&byte| byte == b'\n') {
                let line = String::from_utf8_lossy(&stdout[line_start..scanned + length]);
                line_start = scanned + length + 1;
                scanned = line_start;
                match find_message(&line, key) {
                    Some(Ok((Heading { pine_adapter: Some(_), .. }, text))) if key == "pine_adapter" => {
                        message = Some(text.to_owned());
                    }
                    Some(Ok((Heading { reply: Some(id), .. }, text))) if id == self.id && message.is_none() => {
                        message = Some(text.to_owned());
                    }
                    Some(Ok((Heading { reply: Some(id), .. }, _))) if (FIRST_ID..=self.id).contains(&id) => {
                        self.repeated = Some(id);
                    }
                    Some(Err(error)) => fault = Some(format!("{error}\n{}", excerpt(&line))),
                    _ => {}
                }
            }
            scanned = stdout.len();
            message.is_some() || self.repeated.is_some()
        })?;
        Ok(match (message, end, fault) {
            _ if self.repeated.is_some() => Err(second_reply()),
            (Some(message), ..) => {
                // What is left may be the start of a second reply.
                self.process.stdout.drain(..line_start);
                Ok(message)
            }
            (None, End::Exited(status), _) => Err(self.process.crash(status)),
            // A script may print anything, so a broken message counts only when no good one follows.
            (None, End::Cut(Outcome::TimedOut), Some(fault)) => Err(Outcome::Malformed(fault)),
            (None, End::Cut(outcome), _) => Err(outcome),
            (None, End::Heard, _) => unreachable!("a message was heard"),
        })
    }

    pub fn ask(&mut self, job: &Job, timeout: Duration) -> Result<Observation> {
        let line = serde_json::to_string(&Job { number: self.id, ..job.clone() })? + "\n";
        let text = self.exchange(line.as_bytes(), timeout, "reply")?;
        let mut reply = text.and_then(|text| read_deep(&text).map_err(|cause| Outcome::malformed(&cause, &text)));
        if self.process.sanitizer_report().is_some() {
            // The rest of the report may still be on its way.
            self.process.wait(&[], AFTERMATH, |_| false)?;
            reply = self.process.sanitizer_report().map_or(reply, Err);
        }
        let circumstances = self.circumstances(reply.is_err());
        let observation = match reply {
            Ok(reply) => {
                self.process.stderr.clear();
                let (id, number, trial) = (self.id, job.number, job.trial.clone());
                self.answered.push_front(Answered { id, number, trial, when: Instant::now() });
                self.answered.truncate(REMEMBERED);
                self.id += 1;
                Observation::from_reply(job, reply)
            }
            Err(outcome) => Observation::all(job, outcome),
        };
        Ok(Observation { circumstances, ..observation })
    }

    pub fn circumstances(&self, has_died: bool) -> Circumstances {
        let before = self.answered.iter().rev().filter_map(|job| job.trial.clone()).collect();
        Circumstances { before, stderr: self.process.stderr_excerpt(), has_died, ..Circumstances::default() }
    }

    /// Lets the aftermath of its last job pass, and ends it. Gives what went wrong, unless it lived until its stdin
    /// ended and then left in good order.
    pub fn retire(&mut self, timeout: Duration) -> Result<Option<Outcome>> {
        let since = self.answered.front().map_or(AFTERMATH, |job| job.when.elapsed());
        self.process.wait(&[], AFTERMATH.saturating_sub(since), |_| false)?;
        let start = Instant::now();
        while self.process.is_runnable() && start.elapsed() < BUSY_AFTERMATH {
            self.process.wait(&[], AFTERMATH, |_| false)?;
        }
        if let End::Exited(status) = self.process.wait(&[], Duration::ZERO, |_| false)? {
            return Ok(Some(self.process.crash(status)));
        }
        self.process.close_stdin();
        let end = self.process.wait(&[], timeout, |_| false)?;
        let last_words = String::from_utf8_lossy(&self.process.stdout);
        let mut ids = last_words.lines().filter_map(|line| find_message(line, "reply")?.ok()?.0.reply);
        self.repeated = ids.find(|id| (FIRST_ID..self.id).contains(id));
        Ok(match end {
            End::Exited(status) if !status.success() => Some(self.process.crash(status)),
            End::Cut(outcome) => Some(outcome),
            _ if self.repeated.is_some() => Some(second_reply()),
            _ => self.process.sanitizer_report(),
        })
    }

    /// Whether a job before the one in hand may have brought about this end.
    pub fn may_blame_the_past(&self, end: &Outcome) -> bool {
        match self.repeated {
            Some(id) => id < self.id,
            None => matches!(end, Outcome::Crash(_)) && !self.answered.is_empty(),
        }
    }

    /// The job that it answered twice, or else those that it answered shortly before its last answer.
    pub fn suspects(&self) -> impl Iterator<Item = &Answered> {
        self.answered.iter().filter(|job| match self.repeated {
            Some(id) => job.id == id,
            None => self.answered[0].when - job.when < AFTERMATH,
        })
    }
}

fn second_reply() -> Outcome {
    Outcome::Malformed("the adapter sent a second reply to one job".into())
}

/// The object in a line that has `key`, with its text. Any other line is stray text.
fn find_message<'a>(line: &'a str, key: &str) -> Option<serde_json::Result<(Heading, &'a str)>> {
    let key = format!("\"{key}\"");
    if !line.contains(&key) {
        return None;
    }
    let read_from = |start: usize| Ok((serde_json::from_str(&line[start..])?, &line[start..]));
    // An adapter that forgets its leading newline is still heard.
    Some(read_from(line.find('{')?).or_else(|error| line.find(&format!("{{{key}")).map_or(Err(error), read_from)))
}
