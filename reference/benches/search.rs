//! Times the search for allowed outcomes against one run in pipeline order. See `docs/reference.md`.

use std::time::{Duration, Instant};

use pine_reference::{Context, Engine, Profile, Registry, Request, limits};
use serde_json::{Value, json};

fn lua(body: &str, output: &str) -> Value {
    json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"), "function_for_item": "f",
        "$metadata": {"item_input": ["a"], "item_output": [output]}})
}

fn branches(count: usize) -> Vec<Value> {
    (0..count).map(|number| lua("return a * 2", &format!("f{number}"))).collect()
}

fn half_failing(count: usize) -> Vec<Value> {
    let bodies = ["return a * 2", "error('no')"];
    (0..count).map(|number| lua(bodies[number % 2], &format!("f{number}"))).collect()
}

fn chain(count: usize) -> Vec<Value> {
    let copy = json!({"type_name": "transform_copy", "direction": "item_to_item",
        "$metadata": {"item_input": ["a"], "item_output": ["a"]}});
    vec![copy; count]
}

/// Recalls of 20 rows, each with the one before it as its source, and then twice as many branches.
fn pinned_recalls(count: usize) -> Vec<Value> {
    let mut operators = vec![json!({"type_name": "recall_static", "items": vec![json!({"a": 1}); 20]}); count];
    for (before, recall) in operators[1..].iter_mut().enumerate() {
        recall["sources"] = json!([format!("op{before}")]);
    }
    operators.extend(branches(2 * count));
    operators
}

fn best_of_three(mut work: impl FnMut()) -> Duration {
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        work();
        best = best.min(start.elapsed());
    }
    best
}

fn measure(name: &str, operators: Vec<Value>, rows: usize) {
    let names: Vec<String> = (0..operators.len()).map(|number| format!("op{number}")).collect();
    let config = json!({
        "pipeline_config": {"operators": names.iter().zip(operators).collect::<Value>()},
        "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"item_output": ["a", "f0"]},
    });
    let engine = Engine::load(&config.to_string(), &Registry::builtin(), Profile::NULLABLE).unwrap();
    let items: Vec<Value> = (0..rows).map(|number| json!({"a": number})).collect();
    let request = Request::parse(&json!({"common": {}, "items": items}).to_string()).unwrap();

    let run = best_of_three(|| drop(engine.execute_in_order(request.clone(), &Context::new())));
    let mut outcomes = 0;
    let search = best_of_three(|| {
        let found = engine.allowed_outcomes(request.clone(), &Context::new(), limits::SCHEDULE_STATES);
        assert!(found.complete);
        outcomes = found.allowed.len();
    });
    println!("| {name} | {} | {rows} | {outcomes} | {run:.1?} | {search:.1?} |", names.len());
}

fn main() {
    println!("| pipeline | operators | rows | outcomes | one run | the search |");
    for scale in [1, 10] {
        measure("independent Lua branches", branches(400 * scale), 50);
        measure("independent Lua branches", branches(8), 5000 * scale);
        measure("a chain of copies", chain(4000 * scale), 50);
        measure("pinned Recalls, then branches", pinned_recalls(6 * scale), 0);
        measure("branches of which half fail", half_failing(400 * scale), 50);
    }
}
