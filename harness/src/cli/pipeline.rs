//! The flags that name a team's own pipeline, and what `verify` and `fuzz` say of one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use pine_reference::Error;
use pine_reference::error::RegistryError;
use serde_json::{Map, Value};

use super::terminal::{note, say};
use crate::author::lint;
use crate::engine::{Target, check_spelling};
use crate::fuzz::Reach;
use crate::judge::Oracle;
use crate::model::{Feature, Redis, needs};
use crate::pipeline::{Line, Pipeline, Requests, describe_stand_in};
use crate::support::files;
use crate::support::text::{BAD, BOLD, WARN, counted, printable};

/// How many of the first requests are samples, from which the values of fields are learnt.
const SAMPLES: usize = 100;

#[derive(clap::Args)]
#[command(next_help_heading = "Your own pipeline")]
pub struct PipelineArgs {
    /// A Pineapple config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Requests: one, JSON Lines, an array or one after another. It may be gzipped, and - is stdin [default: made up]
    #[arg(long, value_name = "FILE", requires = "config")]
    request: Option<PathBuf>,
    /// Each is under this key of a log record, as an object or a string. A dot goes one level down
    #[arg(long, value_name = "KEY", requires = "request")]
    request_key: Option<String>,
    /// Resources, by name
    #[arg(long, value_name = "FILE", requires = "config")]
    static_resources: Option<PathBuf>,
    /// With --real-operators: what the test's own Redis holds at the start, as a case's `redis`
    #[arg(long, value_name = "FILE", requires_all = ["real_operators", "config"])]
    redis: Option<PathBuf>,
    /// What stand-ins write: an object with a list of values for each field [default: guesses]
    #[arg(long, value_name = "FILE", requires = "config")]
    stand_in_values: Option<PathBuf>,
    /// How many rows the stand-in for a Recall brings
    #[arg(long, value_name = "N", default_value_t = 100, requires = "config")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=100_000))]
    recall_rows: u32,
}

/// A pipeline whose files have been opened.
pub struct Opened {
    pipeline: Pipeline,
    /// The config's file and its text.
    config: PathBuf,
    text: String,
    given: Map<String, Value>,
    /// The file of requests, and its first lines. Without a file, those are made up once the engines are known.
    pub path: PathBuf,
    first: Vec<Line>,
    rest: Option<Requests>,
}

impl PipelineArgs {
    /// `None` without `--config`.
    pub fn open(&self, real_operators: bool) -> Result<Option<Opened>> {
        let Some(config) = &self.config else { return Ok(None) };
        let surroundings = surroundings(self.static_resources.as_deref(), self.redis.as_deref())?;
        let given = self.stand_in_values.as_deref().map(files::load).transpose()?.unwrap_or_default();
        let text = files::read(config)?;
        check_spelling(&text).with_context(|| config.display().to_string())?;
        let pipeline = Pipeline::new(&text, surroundings, real_operators, self.recall_rows as usize);
        let pipeline = pipeline.with_context(|| config.display().to_string())?;

        let (config, path) = (config.clone(), "made-up requests".into());
        let made_up = Opened { pipeline, config, text, given, path, first: Vec::new(), rest: None };
        let Some(path) = &self.request else { return Ok(Some(made_up)) };
        let mut rest = Requests::open(path, self.request_key.as_deref())?;
        let first = rest.first(SAMPLES)?;
        match &first[..] {
            [] => bail!("{}: there is no request in it", path.display()),
            [Line { number, text: Err(cause) }, ..] if first.iter().all(|line| line.text.is_err()) => {
                bail!("{}: line {number}: {cause}", path.display())
            }
            _ => Ok(Some(Opened { path: path.clone(), first, rest: Some(rest), ..made_up })),
        }
    }
}

/// The files of `--static-resources` and `--redis`, as the keys of a case.
pub fn surroundings(resources: Option<&Path>, redis: Option<&Path>) -> Result<Map<String, Value>> {
    let mut surroundings = Map::new();
    if let Some(path) = resources {
        surroundings.insert("resources".to_owned(), files::load::<Map<_, _>>(path)?.into());
    }
    if let Some(path) = redis {
        surroundings.insert("redis".to_owned(), serde_json::to_value(files::load::<Redis>(path)?)?);
    }
    Ok(surroundings)
}

impl Opened {
    pub fn in_words(&self) -> String {
        format!("{} on {}", self.config.display(), self.path.display())
    }

