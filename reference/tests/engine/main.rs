//! What no case can show: limits, the sandbox, the search of schedules, hot reload, and the runner itself.

mod files;
mod host;
mod limits;
mod lua;
mod runner;
mod schedules;
mod storage;

use pine_reference::{Context, Engine, Error, Profile, Registry, Request};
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
