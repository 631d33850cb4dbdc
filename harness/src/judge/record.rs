//! One answer of an engine, and all that has been made of it.

use std::sync::Arc;
use std::time::Duration;

use super::cannot_tell::CannotTell;
use super::compare::{self, Mismatch};
use super::oracle::Verdict;
use crate::model::{Circumstances, EngineError, Evidence, Expect, Outcome, Pattern, Run, Trial};

#[derive(Clone)]
pub(crate) struct Record {
    pub trial: Arc<Trial>,
    /// Which of the trial's requests it is about.
    pub position: usize,
    /// How many answers it stands for. Where one answer has several causes, only one of their records counts it.
    pub answers: u64,
    /// `None` if the engine was not asked.
    pub run: Option<Run>,
    pub verdict: Verdict,
    /// What it was held to, as in `by the reference`.
    pub basis: &'static str,
    /// Set if it is wrong only in that it differs from this engine's answer. Nothing says which of the two is right.
    pub other_side: Option<String>,
    /// The cells that the judge could not check, and took as they came.
    pub cells_on_trust: u64,
    /// Whether it was left out for a good reason, which the verdict gives.
    pub is_skipped: bool,
    /// How long the engine took over the whole trial.
    pub time: Duration,
    pub circumstances: Circumstances,
    pub diagnosis: Diagnosis,
    /// Set if it does not fail every time.
    pub intermittent: Option<Evidence>,
    /// Set if a process died, and no trial is to blame: what happened.
    pub incident: Option<String>,
    /// Whether a rerun would tell nothing new.
    pub is_settled: bool,
}

/// What has been found out about a wrong answer.
#[derive(Clone, Default)]
pub(crate) struct Diagnosis {
    /// The name of the defect, case or change that explains it.
    pub cause: Option<String>,
    /// Whether the engine is known to fail so. Otherwise the cause is only advice.
    pub is_known: bool,
    /// What it has in common with other failures of the same cause.
    pub pattern: Option<Pattern>,
    /// The first operator that goes wrong, and how.
    pub place: Option<String>,
    /// Anything else that its reader should know.
    pub note: Option<String>,
    /// A smaller trial that shows the same.
    pub smallest: Option<(Arc<Trial>, Mismatch)>,
    /// What should have come of it, where only this run could tell.
    pub expect: Option<Expect>,
    /// An earlier failure that looks the same, and was looked into in place of this one.
    pub same_as: Option<Arc<Record>>,
}

impl Record {
    /// Every verdict starts so, and only a judge makes it right.
    pub fn not_judged(trial: &Arc<Trial>, reason: impl Into<String>) -> Self {
        Self {
            trial: trial.clone(),
            position: trial.scenario.session.before.len(),
            answers: 1,
            run: None,
            verdict: Verdict::CannotTell(CannotTell::NotRun(reason.into())),
            basis: "by the reference",
            other_side: None,
            cells_on_trust: 0,
            is_skipped: false,
            time: Duration::ZERO,
            circumstances: Circumstances::default(),
            diagnosis: Diagnosis::default(),
            intermittent: None,
            incident: None,
            is_settled: false,
        }
    }

    /// An answer that has yet to be judged. A crash and its kin are wrong whatever the judge.
    pub fn of_run(trial: &Arc<Trial>, position: usize, run: Run, circumstances: &Circumstances) -> Self {
        let mut record = Self::not_judged(trial, "no judge has seen it");
        if let Some(mismatch) = compare::disorder(&run.outcome) {
            record.verdict = Verdict::Wrong(mismatch);
        }
        Self { position, run: Some(run), time: circumstances.time, circumstances: circumstances.clone(), ..record }
    }

    pub fn mismatch(&self) -> Option<&Mismatch> {
        if let Verdict::Wrong(mismatch) = &self.verdict { Some(mismatch) } else { None }
    }

    pub fn is_wrong(&self) -> bool {
        self.mismatch().is_some()
    }

    /// Whether it is wrong, and nothing that is known of the engine explains that.
    pub fn is_new(&self) -> bool {
        self.is_wrong() && !self.diagnosis.is_known
    }

    /// The engine's own error, if it gave one.
    pub fn error(&self) -> Option<&EngineError> {
        if let Outcome::Error(error) = &self.run.as_ref()?.outcome { Some(error) } else { None }
    }

    /// Such as `line 3`.
    pub fn name(&self) -> &str {
        self.trial.parts.get(self.position).unwrap_or(&self.trial.name)
    }
}
