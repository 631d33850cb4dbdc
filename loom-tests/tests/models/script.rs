//! Operators made of closures, and the engine and request that the models give them.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::profile::Profile;
use crate::data::request::Request;
use crate::data::storage::StorageMode;
use crate::data::value::{Row, Value};
use crate::journal::Journal;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};
use crate::run::engine::Engine;

type Executed = Result<(), OperatorError>;
type Execute = dyn Fn(&Context, &OperatorInput, &mut OperatorOutput) -> Executed + Send + Sync;

/// An operator with its config.
#[derive(Clone)]
pub struct Script {
    name: String,
    kind: OperatorType,
    config: Json,
    execute: Arc<Execute>,
    journal: Option<Journal>,
}

impl Script {
    pub fn new(
        name: &str,
        kind: OperatorType,
        execute: impl Fn(&OperatorInput, &mut OperatorOutput) + Send + Sync + 'static,
    ) -> Self {
        Self::fallible(name, kind, move |_, input, output| {
            execute(input, output);
            Ok(())
        })
    }

    pub fn fallible(
        name: &str,
        kind: OperatorType,
        execute: impl Fn(&Context, &OperatorInput, &mut OperatorOutput) -> Executed + Send + Sync + 'static,
    ) -> Self {
        let config = json!({"type_name": name});
        Self { name: name.to_owned(), kind, config, execute: Arc::new(execute), journal: None }
    }

    /// It does nothing, and so depends on nothing until it is told to.
    pub fn idle(name: &str) -> Self {
        Self::new(name, OperatorType::Observe, |_, _| {})
    }

    /// Sets one of the lists of `$metadata`.
    pub fn declare(mut self, list: &str, fields: &[&str]) -> Self {
        self.config["$metadata"][list] = json!(fields);
        self
    }

    /// Sets a key of its config.
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.config[key] = value.into();
        self
    }

    pub fn after(self, source: &str) -> Self {
        self.with("sources", [source])
    }

    /// Records `NAME starts` and `NAME ends` around each Execute, and `NAME closes`. Each event adds schedules.
    pub fn recorded_in(self, journal: &Journal) -> Self {
        Self { journal: Some(journal.clone()), ..self }
    }

    fn record(&self, event: &str) {
        if let Some(journal) = &self.journal {
            journal.record(format!("{} {event}", self.name));
        }
    }
}

impl Operator for Script {
    fn execute(
        &self,
        context: &Context,
        input: &OperatorInput,
        output: &mut OperatorOutput,
    ) -> Result<(), OperatorError> {
        self.record("starts");
        let result = (self.execute)(context, input, output);
        self.record("ends");
        result
    }

    fn close(&self) -> Result<(), OperatorError> {
        self.record("closes");
        Ok(())
    }
}

/// The result has every field that a model uses.
pub fn load(pipeline: Vec<Script>, mode: StorageMode) -> Engine {
    let mut config = json!({
        "storage_mode": mode,
        "pipeline_group": {"main": {"pipeline": pipeline.iter().map(|script| &script.name).collect::<Vec<_>>()}},
        "flow_contract": {"common_output": ["x", "y", "saw"], "item_output": ["a", "b", "c", "d", "_source"]},
    });
    let mut registry = Registry::default();
    for mut script in pipeline {
        config["pipeline_config"]["operators"][&script.name] = script.config.take();
        registry.register(Schema::new(&script.name, script.kind).concurrent_safe(), move |_| Ok(script.clone()));
    }
    Engine::load(&config.to_string(), &registry, Profile::STRICT).unwrap()
}

/// Column `b` has a value, a nil and a missing cell.
pub fn items() -> Json {
    json!([{"a": 1, "b": 10}, {"a": 2, "b": null}, {"a": 3}])
}

pub fn request() -> Request {
    Request::parse(&json!({"common": {}, "items": items()}).to_string()).unwrap()
}

pub fn row(field: &str, value: i64) -> Row {
    Row::from([(field.to_owned(), Value::Int(value))])
}

/// Copies item columns `a` and `b` to the common field `saw`, with `"-"` for a cell that holds no value.
pub fn reader() -> Script {
    let read = |input: &OperatorInput, output: &mut OperatorOutput| {
        output.set_common("saw", Value::map(["a", "b"].map(|field| (field, input.column(field).cloned().collect()))));
    };
    Script::new("reader", OperatorType::Transform, read)
        .declare("item_input", &["a", "b"])
        .declare("common_output", &["saw"])
        .with("item_defaults", json!({"a": "-", "b": "-"}))
}

/// Writes one item cell, and declares it.
pub fn writer(name: &str, index: usize, field: &'static str, value: impl Into<Value>) -> Script {
    let value = value.into();
    Script::new(name, OperatorType::Transform, move |_, output| output.set_item(index, field, value.clone()))
        .declare("item_output", &[field])
}
