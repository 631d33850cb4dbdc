//! Printing, and progress bars.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

static UNWRITTEN: OnceLock<std::io::Error> = OnceLock::new();

/// Prints a line on stdout, in colour only where that is wanted. If it cannot, the command goes on, so that its files
/// are still written, and fails at its end. A reader that has gone away is no error.
pub fn say(line: impl std::fmt::Display) {
    match writeln!(anstream::stdout().lock(), "{}", inert(&line.to_string())) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => _ = UNWRITTEN.set(error),
        _ => {}
    }
}

/// GitHub Actions takes a line that starts with `::` for a command, and a user's text can start a line.
fn inert(text: &str) -> String {
    let is_command = |line: &str| anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
    let line = |line: &str| if is_command(line) { format!("| {line}") } else { line.to_owned() };
    text.split_inclusive('\n').map(line).collect()
}

/// Fails if something that was said has been lost.
pub(super) fn check_stdout() -> anyhow::Result<()> {
    UNWRITTEN.get().map_or(Ok(()), |error| Err(anyhow::anyhow!("cannot write to stdout: {error}")))
}

/// As [`say`], on stderr.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr().lock(), "{}", inert(&line.to_string()));
}

/// A bar on stderr, or a spinner if there is no `length`. It shows only on a terminal.
pub fn progress(length: Option<u64>) -> ProgressBar {
    let template =
        if length.is_some() { "{bar:30} {pos}/{len} {elapsed} {wide_msg}" } else { "{spinner} {elapsed} {wide_msg}" };
    let bar = length.map_or_else(ProgressBar::new_spinner, ProgressBar::new);
    let bar = bar.with_style(ProgressStyle::with_template(template).expect("a valid template"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
