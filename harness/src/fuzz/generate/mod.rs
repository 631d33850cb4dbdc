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
use pine_reference::config::Config;
use pine_reference::frame::StorageMode;
use serde_json::{Value, json};

use crate::model::{Case, Expect, Feature, Identity, Scenario, canonical};

/// More bytes than any sample uses. Fewer give a smaller sample, and none the smallest.
pub const SAMPLE_BYTES: usize = 1024;

/// A scenario of one request, in a form that is easy to edit. Its operators are in pipeline order.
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

    /// A case's inputs, without its session.
    pub fn of_case(case: &Case) -> serde_json::Result<Self> {
        Self::of_scenario(&case.scenario())
    }

    /// A scenario, without its session.
    pub fn of_scenario(scenario: &Scenario) -> serde_json::Result<Self> {
        let parse = serde_json::from_str::<Value>;
        let mut json = json!({"config": parse(&scenario.config)?, "data": parse(&scenario.request)?});
        if let Some(resources) = &scenario.resources {
            json["resources"] = parse(resources)?;
        }
        if let Some(downstream) = &scenario.downstream {
            json["downstream"] = parse(&serde_json::to_string(downstream)?)?;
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
        let json = &self.json;
        let mut scenario = Scenario::new(&json["config"].to_string(), &json["data"].to_string());
        scenario.resources = json.get("resources").map(|resources| resources.to_string().into());
        scenario.downstream = json.get("downstream").and_then(|answer| serde_json::from_str(&answer.to_string()).ok());
        let named = |mode: &Value| if mode == "column" { StorageMode::Column } else { StorageMode::Row };
        scenario.fixed_storage = json["config"].get("storage_mode").map(named);
        scenario
    }

    /// Where it holds the value of a field, as JSON pointers. Branches' guards are left out.
    pub(super) fn value_places(&self) -> Vec<String> {
        let inside = |place: &str| -> Vec<String> {
            match self.json.pointer(place) {
                Some(Value::Array(list)) => (0..list.len()).map(|index| format!("{place}/{index}")).collect(),
                Some(Value::Object(map)) => {
                    map.keys().filter(|key| !key.starts_with("_if")).map(|key| child(place, key)).collect()
                }
                _ => Vec::new(),
            }
        };
        let mut rows = vec!["/data/common".to_owned(), "/downstream/body/common".to_owned()];
        rows.extend(["/data/items", "/downstream/body/items"].into_iter().flat_map(inside));
        for resource in inside("/resources") {
            let is_rows = self.json.pointer(&resource).is_some_and(Value::is_array);
            rows.extend(if is_rows { inside(&resource) } else { vec![resource] });
        }
        let mut places = Vec::new();
        for (place, operator) in inside("/config/pipeline_config/operators").iter().zip(self.operators()) {
            rows.extend(inside(&child(place, "items")));
            rows.extend(["set_common", "common_defaults", "item_defaults"].map(|key| child(place, key)));
            places.extend(["value", "default_value", "top_n"].map(|key| child(place, key)));
            for (index, call) in operator["calls"].as_array().into_iter().flatten().enumerate() {
                match call[0].as_str() {
                    Some("set_item") => places.push(format!("{place}/calls/{index}/3")),
                    Some("set_common") => places.push(format!("{place}/calls/{index}/2")),
                    Some("add_item") => rows.push(format!("{place}/calls/{index}/1")),
                    _ => {}
                }
            }
        }
        places.extend(rows.iter().flat_map(|row| inside(row)));
        places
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
