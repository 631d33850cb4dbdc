//! The flags of `run` that are about its baseline, and what it says of that.

use std::path::PathBuf;

use anyhow::{Result, bail};
use pine_reference::Profile;

use super::terminal::note;
use crate::judge::{Baseline, Change, Update};
use crate::model::{CaseResult, Identity, Report, Status, Suite};
use crate::support::text::printable;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("writes").args(["update_baseline", "prune_baseline"]).requires("baseline"))]
pub struct BaselineArgs {
    /// The engine's known failures
    #[arg(id = "baseline", long = "baseline", value_name = "FILE")]
    pub path: Option<PathBuf>,
    /// Record this run in the baseline, keeping its reasons and the entries of cases that did not run
    #[arg(long)]
    update_baseline: bool,
    /// Only take the entries that now pass out of the baseline. A new failure still fails the run
    #[arg(long)]
    prune_baseline: bool,
    /// With either of those, also take out the entries whose case no longer exists
    #[arg(long, requires = "writes")]
    forget_missing: bool,
}

impl BaselineArgs {
    pub fn writes(&self) -> bool {
        self.update_baseline || self.prune_baseline
    }

    /// `profile` is the one that was asked for.
    pub fn load(&self, profile: Option<Profile>) -> Result<Option<Baseline>> {
        let Some(path) = &self.path else { return Ok(None) };
        match (path.exists(), self.update_baseline) {
            (true, _) => {}
            (false, true) => return Ok(None),
            (false, false) => bail!("{}: there is no such baseline; --update-baseline makes it", path.display()),
        }
        let baseline = Baseline::load(path)?;
        if let Some(profile) = profile.filter(|&profile| profile != baseline.profile && !self.update_baseline) {
            let (path, pinned) = (path.display(), baseline.profile);
            bail!("{path} is for the {pinned} profile, not {profile}; --update-baseline changes that");
        }
        if baseline.suite != pine_spec_cases::VERSION && !self.writes() {
            let (then, now) = (printable(&baseline.suite), pine_spec_cases::VERSION);
            note(format!("note: the baseline is from suite {then} and this is {now}, so cases added since may fail"));
        }
        Ok(Some(baseline))
    }

    /// Records the run if that was asked for, judges the report anew, and gives a line for each change.
    pub fn update(&self, report: &mut Report, identity: &Identity, suite: &Suite) -> Result<Vec<String>> {
        let Some(path) = self.path.as_ref().filter(|_| self.writes()) else { return Ok(Vec::new()) };
        let how = Update { only_remove: self.prune_baseline, forget_missing: self.forget_missing };
        let (baseline, changes) = Baseline::update_file(path, how, report, identity, suite)?;
        baseline.reapply(report);

        let mut lines: Vec<String> = changes.iter().map(in_words).collect();
        let kept = baseline.orphans(suite).into_iter().filter(|orphan| !suite.cases.contains_key(&orphan.case));
        lines.extend(kept.map(|orphan| format!("kept {}, whose case is not loaded", orphan.case)));
        lines.push(match changes.is_empty() && self.prune_baseline {
            true => format!("Nothing to take out of {}.", path.display()),
            false => format!("Wrote {} entries to {}.", baseline.known.len(), path.display()),
        });
        Ok(lines.iter().map(|line| printable(line)).collect())
    }

    /// The cure for each way in which the run and the baseline disagree.
    pub fn advice(&self, report: &Report, suite: &Suite) -> Vec<&'static str> {
        let any = |test: &dyn Fn(&CaseResult) -> bool| {
            self.path.is_some() && report.results.iter().any(|result| result.is_fatal(report.level) && test(result))
        };
        let is_loaded = |result: &CaseResult| suite.cases.contains_key(&result.case);
        let is_steady = |result: &CaseResult| result.intermittent.is_none();
        let cures = [
            (
                any(&|result| result.status == Status::Fail && is_steady(result)),
                "A case that has no entry fails. Fix the engine, or accept the failure with --update-baseline.",
            ),
            (
                any(&|result| result.status == Status::Stale && result.failure.is_some() && is_steady(result)),
                "A known case fails in a new way. If that is no regression, record it with --update-baseline.",
            ),
            (
                any(&|result| !is_steady(result)),
                "A case fails now and then, as after a race or leaked state. --update-baseline holds it as flaky.",
            ),
            (
                any(&|result| result.failure.is_none() && is_loaded(result)),
                "An entry is no longer needed. --prune-baseline takes it out, and unlike --update-baseline adds nothing.",
            ),
            (
                any(&|result| !is_loaded(result)),
                "An entry is for a case that is not loaded. Give its folder with --extra. If the case is gone for good, \
                 run once with --prune-baseline --forget-missing.",
            ),
        ];
        cures.into_iter().filter(|(applies, _)| *applies).map(|(_, cure)| cure).collect()
    }
}

pub fn in_words(change: &Change) -> String {
    let (verb, entry) = match change {
        Change::Added(entry) => ("added", entry),
        Change::Changed(entry) => ("changed", entry),
        Change::Removed(entry) => ("removed", entry),
    };
    let mode = entry.storage.map_or(String::new(), |mode| format!(" ({})", mode.name()));
    // Nothing else keeps a reason that a person wrote.
    let is_lost = matches!(change, Change::Removed(_)) && entry.defects.is_empty();
    let reason = if is_lost { format!(" (its reason was: {})", entry.reason) } else { String::new() };
    format!("{verb} {}{mode}{}: {}{reason}", entry.case, if entry.flaky { ", as flaky" } else { "" }, entry.fails)
}
