//! Valid pipelines and data, from arbitrary bytes. Campaigns, fuzz targets and proptest all use this one generator.
//!
//! It never reaches unspecified or merely intended behaviour. It keeps a `Kind` for each field, and
//! gives an operator only the kinds for which the specification says what it does.

mod builder;
mod lua;
mod operators;
mod probes;
mod values;

use std::collections::BTreeSet;

use pine_reference::Profile;
use serde_json::{Value, json};

use crate::case::{Case, Expect, Feature};
use crate::detect::Identity;

/// More bytes than any sample uses. Fewer give a smaller sample, and none the smallest.
pub const SAMPLE_BYTES: usize = 1024;

/// A case without an expectation, and without a storage mode.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// An object with `config` and `data`, and perhaps `resources` and `downstream`.
    pub json: Value,
}

impl Sample {
    /// A sample that an engine of this profile and these features can run. The same bytes always give the same one.
    pub fn generate(bytes: &[u8], identity: &Identity) -> Self {
        Self { json: builder::build(bytes, identity) }
    }

    /// For the reference alone, with no server: every feature but the remote operator.
    pub fn generate_local(bytes: &[u8], profile: Profile) -> Self {
        let features: BTreeSet<_> = Feature::OF_ENGINES.iter().chain(Feature::OF_ADAPTERS).copied().collect();
        Self::generate(bytes, &Identity { profile, features: &features - &[Feature::Remote].into() })
    }

    pub fn of_case(case: &Case) -> serde_json::Result<Self> {
        let mut json: Value = serde_json::from_str(&case.source)?;
        let is_input =
            |key: &String, _: &mut Value| ["config", "data", "resources", "downstream"].contains(&key.as_str());
        json.as_object_mut().into_iter().for_each(|parts| parts.retain(is_input));
        Ok(Self { json })
    }

    /// The config of each operator.
    pub fn operators(&self) -> impl Iterator<Item = &Value> {
        self.json["config"]["pipeline_config"]["operators"].as_object().into_iter().flat_map(|all| all.values())
    }

    /// The rows of the request, and those that its operators bring.
    pub fn rows(&self) -> impl Iterator<Item = &Value> {
        let recalled = self.operators().map(|operator| &operator["items"]);
        let resources = self.json["resources"].as_object().into_iter().flat_map(|all| all.values());
        [&self.json["data"]["items"]].into_iter().chain(recalled).chain(resources).filter_map(Value::as_array).flatten()
    }

    /// As a case that can be run. It expects nothing in particular.
    pub fn runnable(&self) -> Case {
        let inputs = self.json.to_string();
        let text = format!(r#"{{"title": "sample", "expect": {{"error": {{"phase": "any"}}}}, {}"#, &inputs[1..]);
        Case::parse("sample", &text).expect("a sample has the parts of a case")
    }

    /// The text of a case file, in the canonical layout.
    pub fn to_case_file(&self, title: &str, note: &str, profile: Profile, expect: &Expect) -> String {
        let mut case = self.json.clone();
        (case["title"], case["note"]) = (json!(title), json!(note));
        (case["profiles"], case["expect"]) = (json!([profile]), json!(expect));
        crate::case::canonical(&case.to_string()).expect("it was JSON a moment ago")
    }
}
