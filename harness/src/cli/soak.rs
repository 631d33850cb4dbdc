use std::time::Duration;

use anyhow::{Result, bail, ensure};
use pine_reference::Profile;

use super::engine::{Allowing, seconds, start_adapter, supervise};
use super::terminal::{progress, say};
use crate::engine::{Driver, detect};
use crate::judge::soak::soak;
use crate::judge::{Oracle, Verdict};
use crate::model::{Sources, skip_reason};
use crate::report::text;
use crate::support::text::{BAD, GOOD, printable};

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
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let mut suite = super::sources::load_suite(&self.sources)?;
        let is_default = self.filter.is_empty() && self.sources.cases.is_none();
        let ids = if is_default { CASES.map(str::to_owned).into() } else { suite.pick(&self.filter)? };
        suite.expand(&ids, 1)?;
        let _descendants = supervise()?;
        self.allowing.grant();
        let driver = start_adapter(&self.adapter, self.timeout)?;
        let identity = detect(&driver, self.profile, 1)?;
        say(text::header(&driver.name(), &identity));

        let (mut ran, mut failed, oracle) = (0, 0, Oracle::new(identity.profile));
        // The modes take turns, since a run in each would double the time.
        for (case, turn) in ids.iter().map(|id| &suite.cases[id]).zip(0..) {
            let id = printable(&case.id);
            if let Some(reason) = skip_reason(case, &identity) {
                say(format!("skipped {id}: {reason}"));
                continue;
            }
            let (modes, bar) = (case.storage_modes(), progress(None).with_message(id.clone()));
            let storage = modes[turn % modes.len()];
            let soak = soak(case, self.requests, storage, &driver, &oracle);
            bar.finish_and_clear();
            let soak = soak?;
            let fault = match &soak.verdict {
                Verdict::Wrong(mismatch) => Some(printable(&mismatch.summary())),
                _ if soak.keeps_growing() => Some("its memory keeps growing".to_owned()),
                Verdict::CannotTell(cause) => bail!("{id}: the reference cannot judge the answers: {cause}"),
                Verdict::Allowed => None,
            };
            let [first, second, third] = soak.peaks.map(|bytes| bytes >> 20);
            let line = format!("{id} ({}): {first}, {second} and {third} MiB in the thirds of the run", storage.name());
            say(fault
                .as_ref()
                .map_or(format!("{GOOD}ok{GOOD:#}   {line}"), |fault| format!("{BAD}FAIL{BAD:#} {line}: {fault}")));
            (ran, failed) = (ran + 1, failed + usize::from(fault.is_some()));
        }
        ensure!(ran > 0, "no case ran");
        say(format!("{} passed, {failed} failed", ran - failed));
        Ok(failed == 0)
    }
}
