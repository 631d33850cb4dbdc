use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::engine::{TIMEOUT, seconds};
use super::terminal::{note, say};
use crate::author::import::{Conversion, Imported, convert};
use crate::judge::Oracle;
use crate::support::files;
use crate::support::text::{BAD, WARN, printable};
use anyhow::{Result, anyhow, ensure};
use pine_reference::Profile;

/// The longest file name that is made from a case's name, in characters.
const NAME_LENGTH: usize = 60;

/// Convert Pineapple's pipeline, error and operator fixtures to cases
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform import fixtures --out my-cases/imported
  pine-conform import fixtures/pipelines/ranking.json --out my-cases --profile strict

Exit status: 1 if any case is listed as doubtful or not converted.")]
pub struct Args {
    /// Fixture files, or folders of them
    #[arg(required = true)]
    path: Vec<PathBuf>,
    /// The folder to write cases in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The profile that the fixtures were written for
    #[arg(long, value_name = "P", default_value_t = Profile::NULLABLE)]
    profile: Profile,
    /// Replace files that exist and differ
    #[arg(long)]
    force: bool,
    /// How long the reference may take over one question
    #[arg(long, value_name = "SECONDS", default_value = TIMEOUT, value_parser = seconds)]
    timeout: Duration,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let (mut cases, mut taken) = (Vec::new(), HashMap::new());
        let (mut exact, mut doubtful, mut impossible, mut broken) = (0, 0, 0, 0);
        for (path, relative) in self.fixtures()? {
            let imported = match self.read(&path, &relative) {
                Ok(imported) => imported,
                Err(fault) => {
                    broken += 1;
                    note(format!("{BAD}error:{BAD:#} {}", printable(&fault.to_string())));
                    continue;
                }
            };
            for Imported { name, conversion, .. } in imported {
                let place = printable(&format!(
                    "{}{}",
                    path.display(),
                    name.as_ref().map_or(String::new(), |name| format!(": {name}"))
                ));
                let file = self.case_file(&relative, name.as_deref(), &mut taken);
                match conversion {
                    Conversion::Exact { text } => {
                        exact += 1;
                        cases.push((file, text));
                    }
                    Conversion::Doubtful { text, reason } => {
                        doubtful += 1;
                        say(format!("{place}: {WARN}doubtful:{WARN:#} {}", printable(&reason)));
                        cases.push((file, text));
                    }
                    Conversion::Impossible { reason } => {
                        impossible += 1;
                        say(format!("{place}: {BAD}not converted:{BAD:#} {}", printable(&reason)));
                    }
                }
            }
        }
        super::export::write_all(&cases, self.force)?;
        let out = printable(&self.out.to_string_lossy());
        say(format!("{exact} converted exactly and {doubtful} with a doubt, in {out}. {impossible} not converted."));
        ensure!(broken == 0, "not every file could be read as a fixture");
        Ok(doubtful + impossible == 0)
    }

    /// Each file, with its path under the folder that was named. The cases of an earlier import are no fixtures.
    fn fixtures(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let (mut fixtures, out) = (Vec::new(), self.out.canonicalize().ok());
        for root in &self.path {
            if !root.is_dir() {
                fixtures.push((root.clone(), root.file_name().unwrap_or_default().into()));
                continue;
            }
            let inner_out =
                out.as_ref().zip(root.canonicalize().ok()).and_then(|(out, root)| out.strip_prefix(root).ok());
            ensure!(inner_out != Some(Path::new("")), "{}: --out must be another folder", root.display());
            for path in files::json_files(root)? {
                let relative = path.strip_prefix(root)?.to_owned();
                if !inner_out.is_some_and(|out| relative.starts_with(out)) {
                    fixtures.push((path, relative));
                }
            }
        }
        ensure!(!fixtures.is_empty(), "there is no .json file to import");
        Ok(fixtures)
    }

    fn read(&self, path: &Path, relative: &Path) -> Result<Vec<Imported>> {
        let mut oracle = Oracle::new(self.profile);
        oracle.timeout = self.timeout;
        let converted = convert(&files::read(path)?, &relative.to_string_lossy(), &oracle)?;
        converted.map_err(|cause| anyhow!("{}: {cause}", path.display()))
    }

    /// `FIXTURE/NAME.json`, or `FIXTURE.json` if the fixture is one case, with a number if that is taken. `taken` has
    /// each name that is, with the last number that was tried after it.
    fn case_file(&self, fixture: &Path, name: Option<&str>, taken: &mut HashMap<OsString, usize>) -> PathBuf {
        let mut stem = self.out.join(fixture.with_extension(""));
        stem.extend(name.map(slug));
        let stem = stem.into_os_string();
        let mut file = stem.clone();
        while taken.contains_key(&file) {
            let number = taken.entry(stem.clone()).and_modify(|number| *number += 1).or_default();
            file = stem.clone();
            file.push(format!("-{number}"));
        }
        taken.insert(file.clone(), 1);
        file.push(".json");
        file.into()
    }
}

fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(NAME_LENGTH).collect();
    if slug.is_empty() { "case".to_owned() } else { slug.trim_end_matches('-').to_owned() }
}
