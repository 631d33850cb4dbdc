//! The defects that the project knows in released engines. `defects.json` is their one source: the output, the
//! reasons in baselines and docs/defects.md all come from it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::pattern::Pattern;

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../baselines/", $name)))),*]
    };
}

/// The name and the text of each released engine's baseline.
pub(crate) const BASELINES: &[(&str, &str)] = files![
    "go-0.10.15.json",
    "go-0.10.15-gopher-lua.json",
    "java-0.10.15.json",
    "cpp-0.10.15.json",
    "python-0.9.7.json",
    "python-0.8.0.json",
    "go-0.10.15-server.json",
    "java-0.10.15-server.json",
    "cpp-0.10.15-server.json",
    "python-0.9.7-server.json",
];

/// One root cause.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Defect {
    /// Such as `int64-rounded`.
    pub name: String,
    /// The engines that have it.
    pub engines: Vec<String>,
    /// What is wrong in their source.
    pub cause: String,
    /// The id of a case that shows it.
    pub case: String,
    /// What that case expects, in a few words.
    pub expected: String,
    /// What the engines give instead.
    pub actual: String,
    /// What in a Lua script can meet it, by the names that `model/script` gives. `check` warns of these.
    #[serde(default)]
    pub constructs: Vec<String>,
    /// The ways in which a campaign can meet it.
    #[serde(default)]
    pub(crate) triggers: Vec<Pattern>,
}

impl Defect {
    /// In order of name.
    pub fn all() -> &'static [Defect] {
        static ALL: LazyLock<Vec<Defect>> =
            LazyLock::new(|| serde_json::from_str(include_str!("../../defects.json")).expect("a test reads the file"));
        &ALL
    }

    /// The defect of this name.
    pub fn named(name: &str) -> Option<&'static Defect> {
        Self::all().iter().find(|defect| defect.name == name)
    }

    /// The ids of the cases that it makes a released engine fail.
    pub(crate) fn cases(&self) -> BTreeSet<String> {
        let mut cases = BTreeSet::from([self.case.clone()]);
        for (_, text) in BASELINES {
            let baseline: Value = serde_json::from_str(text).expect("a test reads it");
            for entry in baseline["known"].as_array().into_iter().flatten() {
                if entry["defects"].as_array().is_some_and(|names| names.iter().any(|name| *name == *self.name)) {
                    cases.extend(entry["case"].as_str().map(str::to_owned));
                }
            }
        }
        cases
    }

    /// The reason that a baseline gives for a failure with these causes.
    pub fn reason(names: &[String]) -> String {
        let causes = names.iter().filter_map(|name| Self::named(name)).map(|defect| defect.cause.as_str());
        format!("{}: {}", names.join(", "), Vec::from_iter(causes).join(" "))
    }
}
