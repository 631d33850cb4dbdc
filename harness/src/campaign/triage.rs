//! From a failed run to a case file: confirm it, shrink it, and group it with others of its kind.

use std::path::PathBuf;

use anyhow::Result;

use super::edit::is_neutral;
use super::oracle::{Oracle, Verdict};
use super::traits::{self, Traits};
use super::{Campaign, Failed, Summary, shrink};
use crate::compare::{self, Mismatch, NO_ANSWER};
use crate::generate::Sample;
use crate::interrupt::Interrupted;
use crate::run::skip_reason;
use crate::{files, parallel};

/// The most runs of an engine that shrinking one failure may take, and the most where each run is a time-out.
const ATTEMPTS: usize = 2000;
const SLOW_ATTEMPTS: usize = 30;

/// One kind of failure of one engine.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A case that shows it. Findings on several engines may share one.
    pub file: PathBuf,
    pub engine: String,
    pub title: String,
    /// The first difference.
    pub summary: String,
    pub round: u64,
    pub operators: usize,
    pub rows: usize,
    /// The runs that failed this way.
    pub count: u64,
}

struct Kind {
    target: usize,
    symptom: String,
    traits: Traits,
    /// Its position among the findings. `None` if a baseline knows it.
    finding: Option<usize>,
    /// The failures that looked like it before they were shrunk.
    lookalikes: u64,
}

impl Kind {
    fn explains(&self, target: usize, symptom: &str, traits: &Traits) -> bool {
        self.target == target && self.symptom == symptom && self.traits.is_subset(traits)
    }
}

pub(super) struct Triage<'a> {
    campaign: &'a Campaign<'a>,
    is_over: &'a dyn Fn() -> bool,
    kinds: Vec<Kind>,
    /// Baselines' cases. These are not shrunk, so they have traits that their failure does not need.
    known_cases: Vec<Kind>,
}

impl<'a> Triage<'a> {
    /// Runs the cases that baselines list, to learn how they fail.
    pub fn new(campaign: &'a Campaign<'a>, is_over: &'a dyn Fn() -> bool) -> Result<Self> {
        let mut runs = Vec::new();
        if let Some((suite, baselines)) = campaign.known {
            for entry in baselines.iter().flat_map(|baseline| &baseline.known) {
                // A case that hangs would cost a time-out, and tells nothing of samples.
                let Some(case) = suite.cases.get(&entry.case).filter(|_| !entry.fails.ends_with(NO_ANSWER)) else {
                    continue;
                };
                let can_run = |&target: &usize| skip_reason(case, &campaign.targets[target].identity).is_none();
                runs.extend((0..campaign.targets.len()).filter(can_run).map(|target| (entry, case, target)));
            }
        }
        let known_cases = parallel::map(&runs, campaign.jobs, |&(entry, case, target)| {
            let observation =
                case.run(&*campaign.targets[target].driver, entry.storage.unwrap_or(case.storage_modes()[0]))?;
            let mismatch =
                compare::judge(case, &observation).filter(|found| entry.flaky || found.summary() == entry.fails);
            let traits = traits::telling(&Sample::of_case(case)?);
            Ok(mismatch.map(|found| Kind {
                target,
                symptom: traits::symptom(&found),
                traits,
                finding: None,
                lookalikes: 0,
            }))
        })?;
        Ok(Self { campaign, is_over, kinds: Vec::new(), known_cases: known_cases.into_iter().flatten().collect() })
    }

    pub fn consider(&mut self, failed: Failed, summary: &mut Summary) -> Result<()> {
        let (target, symptom) = (failed.target, traits::symptom(&failed.mismatch));
        // Shrinking is dear, so a failure that has all the traits of a kind is taken for it. Ever more rarely, one is
        // shrunk all the same, in case something new hides among them.
        let traits = traits::telling(&failed.sample);
        let candidates = self.kinds.iter_mut().filter(|kind| kind.explains(target, &symptom, &traits));
        if let Some(kind) = candidates.max_by_key(|kind| kind.traits.len()) {
            kind.lookalikes += 1;
            if kind.lookalikes != 8_u64.pow(kind.lookalikes.ilog(8).max(1)) {
                summary.credit(kind.finding);
                return Ok(());
            }
        }
        let Some(failed) = self.shrink(failed, &symptom)? else {
            summary.unconfirmed += 1;
            return Ok(());
        };
        let traits = traits::telling(&failed.sample);
        // A kind with no traits at all would swallow every other of its symptom.
        let is_its_kind =
            |kind: &&Kind| kind.explains(target, &symptom, &traits) && kind.traits.is_empty() == traits.is_empty();
        if let Some(kind) = self.kinds.iter().find(is_its_kind) {
            summary.credit(kind.finding);
            return Ok(());
        }

        let is_known = |case: &Kind| {
            case.target == target
                && case.symptom == symptom
                && (traits.is_subset(&case.traits) || case.traits.is_subset(&traits))
        };
        let mut finding = None;
        if !self.known_cases.iter().any(is_known) {
            let Some(written) = self.write(&failed, &symptom, &traits, &summary.findings)? else {
                summary.unconfirmed += 1;
                return Ok(());
            };
            finding = Some(summary.findings.len());
            summary.findings.push(written);
        }
        summary.credit(finding);
        self.kinds.push(Kind { target, symptom, traits, finding, lookalikes: 0 });
        Ok(())
    }

