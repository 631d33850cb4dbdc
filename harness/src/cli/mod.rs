//! The command line. Each command has a file, and gives whether all was as expected, or why it could not do its work.

mod accept;
mod adapter;
mod audit;
mod baseline;
mod bless;
mod check;
mod completions;
mod engine;
mod export;
mod fmt;
mod fuzz;
mod import;
mod judging;
mod list;
mod new;
mod pipeline;
mod report;
mod run;
mod serve;
mod show;
mod soak;
mod sources;
pub(crate) mod terminal;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::support::text::{BAD, printable_lines};

/// Holds Pineapple engines to their specification
#[derive(Parser)]
#[command(name = "pine-conform", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  pine-conform run --cli ./pineapple-run                      validate an engine
  pine-conform show input/nil-sort-key                        read a case
  pine-conform fuzz --adapter ./pine-adapter --out findings   look for new defects
  pine-conform verify --config F --request F --cli CMD        try your own pipeline
  pine-conform audit --config F --adapter CMD                 check your own operators

Exit status: 0 when all that was asked for ran and was judged, and nothing wrong was seen. 1 when something wrong was
seen, even once. 2 for anything else.";

pub fn main() -> ExitCode {
    crate::support::files::start_command();
    let cli = Cli::try_parse_from(arguments()).unwrap_or_else(|error| {
        if error.use_stderr() {
            judging::Reporting::after_a_usage_error(&Vec::from_iter(arguments()));
        }
        error.exit()
    });
    let outcome = cli.command.run();
    match outcome.and_then(|is_as_expected| terminal::check_stdout().map(|()| is_as_expected)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            terminal::note(format!("{BAD}error:{BAD:#} {}", printable_lines(&format!("{error:#}"))));
            ExitCode::from(2)
        }
    }
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Args),
    Verify(verify::Args),
    Audit(audit::Args),
    Fuzz(fuzz::Args),
    Soak(soak::Args),
    Report(report::Args),
    List(list::Args),
    Show(show::Args),
    New(new::Args),
    Bless(bless::Args),
    Accept(accept::Args),
    Import(import::Args),
    Check(check::Args),
    Fmt(fmt::Args),
    Export(export::Args),
    Adapter(adapter::Args),
    Serve(serve::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Result<bool> {
        match self {
            Command::Run(args) => args.run(),
            Command::Verify(args) => args.run(),
            Command::Audit(args) => args.run(),
            Command::Fuzz(args) => args.run(),
            Command::Soak(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::List(args) => args.run(),
            Command::Show(args) => args.run(),
            Command::New(args) => args.run(),
            Command::Bless(args) => args.run(),
            Command::Accept(args) => args.run(),
            Command::Import(args) => args.run(),
            Command::Check(args) => args.run(),
            Command::Fmt(args) => args.run(),
            Command::Export(args) => args.run(),
            Command::Adapter(args) => args.run(),
            Command::Serve(args) => args.run(),
            Command::Completions(args) => args.run(Cli::command()),
        }
    }
}

/// The command line. `new` and `serve` take the flags of Pineapple's own programs with one dash too, which clap would read
/// as runs of short flags.
fn arguments() -> impl Iterator<Item = OsString> {
    let has_them = std::env::args_os().nth(1).is_some_and(|command| command == "new" || command == "serve");
    std::env::args_os().map(move |argument| match argument.to_str().map(|text| text.split('=').next()) {
        Some(Some("-config" | "-request" | "-static-resources" | "-addr")) if has_them => {
            format!("-{}", argument.display()).into()
        }
        _ => argument,
    })
}