    /// Settles what stand-ins write, and says how each operator is judged. Gives the samples.
    pub fn prepare(&mut self, targets: &[Target], timeout: Duration) -> Result<Vec<Value>> {
        for target in targets {
            match lint::refusal(&self.text, target.identity.profile, timeout) {
                Some(Error::Registry { cause: RegistryError::UnknownParam { .. }, .. }) if self.pipeline.is_real => {}
                Some(refusal) => bail!("{}: it does not load: {refusal}", self.config.display()),
                None => {}
            }
        }
        for warning in lint::race_warnings(&self.text, timeout) {
            note(format!("{WARN}warning:{WARN:#} {}", printable(&warning)));
        }
        let oracle = Oracle::for_engine(&targets[0].identity, timeout);
        if self.rest.is_none() {
            let requests = self.pipeline.made_up_requests(&self.given, &oracle)?;
            let first = &requests[0];
            let (common, row) = (&first["common"], &first["items"][0]);
            let rows = if row.is_null() { "no rows".to_owned() } else { format!("rows such as {row}") };
            say(printable(&format!("With no --request, requests are made up. The first has {common}, and {rows}")));
            self.first.extend(requests.iter().zip(1..).map(|(one, number)| Line { number, text: Ok(one.to_string()) }));
        }
        let texts = self.first.iter().filter_map(|line| line.text.as_ref().ok());
        let samples: Vec<Value> = texts.filter_map(|text| serde_json::from_str(text).ok()).collect();
        let sample = samples.first().ok_or_else(|| anyhow!("{}: there is no request in it", self.path.display()))?;
        for warning in lint::ignored_in_request(&serde_json::from_value(sample.clone())?) {
            note(format!("{WARN}warning:{WARN:#} {}", printable(&warning)));
        }
        let pipeline = &mut self.pipeline;
        pipeline.choose_values(&samples, &self.given, &oracle)?;

        let inputs = pipeline.inputs(&pipeline.values, 0, sample);
        let mut needed = needs::implied(&serde_json::from_value(inputs.clone())?, None, None);
        // Trying an engine shows whether it has static resources, and says nothing of a team's own types.
        needed.remove(&Feature::ResourceConfig);
        for Target { driver, identity } in targets {
            let has_static = |resources: &Map<_, Value>| resources.values().any(|one| one["type"] == "static");
            let is_server = identity.features.contains(&Feature::Server);
            let wants_static = inputs["config"]["resource_config"].as_object().is_some_and(has_static);
            if is_server && wants_static && !identity.features.contains(&Feature::ResourceConfig) {
                bail!("{}: the server would not start, since it has no resource type \"static\"", driver.name());
            }
            identity.lacks(&needed).map_or(Ok(()), |reason| Err(anyhow!("{}: {reason}", driver.name())))?;
        }
        say(judging_in_words(pipeline).join("\n"));
        Ok(samples)
    }

    pub fn for_campaign(mut self, targets: &[Target], timeout: Duration) -> Result<(Pipeline, Vec<Value>)> {
        for Line { number, text } in &self.first {
            if let Err(cause) = text {
                let fault = printable(&format!("{}: line {number} is left out: {cause}", self.path.display()));
                note(format!("{WARN}warning:{WARN:#} {fault}"));
            }
        }
        let samples = self.prepare(targets, timeout)?;
        Ok((self.pipeline, samples))
    }

    pub fn into_lines(self) -> (Pipeline, impl Iterator<Item = Result<Line>> + Send + use<>) {
        (self.pipeline, self.first.into_iter().map(Ok).chain(self.rest.into_iter().flatten()))
    }
}

fn judging_in_words(pipeline: &Pipeline) -> Vec<String> {
    let (all, replaced) = (pipeline.operators().count(), pipeline.replaced());
    let own = all - pipeline.foreign.len();
    let mut lines = vec![format!("\n{BOLD}{}{BOLD:#}, of which the reference runs {own}", counted(all, "operator"))];
    for operator in &pipeline.foreign {
        let (name, mut how) = (&operator.name, "runs in the engine, and what it writes is taken on trust".to_owned());
        if replaced.iter().any(|other| other.name == *name) {
            how = format!("does not run; {} stands in", describe_stand_in(operator.kind));
        }
        lines.push(printable(&format!("  {name} ({}) {how}", operator.type_name)));
    }
    let guesses =
        pipeline.values.guessed.iter().map(|field| format!("{} = {}", field.name, pipeline.values.of[field][0]));
    let guesses = Vec::from_iter(guesses).join(", ");
    if !guesses.is_empty() {
        lines
            .push(printable(&format!("Stand-ins write guesses, which --stand-in-values replaces, such as: {guesses}")));
    }
    lines
}

pub fn reach_in_words(reach: &Reach) -> Vec<String> {
    let mut lines = Vec::new();
    if reach.operators.values().all(|rounds| rounds.ran + rounds.skipped == 0) {
        lines.push("\nNo trace shows which operators ran. An adapter gives one.".to_owned());
    } else {
        let unreached = Vec::from_iter(reach.operators.iter().filter(|(_, rounds)| rounds.ran == 0));
        let all = reach.operators.len();
        lines.push(format!("\n{BOLD}Operators that ran:{BOLD:#} {} of {all}", all - unreached.len()));
        lines.extend(unreached.iter().map(|(name, _)| format!("  {BAD}never:{BAD:#} {}", printable(name))));
        lines.extend((!reach.branches.is_empty()).then(|| format!("{BOLD}Rounds by branch{BOLD:#}")));
        for (guard, rounds) in &reach.branches {
            lines.push(printable(&format!("  {guard:45}{:>7} taken{:>7} not taken", rounds.ran, rounds.skipped)));
        }
    }
    lines.push(format!("{BOLD}A request stops when{BOLD:#}"));
    lines.extend(reach.stops.iter().map(|(what, error)| printable(&format!("  {what}: {error}"))));
    lines.extend(reach.stops.is_empty().then(|| "  no missing or nil field was seen to stop one".to_owned()));
    lines
}
