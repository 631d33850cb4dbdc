//! A case that has no expectation yet.

use anyhow::{Result, anyhow, bail};
use pine_reference::Profile;

use super::{Engine, reference};
use crate::case::{self, Alternative, Case, ExpectedPhase};
use crate::run::skip_reason;

/// The parts that are JSON are held as text, so that their numbers keep their spelling.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    pub title: String,
    pub note: Option<String>,
    pub covers: Vec<String>,
    /// Holds it to the engine's profile, even if the reference agrees in all.
    pub one_profile: bool,
    pub config: String,
    pub resources: Option<String>,
    pub downstream: Option<String>,
    pub data: String,
}

impl Draft {
    /// The case that expects what `engine` does, and what its author should know.
    pub fn record(&self, engine: &Engine) -> Result<(Case, Vec<String>)> {
        let (blank, profile) = (self.blank().map_err(|cause| anyhow!(cause))?, engine.identity.profile);
        if let Some(reason) = skip_reason(&blank, &engine.identity) {
            bail!("nothing was recorded: {reason}");
        }
        let recording = engine.record(&blank, None)?.map_err(|cause| anyhow!("nothing was recorded: {cause}"))?;
        let (expect, mut warnings) = (serde_json::to_string(&recording.expect)?, recording.warnings);
        if let [Alternative::Error(error)] = &recording.expect.outcomes[..]
            && error.phase != ExpectedPhase::Execute
        {
            let message = error.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
            warnings
                .push(format!("the engine refuses this before any operator runs, and the case expects that{message}"));
        }
        let (case, difference) = self.finish(&expect, profile)?.map_err(|cause| anyhow!(cause))?;
        if let Some((other, summary)) = difference.filter(|(other, _)| *other != profile) {
            let passes_own = reference::failure(&case, profile)?.is_none();
            warnings
                .extend(passes_own.then(|| format!("the case holds only under {profile}; under {other}, {summary}")));
        }
        Ok((case, warnings))
    }

    /// With an expectation that stands in for the real one.
    pub(crate) fn blank(&self) -> Result<Case, String> {
        self.case(r#"{"error": {"phase": "any"}}"#, None, None)
    }

    /// The case in canonical form. It holds in all profiles if the reference agrees in all, and otherwise in `profile`,
    /// in which event a profile where the reference fails comes with it.
    pub(crate) fn finish(&self, expect: &str, profile: Profile) -> Result<Result<Finished, String>> {
        let case = match self.case(expect, None, None) {
            Ok(case) => case,
            Err(cause) => return Ok(Err(cause)),
        };
        let difference = if self.one_profile { None } else { reference::failure_in_any(&case)? };
        let only = Some(profile).filter(|_| self.one_profile || difference.is_some());
        Ok(self.case(expect, only, Some(&case)).map(|case| (case, difference)))
    }

    /// `earlier` is the same case as it was parsed before, which tells its needs.
    fn case(&self, expect: &str, only: Option<Profile>, earlier: Option<&Case>) -> Result<Case, String> {
        fn json(value: &impl serde::Serialize) -> Option<String> {
            serde_json::to_string(value).ok().filter(|text| text != "[]")
        }
        let entries = [
            ("title", json(&self.title)),
            ("note", self.note.as_ref().and_then(json)),
            ("covers", json(&self.covers)),
            ("profiles", only.and_then(|profile| json(&[profile]))),
            ("needs", earlier.and_then(|case| json(&case.needs))),
            ("config", Some(self.config.clone())),
            ("resources", self.resources.clone()),
            ("downstream", self.downstream.clone()),
            ("data", Some(self.data.clone())),
            ("expect", Some(expect.to_owned())),
        ];
        let entries: Vec<_> =
            entries.into_iter().filter_map(|(key, text)| Some(format!("\"{key}\": {}", text?))).collect();
        Case::parse("", &case::canonical(&format!("{{{}}}", entries.join(", ")))?)
    }
}

pub(crate) type Finished = (Case, Option<(Profile, String)>);
