//! Valid pipelines and data, from arbitrary bytes. Campaigns, fuzz targets and proptest all use this one generator.
//!
//! It never reaches unspecified or merely intended behaviour. It keeps a `Kind` for each field, and
//! gives an operator only the kinds for which the specification says what it does.

mod builder;
mod families;
mod lesson;
mod lua;
mod operators;
mod places;
mod probes;
mod redis;
mod requests;
mod scale;
mod script;
mod taught;
mod values;

use std::collections::BTreeSet;

use pine_reference::Profile;
use pine_reference::config::Config;
use serde_json::{Value, json};

pub(super) use self::builder::Types;
pub(crate) use self::lesson::Lesson;
use self::scale::Family;
pub(super) use self::scale::Scale;
use crate::model::{Case, Expect, Feature, Identity, Scenario, canonical};
use crate::pipeline::show_deeds;

/// More bytes than any sample uses. Fewer give a smaller sample, and none the smallest.
pub const SAMPLE_BYTES: usize = 1024;

/// One sample in this many is a generated script.
const ROUNDS_FOR_A_SCRIPT: u8 = 5;

/// A scenario in a form that is easy to edit. Its operators are in pipeline order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// An object with `config` and `data`, and perhaps `resources`, `downstream`, `redis` and `session`.
    pub json: Value,
}

impl Sample {
    /// A sample that an engine of this profile and these features can run. The same bytes always give the same one.
    pub fn generate(bytes: &[u8], identity: &Identity) -> Self {
        Self::generate_at(Scale::default(), Types::default(), bytes, identity)
    }

    pub(super) fn generate_at(scale: Scale, types: Types, bytes: &[u8], identity: &Identity) -> Self {
        let is_script = bytes.get(SAMPLE_BYTES - 1).is_some_and(|byte| byte % ROUNDS_FOR_A_SCRIPT == 1);
        let (is_small, max_rows) =
            (scale.rows.is_none() && scale.operators.is_none(), scale.max_rows.unwrap_or(usize::MAX));
        if is_script && is_small && max_rows > 0 && identity.features.contains(&Feature::Lua) {
            let has_session = scale.has_session && identity.features.contains(&Feature::Adapter);
            return Self { json: script::build(bytes, max_rows, has_session) };
        }
        let enumerated = match scale.family.filter(|_| is_small && max_rows >= 3) {
            Some(Family::Sequence) => families::sequence(bytes, identity),
            Some(Family::Graph) => families::graph(bytes, identity),
            None => None,
        };
        Self { json: enumerated.unwrap_or_else(|| builder::build(bytes, identity, scale, types)) }
    }

    /// A short pipeline that has a team's operator among built-in ones, and shows what that operator does.
    pub(super) fn generate_taught(
        lesson: &Lesson,
        unbuilt: &[&str],
        bytes: &[u8],
        profile: Profile,
        max_rows: usize,
    ) -> Self {
        let scale = Scale { max_rows: Some(max_rows), ..Scale::default() };
        let identity = Identity { profile, features: BTreeSet::new() };
        let mut json = builder::build(bytes, &identity, scale, Types { unbuilt, lesson: Some(lesson) });
        let own = Self::of_case(&lesson.case).map(|sample| sample.json).unwrap_or_default();
        if let Some(resources) = own.get("resources") {
            json["resources"] = resources.clone();
        }
        if let Some(resources) = own["config"].get("resource_config") {
            json["config"]["resource_config"] = resources.clone();
        }
        show_deeds(&mut json);
        Self { json }
    }

    /// A sample that is one Lua operator with a script of a few features, and the inputs that it mentions.
    pub fn generate_script(bytes: &[u8]) -> Self {
        Self { json: script::build(bytes, usize::MAX, false) }
    }

    /// For the reference alone, with no server: every feature but the remote operator.
    pub fn generate_local(bytes: &[u8], profile: Profile) -> Self {
        let features: BTreeSet<_> = Feature::OF_ENGINES.iter().chain(Feature::OF_ADAPTERS).copied().collect();
        Self::generate(bytes, &Identity { profile, features: &features - &[Feature::Remote].into() })
    }

    /// As [`of_scenario`](Self::of_scenario), for a case.
    pub fn of_case(case: &Case) -> serde_json::Result<Self> {
        Self::of_scenario(&case.scenario())
    }

    /// Of a session, only the other requests are kept.
    pub fn of_scenario(scenario: &Scenario) -> serde_json::Result<Self> {
        let parse = |text: &str| serde_json::from_str::<Value>(text);
        let mut json = json!({"config": parse(&scenario.config)?, "data": parse(&scenario.request)?});
        if let Some(resources) = &scenario.resources {
            json["resources"] = parse(resources)?;
        }
        if let Some(downstream) = &scenario.downstream {
            json["downstream"] = parse(&serde_json::to_string(downstream)?)?;
        }
        if let Some(redis) = &scenario.redis {
            json["redis"] = serde_json::to_value(redis)?;
        }
        for (list, requests) in [("before", &scenario.session.before), ("beside", &scenario.session.beside)] {
            if !requests.is_empty() {
                json["session"][list] =
                    requests.iter().map(|request| parse(request.get())).collect::<Result<_, _>>()?;
            }
        }
        if let Ok(config) = Config::parse(&scenario.config, Profile::NULLABLE) {
            let operators = &mut json["config"]["pipeline_config"]["operators"];
            let in_order = config.operators.iter().map(|operator| (&operator.name, operators[&operator.name].take()));
            *operators = in_order.collect();
        }
        Ok(Self { json })
    }

    /// As an engine is given it.
    pub fn scenario(&self) -> Scenario {
        Scenario::of_json(&self.json)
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

    /// The text of a case file, in the canonical layout.
    pub fn to_case_file(&self, title: &str, note: &str, profile: Profile, expect: &Expect) -> String {
        let mut case = self.json.clone();
        (case["title"], case["note"]) = (json!(title), json!(note));
        (case["profiles"], case["expect"]) = (json!([profile]), json!(expect));
        canonical(&case.to_string()).expect("it was JSON a moment ago")
    }
}

/// The JSON pointer to an entry of the object at `place`.
pub(super) fn child(place: &str, key: &str) -> String {
    format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"))
}
