//! Work that cannot be interrupted still lets its request end. The threads that these tests abandon keep a core busy
//! until the process ends, so they have a process of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use pine_reference::{Context, Engine, Error, Profile, Registry, Request, Sandbox, Shortfall};
use serde_json::{Value, json};

const ENDLESS: [&str; 4] = [
    "while true do pcall(function() while true do end end) end",
    "local s = '' while true do s = s .. 'x' end",
    "table.insert({}, -2e9, 1)",
    "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')",
];

/// No limit but time can end a script.
fn sandbox(lua_time: Duration) -> Sandbox {
    let mut sandbox = Sandbox::default();
    (sandbox.lua_instructions, sandbox.lua_time) = (u64::MAX, lua_time);
    sandbox
}

fn load(operator: Value, sandbox: &Sandbox) -> Result<Engine, Error> {
    let config =
        json!({"pipeline_config": {"operators": {"op": operator}}, "pipeline_group": {"main": {"pipeline": ["op"]}}});
    Engine::load(&config.to_string(), &Registry::builtin_in(sandbox), Profile::NULLABLE)
}

fn lua(script: &str) -> Value {
    json!({"type_name": "transform_by_lua", "lua_script": script, "function_for_common": "f"})
}

fn failure(engine: &Engine, context: &Context) -> Error {
    engine.execute(Request::default(), context).result.unwrap_err()
}

/// A flag, and a context that stops when it is set.
fn stoppable() -> (Arc<AtomicBool>, Context) {
    let flag = Arc::new(AtomicBool::new(false));
    let watched = flag.clone();
    (flag, Context::new().with_stop(move || watched.load(SeqCst)))
}

#[test]
fn a_stop_ends_a_script_wherever_it_is() {
    for body in ENDLESS {
        let engine = load(lua(&format!("function f() print() {body} end")), &sandbox(Duration::MAX)).unwrap();
        let (flag, context) = stoppable();
        let context = context.with_log(move |_| flag.store(true, SeqCst));
        assert_eq!(failure(&engine, &context).shortfall(), Some(Shortfall::OutOfTime), "{body}");
    }
}

#[test]
fn without_a_stop_the_sandboxs_deadline_ends_a_script() {
    for body in ENDLESS {
        let Err(error) = load(lua(body), &sandbox(Duration::from_millis(100))) else { panic!("{body} ended") };
        assert_eq!(error.shortfall(), Some(Shortfall::Limit("over the limit of 100ms".into())), "{body}");
    }
}

#[test]
fn abandoned_scripts_do_not_keep_later_ones_waiting() {
    let stuck = lua(&format!("function f() {} end", ENDLESS[3]));
    let config = json!({"pipeline_config": {"operators": {"a": stuck, "b": stuck, "c": stuck, "d": stuck}},
        "pipeline_group": {"main": {"pipeline": ["a", "b", "c", "d"]}}});
    let registry = Registry::builtin_in(&sandbox(Duration::from_secs(1)));
    let engine = Engine::load(&config.to_string(), &registry, Profile::NULLABLE).unwrap();
    assert_eq!(engine.allowed_outcomes(Request::default(), &Context::new(), 0).allowed.len(), 4);
}

#[test]
fn the_sandboxs_stop_ends_a_top_level_at_load() {
    // The first look comes before the script starts.
    let has_looked = AtomicBool::new(false);
    let sandbox = sandbox(Duration::MAX).with_stop(move || has_looked.swap(true, SeqCst));
    assert_eq!(load(lua(ENDLESS[0]), &sandbox).err().unwrap().shortfall(), Some(Shortfall::OutOfTime));
}

#[test]
fn a_stop_ends_a_remote_call_and_is_never_a_warning() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::default();
    sandbox.allowed_hosts.push(silent.local_addr().unwrap().to_string());
    let remote = json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "allow_private": true,
        "port": silent.local_addr().unwrap().port(), "timeout": 86_400, "fail_on_error": false});
    let engine = load(remote, &sandbox).unwrap();
    let (flag, context) = stoppable();
    std::thread::scope(|scope| {
        let request = scope.spawn(|| failure(&engine, &context));
        let _connection = silent.accept().unwrap();
        flag.store(true, SeqCst);
        assert_eq!(request.join().unwrap().shortfall(), Some(Shortfall::OutOfTime));
    });
}
