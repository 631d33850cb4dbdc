//! An engine's HTTP server: a process for each job.

mod client;
mod deployed;
mod reading;
mod running;
mod steps;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

pub(crate) use self::deployed::{BODY_BYTES, Deployed, Source};
use self::running::Running;
use super::driver::Driver;
use super::play::with_real_redis;
use super::process::{self, End, Process};
use super::protocol::Job;
use super::services::{Port, redis};
use crate::model::{Feature, Observation, Outcome};
use crate::support::text::shell_quote;

/// An engine's own HTTP server, `pineapple-server` or its like.
pub struct ServerDriver {
    command: String,
    words: Vec<String>,
    timeout: Duration,
}

impl ServerDriver {
    /// `command` is split into words as a shell would, and run without one. In it, `{config}` and `{port}` stand for
    /// the config's path and a free port on 127.0.0.1.
    pub fn new(command: &str, timeout: Duration) -> Result<Self> {
        for marker in ["{config}", "{port}"] {
            ensure!(
                command.contains(marker),
                "the server's command lacks {marker}; write it like 'pineapple-server -config {{config}} -addr \
                 127.0.0.1:{{port}}'"
            );
        }
        Ok(Self { command: command.to_owned(), words: process::split(command)?, timeout })
    }

    fn serve(&self, job: &Job) -> Result<Observation> {
        let folder = TempDir::with_prefix("pine-conform-").context("cannot make a temporary folder")?;
        let (config, port) = (folder.path().join("config.json"), Port::reserve()?);
        write_at_a_whole_second(&config, &job.config).with_context(|| format!("cannot write {}", config.display()))?;
        let (path, number) = (config.to_string_lossy(), port.address.port().to_string());
        let words = self.words.iter().map(|word| word.replace("{port}", &number).replace("{config}", &path));
        let mut process = Process::spawn(&mut process::command(&Vec::from_iter(words)))?;

        let server = Running::new(job, port.address, &config, process.id(), self.timeout);
        let (played, end) = process.attend(|| server.play(), |status| server.note_exit(status))?;
        let mut observation = match (played?, end) {
            (_, End::Cut(outcome)) => Observation::all(job, outcome),
            (Some(observation), End::Heard) => observation,
            (Some(observation), End::Exited(status)) if server.was_meant_to_end(status) => observation,
            (Some(mut observation), End::Exited(status)) => {
                // Requests that it answered before the first that it lost keep their answers.
                let lost = observation.runs.iter().position(|run| !run.outcome.is_orderly()).unwrap_or(0);
                observation.runs[lost..].fill(process.crash(status).into());
                observation
            }
            (None, End::Heard) => Observation::all(job, Outcome::TimedOut),
            (None, End::Exited(status)) => {
                let stderr = String::from_utf8_lossy(&process.stderr);
                if stderr.to_lowercase().contains("address already in use") {
                    bail!(
                        "the server cannot listen on its port; it must set SO_REUSEADDR\n{}",
                        process.stderr_excerpt()
                    );
                }
                let refusal = reading::refusal(&stderr).filter(|_| status.code() == Some(1));
                Observation::all(job, refusal.unwrap_or_else(|| process.crash(status)))
            }
        };
        if let Some(report) = process.sanitizer_report() {
            observation = Observation::all(job, report);
        }
        observation.circumstances.stderr = process.stderr_excerpt();
        Ok(observation)
    }
}

/// Dates the file at the start of this second, so that a step can replace it within the same one.
fn write_at_a_whole_second(path: &Path, text: &str) -> Result<()> {
    let mut file = std::fs::File::create(path)?;
    file.write_all(text.as_bytes())?;
    let now = SystemTime::UNIX_EPOCH.elapsed()?;
    Ok(file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(now.as_secs()))?)
}

impl Driver for ServerDriver {
    fn name(&self) -> String {
        self.command.clone()
    }

    fn family(&self) -> String {
        "server".to_owned()
    }

    fn flags(&self) -> String {
        format!("--server {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        [Feature::Adapter, Feature::Server].into_iter().chain(redis::feature()).collect()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        with_real_redis(job, |job| self.serve(job))
    }
}
