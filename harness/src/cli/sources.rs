//! The flags that choose cases, which several commands share.

use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{ArgMatches, Command, FromArgMatches};

use crate::model::{Level, Sources};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases")]
struct Flags {
    /// Use the cases in this folder, or this one file, in place of the embedded ones
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// Lay the cases in this folder over the others, replacing any with the same id
    #[arg(long, value_name = "DIR")]
    extra: Vec<PathBuf>,
    /// Take requirements from this file, in place of the embedded SPEC.md
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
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
