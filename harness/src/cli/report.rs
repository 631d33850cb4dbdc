use std::path::{Path, PathBuf};

use super::terminal::{note, say};
use crate::model::Report;
use crate::model::Sources;
use crate::report::{Matrix, stored};
use crate::support::files;
use crate::support::text::printable;
use anyhow::{Result, anyhow, bail};

/// Merge JSON reports from several engines or shards into a Markdown summary and an HTML page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform report go.json java.json --html report.html     two engines side by side
  pine-conform report shard-*.json >> \"$GITHUB_STEP_SUMMARY\"   the shards of one engine
  pine-conform report before=old.json after=new/ --markdown summary.md     what broke and what was fixed

Exit status: 0 when the reports were merged, whatever they say, and 2 when not.")]
pub struct Args {
    /// A file from `--json`, or a folder of them. NAME replaces the engine's name; those of one name are merged
    #[arg(required = true, value_name = "[NAME=]PATH")]
    reports: Vec<PathBuf>,
    /// Write the HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the Markdown summary [default: to stdout, unless there is --html]
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let reports = self.load_reports()?;
        let mut suite = super::sources::load_suite(&self.sources)?;
        // The page shows the start of each generated case that fails.
        let failing = reports.iter().flat_map(|(_, report)| &report.results).filter(|result| result.failure.is_some());
        let mut generated = Vec::from_iter(failing.map(|result| result.case.clone()));
        generated.retain(|id| suite.portions.contains_key(id));
        if self.html.is_some() && !generated.is_empty() {
            super::sources::expand_for_reading(&mut suite, &generated)?;
        }
        self.html.iter().try_for_each(|path| files::check_output(path, files::Kind::Html))?;
        self.markdown.iter().try_for_each(|path| files::check_output(path, files::Kind::Markdown))?;
        let matrix = Matrix::new(reports, &suite)?;
        matrix.caveats().for_each(|caveat| note(format!("note: {}", printable(&caveat))));
        if let Some(path) = &self.html {
            files::write(path, files::Kind::Html, &matrix.to_html()?)?;
        }
        if let Some(path) = &self.markdown {
            files::write(path, files::Kind::Markdown, &matrix.to_markdown())?;
        }
        let outputs = Vec::from_iter(self.html.iter().chain(&self.markdown));
        if outputs.is_empty() {
            say(matrix.to_markdown().trim_end());
        } else if outputs.iter().all(|path| !path.starts_with("/dev/stdout")) {
            matrix.changes().inspect(|changes| say(changes));
        }
        Ok(true)
    }

    /// The error has a line for every broken file.
    fn load_reports(&self) -> Result<Vec<(PathBuf, Report)>> {
        let (mut reports, mut faults) = (Vec::new(), Vec::new());
        for (name, path) in self.reports.iter().map(|argument| name_and_path(argument)) {
            let paths = report_files(path).map_err(|fault| faults.push(fault.to_string()));
            for path in paths.unwrap_or_default() {
                match stored::load(&path) {
                    Ok(loaded) => {
                        let is_alone = loaded.len() == 1;
                        for mut report in loaded {
                            report.family = Some(report.engine.clone());
                            if let Some(name) = name {
                                report.engine =
                                    if is_alone { name.to_owned() } else { format!("{name} {}", report.engine) };
                            }
                            reports.push((path.clone(), report));
                        }
                    }
                    Err(fault) => faults.push(fault.to_string()),
                }
            }
        }
        if faults.is_empty() { Ok(reports) } else { Err(anyhow!(faults.join("\n"))) }
    }
}

/// A path that exists is taken whole, even with a `=` in it.
fn name_and_path(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((name, path)) if !name.is_empty() && !path.is_empty() && !argument.exists() => {
            (Some(name), Path::new(path))
        }
        _ => (None, argument),
    }
}

fn report_files(path: &Path) -> Result<Vec<PathBuf>> {
    let paths = if path.is_dir() { files::json_files(path)? } else { vec![path.to_owned()] };
    if paths.is_empty() {
        bail!("{}: there is no .json file in this folder", path.display());
    }
    Ok(paths)
}
