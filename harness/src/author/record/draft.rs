//! A case that has no expectation yet.

use anyhow::{Result, anyhow, bail};
use pine_reference::{Profile, Switch, Value};

use super::pin;
use super::recorder::Recorder;
use crate::author::confirm::reference_failure;
use crate::author::lint;
use crate::engine::{check_spelling, without_secrets};
use crate::judge::Oracle;
use crate::model::{Alternative, Case, Expect, ExpectedPhase, Scenario, canonical, needs};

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
    pub redis: Option<String>,
    pub data: String,
}

/// A case in canonical form.
pub(crate) struct Finished {
    pub case: Case,
    /// A profile in which the reference fails it, and how.
    difference: Option<(Profile, String)>,
}

impl Recorder<'_> {
    /// The case that expects what the engine does, and what its author should know.
    pub fn new_case(&self, draft: &Draft) -> Result<(Case, Vec<String>)> {
        check_spelling(&draft.config)?;
        let mut draft = draft.clone();
        let (mut scenario, parts) = draft.scenario().map_err(|cause| anyhow!(cause))?;
        if let Some(reason) = self.engine.identity.lacks(&needs::implied(&parts, None, None)) {
            bail!("nothing was recorded: {reason}");
        }
        let mut warnings = lint::ignored_in_request(parts.get("data"));
        for place in without_secrets(&draft.config).1 {
            warnings.push(format!("the case is saved without the address or secret in {place}"));
        }
        if let Some((config, warning)) = pin::recalls(&scenario, &self.oracle)? {
            (scenario.config, draft.config) = (config.as_str().into(), config);
            warnings.push(warning);
        }

        let recording = self.record(&scenario, None)?.map_err(|cause| anyhow!("nothing was recorded: {cause}"))?;
        warnings.extend(recording.warnings);
        if let [Alternative::Error(error)] = &recording.expect.outcomes[..]
            && error.phase != ExpectedPhase::Execute
        {
            let message = error.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
            warnings
                .push(format!("the engine refuses this before any operator runs, and the case expects that{message}"));
        }
        warnings.extend(asserts_nothing(&recording.expect, parts.get("config")));
        let expect = serde_json::to_string(&recording.expect)?;
        let finished = draft.finish(&scenario, &parts, &expect, &self.oracle, self.is_reference())?;
        let Finished { case, difference } = finished.map_err(|cause| anyhow!(cause))?;
        let profile = self.oracle.profile;
        if let Some((other, summary)) = difference.filter(|(other, _)| *other != profile) {
            warnings.push(format!("the case holds only under {profile}; under {other}, {summary}"));
        }
        Ok((case, warnings))
    }
}

impl Draft {
    /// Its inputs, and the same as plain JSON.
    pub(crate) fn scenario(&self) -> Result<(Scenario, Value), String> {
        Scenario::parse(&object(self.inputs()))
    }

    /// The case holds in all profiles if the reference agrees in all, and otherwise in the oracle's. `is_confirmed` says
    /// that the reference is known to agree in that one.
    pub(crate) fn finish(
        &self,
        scenario: &Scenario,
        parts: &Value,
        expect_text: &str,
        oracle: &Oracle,
        is_confirmed: bool,
    ) -> Result<Result<Finished, String>> {
        let expect: Expect = match crate::support::files::parse(expect_text) {
            Ok(expect) => expect,
            Err(cause) => return Ok(Err(cause)),
        };
        let others = Profile::ALL.iter().filter(|&&profile| profile != oracle.profile);
        let to_try = [&oracle.profile].into_iter().filter(|_| !is_confirmed).chain(others);
        let mut difference = None;
        for &profile in to_try.filter(|_| !self.one_profile) {
            if let Some(summary) = reference_failure(&oracle.under(profile), scenario, &expect)? {
                difference = Some((profile, summary));
                break;
            }
        }

        let is_for_one = self.one_profile || difference.is_some();
        let mut switches = Vec::new();
        // Where the reference fails it in its own profile, there is no telling what it depends on.
        if difference.as_ref().is_some_and(|(profile, _)| *profile != oracle.profile) {
            for &switch in Switch::ALL {
                let flipped = oracle.under(oracle.profile.flipped(switch));
                switches.extend(reference_failure(&flipped, scenario, &expect)?.map(|_| switch));
            }
        }

        fn json(value: &impl serde::Serialize) -> Option<String> {
            serde_json::to_string(value).ok().filter(|text| text != "[]")
        }
        let mut entries = Self { config: without_secrets(&self.config).0, ..self.clone() }.inputs();
        entries.extend([
            ("title", json(&self.title)),
            ("note", self.note.as_ref().and_then(json)),
            ("covers", json(&self.covers)),
            ("profiles", json(&[oracle.profile]).filter(|_| is_for_one)),
            ("switches", json(&switches)),
            ("needs", json(&needs::implied(parts, None, Some(&expect)))),
            ("expect", Some(expect_text.to_owned())),
        ]);
        let case = canonical(&object(entries)).and_then(|text| Case::parse("", &text));
        Ok(case.map(|case| Finished { case, difference }))
    }

    fn inputs(&self) -> Vec<(&'static str, Option<String>)> {
        vec![
            ("config", Some(self.config.clone())),
            ("resources", self.resources.clone()),
            ("downstream", self.downstream.clone()),
            ("redis", self.redis.clone()),
            ("data", Some(self.data.clone())),
        ]
    }
}

/// A warning if any engine that gets to the end would pass, whatever its operators wrote.
fn asserts_nothing(expect: &Expect, config: &Value) -> Option<String> {
    let is_blank = |outcome: &Alternative| {
        let Alternative::Output(output) = outcome else { return false };
        let mut rows = output.get("items").as_list().into_iter().flatten().chain([output.get("common")]);
        rows.all(|row| row.as_map().is_none_or(|fields| fields.is_empty()))
    };
    let declares = |list| config.get("flow_contract").get(list).as_list().is_some_and(|fields| !fields.is_empty());
    let cause = match declares("common_output") || declares("item_output") {
        true => "no output of the flow_contract is in it",
        false => "the flow_contract declares no common_output or item_output",
    };
    let warning = format!("the case asserts nothing but the number of rows: the result has no field, since {cause}");
    (expect.outcomes.iter().all(is_blank) && expect.redis.is_none()).then_some(warning)
}

/// A JSON object of the entries that have a value.
fn object(entries: Vec<(&str, Option<String>)>) -> String {
    let entries: Vec<_> = entries.into_iter().filter_map(|(key, text)| Some(format!("\"{key}\": {}", text?))).collect();
    format!("{{{}}}", entries.join(", "))
}
