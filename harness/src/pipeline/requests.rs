//! A file of requests: one, laid out in any way, or any number as JSON Lines. It is read a line at a time.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

use anyhow::Result;
use pine_reference::{Value, json, limits};

/// A file is JSON Lines if one of this many first lines is a request by itself.
const FIRST_LINES: usize = 20;

pub(crate) struct Requests<'a> {
    reader: Box<dyn BufRead + Send + 'a>,
    /// Lines that have been read and not yet given out.
    ahead: VecDeque<Line>,
    lines_read: u64,
}

/// A request, or why a line is none.
pub(crate) struct Line {
    /// From 1.
    pub number: u64,
    pub text: Result<String, String>,
}

impl<'a> Requests<'a> {
    pub fn new(source: impl Read + Send + 'a) -> Result<Self> {
        let mut requests = Self { reader: Box::new(BufReader::new(source)), ahead: VecDeque::new(), lines_read: 0 };
        let mut whole = Vec::new();
        while requests.ahead.len() < FIRST_LINES {
            let Some(bytes) = requests.read_line()? else { break };
            whole.extend(&bytes);
            let Some(line) = line(requests.lines_read, bytes) else { continue };
            let is_request = line.text.as_ref().is_ok_and(|text| has_common_or_items(text));
            requests.ahead.push_back(line);
            if is_request {
                return Ok(requests);
            }
        }
        requests.reader.by_ref().take(limits::FILE_BYTES).read_to_end(&mut whole)?;
        (requests.ahead, requests.reader) = (line(1, whole).into_iter().collect(), Box::new(std::io::empty()));
        Ok(requests)
    }

    /// Of a line that is over the limit, only so much is kept as shows that.
    fn read_line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.reader.by_ref().take(limits::FILE_BYTES + 1).read_until(b'\n', &mut bytes)?;
        if bytes.len() as u64 > limits::FILE_BYTES && !bytes.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
        }
        self.lines_read += 1;
        Ok(Some(bytes).filter(|bytes| !bytes.is_empty()))
    }
}

impl Iterator for Requests<'_> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Result<Line>> {
        while self.ahead.is_empty() {
            match self.read_line().transpose()? {
                Ok(bytes) => self.ahead.extend(line(self.lines_read, bytes)),
                Err(error) => return Some(Err(error)),
            }
        }
        self.ahead.pop_front().map(Ok)
    }
}

/// `None` for a blank line.
fn line(number: u64, bytes: Vec<u8>) -> Option<Line> {
    let text = match String::from_utf8(bytes) {
        Ok(text) if text.trim().is_empty() => return None,
        Ok(text) if text.len() as u64 > limits::FILE_BYTES => {
            Err(format!("it is over the limit of {} MiB", limits::FILE_BYTES >> 20))
        }
        Ok(text) => match json::parse::<serde::de::IgnoredAny>(text.trim_end()) {
            Ok(_) if text.trim_start().starts_with('{') => Ok(text.trim().to_owned()),
            Ok(_) => Err("a request must be an object".to_owned()),
            Err(cause) => Err(cause),
        },
        Err(_) => Err("the text is not UTF-8; save the file as UTF-8".to_owned()),
    };
    Some(Line { number, text })
}

fn has_common_or_items(text: &str) -> bool {
    let request = json::parse::<Value>(text).unwrap_or_default();
    request.as_map().is_some_and(|keys| keys.contains_key("common") || keys.contains_key("items"))
}
