//! The flags that choose cases, which several commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValue;
use clap::{ArgMatches, Command, FromArgMatches};

use super::terminal::note;
use crate::model::{Level, Sources, Suite, canonical};
use crate::support::text::{WARN, printable};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases")]
#[group(id = "Sources")]
struct Flags {
    /// Use the cases in this folder, or this one file, in place of the embedded ones
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// Lay the cases in this folder over the others, replacing any with the same id. May be repeated
    #[arg(long, value_name = "DIR")]
    extra: Vec<PathBuf>,
    /// Add the requirements in this file to the specification, replacing any with the same id
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

/// Loads the cases, and warns of each check that a user's file has switched off. Every command loads them this way.
pub(super) fn load_suite(sources: &Sources) -> Result<Suite> {
    let suite = Suite::load(sources)?;
    let mut shadows = Vec::from_iter(suite.shadows.iter().cloned());
    if !shadows.is_empty() {
        // `export` writes out the cases of recipes too.
        let mut shipped = Suite::embedded()?;
        let recipes = Vec::from_iter(shadows.iter().filter(|id| shipped.portions.contains_key(*id)).cloned());
        if !recipes.is_empty() {
            expand_for_reading(&mut shipped, &recipes)?;
            shadows.retain(|id| !recipes.contains(id) || !suite.cases[id].is_same_as(&shipped.cases[id].source));
        }
    }
    for case in suite.cases.values() {
        let Some(path) = &case.path else { continue };
        let mut warnings = case.unknown_names();
        if shadows.contains(&case.id) {
            warnings.push(format!("this replaces the case {}; rename it, or say why in its \"departs\"", case.id));
        }
        for warning in warnings {
            note(format!("{WARN}warning:{WARN:#} {}", printable(&format!("{}: {warning}", path.display()))));
        }
    }
    Ok(suite)
}

/// Expands the recipes' cases that the filters pick, lays them out as files are, and gives their ids.
pub(super) fn expand_for_reading(suite: &mut Suite, filters: &[String]) -> Result<Vec<String>> {
    let mut ids = suite.pick(filters)?;
    ids.retain(|id| !suite.cases.contains_key(id));
    suite.expand(&ids, std::thread::available_parallelism().map_or(1, usize::from))?;
    for case in suite.cases.values_mut().filter(|case| ids.contains(&case.id)) {
        // A team that reads the cases without the harness has only `needs` to go by.
        let with_needs = format!("{{\"needs\": {}, {}", serde_json::to_string(&case.needs)?, &case.source[1..]);
        case.source = canonical(&with_needs).map_err(anyhow::Error::msg)?;
    }
    Ok(ids)
}

impl clap::Args for Sources {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}

impl FromArgMatches for Sources {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Flags { cases, extra, spec } = Flags::from_arg_matches(matches)?;
        Ok(Self { cases, extra, spec })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|sources| *self = sources)
    }
}

impl clap::ValueEnum for Level {
    fn value_variants<'a>() -> &'a [Self] {
        &Level::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}
