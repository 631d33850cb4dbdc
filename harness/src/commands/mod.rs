//! The subcommands. Each gives whether all was as expected, or why it could not do its work.

mod adapter;
mod bless;
mod check;
mod completions;
mod engine;
mod export;
mod fmt;
mod fuzz;
mod import;
mod list;
mod new;
mod report;
mod run;
mod show;

use std::ffi::OsString;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Fuzz(fuzz::Args),
    Report(report::Args),
    List(list::Args),
    Show(show::Args),
    New(new::Args),
    Bless(bless::Args),
    Import(import::Args),
    Check(check::Args),
    Fmt(fmt::Args),
    Export(export::Args),
    Adapter(adapter::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<bool> {
        match self {
            Command::Run(args) => args.run(),
            Command::Fuzz(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::List(args) => args.run(),
            Command::Show(args) => args.run(),
            Command::New(args) => args.run(),
            Command::Bless(args) => args.run(),
            Command::Import(args) => args.run(),
            Command::Check(args) => args.run(),
            Command::Fmt(args) => args.run(),
            Command::Export(args) => args.run(),
            Command::Adapter(args) => args.run(),
            Command::Completions(args) => args.run(),
        }
    }
}

/// The command line. `new` takes the runner's flags with one dash too, which clap would read as runs of short flags.
pub fn arguments() -> impl Iterator<Item = OsString> {
    let is_new = std::env::args_os().nth(1).is_some_and(|command| command == "new");
    std::env::args_os().map(move |argument| match argument.to_str().map(|text| text.split('=').next()) {
        Some(Some("-config" | "-request" | "-static-resources")) if is_new => format!("-{}", argument.display()).into(),
        _ => argument,
    })
}
