use std::collections::HashSet;
use std::path::PathBuf;

use super::sources::expand_for_reading;
use super::terminal::{note, say};
use crate::judge::shipped;
use crate::model::Suite;
use crate::support::files::{self, Kind};
use crate::support::text::{WARN, printable};
use anyhow::{Result, ensure};

/// Write the embedded cases, their schema, the specification and the released engines' baselines to a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform export testdata/conformance
  pine-conform export testdata/conformance --force      after an upgrade")]
pub struct Args {
    /// The folder that gets cases/, baselines/, case.schema.json and SPEC.md
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Replace files that exist and differ
    #[arg(long)]
    force: bool,
    /// Leave out the large and repeated cases, which take tens of megabytes
    #[arg(long)]
    small: bool,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let (cases, mut exported) = (self.folder.join("cases"), Vec::new());
        for (path, bytes) in pine_spec_cases::cases() {
            exported.push((cases.join(path), String::from_utf8(bytes.to_vec())?));
        }
        if !self.small {
            let mut suite = Suite::embedded()?;
            for id in expand_for_reading(&mut suite, &[])? {
                exported.extend(suite.cases.remove(&id).map(|case| (cases.join(id + ".json"), case.source)));
            }
        }
        let count = exported.len();
        exported.push((self.folder.join("case.schema.json"), pine_spec_cases::CASE_SCHEMA.to_owned()));
        exported.push((self.folder.join("SPEC.md"), pine_spec_cases::SPEC.to_owned()));
        let baselines =
            shipped::FILES.iter().map(|(name, text)| (self.folder.join("baselines").join(name), (*text).to_owned()));
        exported.extend(baselines);
        write_all(&exported, self.force)?;

        let ours: HashSet<&PathBuf> = exported.iter().map(|(path, _)| path).collect();
        for other in files::json_files(&cases)?.iter().filter(|path| !ours.contains(path)) {
            note(format!("{WARN}warning:{WARN:#} {} is no part of this suite", printable(&other.to_string_lossy())));
        }
        let (version, folder) = (pine_spec_cases::VERSION, printable(&self.folder.to_string_lossy()));
        say(format!(
            "Wrote the {count} cases of suite {version}, the baselines, case.schema.json and SPEC.md to {folder}."
        ));
        Ok(true)
    }
}

/// Writes the files that are not yet as they should be, or none if one is refused. Only `force` replaces a file.
pub(super) fn write_all(contents: &[(PathBuf, String)], force: bool) -> Result<()> {
    let pending = Vec::from_iter(contents.iter().filter(|(path, text)| !files::holds(path, text)));
    let mut faults = Vec::new();
    for (path, text) in &pending {
        if let Err(fault) = files::check_output(path, Kind::of(text)) {
            faults.push(format!("{fault:#}"));
        } else if path.exists() && !force {
            faults.push(format!("{}: the file exists and differs; --force replaces it", path.display()));
        }
    }
    ensure!(faults.is_empty(), "nothing was written:\n{}", faults.join("\n"));
    pending.into_iter().try_for_each(|(path, text)| files::write(path, Kind::of(text), text))
}
