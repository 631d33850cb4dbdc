//! A team's own pipeline, made fit to be judged.
//!
//! Such a config has operators that the reference lacks, and it names services that a test must not touch. Those
//! operators are *foreign*. Each gets a stand-in made of built-in operators, or else it runs in its engine, and the
//! reference replays what it wrote.

mod examine;
mod foreign;
mod replay;
mod requests;
mod stand_in;
mod values;

use anyhow::{Result, anyhow};
use pine_reference::config::Config;
use pine_reference::{Error, Profile, StorageMode};
use serde_json::{Map, Value, json};

pub(crate) use self::examine::{Answer, Examiner, Method};
pub(crate) use self::foreign::Foreign;
pub(crate) use self::replay::tapped_operator;
pub(crate) use self::requests::{Line, Requests};
pub(crate) use self::values::{Field, Side, Values};
use crate::judge::Oracle;
use crate::model::Scenario;

/// A config, with all that is needed to run it.
#[derive(Clone)]
pub(crate) struct Pipeline {
    /// It names no storage mode, and its operators are in pipeline order.
    config: Value,
    /// `resources` and `redis`, as a case has them.
    surroundings: Map<String, Value>,
    /// Whether foreign operators run in the engine.
    pub is_real: bool,
    pub foreign: Vec<Foreign>,
    /// What the samples hold, and what stand-ins write.
    pub values: Values,
    /// How many rows the stand-in for a Recall brings.
    pub recall_rows: usize,
}

impl Pipeline {
    pub fn new(text: &str, surroundings: Map<String, Value>, is_real: bool, recall_rows: usize) -> Result<Self> {
        let parsed = Config::parse(text, Profile::NULLABLE).map_err(|cause| anyhow!("it does not load: {cause}"))?;
        let mut config: Value = serde_json::from_str(text)?;
        config.as_object_mut().map(|keys| keys.shift_remove("storage_mode"));
        let all = &mut config["pipeline_config"]["operators"];
        *all = parsed.operators.iter().map(|operator| (&operator.name, all[&operator.name].take())).collect();
        let foreign = foreign::find(&config, surroundings.get("resources"));
        Ok(Self { config, surroundings, is_real, foreign, values: Values::default(), recall_rows })
    }

    /// Works out what stand-ins write. `given` maps a field to the values that the user chose for it.
    pub fn choose_values(&mut self, samples: &[Value], given: &Map<String, Value>, oracle: &Oracle) -> Result<()> {
        self.values = Values::new(&self.config, &self.replaced(), samples, given)?;
        let Some(sample) = samples.first().filter(|_| !self.is_real) else { return Ok(()) };
        // A guess of the wrong type stops the request at the first operator that reads it, and the rest goes untested.
        'further: while let Some(stuck) = self.stuck_at(&self.values, sample, oracle)? {
            let (_, operator) = self.operators().nth(stuck).expect("it is a position among them");
            for other in self.values.other_guesses(operator) {
                if self.stuck_at(&other, sample, oracle)?.is_none_or(|position| position > stuck) {
                    self.values = other;
                    continue 'further;
                }
            }
            break;
        }
        Ok(())
    }

    /// The position of the operator at which the reference fails, if it does.
    fn stuck_at(&self, values: &Values, request: &Value, oracle: &Oracle) -> Result<Option<usize>> {
        let scenario = Scenario::of_json(&self.inputs(values, self.recall_rows, request));
        Ok(match oracle.in_pipeline_order(&scenario, StorageMode::Row)?.map(|execution| execution.result) {
            Some(Err(Error::Execute { operator, .. })) => self.operators().position(|(name, _)| *name == operator),
            _ => None,
        })
    }

    /// The user's operators, in pipeline order.
    pub fn operators(&self) -> impl Iterator<Item = (&String, &Value)> {
        operators(&self.config)
    }

    /// The foreign operators that get a stand-in. A remote call always does.
    pub fn replaced(&self) -> Vec<&Foreign> {
        self.foreign.iter().filter(|operator| !self.is_real || operator.is_remote()).collect()
    }

    /// What an engine is given, as the keys of a case.
    pub fn inputs(&self, values: &Values, recall_rows: usize, request: &Value) -> Value {
        let mut inputs = json!({"config": self.config, "data": request});
        self.surroundings.iter().for_each(|(key, part)| inputs[key] = part.clone());
        stand_in::replace(&mut inputs["config"], &self.replaced(), values, recall_rows);
        if self.is_real {
            replay::prepare(&mut inputs);
        } else {
            foreign::forget_services(&mut inputs);
        }
        inputs
    }

    /// As [`inputs`](Self::inputs), with a stand-in for every foreign operator, even if they are meant to be real.
    pub fn with_stand_ins(&self, request: &Value) -> Result<Value> {
        let pipeline = Self { is_real: false, ..self.clone() };
        let values = Values::new(&self.config, &pipeline.replaced(), std::slice::from_ref(request), &Map::new())?;
        Ok(pipeline.inputs(&values, self.recall_rows, request))
    }
}

/// The operators of a config, by name.
pub(crate) fn operators(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    config["pipeline_config"]["operators"].as_object().into_iter().flatten()
}

/// The fields in one of an operator's lists, such as `item_input`.
pub(crate) fn declared<'a>(operator: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    operator["$metadata"][list].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Adds an operator to a config, straight after another in the pipeline.
fn insert_after(config: &mut Value, earlier: &str, name: &str, operator: Value) {
    if let Some(all) = config["pipeline_config"]["operators"].as_object_mut() {
        let position = all.keys().position(|other| other == earlier).map_or(all.len(), |position| position + 1);
        all.shift_insert(position, name.to_owned(), operator);
    }
    for flows in ["/pipeline_config/pipeline_map", "/pipeline_group"] {
        let flows = config.pointer_mut(flows).and_then(Value::as_object_mut).into_iter().flatten();
        for names in flows.filter_map(|(_, flow)| flow.get_mut("pipeline")?.as_array_mut()) {
            if let Some(position) = names.iter().position(|other| other == earlier) {
                names.insert(position + 1, json!(name));
            }
        }
    }
}
