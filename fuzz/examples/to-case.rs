//! Turns an input of the `pipeline` target into a case file.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use pine_conform::support::files;
use pine_conform::support::text::printable;

/// Turns an input of the pipeline fuzz target into a case file
#[derive(Parser)]
#[command(after_help = "\
Example:
  cargo run -p pine-fuzz --example to-case -- fuzz/artifacts/pipeline/crash-1f0c found.json")]
struct Arguments {
    /// A file that libFuzzer saved
    input: PathBuf,
    /// The case file to make; it must not exist
    case: PathBuf,
}

fn convert(Arguments { input, case }: Arguments) -> Result<()> {
    ensure!(!case.is_file(), "{} exists already", case.display());
    let bytes = std::fs::read(&input).with_context(|| format!("cannot read {}", input.display()))?;
    files::write(&case, files::Kind::Case, &pine_fuzz::pipeline::to_case_file(&bytes))
}

fn main() -> ExitCode {
    let Err(error) = convert(Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {}", printable(&format!("{error:#}")));
    ExitCode::from(2)
}
