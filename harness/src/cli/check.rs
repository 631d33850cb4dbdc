use std::collections::HashSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::engine::{TIMEOUT, oracle, seconds};
use super::terminal::{progress, say};
use crate::author::lint::{self, Finding, Rules, Severity};
use crate::model::Sources;
use crate::pipeline::{Line, Requests};
use crate::support::files;
use crate::support::text::{BAD, WARN, counted, printable};
use anyhow::{Context, Result, ensure};
use pine_reference::{Profile, json};
use serde::de::IgnoredAny;

/// Look for mistakes in cases, configs and requests
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform check my-cases
  pine-conform check config.json                    with what changes between strict and nullable
  pine-conform check configs --profile nullable --deny-warnings

Exit status: 1 if there is an error.")]
pub struct Args {
    /// Files, or folders of them [default: the embedded cases, with --quiet]
    path: Vec<PathBuf>,
    /// Check for this profile alone, and say nothing of how the other differs
    #[arg(long, value_name = "P")]
    profile: Option<Profile>,
    /// Add the requirements in this file to the specification, replacing any with the same id
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Requests are under this key of log records, as objects or strings. A dot goes one level down
    #[arg(long, value_name = "KEY")]
    request_key: Option<String>,
    /// An operator type of your own that would be taken for a misspelt built-in one. May be repeated
    #[arg(long, value_name = "TYPE")]
    own_type: Vec<String>,
    /// Count warnings, but list only errors
    #[arg(long, short)]
    quiet: bool,
    /// Fail on a warning too
    #[arg(long, conflicts_with = "quiet")]
    deny_warnings: bool,
    /// How long the reference may take over one question
    #[arg(long, value_name = "SECONDS", default_value = TIMEOUT, value_parser = seconds)]
    timeout: Duration,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let sources = Sources { spec: self.spec.clone(), ..Sources::default() };
        let all = if self.path.is_empty() { embedded() } else { self.read()? };
        let count = all.len();
        ensure!(count > 0, "there is no .json file to check");
        let (captures, files): (Vec<_>, Vec<_>) = all.into_iter().partition(|file| self.is_capture(file));
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        // Many embedded cases break a rule on purpose, and their reader cannot change them.
        let quiet = self.quiet || self.path.is_empty() && !self.deny_warnings;

        let bar = progress(None);
        let (spec, oracle) = (&sources.load_spec()?, &oracle(self.timeout, &bar));
        let checked = lint::check(&files, &Rules { spec, only: self.profile, oracle, own_types: &self.own_type }, jobs);
        bar.finish_and_clear();

        let (mut errors, mut warnings) = (0, 0);
        let mut checked = Vec::from_iter(files.into_iter().map(|(name, _)| name).zip(checked?));
        for (name, text) in captures {
            let requests =
                Requests::new(&name, Box::new(Cursor::new(text.unwrap_or_default())), self.request_key.as_deref());
            checked.push((name, check_requests(requests)?));
        }
        for (name, findings) in &checked {
            for finding in findings {
                let (count, style, label) = match finding.severity {
                    Severity::Error => (&mut errors, BAD, "error"),
                    Severity::Warning => (&mut warnings, WARN, "warning"),
                };
                *count += 1;
                if finding.severity == Severity::Error || !quiet {
                    say(format!("{}: {style}{label}:{style:#} {}", printable(name), printable(&finding.message)));
                }
            }
        }
        let [files, found, warned] =
            [(count, "file"), (errors, "error"), (warnings, "warning")].map(|(count, noun)| counted(count, noun));
        say(format!("Checked {files}: {found}, {warned}{}.", if quiet && warnings > 0 { " (not listed)" } else { "" }));
        Ok(errors == 0 && !(self.deny_warnings && warnings > 0))
    }

    fn read(&self) -> Result<Vec<lint::File>> {
        let mut paths = Vec::new();
        for root in &self.path {
            let is_folder =
                root != Path::new("-") && root.metadata().with_context(|| root.display().to_string())?.is_dir();
            paths.extend(if is_folder { files::json_files(root)? } else { vec![root.clone()] });
        }
        // A file that is named twice is no duplicate of itself.
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
        Ok(paths.iter().map(|path| (path.display().to_string(), files::read_unnamed(path))).collect())
    }

    /// Whether a file can only be requests. Every case and config has a `pipeline_config`, even one that is broken JSON.
    fn is_capture(&self, (_, text): &lint::File) -> bool {
        let Ok(text) = text else { return false };
        let is_one_object = text.trim_start().starts_with('{') && json::parse::<IgnoredAny>(text).is_ok();
        !text.contains("\"pipeline_config\"") && (self.request_key.is_some() || !is_one_object)
    }
}

/// A warning is given once, with the first line that has it.
fn check_requests(requests: Requests) -> Result<Vec<Finding>> {
    let (mut findings, mut warned, mut is_empty) = (Vec::new(), HashSet::new(), true);
    for line in requests {
        let Line { number, text } = line?;
        is_empty = false;
        for mut finding in text.map_or_else(|cause| vec![Finding::error(cause)], |text| lint::check_request(&text)) {
            if finding.severity == Severity::Error || warned.insert(finding.message.clone()) {
                finding.message = format!("line {number}: {}", finding.message);
                findings.push(finding);
            }
        }
    }
    Ok(if is_empty { vec![Finding::error("there is no case, config or request in it")] } else { findings })
}

fn embedded() -> Vec<lint::File> {
    let mut cases = pine_spec_cases::cases();
    cases.retain(|(path, _)| path.extension().is_some_and(|extension| extension == "json"));
    cases.sort();
    cases.into_iter().map(|(path, bytes)| (path.display().to_string(), json::decode(bytes.to_vec()))).collect()
}
