//! What no case can show: limits, the sandbox, the search of schedules, hot reload, and the runner itself.

mod files;
mod host;
mod limits;
mod lua;
mod meetings;
mod memory;
mod public_names;
mod reduction;
mod remote;
mod runner;
mod search;
mod shortfalls;
mod templates;
mod threads;
mod unspecified;
mod witness;

use pine_reference::{
    Context, Engine, Error, Operator, OperatorError, OperatorInput, OperatorOutput, OperatorType, ProbeLog, Profile,
    Registry, Request, Schema,
};
use serde_json::{Value, json};

/// Operators named `op0`, `op1` and so on, in order. The fields `a` and `b` are projected on both sides.
fn config(operators: impl IntoIterator<Item = Value>) -> Value {
    let named: Vec<(String, Value)> = operators.into_iter().zip(0..).map(|(op, n)| (format!("op{n}"), op)).collect();
    let names: Vec<String> = named.iter().map(|(name, _)| name.clone()).collect();
    json!({
        "pipeline_config": {"operators": named.into_iter().collect::<Value>()},
        "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"common_output": ["a", "b"], "item_output": ["a", "b"]},
    })
}

fn load(registry: &Registry, config: &Value) -> Result<Engine, Error> {
    Engine::load(&config.to_string(), registry, Profile::NULLABLE)
}

fn request(items: Value) -> Request {
    Request::parse(&json!({"common": {}, "items": items}).to_string()).unwrap()
}

/// The result as JSON, or the message of the error in any phase.
fn answer(registry: &Registry, config: &Value, items: Value) -> String {
    let result = load(registry, config).and_then(|engine| engine.execute(request(items), &Context::new()).result);
    result.map_or_else(|error| error.to_string(), |response| response.to_string())
}

/// The built-in operators and the probes, and three operators that depend on the rows without saying so.
fn with_probes() -> Registry {
    let mut registry = Registry::builtin();
    let log = ProbeLog::default();
    log.register(&mut registry);
    log.register_as(&mut registry, Schema::new("unmarked_filter", OperatorType::Filter));
    log.register_as(&mut registry, Schema::new("unmarked_reorder", OperatorType::Reorder));
    registry.register(Schema::new("unmarked_size", OperatorType::Transform), |_| Ok(UnmarkedSize));
    registry
}

struct UnmarkedSize;

impl Operator for UnmarkedSize {
    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Result<(), OperatorError> {
        output.set_common("a", input.item_count() as i64);
        Ok(())
    }
}
