use std::collections::HashSet;
use std::path::PathBuf;

use super::sources::expand_for_reading;
use super::terminal::{note, say};
use crate::model::Suite;
use crate::model::defect::BASELINES;
use crate::support::files::{self, Kind};
use crate::support::text::{WARN, printable};
use anyhow::{Result, ensure};

macro_rules! sources {
    ($($folder:literal: $($name:literal)*,)*) => {
        &[$($((concat!($folder, $name), include_str!(concat!("../../adapters/", $folder, $name))),)*)*]
    };
}

/// The path and the text of each source file of the adapters. They are listed, since builds leave files beside them.
const ADAPTERS: &[(&str, &str)] = sources! {
    "cpp/": "CMakeLists.txt" "README.md",
    "cpp/include/": "pine_adapter.hpp",
    "cpp/src/": "held.cpp" "held.hpp" "main.cpp" "probe.cpp" "probe.hpp" "serve.cpp" "session.cpp" "session.hpp"
        "wire.cpp" "wire.hpp",
    "go/": "README.md" "go.mod" "main.go" "operators.go",
    "go/adapter/": "arguments.go" "audit.go" "calls.go" "events.go" "freeze.go" "job.go" "meetings.go" "probe.go"
        "protocol.go" "serve.go" "session.go" "typed.go",
    "java/": "README.md" "pom.xml",
    "java/src/main/java/pineconform/adapter/": "Adapter.java" "Arguments.java" "Audit.java" "Calls.java"
        "CustomOperators.java" "EngineJson.java" "EventLog.java" "Failure.java" "Job.java" "Main.java" "Meetings.java"
        "Probe.java" "Session.java" "Values.java",
    "": "protocol.schema.json",
    "python/": "README.md" "pyproject.toml",
    "python/pine_adapter/": "__init__.py" "__main__.py" "audit.py" "compiler.py" "meetings.py" "probe.py"
        "protocol.py" "session.py" "wire.py",
};

/// Write the cases, their schema, the specification, the adapters' sources and the released engines' baselines to a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform export testdata/conformance
  pine-conform export testdata/conformance --force      after an upgrade")]
pub struct Args {
    /// The folder that gets cases/, adapters/, baselines/, case.schema.json and SPEC.md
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
        for (folder, files) in [("baselines", BASELINES), ("adapters", ADAPTERS)] {
            exported.extend(files.iter().map(|(name, text)| (self.folder.join(folder).join(name), (*text).to_owned())));
        }
        write_all(&exported, self.force)?;

        let ours: HashSet<&PathBuf> = exported.iter().map(|(path, _)| path).collect();
        for other in files::json_files(&cases)?.iter().filter(|path| !ours.contains(path)) {
            note(format!("{WARN}warning:{WARN:#} {} is no part of this suite", printable(&other.to_string_lossy())));
        }
        let (version, folder) = (pine_spec_cases::VERSION, printable(&self.folder.to_string_lossy()));
        say(format!(
            "Wrote the {count} cases of suite {version}, the adapters, the baselines, case.schema.json and SPEC.md to {folder}."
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
