//! The subcommands. Each gives whether all was as expected, or why it could not do its work.

mod adapter;
mod check;
mod engine;
mod fmt;
mod fuzz;
mod list;
mod report;
mod run;
mod show;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Fuzz(fuzz::Args),
    Report(report::Args),
    List(list::Args),
    Show(show::Args),
    Check(check::Args),
    Fmt(fmt::Args),
    Adapter(adapter::Args),
}

impl Command {
    pub fn run(self) -> Result<bool> {
        match self {
            Command::Run(args) => args.run(),
            Command::Fuzz(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::List(args) => args.run(),
            Command::Show(args) => args.run(),
            Command::Check(args) => args.run(),
            Command::Fmt(args) => args.run(),
            Command::Adapter(args) => args.run(),
        }
    }
}
