use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::baseline::in_words;
use super::bless::diff_lines;
use super::engine::{Engines, oracle, supervise};
use super::run::pin;
use super::terminal::{progress, say};
use crate::author::record::{Blessing, Recorder};
use crate::engine::Target;
use crate::judge::{Baseline, Progress, Runner, Update};
use crate::model::{CaseResult, Report, Sources, Status, Suite};
use crate::support::text::{BAD, counted, printable, printable_lines};
use crate::support::{files, interrupt, parallel};

/// The most lines of a diff that are shown.
const DIFF_LINES: usize = 40;

/// Record a deliberate change: copy the cases that an engine now fails to your folder, and bless them there
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  pine-conform accept my-cases --reason 'defaults no longer apply to nil' --adapter ./adapter --baseline known.json

From then on, give `--extra my-cases` to run and fuzz.

Exit status: 1 if a failing case is left as it is, because it was refused or this is a dry run.")]
pub struct Args {
    /// Your folder of cases
    folder: PathBuf,
    /// Only these cases: an id, a part of ids, or a requirement
    filter: Vec<String>,
    /// What has changed. It goes into each case, and names the change in a campaign's summary
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
    /// The engine's known failures. An entry whose case now passes, or fails in another way, is updated
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Show the diffs, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let profile = self.load_baseline()?.map(|baseline| baseline.profile);
        if !self.dry_run {
            files::prepare_folder(&self.folder)?;
            self.baseline.iter().try_for_each(|path| files::check_output(path, files::Kind::Baseline))?;
        }
        let _descendants = supervise()?;
        let (mut accepted, mut left) = (0, 0);
        for mut target in self.engines.targets(profile)? {
            let (suite, report) = self.run_suite(&mut target)?;
            let failing = report.results.iter().filter(|result| result.status == Status::Fail);
            let (changed, others): (Vec<_>, Vec<_>) = failing.partition(|result| why_no_change(result).is_none());
            let reasons = BTreeSet::from_iter(others.iter().filter_map(|one| Some((&one.case, why_no_change(one)?))));
            reasons.iter().for_each(|(id, reason)| refuse(id, reason));
            report.incidents.iter().for_each(|_| refuse(&report.engine, "a process died, with no case to blame"));

            let ids = Vec::from_iter(BTreeSet::from_iter(changed.iter().map(|result| result.case.as_str())));
            let blessed = self.bless(&target, &suite, &ids)?;
            accepted += blessed;
            left += ids.len() - blessed + reasons.len() + report.incidents.len();
            left += self.update_baseline(&target, &suite, report)?;
        }
        let verb = if self.dry_run { "to accept" } else { "accepted" };
        say(format!("{} {verb}, {left} left failing.", counted(accepted, "case")));
        Ok(left == 0 && !(self.dry_run && accepted > 0))
    }

    fn load_baseline(&self) -> Result<Option<Baseline>> {
        self.baseline.as_deref().map(Baseline::load).transpose()
    }

    /// What an earlier engine of this command has written counts too.
    fn run_suite(&self, target: &mut Target) -> Result<(Suite, Report)> {
        let (mut sources, jobs, baseline) = (self.sources.clone(), self.engines.driving.jobs(), self.load_baseline()?);
        sources.extra.extend(self.folder.exists().then(|| self.folder.clone()));
        let mut suite = super::sources::load_suite(&sources)?;
        let ids = suite.pick(&self.filter)?;
        suite.expand(&ids, jobs)?;
        baseline.iter().for_each(|baseline| _ = pin(baseline, &mut target.identity));

        let (mut runner, bar) = (Runner::new(&suite, &*target.driver, &target.identity), progress(Some(0)));
        let show = |Progress { done, total, .. }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        (runner.baseline, runner.jobs) = (baseline.as_ref(), jobs);
        runner.progress = Some(&show);
        let report = runner.run(&Vec::from_iter(ids.iter().map(|id| &suite.cases[id])));
        bar.finish_and_clear();
        let report = report?;
        if let Some(error) = &report.error {
            bail!("{error}");
        }
        ensure!(!interrupt::requested(), "interrupted");
        Ok((suite, report))
    }

    /// Gives how many of the cases could be blessed.
    fn bless(&self, target: &Target, suite: &Suite, ids: &[&str]) -> Result<usize> {
        let bar = progress(Some(ids.len() as u64));
        let recorder = Recorder::new(target, &oracle(self.engines.driving.timeout, &bar));
        let adopted = parallel::map(ids, self.engines.driving.jobs(), |id| {
            recorder.adopt(&suite.cases[*id], &self.reason).inspect(|_| bar.inc(1))
        });
        bar.finish_and_clear();

        let mut blessed = 0;
        for (copy, blessing) in adopted? {
            match blessing {
                Blessing::Changed { text, .. } => {
                    let own = suite.cases[&copy.id].path.clone().filter(|path| path.starts_with(&self.folder));
                    let path = own.unwrap_or_else(|| self.folder.join(format!("{}.json", copy.id)));
                    let mut diff =
                        diff_lines(&printable(&path.to_string_lossy()), &suite.cases[&copy.id].source, &text);
                    if diff.len() > DIFF_LINES {
                        diff.splice(DIFF_LINES.., [format!("[{} more lines]", diff.len() - DIFF_LINES)]);
                    }
                    diff.into_iter().for_each(say);
                    if !self.dry_run {
                        files::rewrite(&path, files::Kind::Case, &text)?;
                    }
                    blessed += 1;
                }
                Blessing::Refused(cause) | Blessing::Skipped(cause) => refuse(&copy.id, &cause),
                Blessing::Passes => refuse(&copy.id, "it failed, and then passed"),
            }
        }
        Ok(blessed)
    }

    /// To bless such a case would make a rule of a defect. Gives how many entries are left stale.
    fn update_baseline(&self, target: &Target, suite: &Suite, mut report: Report) -> Result<usize> {
        report.results.retain(|result| result.status == Status::Stale && !result.title.is_empty());
        let (steady, others): (Vec<_>, Vec<_>) = report.results.into_iter().partition(|one| one.intermittent.is_none());
        others.iter().for_each(|result| refuse(&result.case, NOW_AND_THEN));
        report.results = steady;
        let Some(path) = self.baseline.as_ref().filter(|_| !report.results.is_empty()) else { return Ok(others.len()) };
        if self.dry_run {
            let ids = BTreeSet::from_iter(report.results.iter().map(|result| &result.case));
            ids.iter().for_each(|id| say(printable(&format!("{}: the entry for {id} would change", path.display()))));
            return Ok(others.len() + ids.len());
        }
        let (_, changes) = Baseline::update_file(path, Update::default(), &report, &target.identity, suite)?;
        changes.iter().for_each(|change| say(printable(&format!("{}: {}", path.display(), in_words(change)))));
        Ok(others.len())
    }
}

const NOW_AND_THEN: &str = "it fails only now and then";

/// Why a failure cannot have been meant.
fn why_no_change(result: &CaseResult) -> Option<String> {
    match &result.causes[..] {
        _ if result.intermittent.is_some() => Some(NOW_AND_THEN.to_owned()),
        [] => None,
        causes => Some(format!("this is the known defect {}, which belongs in a baseline", causes.join(" and "))),
    }
}

fn refuse(name: &str, cause: &str) {
    say(format!("{}: {BAD}refused:{BAD:#} {}", printable(name), printable_lines(cause)));
}
