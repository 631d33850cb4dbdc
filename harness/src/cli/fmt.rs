use std::path::PathBuf;

use super::terminal::{note, say};
use crate::model::{canonical, suite};
use crate::support::files;
use crate::support::text::{BAD, printable};
use anyhow::{Result, anyhow};

/// Put case files in the canonical layout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pine-conform fmt my-cases")]
pub struct Args {
    /// Case files, or folders of them
    #[arg(required = true)]
    path: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let (mut changed, mut broken) = (0, 0);
        for root in &self.path {
            for case in suite::read_cases(root)? {
                let Ok(case) =
                    case.inspect_err(|fault| note(format!("{BAD}error:{BAD:#} {}", printable(&fault.to_string()))))
                else {
                    broken += 1;
                    continue;
                };
                let canonical = canonical(&case.source).map_err(|cause| anyhow!(cause))?;
                if let Some(path) = case.path.filter(|_| canonical != case.source) {
                    changed += 1;
                    say(printable(&path.to_string_lossy()));
                    if !self.check {
                        files::rewrite(&path, files::Kind::Case, &canonical)?;
                    }
                }
            }
        }
        anyhow::ensure!(broken == 0, "{broken} broken files were left as they are");
        Ok(!self.check || changed == 0)
    }
}
