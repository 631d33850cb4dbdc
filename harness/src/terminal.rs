//! Colour, progress, and showing text that came from elsewhere.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();

/// Text from a case or an engine, on one line, with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// As [`printable`], keeping line breaks and indentation.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")
}

pub fn coloured_diff(diff: &str) -> String {
    let coloured = |line: &str| {
        let style = match line.chars().next() {
            Some('-') => GOOD,
            Some('+') => BAD,
            Some('@') => DIM,
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    diff.lines().map(coloured).collect()
}

/// Prints a line on stdout, in colour only where that is wanted. A reader that has gone away is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stdout().lock(), "{line}");
}

/// As [`say`], on stderr.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

/// A bar on stderr, or a spinner if there is no `length`. It shows only on a terminal.
pub fn progress(length: Option<u64>) -> ProgressBar {
    let template =
        if length.is_some() { "{bar:30} {pos}/{len} {elapsed} {wide_msg}" } else { "{spinner} {elapsed} {wide_msg}" };
    let bar = length.map_or_else(ProgressBar::new_spinner, ProgressBar::new);
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
}
