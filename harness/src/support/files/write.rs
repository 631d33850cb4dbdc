//! Writing files so that nothing is lost.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use pine_reference::json;

use super::kind::Kind;
use super::notes::{resolve, with_notes};

const IS_INPUT: &str = "this command reads that file";

/// Finds out, before any work is done and leaving nothing behind, that the file could be written and is no other output
/// of this command. A baseline is only ever [rewritten](rewrite), so it may be an input, and it may need no change.
pub fn check_output(path: &Path, kind: Kind) -> Result<()> {
    let check = || {
        if is_stream(path)? {
            return Ok(());
        }
        let path = resolve(path)?;
        let is_update = kind == Kind::Baseline && path.exists();
        with_notes(|notes| {
            ensure!(is_update || !notes.is_input(&path), IS_INPUT);
            ensure!(notes.outputs.insert(path.clone()), "this command uses that file for something else");
            let old = old_text(&path)?;
            check_kind(&old, kind)?;
            if !is_update {
                tempfile::tempfile_in(path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path))?;
                notes.see(&path, &old);
            }
            Ok(())
        })
    };
    check().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file, making its folder if need be. It replaces only an empty file or one of its own kind, and never one
/// that this command has read, or that has changed since [`check_output`].
pub fn write(path: &Path, kind: Kind, text: &str) -> Result<()> {
    save(path, kind, text, false).with_context(|| format!("cannot write {}", path.display()))
}

/// As [`write()`], for a file that this command has read and means to update. It must not have changed since.
pub fn rewrite(path: &Path, kind: Kind, text: &str) -> Result<()> {
    save(path, kind, text, true).with_context(|| format!("cannot write {}", path.display()))
}

/// Whether the file already has this text. To ask does not make it an input.
pub fn holds(path: &Path, text: &str) -> bool {
    path.is_file() && old_text(path).is_ok_and(|old| old == text)
}

fn save(path: &Path, kind: Kind, text: &str, may_be_input: bool) -> Result<()> {
    debug_assert_eq!(Kind::of(text), kind, "the next run would refuse to replace this file");
    if is_stream(path)? {
        return Ok(File::options().append(true).open(path)?.write_all(text.as_bytes())?);
    }
    let path = resolve(path)?;
    with_notes(|notes| {
        let found = path.metadata().ok();
        let old = old_text(&path)?;
        if old == text {
            return Ok(());
        }
        ensure!(may_be_input || !notes.is_input(&path), IS_INPUT);
        ensure!(!notes.has_changed(&path, &old), "the file was edited during this run");
        check_kind(&old, kind)?;
        replace(&path, found, text)?;
        notes.see(&path, text);
        Ok(())
    })
}

/// Empty if there is no file.
fn old_text(path: &Path) -> Result<String> {
    if !path.try_exists()? {
        return Ok(String::new());
    }
    json::read(path).map_err(|cause| anyhow!("what it holds would be lost, and cannot be read: {cause}"))
}

fn check_kind(old: &str, kind: Kind) -> Result<()> {
    let found = Kind::of(old);
    if found != kind && !old.trim().is_empty() {
        bail!("it holds {}, not {}; choose another name, or delete it", found.in_words(), kind.in_words());
    }
    Ok(())
}

/// In one step, so that no reader sees half a file, unless that would cost the file its owner or a hard link.
fn replace(path: &Path, old: Option<fs::Metadata>, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    if let Some(old) = &old {
        if old.nlink() > 1 || fchown(draft.as_file(), Some(old.uid()), Some(old.gid())).is_err() {
            return Ok(fs::write(path, text)?);
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    // Of two commands that make one file at the same moment, the second must fail.
    if old.is_some() { draft.persist(path) } else { draft.persist_noclobber(path) }?;
    Ok(())
}

/// A device or a pipe, which must not be replaced. Nor must a file that the shell has opened as /dev/stdout.
fn is_stream(path: &Path) -> Result<bool> {
    ensure!(!path.is_dir() && !path.as_os_str().as_encoded_bytes().ends_with(b"/"), "it is a folder");
    let is_standard = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream));
    Ok(is_standard || path.metadata().is_ok_and(|found| !found.is_file()))
}

/// Waits until no other process holds this lock on `path`, and holds it until the result is dropped. It is the folder
/// that is locked, since [`write()`] replaces the file.
pub fn lock(path: &Path) -> Result<File> {
    let lock = || -> io::Result<_> {
        let path = resolve(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let folder = File::open(folder)?;
        folder.lock()?;
        Ok(folder)
    };
    lock().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder if need be, and finds out before any work is done that files can be made in it.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    let made = fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder)?.write_all(b"\n"));
    made.with_context(|| format!("cannot write in {}", folder.display()))
}
