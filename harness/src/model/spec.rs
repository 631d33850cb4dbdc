//! The numbered requirements of SPEC.md.

use std::collections::BTreeSet;

use pine_reference::Profile;
use serde::{Deserialize, Serialize};

/// From the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Pineapple's documents say so, or all engines agree.
    Must,
    /// A ruling, where the engines disagree.
    Should,
    /// The design document says so, and no released engine does it.
    Intended,
}

impl Level {
    /// From the strongest to the weakest.
    pub const ALL: [Level; 3] = [Level::Must, Level::Should, Level::Intended];

    /// As SPEC.md spells it.
    pub fn name(self) -> &'static str {
        match self {
            Level::Must => "must",
            Level::Should => "should",
            Level::Intended => "intended",
        }
    }
}

/// One numbered rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Requirement {
    /// Such as `INPUT-2`.
    pub id: String,
    /// How strongly it binds.
    pub level: Level,
    /// `design`, `docs`, `engines` or `ruling`.
    pub basis: String,
    /// The one profile that it holds in, if not all.
    pub profile: Option<Profile>,
    /// The rule.
    pub text: String,
    /// The reason for a ruling, or the source in Pineapple's other documents.
    pub why: String,
    /// Rust tests that show it, where no case can.
    pub tests: Vec<String>,
}

/// The requirements, in the order of the document.
#[derive(Clone, Debug)]
pub struct Spec {
    /// No two have the same id.
    pub requirements: Vec<Requirement>,
}

impl Spec {
    /// A requirement is a list item, `- **ID** (level, basis[, profile]) text`, which goes on over indented lines.
    /// One of those may start with `Why:`, and one with `Test:`.
    pub fn parse(markdown: &str) -> Result<Self, String> {
        let (mut requirements, mut ids) = (Vec::new(), BTreeSet::new());
        let mut lines = markdown.lines().enumerate().peekable();
        while let Some((index, line)) = lines.next() {
            let Some((id, head)) = line.strip_prefix("- **").and_then(|rest| rest.split_once("**")) else { continue };
            if id.rsplit_once('-').is_none_or(|(_, number)| number.parse::<u32>().is_err()) {
                continue;
            }
            let rest = std::iter::from_fn(|| lines.next_if(|(_, line)| line.starts_with("  ")).map(|(_, line)| line));
            let requirement = match ids.insert(id) {
                true => Requirement::parse(id, head, rest),
                false => Err("this id is already taken".to_owned()),
            };
            requirements.push(requirement.map_err(|cause| format!("line {}: {id}: {cause}", index + 1))?);
        }
        Ok(Self { requirements })
    }

    /// The requirement with this id.
    pub fn get(&self, id: &str) -> Option<&Requirement> {
        self.requirements.iter().find(|requirement| requirement.id == id)
    }
}

impl Requirement {
    fn parse<'a>(id: &str, head: &str, rest: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let form = || "expected (must|should|intended, design|docs|engines|ruling[, PROFILE]) after the id".to_owned();
        let (tags, text) = head.strip_prefix(" (").and_then(|head| head.split_once(')')).ok_or_else(form)?;
        let tags: Vec<&str> = tags.split(", ").collect();
        let [level, basis @ ("design" | "docs" | "engines" | "ruling"), profile @ ..] = &tags[..] else {
            return Err(form());
        };

        let (mut parts, mut part) = ([text.to_owned(), String::new(), String::new()], 0);
        for mut line in rest.map(str::trim) {
            for (index, marker) in [(1, "Why:"), (2, "Test:")] {
                if let Some(after) = line.strip_prefix(marker) {
                    (part, line) = (index, after.trim());
                }
            }
            parts[part] += &format!(" {line}");
        }
        let [text, why, tests] = parts.map(|part| part.trim().to_owned());
        Ok(Self {
            id: id.to_owned(),
            level: Level::ALL.into_iter().find(|known| known.name() == *level).ok_or_else(form)?,
            basis: (*basis).to_owned(),
            profile: profile.first().map(|name| name.parse()).transpose()?,
            text,
            why,
            tests: tests.split('`').skip(1).step_by(2).map(str::to_owned).collect(),
        })
    }
}
