//! Writes a failure as a case, with its evidence beside it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use pine_reference::{Profile, StorageMode};

use super::edit::is_neutral;
use super::generate::Sample;
use crate::author::record::tolerance;
use crate::engine::{play, run_of, without_secrets};
use crate::judge::allowed::alternative;
use crate::judge::{CannotTell, Mismatch, Oracle, Record};
use crate::model::{Expect, Symptom, Trial, distinct};
use crate::support::files::{self, Kind};
use crate::support::text::digest;

/// What is to be saved of a failure.
pub(super) struct Saving<'a> {
    pub record: &'a Record,
    /// The smallest trial that shows it.
    pub trial: &'a Trial,
    pub sample: &'a Sample,
    pub mismatch: &'a Mismatch,
    pub title: &'a str,
    pub note: String,
}

impl Saving<'_> {
    /// Gives the case's file. If no case could expect the right answer, it is the file of the jobs that show the failure.
    pub fn write(&self, folder: &Path, oracle: &Oracle) -> Result<PathBuf> {
        let (Self { record, sample, .. }, expect) = (self, self.expect(oracle)?);
        let last_type =
            sample.operators().filter(|op| !is_neutral(op)).filter_map(|op| op["type_name"].as_str()).last();
        let now_and_then = record.intermittent.as_ref().map(|_| "intermittent");
        let differs = record.other_side.as_ref().map(|_| "they differ");
        let slug = record.diagnosis.cause.as_deref().or(differs).or(now_and_then).or(last_type).unwrap_or("engine");
        let digest = digest(&serde_json::to_string(&(&sample.json, oracle.profile, &expect))?);
        let file =
            folder.join(format!("{}-{:08x}.json", slug.replace(|c: char| !c.is_alphanumeric(), "-"), digest >> 32));

        // The name has the digest of the case, so a file of that name holds it already.
        if let Some(expect) = expect.as_ref().filter(|_| !file.is_file()) {
            let mut sample = Sample::clone(sample);
            sample.json["config"] = without_secrets(&self.trial.scenario.config).0.parse()?;
            files::write(&file, Kind::Case, &sample.to_case_file(self.title, &self.note, oracle.profile, expect))?;
        }
        let (stderr, is_a_race) = (&record.circumstances.stderr, record.intermittent.is_some());
        if !stderr.is_empty() && (is_a_race || !self.mismatch.symptom.is_orderly()) {
            files::write(&file.with_extension("stderr.txt"), Kind::Other, &format!("{stderr}\n"))?;
        }
        let before = if is_a_race { &record.circumstances.before[..] } else { &[] };
        let (mut jobs, jobs_file) = (String::new(), file.with_extension("jobs.jsonl"));
        for (trial, number) in before.iter().map(|trial| &**trial).chain([self.trial]).zip(1..) {
            let mut job = play::job(&trial.scenario, trial.storage);
            (job.number, job.config) = (number, without_secrets(&job.config).0);
            jobs += &(serde_json::to_string(&job)? + "\n");
        }
        if !before.is_empty() || expect.is_none() {
            files::write(&jobs_file, Kind::Other, &jobs)?;
        }
        if let Some(other) = &record.other_side {
            let Mismatch { expected, actual, .. } = self.mismatch;
            let answers = format!("{other}:\n{expected}\n\nthe other:\n{actual}\n");
            files::write(&file.with_extension("answers.txt"), Kind::Other, &answers)?;
        }
        Ok(if expect.is_some() { file } else { jobs_file })
    }

    /// `None` where the specification leaves the answer open, or nobody knows it.
    fn expect(&self, oracle: &Oracle) -> Result<Option<Expect>> {
        let (Trial { scenario, storage, .. }, mut oracle) = (self.trial, oracle.clone());
        if self.record.other_side.is_some() || self.record.diagnosis.expect.is_some() {
            return Ok(self.record.diagnosis.expect.clone().filter(|_| self.record.other_side.is_none()));
        }
        if let Some(execution) = oracle.in_pipeline_order(scenario, *storage)? {
            oracle.tolerance = tolerance::needed(scenario, &oracle, &run_of(&execution).outcome)?;
        }
        let mut expect = match oracle.allowed(scenario, *storage)? {
            Ok(allowed) => Expect { tolerance: oracle.tolerance, ..allowed.expect(oracle.with_extras) },
            Err(CannotTell::TooManySchedules) => expectation(self.sample, oracle.profile)?,
            Err(_) => return Ok(None),
        };
        // These need an adapter, so the case has them only if they are what went wrong.
        let symptom = self.mismatch.symptom;
        expect.warnings.take_if(|_| symptom != Symptom::WrongWarnings);
        expect.snapshots.retain(|_, _| matches!(symptom, Symptom::WrongInputSnapshot | Symptom::WrongOutputSnapshot));
        Ok(Some(expect))
    }
}

/// What a case made from a sample should expect of every schedule, as far as the search for them goes.
pub fn expectation(sample: &Sample, profile: Profile) -> Result<Expect> {
    let mut outcomes = Vec::new();
    let doubt = Oracle::new(profile).search(&sample.scenario(), StorageMode::Row, &[], &mut |execution| {
        outcomes.push(alternative(&execution));
        ControlFlow::Continue(())
    })?;
    match doubt.filter(|_| outcomes.is_empty()) {
        Some(cause) => Err(anyhow!("the reference cannot answer for this: {cause}")),
        None => Ok(Expect::any_of(distinct(outcomes.into_iter()))),
    }
}
