use std::path::PathBuf;

use anyhow::{Result, bail};
use pine_reference::frame::StorageMode;

use super::baseline::BaselineArgs;
use super::engine::{EngineArgs, supervise};
use super::terminal::{note, progress, say};
use crate::engine::detect;
use crate::judge::{Baseline, Progress, Runner};
use crate::model::{Identity, Level, Report, Shard, Sources, Status, Suite};
use crate::report::text;
use crate::support::text::shell_quote;
use crate::support::{files, interrupt};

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
    /// Only this storage mode, row or column, even if the config of one of your own cases names the other
    #[arg(long, value_name = "MODE", value_parser = storage_mode)]
    storage: Option<StorageMode>,
    /// The weakest level at which a failure fails the run [default: should; intended for the reference]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a JUnit XML report, for a CI system
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// The engine's name in reports [default: what its adapter says, or its command]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run only part I of N of the cases, from 1/N to N/N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Stop at the first failure
    #[arg(long, conflicts_with_all = ["update_baseline", "prune_baseline"])]
    fail_fast: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    sources: Sources,
}

pub fn storage_mode(name: &str) -> Result<StorageMode, &'static str> {
    StorageMode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected row or column")
}

/// Holds the engine to the baseline's features, and gives whether it has lost any.
pub fn pin(baseline: &Baseline, identity: &mut Identity) -> bool {
    let found = identity.features.clone();
    baseline.pin(identity);
    let lost: Vec<_> = identity.features.difference(&found).map(ToString::to_string).collect();
    if !lost.is_empty() {
        note(format!("note: the engine no longer offers {}, which the baseline holds it to", lost.join(", ")));
    }
    !lost.is_empty()
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let (mut suite, baseline) =
            match (super::sources::load_suite(&self.sources), self.baseline.load(self.engine.driving.profile)) {
                (Err(first), Err(second)) => bail!("{first:#}\n{second:#}"),
                (suite, baseline) => (suite?, baseline?),
            };
        let picked = suite.pick(&self.filter)?.into_iter().zip(0..);
        let ids: Vec<_> =
            picked.filter(|(_, at)| self.shard.unwrap_or_default().holds(*at)).map(|(id, _)| id).collect();
        self.check_outputs()?;
        let profile = self.engine.driving.profile.or(baseline.as_ref().map(|baseline| baseline.profile));

        let _descendants = supervise()?;
        let driver = self.engine.driver(profile)?;
        let mut identity = detect(&*driver, profile, self.engine.driving.jobs())?;
        let lost_features = baseline.as_ref().is_some_and(|baseline| pin(baseline, &mut identity));
        let name = self.name.clone().unwrap_or_else(|| driver.name());
        say(text::header(&name, &identity));

        suite.expand(&ids, self.engine.driving.jobs())?;
        let cases: Vec<_> = ids.iter().map(|id| &suite.cases[id]).collect();
        let mut runner = Runner::new(&suite, &*driver, &identity);
        runner.baseline = baseline.as_ref();
        runner.storage = self.storage;
        runner.level = self.level.unwrap_or(runner.level);
        runner.jobs = self.engine.jobs();
        runner.fail_fast = self.fail_fast;
        runner.suite_flags = self.flags_to_reproduce(lost_features);
        let bar = progress(Some(0));
        let show = |Progress { done, failed, total }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            if failed > 0 {
                bar.set_message(format!("{failed} failed"));
            }
        };
        runner.progress = Some(&show);
        let report = runner.run(&cases);
        bar.finish_and_clear();
        let mut report = report?;
        (report.engine, report.shard) = (name, self.shard);
        report.family = self.name.clone().or(report.family);
        let ran = report.results.iter().any(|result| result.status != Status::Skip && !result.title.is_empty());

        // Nothing that fails from here on may cost what was seen.
        let is_whole = ran && !interrupt::requested() && report.error.is_none();
        let updated = if is_whole { self.baseline.update(&mut report, &identity, &suite) } else { Ok(Vec::new()) };
        say(text::failures(&report, &suite.spec) + &text::summary(&report));
        updated.iter().flatten().for_each(say);
        self.baseline.advice(&report, &suite).into_iter().filter(|_| updated.is_ok()).for_each(say);
        self.save_reports(&report, &suite).and(updated)?;
        if let Some(error) = &report.error {
            bail!("{error}");
        }
        match () {
            () if interrupt::requested() => bail!("interrupted, with {} runs of cases not made", report.not_run),
            () if !ran => bail!("no case ran"),
            () => Ok(report.is_as_expected()),
        }
    }

    /// The baseline is among them only after a feature is lost: without it, that feature's cases would be skipped.
    fn flags_to_reproduce(&self, lost_features: bool) -> Vec<String> {
        let baseline = self.baseline.path.iter().filter(|_| lost_features);
        let mut flags = self.sources.flags();
        flags.extend(baseline.map(|path| format!("--baseline {}", shell_quote(&path.to_string_lossy()))));
        flags.extend(self.level.map(|level| format!("--level {}", level.name())));
        flags.extend(self.engine.driving.timeout_flag());
        flags.extend(self.engine.driving.allowing.flags());
        flags
    }

    fn check_outputs(&self) -> Result<()> {
        let written = self.baseline.path.as_ref().filter(|_| self.baseline.writes());
        written.iter().try_for_each(|path| files::check_output(path, files::Kind::Baseline))?;
        self.json.iter().try_for_each(|path| files::check_output(path, files::Kind::Report))?;
        self.junit.iter().try_for_each(|path| files::check_output(path, files::Kind::Junit))
    }

    /// One that cannot be written does not cost the other.
    fn save_reports(&self, report: &Report, suite: &Suite) -> Result<()> {
        let json = self.json.iter().try_for_each(|path| report.save(path));
        let junit = self
            .junit
            .iter()
            .try_for_each(|path| files::write(path, files::Kind::Junit, &report.to_junit(&suite.spec)?));
        json.and(junit)
    }
}
