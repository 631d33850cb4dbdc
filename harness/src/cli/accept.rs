use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::baseline::in_words;
use super::bless::diff_lines;
use super::engine::{Engines, oracle, supervise};
use super::judging::pin;
use super::terminal::{progress, say};
use crate::author::record::{Blessing, Recorder};
use crate::engine::{Target, case_without_secrets};
use crate::judge::{Baseline, Progress, Runner, Standing, Update, shipped};
use crate::model::{Case, CaseResult, Report, Sources, Status, Suite};
use crate::support::text::{BAD, WARN, counted, printable, printable_lines};
use crate::support::{files, parallel};

/// The most lines that are shown of how a copy differs from an embedded case. A team's own file gets its whole diff.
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
    /// Go on even if some cases could not be judged
    #[arg(long)]
    allow_unjudged: bool,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let (baseline, mut sources) = (self.baseline.as_deref().map(Baseline::load).transpose()?, self.sources.clone());
        sources
            .extra
            .extend((self.folder.exists() && !sources.extra.contains(&self.folder)).then(|| self.folder.clone()));
        let mut suite = super::sources::load_suite(&sources)?;
        let ids = suite.pick(&self.filter)?;
        if !self.dry_run {
            files::prepare_folder(&self.folder)?;
            self.baseline.iter().try_for_each(|path| files::check_output(path, files::Kind::Baseline))?;
        }
        let _descendants = supervise()?;
        let mut targets = self.engines.targets(baseline.as_ref().map(|baseline| baseline.profile))?;
        suite.expand(&ids, self.engines.driving.jobs())?;
        let (cases, mut reports) = (Vec::from_iter(ids.iter().map(|id| &suite.cases[id])), Vec::new());
        for target in &mut targets {
            shipped::own_baselines(baseline.as_slice(), std::slice::from_ref(target))?;
            baseline.iter().for_each(|baseline| _ = pin(baseline, &mut target.identity));
            reports.push(self.run_cases(&suite, &cases, target, baseline.as_ref())?);
        }
        if reports.iter().all(|report| report.count(Status::Skip) == report.results.len()) {
            bail!("no case ran");
        }

        // Each failing case, with the first engine that fails it, and why it has to be left so.
        let (mut changed, mut left) = (BTreeMap::new(), BTreeMap::new());
        for (report, target) in reports.iter().zip(&targets) {
            left.extend(
                report.incidents.first().map(|_| (&report.engine, "a process died, with no case to blame".to_owned())),
            );
            for result in report.results.iter().filter(|result| !result.title.is_empty()) {
                match (result.status, why_no_change(result, &reports)) {
                    (Status::Fail | Status::Stale, Some(reason)) => _ = left.insert(&result.case, reason.to_owned()),
                    (Status::Fail, None) => _ = changed.entry(&result.case).or_insert((target, result)),
                    _ => {}
                }
            }
        }
        changed.retain(|id, _| !left.contains_key(id));
        let (changed, mut accepted) = (Vec::from_iter(changed.into_values()), 0);
        let adopt = |(target, result): &(&Target, &CaseResult)| {
            self.adopt(&suite.cases[&result.case], target, &targets, &reports)
        };
        for ((_, result), adopted) in changed.iter().zip(parallel::map(&changed, self.engines.driving.jobs(), adopt)?) {
            match adopted {
                Ok(text) => {
                    self.save(&suite.cases[&result.case], &text, &result.causes)?;
                    accepted += 1;
                }
                Err(reason) => _ = left.insert(&result.case, reason),
            }
        }
        left.iter().for_each(|(id, reason)| refuse(id, reason));

        let mut stale = 0;
        for (report, target) in reports.iter().zip(&targets) {
            let mut report = report.clone();
            report
                .results
                .retain(|one| one.status == Status::Stale && !one.title.is_empty() && !left.contains_key(&one.case));
            stale += self.update_baseline(target, &suite, &report)?;
        }
        let verb = if self.dry_run { "to accept" } else { "accepted" };
        say(format!("{} {verb}, {} left failing.", counted(accepted, "case"), left.len() + stale));
        Ok(left.len() + stale == 0 && !(self.dry_run && accepted > 0))
    }

    fn run_cases(
        &self,
        suite: &Suite,
        cases: &[&Case],
        target: &Target,
        baseline: Option<&Baseline>,
    ) -> Result<Report> {
        let (mut runner, bar) = (Runner::new(suite, &*target.driver, &target.identity), progress(Some(0)));
        let show = |Progress { done, total, .. }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        (runner.baseline, runner.jobs) = (baseline, self.engines.driving.jobs());
        runner.progress = Some(&show);
        let mut ledger = runner.ledger(cases);
        bar.finish_and_clear();
        let standing = ledger.close(self.allow_unjudged);
        let report = ledger.reports.remove(0);
        // Cases that only a runner can run may be all that one of several engines lacks.
        let is_idle = report.answers.not_judged.is_empty() && report.count(Status::Skip) == report.results.len();
        if ledger.is_interrupted
            || report.error.is_some()
            || standing != Standing::Checked && !is_idle && !report.unchecked.is_empty()
        {
            bail!("nothing was accepted: {}", report.unchecked.join("\n"));
        }
        Ok(report)
    }

    /// The text of a case that expects what `target` does, and that every other engine passes. Or else why there is none.
    fn adopt(
        &self,
        case: &Case,
        target: &Target,
        all: &[Target],
        reports: &[Report],
    ) -> Result<Result<String, String>> {
        let oracle = oracle(self.engines.driving.timeout, &indicatif::ProgressBar::hidden());
        let text = match Recorder::new(target, &oracle).adopt(case, &self.reason)?.1 {
            Blessing::Changed { text, .. } => text,
            Blessing::Refused(cause) | Blessing::Skipped(cause) => return Ok(Err(cause)),
            Blessing::Passes => return Ok(Err("it failed, and then passed".to_owned())),
        };
        let copy = Case::parse(&case.id, &text).map_err(anyhow::Error::msg)?;
        for (other, report) in all.iter().zip(reports).filter(|(other, _)| !std::ptr::eq(*other, target)) {
            let has_run = report.results.iter().any(|result| result.case == case.id && result.status != Status::Skip);
            if has_run && !matches!(Recorder::bless(&[Recorder::new(other, &oracle)], &copy)?, Blessing::Passes) {
                return Ok(Err(format!("{} and {} disagree on it", target.driver.flags(), other.driver.flags())));
            }
        }
        Ok(Ok(text))
    }

    fn save(&self, case: &Case, text: &str, causes: &[String]) -> Result<()> {
        let own = case.path.clone().filter(|path| path.starts_with(&self.folder));
        // A team's own file keeps what they put in it. A new one gets no address or secret.
        let copy = Case::parse(&case.id, text).map_err(anyhow::Error::msg)?;
        let [shown_old, shown_new] = [case, &copy].map(case_without_secrets);
        let text = if own.is_some() { text } else { &shown_new };
        let path = own.unwrap_or_else(|| self.folder.join(format!("{}.json", case.id)));
        let mut diff = diff_lines(&printable(&path.to_string_lossy()), &shown_old, &shown_new);
        if diff.len() > DIFF_LINES && case.path.is_none() {
            diff.splice(DIFF_LINES.., [format!("[{} more lines]", diff.len() - DIFF_LINES)]);
        }
        diff.into_iter().for_each(say);
        if !causes.is_empty() {
            say(format!(
                "{WARN}warning:{WARN:#} this is how the known defect {} shows; --baseline would hold it",
                causes.join(" and ")
            ));
        }
        if self.dry_run { Ok(()) } else { files::rewrite(&path, files::Kind::Case, text) }
    }

    /// To bless a known case would make a rule of a defect, so its entry changes. Gives how many entries are left stale.
    fn update_baseline(&self, target: &Target, suite: &Suite, stale: &Report) -> Result<usize> {
        let Some(path) = self.baseline.as_ref().filter(|_| !stale.results.is_empty()) else { return Ok(0) };
        if self.dry_run {
            let ids = BTreeSet::from_iter(stale.results.iter().map(|result| &result.case));
            ids.iter().for_each(|id| say(printable(&format!("{}: the entry for {id} would change", path.display()))));
            return Ok(ids.len());
        }
        let (_, changes) = Baseline::update_file(path, Update::default(), stale, &target.identity, suite)?;
        changes.iter().for_each(|change| say(printable(&format!("{}: {}", path.display(), in_words(change)))));
        Ok(0)
    }
}

/// Why a failure cannot have been meant.
fn why_no_change(result: &CaseResult, reports: &[Report]) -> Option<&'static str> {
    let summary = |result: &CaseResult| result.failure.as_ref().map(|failure| failure.summary.clone());
    let mut others = reports.iter().flat_map(|report| &report.results).filter(|other| other.status != Status::Skip);
    let differs = |other: &CaseResult| {
        (&other.case, other.storage) == (&result.case, result.storage) && summary(other) != summary(result)
    };
    if result.intermittent.is_some() {
        Some("it fails only now and then")
    } else if result.failure.as_ref().is_some_and(|failure| !failure.is_orderly) {
        Some("the engine gave neither a result nor an error")
    } else if result.status == Status::Stale && others.any(differs) {
        Some("the engines disagree on it")
    } else {
        None
    }
}

fn refuse(name: &str, cause: &str) {
    say(format!("{}: {BAD}refused:{BAD:#} {}", printable(name), printable_lines(cause)));
}
