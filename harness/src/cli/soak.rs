use std::time::Duration;

use anyhow::Result;
use pine_reference::{Profile, StorageMode};

use super::engine::{Allowing, seconds, start_adapter, supervise};
use super::judging::{Done, KnownArgs, Reporting, announcement, pin_all};
use super::terminal::{progress, say};
use crate::engine::{Driver, Target, detect};
use crate::fuzz::{Inquiry, Soak};
use crate::judge::{Record, Subject, Verdict};
use crate::model::skip_reason;
use crate::pipeline::ByReference;
use crate::report::text;
use crate::support::text::{BAD, GOOD, WARN, printable};

/// The operators that keep pools or caches.
const CASES: [&str; 4] = ["large/lua-common-257", "large/lua-item-257", "large/dedup-text-257", "large/sort-up-257"];

/// Send thousands of requests to one loaded engine, and fail if its memory keeps growing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform soak --adapter ./pine-adapter
  pine-conform soak --adapter ./pine-adapter --cases my-cases/ranking.json --requests 20000")]
pub struct Args {
    /// The cases whose pipeline and request to use [default: four large ones, or all of --cases]
    filter: Vec<String>,
    /// The engine's adapter
    #[arg(long, value_name = "CMD")]
    adapter: String,
    /// How many requests each case gets
    #[arg(long, value_name = "N", default_value_t = 6000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    requests: u32,
    /// strict or nullable [default: detected]
    #[arg(long, value_name = "P")]
    profile: Option<Profile>,
    /// How long all the requests of one case may take
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    allowing: Allowing,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        self.reporting.judge("soak", || self.soak())
    }

    fn soak(&self) -> Result<Done> {
        let (baselines, mut suite) = self.known.load()?;
        let is_default = self.filter.is_empty() && self.known.sources.cases.is_none();
        let ids = if is_default { CASES.map(str::to_owned).into() } else { suite.pick(&self.filter)? };
        suite.expand(&ids, 1)?;

        let _descendants = supervise()?;
        self.allowing.grant();
        let driver = start_adapter(&self.adapter, self.timeout)?;
        let identity = detect(&driver, self.profile, 1)?;
        say(text::header(&driver.name(), &identity));
        let mut targets = [Target { driver: Box::new(driver), identity }];
        pin_all(&mut targets, &baselines, self.profile)?;
        let mut cases = Vec::new();
        for case in ids.iter().map(|id| &suite.cases[id]) {
            match skip_reason(case, &targets[0].identity) {
                Some(reason) => say(printable(&format!("skipped {}: {reason}", case.id))),
                None => cases.push(case),
            }
        }

        let subjects = Subject::all(&targets, &baselines, self.timeout)?;
        let by = ByReference { pipeline: None, taught: &[], modes: &StorageMode::ALL };
        let inquiry = Inquiry {
            command: "soak",
            subjects: &subjects,
            by,
            suite: Some(&suite),
            out: None,
            origin: String::new(),
            jobs: 1,
        };
        let (soak, bar, mut told) = (Soak { by: &inquiry.by, requests: self.requests }, progress(None), 0);
        let (ledger, _) = inquiry.run(&soak, cases.into_iter().enumerate(), Some(&soak), |_, records, findings, _| {
            bar.suspend(|| {
                findings[std::mem::replace(&mut told, findings.len())..].iter().map(announcement).for_each(say);
                records.last().into_iter().for_each(|last| say(line(last, records)));
            });
            Ok(())
        });
        bar.finish_and_clear();
        let only = format!("{} requests for each of {}", self.requests, ids.join(", "));
        Ok(Done::new(ledger, only.clone(), &only))
    }
}

/// How one case went. Its last record is that of its memory, unless an answer was wrong.
fn line(last: &Record, records: &[Record]) -> String {
    let label = if records.iter().any(Record::is_new) {
        format!("{BAD}FAIL{BAD:#}")
    } else if records.iter().any(|record| matches!(record.verdict, Verdict::CannotTell(_))) {
        format!("{WARN}?{WARN:#}   ")
    } else {
        format!("{GOOD}ok{GOOD:#}  ")
    };
    let (case, memory) = (last.name().trim_start_matches("the soak of "), last.diagnosis.note.as_deref());
    format!(
        "{label} {}",
        printable(&format!("{case} ({}): {}", last.trial.storage.name(), memory.unwrap_or("memory not judged")))
    )
}