    fn oracle(&self, failed: &Failed, sample: &Sample) -> Result<Oracle> {
        Oracle::new(sample, &self.campaign.targets[failed.target].identity, failed.storage)
    }

    /// `None` if the failure does not happen again.
    fn shrink(&self, mut failed: Failed, symptom: &str) -> Result<Option<Failed>> {
        let (driver, field) = (&self.campaign.targets[failed.target].driver, first_field(&failed.mismatch).to_owned());
        let mut attempts = 0..if symptom == NO_ANSWER { SLOW_ATTEMPTS } else { ATTEMPTS };
        let fails_alike = |sample: &Sample| -> Result<Option<Mismatch>> {
            let oracle = self.oracle(&failed, sample)?;
            if !oracle.is_specified() {
                return Ok(None);
            }
            let Verdict::Wrong(mismatch) = oracle.judge(|job| driver.run(&job))? else { return Ok(None) };
            // A wrong result must stay wrong in the same field, or shrinking could slide into another defect.
            let in_field =
                symptom != traits::WRONG_RESULT || mismatch.differences.iter().any(|found| found.path.contains(&field));
            Ok((in_field && traits::symptom(&mismatch) == symptom).then_some(mismatch))
        };
        let Some(mut mismatch) = fails_alike(&failed.sample)? else { return Ok(None) };
        let sample =
            shrink::shrink(failed.sample.clone(), self.campaign.targets[failed.target].identity.profile, |smaller| {
                if attempts.next().is_none() || (self.is_over)() {
                    return Ok(None);
                }
                match fails_alike(smaller) {
                    // What has been gained so far is still worth writing.
                    Err(error) if error.is::<Interrupted>() => Ok(None),
                    found => Ok(Some(found?.map(|found| mismatch = found).is_some())),
                }
            })?;
        (failed.sample, failed.mismatch) = (sample, mismatch);
        Ok(Some(failed))
    }

    /// `None` if a fresh process of the engine does not fail.
    fn write(&self, failed: &Failed, symptom: &str, traits: &Traits, earlier: &[Finding]) -> Result<Option<Finding>> {
        let (target, oracle) = (&self.campaign.targets[failed.target], self.oracle(failed, &failed.sample)?);
        match oracle.judge(|job| target.driver.run_alone(&job)) {
            Ok(Verdict::Wrong(_)) => {}
            Err(error) if error.is::<Interrupted>() => {}
            other => return other.map(|_| None),
        }
        let Some(mut expect) = oracle.expect()?.cloned() else { return Ok(None) };
        // These need an adapter, so the case has them only if they are what went wrong.
        expect.warnings.take_if(|_| !symptom.contains("warnings"));
        expect.snapshots.retain(|_, _| symptom.contains("snapshot"));

        let names: Vec<&str> = traits.iter().map(|name| name.trim_start_matches(traits::SCRIPT)).collect();
        let title =
            format!("An engine gave {symptom}{}{}", if names.is_empty() { "" } else { ", with: " }, names.join(", "));
        let (profile, engine) = (target.identity.profile, target.driver.name());
        let slug =
            failed.sample.operators().filter(|op| !is_neutral(op)).filter_map(|op| op["type_name"].as_str()).last();
        let digest = compare::digest(&serde_json::to_string(&(&failed.sample.json, profile, &expect))?);
        let file =
            self.campaign.out.join(format!("{}-{:08x}.json", slug.unwrap_or("engine").replace('_', "-"), digest >> 32));
        let summary = failed.mismatch.summary();
        if !earlier.iter().any(|finding| finding.file == file) {
            let (seed, round, storage) = (self.campaign.seed, failed.round, failed.storage.name());
            let note = format!("Shrunk from seed {seed}, round {round}, in {storage} mode: {summary}");
            files::write(&file, &failed.sample.to_case_file(&title, &note, profile, &expect))?;
        }
        let (operators, rows) = (failed.sample.operators().count(), failed.sample.rows().count());
        Ok(Some(Finding { file, engine, title, summary, round: failed.round, operators, rows, count: 0 }))
    }
}

/// The field in `items[2].price` or `common.tags[0]`. Empty if the rows themselves differ.
fn first_field(mismatch: &Mismatch) -> &str {
    let after_row = mismatch.differences[0].path.split_once('.').map_or("", |(_, rest)| rest);
    after_row.split(['.', '[']).next().unwrap_or("")
}

impl Summary {
    fn credit(&mut self, finding: Option<usize>) {
        *finding.map_or(&mut self.known, |position| &mut self.findings[position].count) += 1;
    }
}
