use std::path::PathBuf;

use anyhow::{Result, bail};
use pine_conform::baseline::Baseline;
use pine_conform::report::{Status, text};
use pine_conform::run::{Runner, Shard};
use pine_conform::spec::Level;
use pine_conform::suite::{Sources, Suite};
use pine_conform::terminal::{note, printable, say};
use pine_conform::{detect, interrupt};
use pine_reference::frame::StorageMode;

use super::engine::{EngineArgs, supervise};

/// Run the cases on an engine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform run                                            the reference, in both storage modes
  pine-conform run --cli 'python -m pine.cli.run' lua/ INPUT-2
  pine-conform run --cli ./pineapple-run --baseline known.json --update-baseline
  pine-conform run --adapter ./pine-adapter --baseline known.json --shard 1/4 --junit junit.xml")]
pub struct Args {
    /// Only these cases: an id, a part of ids, or a requirement
    filter: Vec<String>,
    /// Only this storage mode: row or column
    #[arg(long, value_name = "MODE", value_parser = storage_mode)]
    storage: Option<StorageMode>,
    /// The weakest level at which a failure fails the run [default: should; intended for the reference]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    /// The engine's known failures
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record this run in the baseline, keeping the reasons that it has
    #[arg(long, requires = "baseline", conflicts_with = "fail_fast")]
    update_baseline: bool,
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Run only part I of N of the cases, from 1/N to N/N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    sources: Sources,
}

fn storage_mode(name: &str) -> Result<StorageMode, &'static str> {
    StorageMode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected row or column")
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let suite = Suite::load(&self.sources)?;
        let selected = suite.select(&self.filter)?.into_iter().zip(0..);
        let cases: Vec<_> =
            selected.filter(|(_, at)| self.shard.unwrap_or_default().holds(*at)).map(|(case, _)| case).collect();
        let baseline = self.load_baseline()?;
        let profile = self.engine.driving.profile.or(baseline.as_ref().map(|baseline| baseline.profile));

        let _descendants = supervise()?;
        let driver = self.engine.driver(profile)?;
        let mut identity = detect::detect(&*driver, profile, self.engine.driving.jobs())?;
        baseline.iter().for_each(|baseline| baseline.pin(&mut identity));
        say(text::header(&driver.name(), &identity));

        let mut runner = Runner::new(&suite, &*driver, &identity);
        runner.baseline = baseline.as_ref();
        runner.storage = self.storage;
        runner.level = self.level.unwrap_or(runner.level);
        runner.jobs = self.engine.driving.jobs();
        runner.fail_fast = self.fail_fast;
        runner.suite_flags = self.sources.flags();
        let mut report = runner.run(&cases)?;
        let ran = report.results.iter().any(|result| result.status != Status::Skip && !result.title.is_empty());

        let mut updated = None;
        if let Some(path) = self.baseline.as_ref().filter(|_| self.update_baseline && ran && !interrupt::requested()) {
            let mut baseline = baseline.unwrap_or_else(|| Baseline::empty(&report.engine, report.profile));
            baseline.update(&report, &identity, &suite);
            baseline.save(path)?;
            baseline.reapply(&mut report);
            updated = Some(format!("Wrote {} entries to {}.", baseline.known.len(), path.display()));
        }
        say(text::failures(&report, &suite.spec) + &text::summary(&report));
        updated.inspect(|line| say(printable(line)));
        if report.count(Status::Stale) > 0 {
            say("To accept this, run the same command with --update-baseline.");
        }
        if let Some(path) = &self.json {
            report.save(path)?;
        }
        match () {
            () if interrupt::requested() => bail!("interrupted, with {} runs of cases not made", report.not_run),
            () if !ran => bail!("no case ran"),
            () => Ok(report.is_as_expected()),
        }
    }

    fn load_baseline(&self) -> Result<Option<Baseline>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        match (path.exists(), self.update_baseline) {
            (true, _) => {}
            (false, true) => return Ok(None),
            (false, false) => bail!("{}: there is no such baseline; --update-baseline makes it", path.display()),
        }
        let baseline = Baseline::load(path)?;
        if let Some(profile) = self.engine.driving.profile.filter(|&p| p != baseline.profile && !self.update_baseline) {
            bail!(
                "{} is for the {} profile, not {profile}; --update-baseline changes that",
                path.display(),
                baseline.profile
            );
        }
        if baseline.suite != pine_spec_cases::VERSION && !self.update_baseline {
            let (then, now) = (printable(&baseline.suite), pine_spec_cases::VERSION);
            note(format!("note: the baseline is from suite {then} and this is {now}, so cases added since may fail"));
        }
        Ok(Some(baseline))
    }
}
