//! Captured requests, as people keep them. They are read one at a time.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use pine_reference::{Value, json};
use serde_json::value::RawValue;

use crate::support::files::{self, Found, Values};

/// The most bytes of text in one request, or in the log record around it.
const REQUEST_BYTES: usize = 32 << 20;
/// The most memory that it takes when parsed, as the reference counts. To judge it takes several copies.
const REQUEST_MEMORY: usize = 256 << 20;
/// [`Requests::first`] stops once it holds this much text.
const HELD_BYTES: usize = 4 << 20;

pub(crate) struct Requests {
    name: String,
    /// `None` once the stream has failed.
    values: Option<Values>,
    key: Option<String>,
    /// The line on which the last value began, and the number that it got.
    last_line: u64,
    last_number: u64,
}

/// A request as it was spelt, or why some text is none.
pub(crate) struct Line {
    /// The line on which it begins, from 1. The elements of an array that is all on one line count as a line each.
    pub number: u64,
    pub text: Result<String, String>,
}

impl Requests {
    /// With a `key`, each value is a log record that has the request under that key. A dot goes one level down.
    pub fn open(path: &Path, key: Option<&str>) -> Result<Self> {
        let name = path.display().to_string();
        Ok(Self::new(&name, files::open(path).context(name.clone())?, key))
    }

    /// As [`open`](Self::open), for text that is decoded already. An error of the stream starts with `name`.
    pub fn new(name: &str, text: Box<dyn Read + Send>, key: Option<&str>) -> Self {
        let values = Some(Values::new(text, REQUEST_BYTES));
        Self { name: name.to_owned(), values, key: key.map(str::to_owned), last_line: 0, last_number: 0 }
    }

    /// Takes up to `count` lines to hold on to, and fewer if they are large.
    pub fn first(&mut self, count: usize) -> Result<Vec<Line>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        while lines.len() < count && bytes < HELD_BYTES {
            let Some(line) = self.next().transpose()? else { break };
            bytes += line.text.as_ref().map_or(0, String::len);
            lines.push(line);
        }
        Ok(lines)
    }

    fn next_line(&mut self) -> io::Result<Option<Line>> {
        let Some(values) = &mut self.values else { return Ok(None) };
        let Some(Found { line, column, is_in_array, text }) = values.next_value()? else { return Ok(None) };
        let is_json = text.is_ok();
        let parsed = text.and_then(|text| Ok((parse(&text)?, text))).map_err(|cause| in_file(cause, line, column));
        let text = parsed.and_then(|(value, text)| match &self.key {
            Some(key) => request_in_record(&text, &value, key),
            None => check_request(&value).map(|()| text).map_err(|cause| cause + &likely_keys(&value)),
        });
        // A line is reported once, however many pieces of JSON are on it.
        if is_json && text.is_err() && !is_in_array {
            values.skip_line()?;
        }
        let number = if is_in_array && line == self.last_line { self.last_number + 1 } else { line };
        (self.last_line, self.last_number) = (line, number);
        Ok(Some(Line { number, text }))
    }
}

impl Iterator for Requests {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Result<Line>> {
        self.next_line().inspect_err(|_| self.values = None).with_context(|| self.name.clone()).transpose()
    }
}

fn parse(text: &str) -> Result<Value, String> {
    json::parse_value(text, REQUEST_MEMORY).map_err(|cause| cause.to_string())
}

/// An error with its place counted from the start of the file, for a value that begins at this line and column.
fn in_file(cause: String, line: u64, column: usize) -> String {
    let moved = || {
        let (words, place) = cause.rsplit_once(" at line ")?;
        let (down, across) = place.split_once(" column ")?;
        let (down, across) = (down.parse::<u64>().ok()? - 1, across.parse::<usize>().ok()?);
        Some(format!("{words} at line {} column {}", line + down, if down == 0 { column + across } else { across }))
    };
    moved().unwrap_or(cause)
}

fn check_request(value: &Value) -> Result<(), String> {
    match value.as_map() {
        Some(keys) if keys.contains_key("common") || keys.contains_key("items") => Ok(()),
        Some(_) => Err("this is no request: it has neither \"common\" nor \"items\"".to_owned()),
        None => Err("a request must be an object".to_owned()),
    }
}

fn request_in_record(text: &str, record: &Value, key: &str) -> Result<String, String> {
    let request = under(text, key).ok_or_else(|| format!("the record has no key {key:?}{}", likely_keys(record)))?;
    let checked = parse(&request).and_then(|value| check_request(&value).map_err(|cause| cause + &likely_keys(record)));
    checked.map(|()| request).map_err(|cause| format!("under {key:?}: {cause}"))
}

/// The JSON text under a key, whether it is written there or quoted in a string. A record's own key may have dots in it.
fn under(record: &str, key: &str) -> Option<String> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(record).ok()?;
    let unquoted = |name: &str| {
        let text = fields.get(name)?.get();
        Some(serde_json::from_str::<String>(text).map_or(text.to_owned(), |inner| inner.trim().to_owned()))
    };
    let further_down = |(dot, _)| under(&unquoted(&key[..dot])?, &key[dot + 1..]);
    unquoted(key).or_else(|| key.match_indices('.').find_map(further_down))
}

/// The end of a message about a value that may be a log record. A response looks like a request, so there can be several.
fn likely_keys(record: &Value) -> String {
    let keys = Vec::from_iter(keys_of_requests(record).iter().take(3).map(|key| format!("--request-key {key}")));
    if keys.is_empty() { String::new() } else { format!("; did you mean {}?", keys.join(" or ")) }
}

fn keys_of_requests(record: &Value) -> Vec<String> {
    let mut keys = Vec::new();
    for (name, value) in record.as_map().into_iter().flatten() {
        let unquoted = value.as_str().and_then(|text| parse(text).ok());
        let value = unquoted.as_ref().unwrap_or(value);
        if check_request(value).is_ok() {
            keys.push(name.clone());
        } else {
            keys.extend(keys_of_requests(value).iter().map(|key| format!("{name}.{key}")));
        }
    }
    keys
}
