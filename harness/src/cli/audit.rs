use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use super::engine::{Engines, supervise};
use super::judging::{Done, Reporting, pin_all};
use super::pipeline::surroundings;
use super::terminal::{progress, say};
use crate::audit::{Audit, Law, Team, table};
use crate::author::lint;
use crate::engine::check_spelling;
use crate::judge::{Baseline, Course, Record, Subject};
use crate::model::Spec;
use crate::pipeline::Requests;
use crate::report::text;
use crate::support::files::{self, Kind};
use crate::support::text::{counted, digest, printable, shell_quote};

/// How many of the first requests are used.
const SAMPLES: usize = 20;

/// Hold your own operators and Lua scripts to the laws of an operator. They really run, and reach what they name
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform audit --config config.json --adapter ./my-adapter
  pine-conform audit --config config.json --request captured.jsonl --adapter ./my-adapter --out findings
  pine-conform audit --config config.json --adapter ./my-adapter --operator rank --law shards")]
pub struct Args {
    /// A Pineapple config
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Requests, in any form that `verify` takes. The first 20 are used [default: made from the declared fields]
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    /// Each is under this key of a log record, as an object or a string. A dot goes one level down
    #[arg(long, value_name = "KEY", requires = "request")]
    request_key: Option<String>,
    /// Resources, by name
    #[arg(long, value_name = "FILE")]
    static_resources: Option<PathBuf>,
    /// What the audit's own Redis holds at the start of each run, as a case's `redis`
    #[arg(long, value_name = "FILE")]
    redis: Option<PathBuf>,
    /// Only the operator of this name. May be repeated [default: those of your own types, and Lua scripts]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    operator: Vec<String>,
    /// The built-in operators too
    #[arg(long, conflicts_with = "operator")]
    built_in: bool,
    /// Only this law: state, reentrant, shards, reads, writes, mutation, survives, storage or close. May be repeated
    #[arg(long, value_name = "LAW")]
    law: Vec<Law>,
    /// An engine's known failures. May be repeated
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Write the runs of each failure to this folder, with their configs and requests
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub fn run(mut self) -> Result<bool> {
        let command = self.command();
        self.engines.driving.allowing.real_operators = true;
        self.reporting.judge("audit", || self.audit(command))
    }

    fn audit(&self, command: String) -> Result<Done> {
        let (driving, in_config) = (&self.engines.driving, || self.config.display().to_string());
        let baselines = self.baseline.iter().map(|path| Baseline::load(path)).collect::<Result<Vec<_>>>()?;
        let (text, samples) = (files::read(&self.config)?, self.samples()?);
        check_spelling(&text).with_context(in_config)?;
        let on = self.request.as_ref().map_or("made-up data".to_owned(), |path| {
            format!("{} of {}", counted(samples.len(), "request"), path.display())
        });
        let surroundings = surroundings(self.static_resources.as_deref(), self.redis.as_deref())?;
        let team = Team::new(&text, &surroundings, samples).with_context(in_config)?;
        let chosen = self.chosen(&team).with_context(in_config)?;
        let laws = Vec::from_iter(Law::all().into_iter().filter(|law| self.law.is_empty() || self.law.contains(law)));
        self.out.iter().try_for_each(|folder| files::prepare_folder(folder))?;

        let _descendants = supervise()?;
        let mut targets = self.engines.targets(None)?;
        pin_all(&mut targets, &baselines, driving.profile)?;
        if let Some(refusal) =
            targets.iter().find_map(|target| lint::refusal(&text, target.identity.profile, driving.timeout))
        {
            bail!("{}: it does not load: {refusal}", in_config());
        }
        let only = format!(
            "{} of {} of {}, on {on}",
            counted(laws.len(), "law"),
            counted(chosen.len(), "operator"),
            in_config()
        );
        say(printable(&only));
        let (subjects, bar) = (
            Subject::all(&targets, &baselines, driving.timeout)?,
            progress(Some((chosen.len() * targets.len()) as u64)),
        );
        let audit = Audit::new(&team, &chosen, &laws, &subjects, command)?;
        for (position, guesses) in
            chosen.iter().map(|&at| (at, audit.guesses(at))).filter(|(_, guesses)| !guesses.is_empty())
        {
            let line = format!("guessed for {}: {}", team.operators[position].name, guesses.join(", "));
            bar.suspend(|| say(printable(&line)));
        }

        let course = Course { command: "audit", subjects: &subjects, judge: &audit, jobs: driving.jobs() };
        let items = chosen.iter().flat_map(|&position| (0..subjects.len()).map(move |engine| (position, engine)));
        let mut ledger = course.run(&audit, Vec::from_iter(items).into_iter(), |_, records, _| {
            bar.inc(1);
            let mut new = records.iter().filter(|record| record.is_new());
            self.out.as_ref().map_or(Ok(()), |folder| new.try_for_each(|record| save(folder, record, &subjects)))
        });
        bar.finish_and_clear();

        let spec = Spec::parse(pine_spec_cases::SPEC).map_err(|cause| anyhow!(cause))?;
        for report in &mut ledger.reports {
            say(text::failures(report, &spec) + &table(report));
        }
        Ok(Done { spec, ..Done::new(ledger, only.clone(), &only) })
    }

