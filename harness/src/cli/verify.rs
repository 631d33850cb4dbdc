use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pine_reference::StorageMode;

use super::engine::{Engines, supervise};
use super::fuzz::announcement;
use super::pipeline::{PipelineArgs, right_in_words};
use super::run::storage_mode;
use super::terminal::{note, progress, say};
use crate::engine::Target;
use crate::fuzz::Campaign;
use crate::judge::Oracle;
use crate::pipeline::Examiner;
use crate::support::files;
use crate::support::text::{BAD, BOLD, GOOD, counted, printable, printable_lines};
use crate::verify::{Event, Fault, Tally, Verifier};

/// Run your own pipeline and requests on engines, in both storage modes, and judge each answer
#[derive(clap::Args)]
#[command(mut_arg("config", |config| config.required(true)))]
#[command(after_help = "\
Examples:
  pine-conform verify --config config.json --request request.json --cli ./pineapple-run
  pine-conform verify --config config.json --request captured.jsonl --adapter ./old --adapter ./new --out findings
  pine-conform verify --config config.json --request request.json --adapter ./adapter --real-operators

Exit status: 1 if an answer is wrong. Otherwise 2 if a line is no request, or if no answer could be judged.")]
pub struct Args {
    /// Only this storage mode: row or column [default: both, whichever the config names]
    #[arg(long, value_name = "MODE", value_parser = storage_mode)]
    storage: Option<StorageMode>,
    /// Shrink each failure, and write it to this folder as a case
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    engines: Engines,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let bar = progress(None);
        let outcome = self.verify(&bar);
        bar.finish_and_clear();
        outcome
    }

    fn verify(&self, bar: &indicatif::ProgressBar) -> Result<bool> {
        let opened = self.pipeline.open(self.engines.driving.allowing.real_operators)?.context("--config is needed")?;
        self.out.iter().try_for_each(|folder| files::prepare_folder(folder))?;
        let _descendants = supervise()?;
        let (path, timeout, jobs) = (opened.path.clone(), self.engines.driving.timeout, self.engines.driving.jobs());
        let targets = bar.suspend(|| self.engines.targets(None))?;
        let (pipeline, lines) = bar.suspend(|| opened.for_verifying(&targets, timeout))?;

        let engines = targets.iter().map(|target| (target, Oracle::for_engine(&target.identity, timeout))).collect();
        let modes = self.storage.map_or(StorageMode::ALL.to_vec(), |mode| vec![mode]);
        let verifier = Verifier { pipeline: &pipeline, examiner: Examiner::new(engines), modes, jobs };
        let mut tally = Tally::default();
        let ended = verifier.run(lines, &mut tally, |event| match event {
            Event::BadLine(number, cause) => bar.suspend(|| {
                note(format!(
                    "{BAD}error:{BAD:#} {}",
                    printable(&format!("{}: line {number}: {cause}", path.display()))
                ));
            }),
            Event::Fault(fault) => bar.suspend(|| say(fault_in_words(fault, &targets))),
            Event::Progress(tally) => bar.set_message(format!("{} requests, {} wrong", tally.requests, tally.wrong)),
        });
        bar.finish_and_clear();

        let mut saved = Ok(());
        if let Some(out) = self.out.as_ref().filter(|_| !tally.faults.is_empty() && ended.is_ok()) {
            let mut campaign = Campaign::new(&targets, out.clone(), 0);
            (campaign.jobs, campaign.timeout) = (jobs, timeout);
            let wrong = tally.faults.iter().map(|fault| (fault.line, &fault.inputs, &fault.answer, &fault.mismatch));
            let findings = campaign.save(&pipeline, &Vec::from_iter(wrong));
            saved = findings.map(|findings| findings.iter().map(announcement).for_each(say));
        }
        say(tally_in_words(&tally, &targets, self.out.is_some()));
        ended.and(saved)?;
        if tally.is_right() {
            ensure!(tally.bad_lines == 0, "{} could not be run", counted(tally.bad_lines as usize, "line"));
            ensure!(!tally.right.is_empty(), "no answer could be judged");
        }
        Ok(tally.is_right())
    }
}

fn fault_in_words(fault: &Fault, targets: &[Target]) -> String {
    let side =
        |engine: usize, storage: StorageMode| format!("{}, in {} mode", targets[engine].driver.name(), storage.name());
    let mut lines = vec![format!("in the answer: {}", fault.mismatch.differences[0])];
    if let Some((engine, storage, _)) = &fault.answer.rival {
        lines.push(format!("what is expected comes from {}; either may be the wrong one", side(*engine, *storage)));
    }
    lines.push(match &fault.culprit {
        Some(culprit) => format!("first wrong at operator {:?}: {}", culprit.operator, culprit.mismatch.differences[0]),
        None => "the request does not fail by itself: it may depend on those before it, or on timing".to_owned(),
    });
    let mut lines = Vec::from_iter(lines.iter().map(|line| printable(line)));
    if !fault.mismatch.symptom.is_orderly() {
        lines.extend(printable_lines(&fault.answer.run.outcome.in_words()).lines().map(str::to_owned));
    }
    let engine = printable(&side(fault.answer.engine, fault.answer.storage));
    format!("\n{BAD}WRONG{BAD:#} {BOLD}line {}{BOLD:#} on {engine}\n  {}", fault.line, lines.join("\n  "))
}

fn tally_in_words(tally: &Tally, targets: &[Target], is_saved: bool) -> String {
    let answers = |count: u64| counted(count as usize, "answer");
    let mut lines = vec![counted(tally.requests as usize, "request")];
    if let Some(error) = &tally.first_error {
        lines[0] +=
            &format!(", of which {} ended in an error, such as: {}", tally.errors, error.lines().next().unwrap_or(""));
    }
    lines.extend(right_in_words(&tally.right));
    lines.extend(tally.undecided.iter().map(|(reason, count)| format!("{} not judged: {reason}", answers(*count))));
    for fault in &tally.faults {
        let engine = targets[fault.answer.engine].driver.name();
        lines.push(format!("{} wrong on {engine}, as on line {}", answers(fault.count), fault.line));
    }
    for (engine, death) in &tally.deaths {
        lines.push(format!("a process of {} died between requests: {}", targets[*engine].driver.name(), death.actual));
    }
    let verdict = match () {
        () if tally.is_right() => format!("{GOOD}nothing wrong was seen{GOOD:#}"),
        () if is_saved || tally.wrong == 0 => format!("{BAD}{} wrong{BAD:#}", answers(tally.wrong)),
        () => format!("{BAD}{} wrong{BAD:#}; --out saves each kind as a small case", answers(tally.wrong)),
    };
    format!("\n{}\n{verdict}", Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n"))
}
