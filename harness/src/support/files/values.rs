//! The JSON values of a stream, one at a time: JSON Lines, values laid out over many lines, or the elements of an array.

use std::io::{self, Read};

use pine_reference::json::{self, JsonError};
use serde::de::IgnoredAny;

/// The least that is read at a time.
const CHUNK: usize = 64 << 10;

pub struct Values {
    source: Box<dyn Read + Send>,
    /// The most bytes in one value, and so about the most that is held.
    limit: usize,
    /// What is not yet taken starts at `start`.
    buffer: Vec<u8>,
    start: usize,
    is_all_read: bool,
    /// Where `start` is: its line from 1, and the bytes before it on that line.
    line: u64,
    column: usize,
    layout: Layout,
    /// A value that was cut short has run on to this line. Until then each line stands alone, so that a file of such
    /// lines is not read again for each of them.
    overrun_to: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// A `[` here opens an array of values.
    Unknown,
    Array,
    /// One value after another.
    Sequence,
}

/// A value as it was spelt, or why some text is none.
pub struct Found {
    pub line: u64,
    pub column: usize,
    pub is_in_array: bool,
    /// The place in an error is counted from the start of the value.
    pub text: Result<String, String>,
}

impl Values {
    pub fn new(source: Box<dyn Read + Send>, limit: usize) -> Self {
        let (buffer, layout) = (Vec::new(), Layout::Unknown);
        Self { source, limit, buffer, start: 0, is_all_read: false, line: 1, column: 0, layout, overrun_to: 0 }
    }

    /// After broken JSON, it goes on at the next line that is no part of the broken value.
    pub fn next_value(&mut self) -> io::Result<Option<Found>> {
        let has_more = self.skip_separators()?;
        let (line, column, is_in_array) = (self.line, self.column, self.layout == Layout::Array);
        if !has_more {
            self.layout = Layout::Sequence;
            let text = Err("the file ends before its array does".to_owned());
            return Ok(is_in_array.then_some(Found { line, column, is_in_array: false, text }));
        }
        let text = match self.measure()? {
            Ok(length) => String::from_utf8(self.take(length).to_vec()).map_err(|_| NOT_UTF8.to_owned()),
            Err(cause) => {
                self.layout = Layout::Sequence;
                self.skip_broken_value()?;
                Err(cause)
            }
        };
        if !is_in_array {
            self.layout = Layout::Sequence;
        }
        Ok(Some(Found { line, column, is_in_array, text }))
    }

    /// Gives whether a value follows.
    fn skip_separators(&mut self) -> io::Result<bool> {
        loop {
            let may_open_array = self.layout == Layout::Unknown;
            match *self.peek()? {
                [] => return Ok(false),
                [b' ' | b'\t' | b'\r' | b'\n' | b',', ..] => {}
                // Files that were joined each bring their byte order mark.
                [0xEF, 0xBB, 0xBF, ..] => _ = self.take(2),
                [b'[', ..] if may_open_array => self.layout = Layout::Array,
                [b']', ..] => self.layout = Layout::Unknown,
                _ => return Ok(true),
            }
            self.take(1);
        }
    }

    /// The length of the value that comes next, or why it is broken.
    fn measure(&mut self) -> io::Result<Result<usize, String>> {
        loop {
            let mut window = &self.buffer[self.start..];
            let line_end = if self.line < self.overrun_to { window.iter().position(|&b| b == b'\n') } else { None };
            let is_final = self.is_all_read || line_end.is_some();
            window = &window[..line_end.unwrap_or(window.len())];
            // Half a number would read as a mistake, and not as the end of what has been read so far.
            while let [rest @ .., b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'] = window
                && !is_final
            {
                window = rest;
            }
            let mut values = serde_json::Deserializer::from_slice(window).into_iter::<IgnoredAny>();
            match values.next() {
                Some(Ok(_)) if values.byte_offset() <= self.limit => return Ok(Ok(values.byte_offset())),
                Some(Err(error)) if is_final || !error.is_eof() => {
                    let cause = explain(window, &error);
                    self.overrun_to = self.overrun_to.max(self.line + error.line() as u64 - 1);
                    return Ok(Err(cause));
                }
                _ if self.buffer.len() - self.start > self.limit => {
                    self.overrun_to = self.line + window.iter().filter(|&&byte| byte == b'\n').count() as u64;
                    return Ok(Err(format!("it is over the limit of {} MiB", self.limit >> 20)));
                }
                _ => self.read_more()?,
            }
        }
    }

    /// Passes over the rest of this line, and the lines after it that are indented further or close a bracket. After a
    /// brace on a line of its own, that is also every line that opens none.
    fn skip_broken_value(&mut self) -> io::Result<()> {
        let indent = self.column;
        let has_many_lines = matches!(self.peek()?, [b'{', b'\r' | b'\n', ..]);
        loop {
            self.skip_line()?;
            while let [b' ' | b'\t' | b'\r' | b'\n', ..] = self.peek()? {
                self.take(1);
            }
            let Some(&first) = self.peek()?.first() else { return Ok(()) };
            let is_part = self.column > indent || first == b'}' || first == b']' || has_many_lines && first != b'{';
            if !is_part {
                return Ok(());
            }
        }
    }

    /// Passes over the rest of this line.
    pub fn skip_line(&mut self) -> io::Result<()> {
        loop {
            match self.peek()?.iter().take_while(|&&byte| byte != b'\n').count() {
                0 => return Ok(()),
                length => _ = self.take(length),
            }
        }
    }

    /// What has been read and not taken: enough for a byte order mark, unless the stream ends first.
    fn peek(&mut self) -> io::Result<&[u8]> {
        if self.buffer.len() - self.start < 3 && !self.is_all_read {
            self.read_more()?;
        }
        Ok(&self.buffer[self.start..])
    }

    fn take(&mut self, length: usize) -> &[u8] {
        let taken = &self.buffer[self.start..][..length];
        for &byte in taken {
            (self.line, self.column) = if byte == b'\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
        }
        self.start += length;
        taken
    }

    /// Doubles what is held, so that a long value is measured only a few times.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let wanted = self.buffer.len().min(self.limit.saturating_sub(self.buffer.len())).max(CHUNK);
        self.is_all_read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
        Ok(())
    }
}

const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

/// What is wrong with the value that starts this text.
fn explain(text: &[u8], error: &serde_json::Error) -> String {
    let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n').take(error.line()));
    let text = &text[..lines.iter().map(|line| line.len()).sum()];
    if str::from_utf8(text).is_err_and(|error| error.error_len().is_some()) {
        NOT_UTF8.to_owned()
    } else if matches!(lines[..], [_, [b'{', ..]]) && error.column() <= 1 {
        "the line ends before its JSON does".to_owned()
    } else {
        // To build the value gives better words than to skip it, but takes memory.

        match json::parse_value(&String::from_utf8_lossy(text), 64 << 20) {
            Err(JsonError::Malformed(cause)) => cause,
            _ => error.to_string(),
        }
    }
}
