//! What a command has read, and what it means to write.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::support::text::digest;

static NOTES: OnceLock<Mutex<Notes>> = OnceLock::new();

/// Every path here has been [resolved](resolve).
#[derive(Default)]
pub(super) struct Notes {
    inputs: HashSet<PathBuf>,
    /// The inputs again, to find one through a hard link.
    by_inode: HashMap<Inode, PathBuf>,
    pub outputs: HashSet<PathBuf>,
    /// The digest of each file's text when this command last saw it. A file that was not there counts as empty.
    seen: HashMap<PathBuf, u64>,
}

/// A device, and a file's number on it.
type Inode = (u64, u64);

/// From now on this process is one command, and takes notes. A program that uses the library takes none: it may well
/// load a report and save it to the same path.
pub fn start_command() {
    NOTES.get_or_init(Mutex::default);
}

/// Outside a command, `work` gets empty notes that are then dropped.
pub(super) fn with_notes<T>(work: impl FnOnce(&mut Notes) -> T) -> T {
    match NOTES.get() {
        Some(notes) => work(&mut notes.lock().unwrap_or_else(PoisonError::into_inner)),
        None => work(&mut Notes::default()),
    }
}

impl Notes {
    pub fn add_input(&mut self, path: &Path) {
        self.by_inode.extend(inode(path).map(|inode| (inode, path.to_owned())));
        self.inputs.insert(path.to_owned());
    }

    pub fn is_input(&self, path: &Path) -> bool {
        // The number of a file that has been replaced is soon given to another, so the input must still have it.
        let linked = inode(path).and_then(|inode| self.by_inode.get(&inode));
        self.inputs.contains(path) || linked.is_some_and(|input| inode(input) == inode(path))
    }

    pub fn see(&mut self, path: &Path, text: &str) {
        self.seen.insert(path.to_owned(), digest(text));
    }

    pub fn has_changed(&self, path: &Path, text: &str) -> bool {
        self.seen.get(path).is_some_and(|seen| *seen != digest(text))
    }
}

fn inode(path: &Path) -> Option<Inode> {
    path.metadata().ok().map(|found| (found.dev(), found.ino()))
}

/// The absolute path with every link followed, even if the file or its folder is not there yet.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            let folder = resolve(folder)?;
            let Some(name) = path.file_name() else { return Ok(folder.parent().unwrap_or(&folder).to_owned()) };
            match path.read_link() {
                Ok(target) => resolve(&folder.join(target)),
                Err(_) => Ok(folder.join(name).canonicalize().unwrap_or(folder.join(name))),
            }
        }
        (resolved, _) => resolved,
    }
}
