//! The stock runner: a process for each job.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::process::{self, End, Process};
use super::{Driver, shell_quote};
use crate::case::Feature;
use crate::outcome::{Observation, Outcome};
use crate::protocol::Job;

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

    fn run_request(&self, job: &Job, request: &str) -> Result<Outcome> {
        let number = self.files_made.fetch_add(1, Ordering::Relaxed);
        let inputs = [
            ("-config", Some(&*job.config)),
            ("-request", Some(request)),
            ("-static-resources", job.resources.as_deref()),
        ];
        let mut files: Vec<(&str, PathBuf)> = Vec::new();
        for (flag, text) in inputs.into_iter().filter_map(|(flag, text)| Some((flag, text?))) {
            let path = self.folder.path().join(format!("{number}{flag}.json"));
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            files.push((flag, path));
        }
        let arguments: Vec<_> = files.iter().flat_map(|(flag, path)| [flag.as_ref(), path.as_os_str()]).collect();
        let mut process = Process::spawn(&self.words, &arguments, Stdio::null())?;
        let outcome = match process.wait(&[], self.timeout, |_| false)? {
            End::Exited(status) => match status.code() {
                Some(0) => Outcome::from_stdout(&String::from_utf8_lossy(&process.stdout)),
                Some(1) => Some(Outcome::from_stderr(&String::from_utf8_lossy(&process.stderr)))
                    .filter(Outcome::is_orderly)
                    .unwrap_or_else(|| process.crash(status)),
                _ => process.crash(status),
            },
            End::Cut(outcome) => outcome,
            End::Heard => unreachable!("nothing was listened for"),
        };
        for (_, path) in files {
            // Whatever is left goes with the folder.
            let _ = std::fs::remove_file(path);
        }
        Ok(outcome)
    }
}

impl Driver for CliDriver {
    fn name(&self) -> String {
        self.command.clone()
    }

    fn flags(&self) -> String {
        format!("--cli {}", shell_quote(&self.command))
    }

    fn features(&self) -> BTreeSet<Feature> {
        [Feature::Runner].into()
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        let runs = job.requests().map(|request| self.run_request(job, request).map(Into::into));
        Ok(Observation { runs: runs.collect::<Result<_>>()?, ..Observation::default() })
    }
}
