//! A generated sample, the variants of it that the properties compare, and how to run one.

use pine_conform::fuzz::generate::Sample;
use pine_reference::frame::StorageMode;
use pine_reference::{Context, Engine, Execution, Outcomes, ProbeLog, Profile, Registry, Request, Row};
use serde_json::{Map, Value, json};

/// An item field that no operator knows, which tells where each row of a result came from.
pub const TAG: &str = "row";

/// `common` or `item`, as the keys of a config spell it.
pub type Side = &'static str;
pub const SIDES: [Side; 2] = ["common", "item"];

#[derive(Clone)]
pub struct Subject {
    pub sample: Sample,
    pub profile: Profile,
}

impl Subject {
    /// The first byte picks the profile, and the generator reads the rest.
    pub fn new(bytes: &[u8]) -> Self {
        let (first, rest) = bytes.split_first().unwrap_or((&0, &[]));
        let profile = Profile::ALL[usize::from(*first) % Profile::ALL.len()];
        let mut subject = Self { sample: Sample::generate_local(rest, profile), profile };
        for (tag, row) in subject.rows("item").into_iter().enumerate() {
            row.insert(TAG.to_owned(), json!(tag));
        }
        let outputs = subject.sample.json["config"]["flow_contract"]["item_output"].as_array_mut();
        outputs.expect("a sample shows its item fields").push(json!(TAG));
        subject
    }

    /// Every row that can enter the frame. Items come in the order of their tags, with the request's first.
    pub fn rows(&mut self, side: Side) -> Vec<&mut Map<String, Value>> {
        let (mut given, mut added) = (Vec::new(), Vec::new());
        for (key, part) in self.sample.json.as_object_mut().into_iter().flatten() {
            match (key.as_str(), side) {
                ("data", "common") => given.push(&mut part["common"]),
                ("data", _) => given.extend(elements(&mut part["items"])),
                ("resources", "item") => added.extend(entries(part).flat_map(elements)),
                ("config", "item") => {
                    added.extend(entries(&mut part["pipeline_config"]["operators"]).flat_map(recalled))
                }
                _ => {}
            }
        }
        given.into_iter().chain(added).filter_map(Value::as_object_mut).collect()
    }

    /// `None` if it has no `data_parallel`.
    pub fn unsharded(&self) -> Option<Self> {
        let mut subject = self.clone();
        let operators = entries(&mut subject.sample.json["config"]["pipeline_config"]["operators"]);
        let removed = operators.filter_map(|operator| operator.as_object_mut()?.remove("data_parallel")).count();
        (removed > 0).then_some(subject)
    }

    /// The fields that the flow contract lists under `input` or `output`.
    pub fn contract(&self, side: Side, list: &str) -> Vec<&str> {
        fields(&self.sample.json["config"]["flow_contract"], side, list)
    }

    pub fn load(&self, storage: StorageMode) -> Result<Loaded, String> {
        let (json, mut registry) = (&self.sample.json, Registry::builtin());
        ProbeLog::default().register(&mut registry);
        let mut config = json["config"].clone();
        config["storage_mode"] = json!(storage);
        let refused = |error: &dyn std::fmt::Display| format!("a generated sample is refused: {error}");
        let resources = json.get("resources").map_or(Ok(Row::new()), |all| serde_json::from_value(all.clone()));
        Ok(Loaded {
            engine: Engine::load(&config.to_string(), &registry, self.profile).map_err(|error| refused(&error))?,
            request: Request::parse(&json["data"].to_string()).map_err(|error| refused(&error))?,
            context: Context::new().with_resources(resources.map_err(|error| refused(&error))?),
        })
    }
}

/// One list of an operator's `$metadata`, or of the flow contract.
pub fn fields<'a>(lists: &'a Value, side: Side, list: &str) -> Vec<&'a str> {
    lists[format!("{side}_{list}")].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn elements(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

fn entries(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(Map::values_mut)
}

/// The rows in the params of `recall_static` or of a probe.
fn recalled(operator: &mut Value) -> Vec<&mut Value> {
    let mut rows = Vec::new();
    for (param, value) in operator.as_object_mut().into_iter().flatten() {
        match param.as_str() {
            "items" => rows.extend(elements(value)),
            "calls" => rows.extend(elements(value).filter(|call| call[0] == "add_item").map(|call| &mut call[1])),
            _ => {}
        }
    }
    rows
}

pub struct Loaded {
    engine: Engine,
    request: Request,
    context: Context,
}

impl Loaded {
    pub fn in_order(&self) -> Execution {
        self.engine.execute_in_order(self.request.clone(), &self.context)
    }

    pub fn threaded(&self) -> Execution {
        self.engine.execute(self.request.clone(), &self.context)
    }

    pub fn outcomes(&self, max_states: usize) -> Outcomes {
        self.engine.allowed_outcomes(self.request.clone(), &self.context, max_states)
    }
}
