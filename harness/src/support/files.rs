//! Reading users' JSON files, and writing ours so that nothing is lost.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use pine_reference::{Value, json};
use serde::Deserialize;

/// Reads a text file in any common encoding. An error names the file.
pub fn read(path: &Path) -> Result<String> {
    json::read(path).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// Parses JSON, refusing a duplicate key anywhere in it, and suggesting a name for a misspelt one.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    Ok(parse_both(text)?.0)
}

/// As [`parse`], with the same JSON as a plain value.
pub(crate) fn parse_both<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, Value), String> {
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

pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Finds out, before any work is done and leaving nothing behind, that [`write()`] could write each of `outputs`, and
/// that none would replace another or one of `inputs`.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<PathBuf> = inputs.into_iter().filter_map(|path| resolve(path).ok()).collect();
    for output in outputs {
        let mut check = || {
            if output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/") {
                bail!("it is a folder");
            }
            if is_stream(output) {
                return Ok(());
            }
            output.try_exists()?;
            let path = resolve(output)?;
            if taken.contains(&path) {
                bail!("this command uses that file for something else");
            }
            tempfile::tempfile_in(path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path))?;
            taken.push(path);
            Ok(())
        };
        check().with_context(|| format!("cannot write {}", output.display()))?;
    }
    Ok(())
}

fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// A device or a pipe, which must not be replaced. Nor must a file that the shell has opened as /dev/stdout.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || std::fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Replaces a file in one step, making its folder if need be. A link is followed, and permissions are kept.
pub fn write(path: &Path, content: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        if is_stream(path) {
            return std::fs::OpenOptions::new().append(true).open(path)?.write_all(content.as_bytes());
        }
        let (old, path) = (std::fs::metadata(path).ok(), resolve(path)?);
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(content.as_bytes())?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Waits until no other process holds this lock on `path`, and holds it until the result is dropped. It is the folder
/// that is locked, since [`write()`] replaces the file.
pub(crate) fn lock(path: &Path) -> Result<std::fs::File> {
    let lock = || -> std::io::Result<_> {
        let path = resolve(path)?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let folder = std::fs::File::open(folder)?;
        folder.lock()?;
        Ok(folder)
    };
    lock().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder if need be, and finds out before any work is done that files can be made in it.
pub(crate) fn prepare_folder(folder: &Path) -> Result<()> {
    let made = std::fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder)?.write_all(b"\n"));
    made.with_context(|| format!("cannot write in {}", folder.display()))
}
