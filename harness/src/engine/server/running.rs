//! Sending a job's requests to a server that has been started.

use std::net::SocketAddr;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::client::{Answer, Exchange, Message};
use super::reading;
use crate::engine::protocol::Job;
use crate::model::{Observation, Outcome, Run, Sending, Session, Step};
use crate::support::clock::Stopwatch;
use crate::support::layout::Node;

/// How long a server that has dropped a connection is given to show that it is dying.
const AFTERMATH: Duration = Duration::from_millis(100);

pub(super) struct Running<'a> {
    pub job: &'a Job,
    pub address: SocketAddr,
    pub config: &'a Path,
    pub timeout: Duration,
    process: Pid,
    terminated: OnceLock<()>,
    exit: OnceLock<ExitStatus>,
}

impl<'a> Running<'a> {
    pub fn new(job: &'a Job, address: SocketAddr, config: &'a Path, process: Pid, timeout: Duration) -> Self {
        Self { job, address, config, timeout, process, terminated: OnceLock::new(), exit: OnceLock::new() }
    }

    pub fn note_exit(&self, status: ExitStatus) {
        self.exit.get_or_init(|| status);
    }

    pub fn has_exited(&self) -> bool {
        self.exit.get().is_some()
    }

    pub fn terminate(&self) {
        self.terminated.get_or_init(|| ());
        if !self.has_exited() {
            // It fails only if the server has just gone.
            let _ = rustix::process::kill_process(self.process, Signal::TERM);
        }
    }

    /// Whether it was told to stop, and this is how a program then ends. A JVM's status is 128 and the signal.
    pub fn was_meant_to_end(&self, status: ExitStatus) -> bool {
        let signal = Signal::TERM.as_raw();
        let is_orderly = status.success() || status.signal() == Some(signal) || status.code() == Some(128 + signal);
        is_orderly && self.terminated.get().is_some()
    }

    /// False if it never becomes ready.
    pub fn wait_until_ready(&self) -> bool {
        self.wait_until(self.timeout, || self.get("/health").is_ok_and(|answer| answer.status != 503))
    }

    /// Sends the job's requests. Gives what was seen, and the message of the last that is judged.
    pub fn send_requests(&self, session: &Session) -> (Observation, Message) {
        let mut observation = Observation::default();
        let judged: Vec<usize> = session.judged_requests().collect();
        let mut last_judged = Message::default();
        for step in &self.job.steps {
            let Step::Execute { requests, .. } = step else { continue };
            let mut messages: Vec<_> = requests.iter().map(|request| self.message(request)).collect();
            if judged.contains(&observation.runs.len()) {
                if let Some(sending) = &session.http {
                    messages[0] = Message::new(&requests[0], sending);
                }
                last_judged = messages[0].clone();
            }
            // Each further request would take a time-out of its own.
            if observation.runs.iter().any(|run| run.outcome == Outcome::TimedOut) {
                observation.runs.extend(messages.iter().map(|_| Run::from(Outcome::TimedOut)));
                continue;
            }
            let exchanges: Vec<_> = messages.iter().map(|message| self.start(message)).collect();
            observation.runs.extend(exchanges.into_iter().map(|exchange| self.finish(exchange)));
        }
        if observation.disorder().is_some() {
            self.wait_until(AFTERMATH, || false);
        }
        (observation, last_judged)
    }

    /// Snapshots come only with the trace, so that is asked for if any operator may be debugged.
    pub fn message(&self, request: &str) -> Message {
        let traced = || {
            let mut root = Node::parse(request).ok()?;
            let common = root.entry("common")?;
            if common.entry("_return_trace").is_none() {
                common.push("_return_trace", Node::Scalar("true"));
            }
            Some(root.inline())
        };
        let traced = self.job.config.contains("\"debug\"").then(traced).flatten();
        Message::new(traced.as_deref().unwrap_or(request), &Sending::default())
    }

    pub fn start(&self, message: &Message) -> std::io::Result<Exchange> {
        Exchange::start(self.address, message, self.timeout)
    }

    pub fn finish(&self, exchange: std::io::Result<Exchange>) -> Run {
        reading::run(exchange.and_then(|exchange| exchange.answer(self.timeout)))
    }

    pub fn get(&self, path: &str) -> std::io::Result<Answer> {
        self.start(&Message::get(path))?.answer(self.timeout)
    }

    /// False if the time is up first, or the server exits.
    pub fn wait_until(&self, patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
        let start = Stopwatch::start();
        while !self.has_exited() && start.elapsed() < patience {
            if holds() {
                return true;
            }
            std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50)));
        }
        false
    }
}
