//! The stock runner: a process for each job.

mod output;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use pine_reference::{Value, json};
use tempfile::TempDir;

use super::driver::Driver;
use super::play::with_real_redis;
use super::process::{self, End, Process};
use super::protocol::Job;
use super::services::redis;
use crate::model::{Feature, Observation, Outcome};
use crate::support::text::shell_quote;

/// An engine's stock runner, `pineapple-run` or its like.
pub struct CliDriver {
    command: String,
    words: Vec<String>,
    timeout: Duration,
    folder: TempDir,
    files_made: AtomicU64,
}

impl CliDriver {
    /// `command` is split into words as a shell would, and run without one.
    pub fn new(command: &str, timeout: Duration) -> Result<Self> {
        let folder = TempDir::with_prefix("pine-conform-").context("cannot make a temporary folder")?;
        Ok(Self { command: command.to_owned(), words: process::split(command)?, timeout, folder, files_made: 0.into() })
    }

    /// The outcome, and what was on stderr.
    fn run_request(&self, job: &Job, request: &str) -> Result<(Outcome, String)> {
        let number = self.files_made.fetch_add(1, Ordering::Relaxed);
        let mut files: Vec<(&str, PathBuf)> = Vec::new();
        for (flag, text) in job.files(request) {
            let path = self.folder.path().join(format!("{number}{flag}.json"));
            if let Some(text) = text {
                std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            }
            files.push((flag, path));
        }
        let arguments = files.iter().flat_map(|(flag, path)| [flag.as_ref(), path.as_os_str()]);
        let mut process = Process::spawn(process::command(&self.words).args(arguments))?;
        let outcome = match process.wait(&[], self.timeout, |_| false)? {
            End::Exited(status) => process.sanitizer_report().unwrap_or_else(|| read_exit(&process, status, job)),
            End::Cut(outcome) => outcome,
            End::Heard => unreachable!("nothing was listened for"),
        };
        for (_, path) in files {
            // Whatever is left goes with the folder.
            let _ = std::fs::remove_file(path);
        }
        Ok((outcome, process.stderr_excerpt()))
    }
}

fn read_exit(process: &Process, status: ExitStatus, job: &Job) -> Outcome {
    match status.code() {
        Some(0) => Outcome::from_stdout(&String::from_utf8_lossy(&process.stdout)),
        Some(1) => {
            let config: Value = json::parse(&job.config).unwrap_or_default();
            let log_prefix = config.get("log_prefix").as_str().unwrap_or_default();
            let stderr = String::from_utf8_lossy(&process.stderr);
            // `go run` exits with 1 whatever its program did, and adds that program's status as a last line.
            let stderr = match stderr.trim_end().rsplit_once("\nexit status ") {
                Some((own, "1")) => own,
                Some((_, other)) if other.parse::<u8>().is_ok() => return process.crash(status),
                _ => &stderr,
            };
            let mut outcome = Outcome::from_logged_stderr(stderr, log_prefix);
            if job.flags.is_some() && !outcome.is_orderly() {
                outcome = Outcome::from_refused_flags(stderr);
            }
            if outcome.is_orderly() { outcome } else { process.crash(status) }
        }
        _ => process.crash(status),
    }
}

impl Driver for CliDriver {
    fn name(&self) -> String {
        self.command.clone()
    }

    fn family(&self) -> String {
        "runner".to_owned()
    }

    fn flags(&self) -> String {
        format!("--cli {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        [Feature::Runner].into_iter().chain(redis::feature()).collect()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        with_real_redis(job, |job| {
            let mut observation = Observation::default();
            for request in job.requests() {
                let (outcome, stderr) = self.run_request(job, request)?;
                observation.runs.push(outcome.into());
                observation.circumstances.stderr = stderr;
            }
            Ok(observation)
        })
    }
}
