//! Gives a failing case the expectation that an engine meets.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use pine_reference::Profile;
use serde_json::value::RawValue;

use super::recorder::Recorder;
use super::spelling;
use crate::author::confirm::reference_failure;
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

    /// As [`bless`](Self::bless), for a copy of the case that says why it departs from the reference. The copy of an
    /// embedded case holds for this engine's profile alone. In a team's own, only `departs` and `expect` change.
    pub fn adopt(&self, case: &Case, reason: &str) -> Result<(Case, Blessing)> {
        let departs = match &case.departs {
            None => reason.to_owned(),
            Some(earlier) if format!("; {earlier}; ").contains(&format!("; {reason}; ")) => earlier.clone(),
            Some(earlier) => format!("{earlier}; {reason}"),
        };
        let mut text = with_departs(&case.source, &departs)?;
        if case.path.is_none() {
            text = for_one_profile(&text, self.oracle.profile).map_err(anyhow::Error::msg)?;
        }
        let copy = Case::parse(&case.id, &text).map_err(|cause| anyhow!("{}: {cause}", case.id))?;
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
        for &other in case.profiles.iter().filter(|&&other| other != own && case.departs.is_none()) {
            let oracle = self.oracle.under(other);
            let Some(summary) = reference_failure(&oracle, &scenario, &blessed.expect)? else { continue };
            // A case that the reference never passed is about some other engine, and the reference has no say in it.
            if self.is_reference() || reference_failure(&oracle, &scenario, &case.expect)?.is_none() {
                if reference_failure(&self.oracle, &scenario, &blessed.expect)?.is_some() {
                    return Ok(Blessing::Refused(format!(
                        "this engine now departs from the reference ({summary}); if that is meant, record it with \
                         `pine-conform accept`"
                    )));
                }
                return Ok(Blessing::Refused(format!(
                    "what {own} gives would fail under {other} ({summary}); give each profile a case of its own"
                )));
            }
        }
        Ok(Blessing::Changed { text, warnings: recording.warnings })
    }
}

fn for_one_profile(source: &str, profile: Profile) -> Result<String, String> {
    let profiles = format!("[\"{profile}\"]");
    let mut case = Node::parse(source)?;
    if let Node::Object(keys) = &mut case {
        keys.retain(|(key, _)| key != "profiles" && key != "switches");
    }
    case.push("profiles", Node::Scalar(&profiles));
    canonical(&case.inline())
}

/// Where the value of one of a case's keys is in its text.
fn place_of(source: &str, key: &str) -> Option<Range<usize>> {
    let values: HashMap<String, &RawValue> = serde_json::from_str(source).ok()?;
    let value = values.get(key)?.get();
    let start = value.as_ptr().addr() - source.as_ptr().addr();
    Some(start..start + value.len())
}

/// A case's text, with every byte outside its `departs` as it was.
fn with_departs(source: &str, departs: &str) -> Result<String> {
    let (mut text, departs) = (source.to_owned(), serde_json::to_string(departs)?);
    if let Some(old) = place_of(source, "departs") {
        text.replace_range(old, &departs);
    } else {
        let previous = place_of(source, "note").or(place_of(source, "title")).context("a case has a title")?;
        let after_brace = &source.trim_start()[1..];
        let margin = &after_brace[..after_brace.len() - after_brace.trim_start().len()];
        text.insert_str(previous.end, &format!(",{margin}\"departs\": {departs}"));
    }
    Ok(text)
}

/// A case's text, with every byte outside its `expect` as it was.
fn with_expect(source: &str, expect: &Expect) -> Result<String> {
    let place = place_of(source, "expect").context("a case has an expectation")?;
    let (before, after, old) = (&source[..place.start], &source[place.end..], &source[place]);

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
