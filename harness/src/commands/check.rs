use std::path::PathBuf;

use anyhow::Result;
use pine_conform::terminal::say;
use pine_conform::{schedules, suite};

/// Hold cases to every legal schedule
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    path: Vec<PathBuf>,
    #[arg(long)]
    spec: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let mut faults = 0;
        for root in &self.path {
            for case in suite::read_cases(root)? {
                let case = case?;
                for &profile in &case.profiles {
                    let Some(allowed) = schedules::allowed_for(&case, profile, case.storage_modes()[0])? else {
                        continue;
                    };
                    if !allowed.complete {
                        faults += 1;
                        say(format!("{} ({profile}): too many schedules", case.id));
                    }
                    if let Some(mismatch) = schedules::first_unexpected(&case, &allowed) {
                        faults += 1;
                        say(format!("{} ({profile}): on a legal schedule, {}", case.id, mismatch.summary()));
                    }
                }
            }
        }
        say(format!("{faults} faults"));
        Ok(faults == 0)
    }
}
