//! A team's config, with all that is needed to run it.

use anyhow::{Result, anyhow, bail};
use pine_reference::config::Config;
use pine_reference::{Error, OperatorType, Profile, StorageMode};
use serde_json::{Map, Value, json};

use super::foreign::{self, Foreign};
use super::values::Values;
use super::{replay, stand_in};
use crate::judge::Oracle;
use crate::model::Scenario;
use crate::model::config::{self, operators};

#[derive(Clone)]
pub(crate) struct Pipeline {
    /// It names no storage mode, its operators are in pipeline order, and so are its Recalls when they run.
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
    /// With real operators: the same pipeline with stand-ins.
    plain: Option<Scenario>,
}

impl Pipeline {
    pub fn new(text: &str, surroundings: Map<String, Value>, is_real: bool, recall_rows: usize) -> Result<Self> {
        let parsed = Config::parse(text, Profile::NULLABLE).map_err(|cause| anyhow!("it does not load: {cause}"))?;
        let whole: Value = serde_json::from_str(text)?;
        let is_recall =
            |name: &String| config::kind(&whole["pipeline_config"]["operators"][name]) == OperatorType::Recall;
        let recalls = Vec::from_iter(parsed.operators.iter().map(|operator| operator.name.clone()).filter(is_recall));
        let mut config: Value = serde_json::from_str(&config::pinned(text, &[recalls])?)?;
        config.as_object_mut().map(|keys| keys.shift_remove("storage_mode"));
        let all = &mut config["pipeline_config"]["operators"];
        *all = parsed.operators.iter().map(|operator| (&operator.name, all[&operator.name].take())).collect();
        // Otherwise the result would show nothing that the operators do.
        if ["common_output", "item_output"].iter().all(|list| config["flow_contract"][list].get(0).is_none()) {
            config::show_declared(&mut config, &["input", "output"]);
        }
        let foreign = foreign::find(&config, surroundings.get("resources"));
        Ok(Self { config, surroundings, is_real, foreign, values: Values::default(), recall_rows, plain: None })
    }

    /// Requests for a team that has none, from the fields that the config declares.
    pub fn made_up_requests(&self, given: &Map<String, Value>, oracle: &Oracle) -> Result<Vec<Value>> {
        let mut plain = Self { is_real: false, ..self.clone() };
        plain.choose_values(&[], given, oracle)?;
        if let Some(stuck) = plain.stuck_at(&plain.values, None, oracle)? {
            let (name, _) = plain.operators().nth(stuck).expect("it is a position among them");
            bail!("no request could be made up that gets past operator {name:?}; give one with --request");
        }
        Ok(plain.values.made_up_requests())
    }

    /// Works out what stand-ins write. `given` maps a field to the values that the user chose for it.
    pub fn choose_values(&mut self, samples: &[Value], given: &Map<String, Value>, oracle: &Oracle) -> Result<()> {
        self.values = Values::new(&self.config, &self.replaced(), samples, given)?;
        if self.is_real {
            let mut plain = Self { is_real: false, ..self.clone() };
            plain.choose_values(samples, given, oracle)?;
            self.plain = Some(Scenario::of_json(&plain.inputs(&plain.values, self.recall_rows, &Value::Null)));
            return Ok(());
        }
        let sample = samples.first();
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
    fn stuck_at(&self, values: &Values, sample: Option<&Value>, oracle: &Oracle) -> Result<Option<usize>> {
        let request = sample.cloned().unwrap_or_else(|| values.made_up_requests().swap_remove(0));
        let scenario = Scenario::of_json(&self.inputs(values, self.recall_rows, &request));
        Ok(match oracle.in_pipeline_order(&scenario, StorageMode::Row)?.map(|execution| execution.result) {
            Some(Err(Error::Execute { operator, .. })) => {
                self.operators().position(|(name, _)| name == config::users_name(&operator))
            }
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
            replay::show_deeds(&mut inputs);
        } else {
            foreign::forget_services(&mut inputs["config"]);
            inputs.as_object_mut().map(|parts| parts.shift_remove("redis"));
        }
        inputs
    }

    /// A request on the pipeline with a stand-in for every foreign operator, though they are meant to be real.
    pub fn with_stand_ins(&self, request: &str) -> Scenario {
        let plain = self.plain.clone().expect("values have been chosen for a pipeline with real operators");
        Scenario { request: request.into(), ..plain }
    }

    /// The foreign operators that really run in a config which was made from this one.
    pub fn real_in(&self, config: &Value) -> Vec<Foreign> {
        let mut found =
            if self.is_real { foreign::find(config, self.surroundings.get("resources")) } else { Vec::new() };
        found.retain(|one| self.foreign.iter().any(|own| (&one.name, &one.type_name) == (&own.name, &own.type_name)));
        found
    }
}
