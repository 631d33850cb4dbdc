//! Reading users' files.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use flate2::read::MultiGzDecoder;
use pine_reference::{Value, json};
use serde::Deserialize;

use super::notes::{resolve, with_notes};

const GZIP_MARK: [u8; 2] = [0x1F, 0x8B];

/// Opens a text file, which may be gzipped, as a stream of UTF-8. `-` is stdin. The file is an input from now on.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let is_stdin = path == Path::new("-");
    if let Ok(path) = resolve(if is_stdin { Path::new("/dev/stdin") } else { path }) {
        with_notes(|notes| notes.add_input(&path));
    }
    let mut file = if is_stdin { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
    let mut start = Vec::new();
    file.by_ref().take(2).read_to_end(&mut start)?;
    let is_gzip = start == GZIP_MARK;
    let bytes = Cursor::new(start).chain(file);
    if is_gzip { json::decoded(MultiGzDecoder::new(bytes)) } else { json::decoded(bytes) }
}

/// All the text that [`open`] gives. An error names the file.
pub fn read(path: &Path) -> Result<String> {
    read_unnamed(path).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// As [`read`], with an error that is only the cause.
pub fn read_unnamed(path: &Path) -> Result<String, String> {
    let text = json::read_all(open(path).map_err(|error| error.to_string())?)?;
    if let Ok(path) = resolve(path) {
        with_notes(|notes| notes.see(&path, &text));
    }
    Ok(text)
}

/// Parses JSON, refusing a duplicate key anywhere in it, and suggesting a name for a misspelt one.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    Ok(parse_both(text)?.0)
}

/// As [`parse`], with the same JSON as a plain value.
pub fn parse_both<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, Value), String> {
    let plain = json::parse(text)?;
    Ok((json::parse(text).map_err(with_suggestion)?, plain))
}

/// Reads and parses a JSON file.
pub fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&read(path)?).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// As [`load`], for a file whose `format` key must not be above `newest`.
pub fn load_versioned<T: serde::de::DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    let text = read(path)?;
    let parsed = json::parse::<Value>(&text).and_then(|file| match file.get("format").as_i64() {
        Some(format) if (1..=newest.into()).contains(&format) => json::parse(&text).map_err(with_suggestion),
        Some(format) => Err(format!("this is format {format}, and this pine-conform reads formats up to {newest}")),
        None => Err("there is no \"format\" number, so pine-conform did not write this".to_owned()),
    });
    parsed.map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// serde words these as "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: String) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let misspelt = names.next().filter(|_| message.starts_with("unknown "));
    match misspelt.and_then(|name| closest(name, names)) {
        Some(name) => format!("{message}; did you mean `{name}`?"),
        None => message,
    }
}

/// The end of a message about a name that is not known.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(name, known).map_or(String::new(), |known| format!("; did you mean {known:?}?"))
}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase());
    let scored = known.into_iter().map(|known| (likeness(known), known));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

/// The `.json` files under a folder, in order. Hidden files and folders, which editors leave, are passed over.
pub fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || !is_json(entry.path()) => {}
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => match (error.path(), error.io_error()) {
                (Some(path), _) if error.depth() > 0 && is_hidden(path) => {}
                // A link to nothing fails when it is read, along with the other broken files.
                (Some(path), _) if error.depth() > 0 && is_json(path) => files.push(path.to_owned()),
                (Some(path), Some(cause)) => bail!("{}: {cause}", path.display()),
                _ => bail!("{error}"),
            },
        }
    }
    Ok(files)
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
