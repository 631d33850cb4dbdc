//! The command line. Each command has a file under `commands`.

mod commands;

use std::process::ExitCode;

use clap::Parser;
use pine_conform::terminal::{BAD, note, printable_lines};

/// Holds Pineapple engines to their specification
#[derive(Parser)]
#[command(name = "pine-conform", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
Examples:
  pine-conform run --cli ./pineapple-run                      validate an engine
  pine-conform show input/nil-sort-key                        read a case
  pine-conform fuzz --adapter ./pine-adapter --out findings   look for new defects

Exit status: 0 when all is as expected, 1 when not, 2 when the command could not do its work.";

fn main() -> ExitCode {
    match Cli::parse_from(commands::arguments()).command.run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            note(format!("{BAD}error:{BAD:#} {}", printable_lines(&format!("{error:#}"))));
            ExitCode::from(2)
        }
    }
}
