//! The kinds of file that are written, told apart by their content.

use std::collections::BTreeMap;

use pine_reference::json;
use serde::de::IgnoredAny;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Case,
    Baseline,
    /// The JSON of a run or of a campaign.
    Report,
    Junit,
    Html,
    Markdown,
    /// None of those: the schema, the specification, or the evidence beside a finding.
    Other,
}

impl Kind {
    pub fn of(text: &str) -> Self {
        let object: BTreeMap<String, IgnoredAny> = json::parse(text).unwrap_or_default();
        let has = |key: &str| object.contains_key(key);
        if has("config") && has("expect") {
            Self::Case
        } else if has("format") && (has("results") || has("summary")) {
            Self::Report
        } else if has("format") && has("known") {
            Self::Baseline
        } else if text.starts_with("<?xml") && text.contains("<testsuites name=\"pine-conform") {
            Self::Junit
        } else if text.starts_with("<!doctype html>") && text.contains("<title>Pineapple conformance") {
            Self::Html
        } else if text.starts_with("# Pineapple conformance") {
            Self::Markdown
        } else {
            Self::Other
        }
    }

    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Case => "a case",
            Self::Baseline => "a baseline",
            Self::Report => "a JSON report",
            Self::Junit => "a JUnit report",
            Self::Html => "an HTML report",
            Self::Markdown => "a Markdown report",
            Self::Other => "something else",
        }
    }
}
