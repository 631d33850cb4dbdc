//! Gives a failing case the expectation that an engine meets.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::recorder::{Recorder, reference_failure};
use super::spelling;
use crate::model::{Case, Expect, canonical, skip_reason};
use crate::support::layout::Node;

#[derive(Clone, Debug)]
pub enum Blessing {
    Passes,
    /// No engine can run it, for this reason.
    Skipped(String),
    /// It fails, and has to stay as it is, for this reason.
    Refused(String),
    /// `text` is the whole file.
    Changed {
        text: String,
        warnings: Vec<String>,
    },
}

impl Recorder<'_> {
    /// Takes the expectation from the first of `recorders` whose engine fails the case. Nothing is written.
    pub fn bless(recorders: &[Recorder], case: &Case) -> Result<Blessing> {
        let (mut skipped, mut ran, scenario) = (None, false, case.scenario());
        for recorder in recorders {
            match skip_reason(case, &recorder.engine.identity) {
                Some(reason) => skipped = Some(reason),
                None if case.departs.is_some() && recorder.is_reference() => {
                    skipped = Some("departs from the reference on purpose".to_owned());
                }
                None if recorder.failure(&scenario, &case.expect)?.is_some() => return recorder.rewrite(case),
                None => ran = true,
            }
        }
        Ok(skipped.filter(|_| !ran).map_or(Blessing::Passes, Blessing::Skipped))
    }

    /// As [`bless`](Self::bless), for a copy of the case that holds for this engine alone, and says why it departs from
    /// the reference.
    pub fn adopt(&self, case: &Case, reason: &str) -> Result<(Case, Blessing)> {
        let (profiles, reason) = (serde_json::to_string(&[self.oracle.profile])?, serde_json::to_string(reason)?);
        let mut copy = Node::of_valid(&case.source)?;
        if let Node::Object(keys) = &mut copy {
            keys.retain(|(key, _)| !["$schema", "profiles", "switches", "departs"].contains(&key.as_str()));
        }
        copy.push("profiles", Node::Scalar(&profiles));
        copy.push("departs", Node::Scalar(&reason));
        let copy = canonical(&copy.inline()).and_then(|text| Case::parse(&case.id, &text));
        let copy = copy.map_err(|cause| anyhow!("{}: {cause}", case.id))?;
        let blessing = self.rewrite(&copy)?;
        Ok((copy, blessing))
    }

    fn rewrite(&self, case: &Case) -> Result<Blessing> {
        let scenario = case.scenario();
        let recording = match self.record(&scenario, Some((&case.expect, &case.profiles)))? {
            Ok(recording) => recording,
            Err(cause) => return Ok(Blessing::Refused(cause)),
        };
        let text = with_expect(&case.source, &recording.expect)?;
        if text == case.source {
            return Ok(Blessing::Refused("the outcome changes from run to run: it failed, and then passed".to_owned()));
        }
        let blessed = Case::parse(&case.id, &text).map_err(|cause| anyhow!("{}: {cause}", case.id))?;
        let own = self.oracle.profile;
        for &other in case.profiles.iter().filter(|&&other| other != own) {
            let oracle = self.oracle.under(other);
            let Some(summary) = reference_failure(&oracle, &scenario, &blessed.expect)? else { continue };
            // A case that the reference never passed is about some other engine, and the reference has no say in it.
            if self.is_reference() || reference_failure(&oracle, &scenario, &case.expect)?.is_none() {
                return Ok(Blessing::Refused(format!(
                    "what {own} gives would fail under {other} ({summary}); give each profile a case of its own"
                )));
            }
        }
        Ok(Blessing::Changed { text, warnings: recording.warnings })
    }
}

/// A case's text, with every byte outside its `expect` as it was.
fn with_expect(source: &str, expect: &Expect) -> Result<String> {
    #[derive(Deserialize)]
    struct Located<'a> {
        #[serde(borrow)]
        expect: &'a RawValue,
    }
    let old = serde_json::from_str::<Located>(source)?.expect.get();
    let start = old.as_ptr().addr() - source.as_ptr().addr();
    let (before, after) = (&source[..start], &source[start + old.len()..]);

    let new = serde_json::to_string(expect)?;
    let node = spelling::keep(Node::of_valid(old)?, Node::of_valid(&new)?);
    if node.inline() == Node::of_valid(old)?.inline() {
        return Ok(source.to_owned());
    }
    let line = before.rsplit('\n').next().unwrap_or(before);
    let laid_out = node.laid_out(line.len() - line.trim_start().len(), line.chars().count());
    let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(format!("{before}{}{after}", laid_out.replace('\n', line_end)))
}
