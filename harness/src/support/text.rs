//! Showing, quoting and shortening text that came from elsewhere.

use anstyle::{AnsiColor, Style};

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

/// The start and the end of a long text: Java puts the cause of a crash first, and Python last.
pub(crate) fn excerpt(text: &str) -> String {
    const PART: usize = 700;
    let text = text.trim();
    if text.len() <= 2 * PART {
        return text.to_owned();
    }
    format!(
        "{}\n[...]\n{}",
        &text[..text.floor_char_boundary(PART)],
        &text[text.floor_char_boundary(text.len() - PART)..]
    )
}

/// A case's text, cut to a size that can be kept for every case.
pub(crate) fn shortened(source: &str) -> String {
    const SOURCE_BYTES: usize = 16_000;
    match source.len() > SOURCE_BYTES {
        true => format!("{}\n[...]\n", &source[..source.floor_char_boundary(SOURCE_BYTES)]),
        false => source.to_owned(),
    }
}

/// A word as a shell needs it.
pub fn shell_quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}

/// FNV-1a. Baselines and file names keep digests, so this must never change.
pub fn digest(text: &str) -> u64 {
    let hash =
        text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    // The last bytes barely reach the high bits, which are the ones that callers keep.
    (hash ^ (hash >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A count with its noun, as in `1 case` and `2 cases`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