    fn samples(&self) -> Result<Vec<Value>> {
        let (Some(path), mut samples) = (&self.request, Vec::new()) else { return Ok(Vec::new()) };
        for line in Requests::open(path, self.request_key.as_deref())?.first(SAMPLES)? {
            let sample = line.text.and_then(|text| serde_json::from_str(&text).map_err(|cause| cause.to_string()));
            samples.push(sample.map_err(|cause| anyhow!("{}: line {}: {cause}", path.display(), line.number))?);
        }
        if samples.is_empty() {
            bail!("{}: there is no request in it", path.display());
        }
        Ok(samples)
    }

    /// Positions in the pipeline.
    fn chosen(&self, team: &Team) -> Result<Vec<usize>> {
        let names = || team.operators.iter().map(|operator| operator.name.as_str());
        if let Some(name) = self.operator.iter().find(|name| names().all(|other| other != *name)) {
            let like = files::closest(name, names()).map_or(String::new(), |like| format!("; did you mean {like:?}?"));
            bail!("its pipeline has no operator {name:?}{like}");
        }
        let is_chosen = |position: &usize| match &team.operators[*position] {
            operator if self.operator.is_empty() => self.built_in || operator.is_own(),
            operator => self.operator.contains(&operator.name),
        };
        let chosen = Vec::from_iter((0..team.operators.len()).filter(is_chosen));
        if chosen.is_empty() {
            bail!("it has no operator of your own, and no Lua script; --built-in audits the others");
        }
        Ok(chosen)
    }

    /// The command, with the flags that decide what a check sees.
    fn command(&self) -> String {
        let files = [
            ("config", Some(&self.config)),
            ("request", self.request.as_ref()),
            ("static-resources", self.static_resources.as_ref()),
            ("redis", self.redis.as_ref()),
        ];
        let mut words = vec!["pine-conform audit".to_owned()];
        words.extend(
            files
                .iter()
                .filter_map(|(flag, path)| Some(format!("--{flag} {}", shell_quote(&(*path)?.to_string_lossy())))),
        );
        words.extend(self.request_key.iter().map(|key| format!("--request-key {}", shell_quote(key))));
        words.extend(self.engines.driving.timeout_flag().into_iter().chain(self.engines.driving.allowing.flags()));
        words.join(" ")
    }
}

/// The digest keeps apart two engines, and two names that differ only in what a file's name cannot have.
fn save(folder: &Path, record: &Record, subjects: &[Subject]) -> Result<()> {
    let (trial, mismatch) = (&record.trial, record.mismatch().expect("a new failure is wrong"));
    let driver = subjects[trial.engine].driver;
    let stem = String::from_iter(trial.name.chars().take(120).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }));
    let path = folder.join(format!("{stem}-{:06x}.json", digest(&(driver.flags() + &trial.name)) >> 40));
    let file =
        json!({"case": trial.name, "engine": driver.name(), "fails": mismatch.summary(), "runs": mismatch.actual});
    files::write(&path, Kind::Other, &format!("{file:#}\n"))
}
