//! Gives a failing case the expectation that an engine meets.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Engine, reference, spelling};
use crate::case::{Case, Expect};
use crate::layout::Node;
use crate::run::skip_reason;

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

/// Takes the expectation from the first of `engines` that fails the case. Nothing is written.
pub fn bless(case: &Case, engines: &[Engine]) -> Result<Blessing> {
    let (mut skipped, mut ran) = (None, false);
    for engine in engines {
        match skip_reason(case, &engine.identity) {
            Some(reason) => skipped = Some(reason),
            None if engine.failure(case)?.is_some() => return rewrite(case, engine),
            None => ran = true,
        }
    }
    Ok(skipped.filter(|_| !ran).map_or(Blessing::Passes, Blessing::Skipped))
}

fn rewrite(case: &Case, engine: &Engine) -> Result<Blessing> {
    let recording = match engine.record(case, Some(&case.expect))? {
        Ok(recording) => recording,
        Err(cause) => return Ok(Blessing::Refused(cause)),
    };
    let text = with_expect(&case.source, &recording.expect)?;
    if text == case.source {
        return Ok(Blessing::Refused("the outcome changes from run to run: it failed, and then passed".to_owned()));
    }
    let blessed = Case::parse(&case.id, &text).map_err(|cause| anyhow!("{}: {cause}", case.id))?;
    let own = engine.identity.profile;
    for &other in case.profiles.iter().filter(|&&other| other != own) {
        let Some(summary) = reference::failure(&blessed, other)? else { continue };
        // A case that the reference never passed is about some other engine, and the reference has no say in it.
        if engine.is_reference() || reference::failure(case, other)?.is_none() {
            return Ok(Blessing::Refused(format!(
                "what {own} gives would fail under {other} ({summary}); give each profile a case of its own"
            )));
        }
    }
    Ok(Blessing::Changed { text, warnings: recording.warnings })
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
