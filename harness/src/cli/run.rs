use std::path::PathBuf;

use anyhow::{Result, bail};
use pine_reference::StorageMode;

use super::baseline::BaselineArgs;
use super::engine::{EngineArgs, supervise};
use super::judging::{Done, Reporting, pin};
use super::terminal::{progress, say};
use crate::engine::{Target, detect};
use crate::judge::{Progress, Runner, shipped};
use crate::model::{Level, Shard, Sources, Status, canonical};
use crate::report::{standalone, text};
use crate::support::files;
use crate::support::text::{counted, printable, shell_quote};

/// Run the cases on an engine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform run                                            the reference, in both storage modes
  pine-conform run --cli 'python -m pine.cli.run' lua/ INPUT-2
  pine-conform run --cli ./pineapple-run --baseline known.json --update-baseline
  pine-conform run --cli ./pineapple-run int64-rounded --out bug     files to hand to a maintainer
  pine-conform run --adapter ./pine-adapter --baseline known.json --shard 1/4 --junit junit.xml")]
pub struct Args {
    /// Only these cases: an id, a part of ids, a requirement or a defect's name
    filter: Vec<String>,
    /// Only this storage mode, row or column, even if the config of one of your own cases names the other
    #[arg(long, value_name = "MODE", value_parser = storage_mode)]
    storage: Option<StorageMode>,
    /// The weakest level at which a failure fails the run [default: should; intended for the reference]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// The engine's name in reports [default: what its adapter says, or its command]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run only part I of N of the cases, from 1/N to N/N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Write a folder for each new failure: its config, request and answers, and how to see it without this tool
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Stop at the first failure
    #[arg(long, conflicts_with_all = ["update_baseline", "prune_baseline"])]
    fail_fast: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn storage_mode(name: &str) -> Result<StorageMode, &'static str> {
    StorageMode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected row or column")
}

impl Args {
    pub fn run(self) -> Result<bool> {
        self.reporting.judge("run", || self.run_cases())
    }

    fn run_cases(&self) -> Result<Done> {
        let (mut suite, baseline) =
            match (super::sources::load_suite(&self.sources), self.baseline.load(self.engine.driving.profile)) {
                (Err(first), Err(second)) => bail!("{first:#}\n{second:#}"),
                (suite, baseline) => (suite?, baseline?),
            };
        let picked = suite.pick(&self.filter)?;
        let shard = picked.iter().zip(0..).filter(|(_, at)| self.shard.unwrap_or_default().holds(*at));
        let ids = Vec::from_iter(shard.map(|(id, _)| id.clone()));
        let written = self.baseline.path.as_ref().filter(|_| self.baseline.writes());
        written.iter().try_for_each(|path| files::check_output(path, files::Kind::Baseline))?;
        self.out.iter().try_for_each(|folder| files::prepare_folder(folder))?;

        let profile = self.engine.driving.profile.or(baseline.as_ref().map(|baseline| baseline.profile));

        let _descendants = supervise()?;
        let driver = self.engine.driver(profile)?;
        let targets = [Target { identity: detect(&*driver, profile, self.engine.driving.jobs())?, driver }];
        shipped::own_baselines(baseline.as_slice(), &targets)?;
        let [Target { driver, mut identity }] = targets;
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
        let mut ledger = runner.ledger(&cases);
        bar.finish_and_clear();
        let report = &mut ledger.reports[0];
        (report.engine, report.shard) = (name, self.shard);
        report.family = self.name.clone().or(report.family.take());

        // Nothing that fails from here on may cost what was seen.
        let ran = report.results.iter().any(|result| result.status != Status::Skip && !result.title.is_empty());
        let is_whole = ran && !ledger.is_interrupted && report.error.is_none();
        let mut advice = match if is_whole { self.baseline.update(report, &identity, &suite) } else { Ok(Vec::new()) } {
            Ok(changes) => {
                changes.into_iter().chain(self.baseline.advice(report, &suite).into_iter().map(Into::into)).collect()
            }
            Err(error) => {
                ledger.add_error(&error);
                Vec::new()
            }
        };
        if let Some(folder) = self.out.as_ref().filter(|_| is_whole) {
            match standalone::write(folder, &ledger.reports[0], &suite, &*driver) {
                Ok(ids) => advice.extend(ids.first().map(|first| {
                    let (count, first) = (counted(ids.len(), "failure"), folder.join(first).join("README.md"));
                    printable(&format!("Wrote {count}. Start with {}", first.display()))
                })),
                Err(error) => ledger.add_error(&error),
            }
        }
        let own = picked.iter().filter_map(|id| suite.cases.get(id).filter(|case| case.path.is_some()));
        let own = Vec::from_iter(own.map(|case| canonical(&case.source)));
        let done =
            Done::new(ledger, self.selection_in_words(picked.len()), &format!("{:?}", (&picked, own, self.storage)));
        Ok(Done { spec: suite.spec, advice, ..done })
    }

    /// Empty for the whole suite in both modes.
    fn selection_in_words(&self, cases: usize) -> String {
        let mut parts = Vec::new();
        if !self.filter.is_empty() || self.sources.cases.is_some() {
            let words = self.sources.flags().into_iter().chain(self.filter.iter().map(|filter| shell_quote(filter)));
            parts.push(format!("{}, chosen by {}", counted(cases, "case"), Vec::from_iter(words).join(" ")));
        }
        parts.extend(self.storage.map(|mode| format!("{} mode", mode.name())));
        parts.join(", in ")
    }

    /// The baseline is among them only after a feature is lost: without it, that feature's cases would be skipped.
    fn flags_to_reproduce(&self, lost_features: bool) -> Vec<String> {
        let baseline = self.baseline.path.iter().filter(|_| lost_features);
        let mut flags = self.sources.flags();
        flags.extend(baseline.map(|path| format!("--baseline {}", shell_quote(&path.to_string_lossy()))));
        flags.extend(self.engine.driving.timeout_flag());
        flags.extend(self.engine.driving.allowing.flags());
        flags
    }
}
