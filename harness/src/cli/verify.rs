use std::path::PathBuf;

use anyhow::{Context, Result};
use pine_reference::StorageMode;

use super::engine::{Engines, supervise};
use super::judging::{Done, KnownArgs, Reporting, announcement, counts, pin_all};
use super::pipeline::PipelineArgs;
use super::run::storage_mode;
use super::terminal::{note, progress, say};
use crate::fuzz::Inquiry;
use crate::judge::Subject;
use crate::pipeline::{Batches, ByReference};
use crate::support::files;
use crate::support::text::{BAD, counted, printable};

/// Run your own pipeline and requests on engines, in both storage modes, and judge each answer
#[derive(clap::Args)]
#[command(mut_arg("config", |config| config.required(true)))]
#[command(after_help = "\
Examples:
  pine-conform verify --config config.json --request request.json --cli ./pineapple-run
  pine-conform verify --config config.json --request captured.jsonl --adapter ./old --adapter ./new --out findings
  pine-conform verify --config config.json --request request.json --adapter ./adapter --real-operators")]
pub struct Args {
    /// Only this storage mode: row or column [default: both, whichever the config names]
    #[arg(long, value_name = "MODE", value_parser = storage_mode)]
    storage: Option<StorageMode>,
    /// Shrink each failure, and write it to this folder as a case
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        self.reporting.judge("verify", || self.verify())
    }

    fn verify(&self) -> Result<Done> {
        let (driving, (baselines, suite)) = (&self.engines.driving, self.known.load()?);
        let mut opened = self.pipeline.open(driving.allowing.real_operators)?.context("--config is needed")?;
        self.out.iter().try_for_each(|folder| files::prepare_folder(folder))?;
        let _descendants = supervise()?;
        let mut targets = self.engines.targets(None)?;
        pin_all(&mut targets, &baselines, driving.profile)?;
        opened.prepare(&targets, driving.timeout)?;
        let (path, only) = (opened.path.clone(), opened.in_words());
        let (pipeline, lines) = opened.into_lines();

        let subjects = Subject::all(&targets, &baselines, driving.timeout)?;
        let modes = self.storage.map_or(StorageMode::ALL.to_vec(), |mode| vec![mode]);
        let inquiry = Inquiry {
            command: "verify",
            subjects: &subjects,
            by: ByReference { pipeline: Some(&pipeline), taught: &[], modes: &modes },
            suite: Some(&suite),
            out: self.out.as_deref(),
            origin: "the request on ".to_owned(),
            jobs: driving.jobs(),
        };
        let (batches, bar) = (Batches::new(&pipeline, &subjects, &modes), progress(None));
        let (mut requests, mut errors, mut told) = (0, 0, 0);
        let (ledger, findings) = inquiry.run(&batches, batches.of(lines), None, |batch, records, findings, ledger| {
            for (number, cause) in batch.iter().flat_map(|batch| &batch.bad_lines) {
                let fault = printable(&format!("{}: line {number}: {cause}", path.display()));
                bar.suspend(|| note(format!("{BAD}error:{BAD:#} {fault}")));
                ledger.add_not_judged("a line is no request");
            }
            for found in &findings[std::mem::replace(&mut told, findings.len())..] {
                bar.suspend(|| say(announcement(found)));
            }
            let first = records.iter().filter(|record| (record.trial.engine, record.trial.storage) == (0, modes[0]));
            errors += first.filter(|record| record.error().is_some()).map(|record| record.answers).sum::<u64>();
            requests += batch.map_or(0, |batch| batch.requests);
            batches.pace(records, driving.timeout);
            bar.set_message(format!("{requests} requests, {} findings", findings.len()));
            Ok(())
        });
        bar.finish_and_clear();

        let mut line = counted(requests as usize, "request");
        if let Some(error) = ledger.reports[0].answers.first_error.as_ref().filter(|_| errors > 0) {
            line += &format!(", of which {errors} ended in an error, such as: {error}");
        }
        say(format!("\n{}", printable(&line)));
        counts(&findings).into_iter().for_each(say);
        let mode = self.storage.map_or(String::new(), |mode| format!(", in {} mode only", mode.name()));
        let mut done = Done::new(ledger, format!("{only}{mode}"), &only);
        done.advice.extend(
            (!findings.is_empty() && self.out.is_none()).then(|| "--out saves each kind as a small case".to_owned()),
        );
        Ok(done)
    }
}
