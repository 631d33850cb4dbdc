use pine_reference::operators::Sandbox;
use pine_reference::{Context, Registry};
use serde_json::{Value, json};

use crate::{answer, config, load, request};

fn script(body: &str) -> Value {
    config([json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"),
        "function_for_common": "f", "$metadata": {"item_input": ["a"], "common_output": ["b"]}})])
}

fn small() -> Registry {
    let mut sandbox = Sandbox::default();
    (sandbox.lua_instructions, sandbox.lua_memory) = (200_000, 4 << 20);
    Registry::builtin_in(&sandbox)
}

fn run(body: &str) -> String {
    answer(&small(), &script(body), json!([]))
}

fn returned(json: &str) -> String {
    format!(r#"{{"common":{{"b":{json}}},"items":[]}}"#)
}

#[test]
fn nothing_swallows_the_instruction_limit() {
    let spin = "function() while true do end end";
    for body in [
        "while true do end".to_owned(),
        format!("while true do pcall({spin}) end"),
        format!("pcall(pcall, {spin}) return 1"),
        format!("xpcall({spin}, {spin}) return 1"),
        format!("xpcall(error, {spin}) return 1"),
        "pcall(table.sort, {1, 2, 3}, function() while true do end end) return 1".to_owned(),
        "pcall(loadstring('while true do end')) return 1".to_owned(),
        "while true do string.rep('', 2e9) end".to_owned(),
    ] {
        assert_eq!(run(&body), "operator \"op0\": lua: over the limit of 200000 instructions", "{body}");
    }
}

#[test]
fn nothing_swallows_the_memory_limit() {
    let grow = "function() local s = 'x' while true do s = s .. s end end";
    for body in [format!("({grow})()"), format!("pcall({grow}) return 1"), format!("xpcall({grow}, type) return 1")] {
        assert_eq!(run(&body), "operator \"op0\": lua: over the memory limit", "{body}");
    }
}

#[test]
fn a_top_level_that_never_ends_is_refused_at_load() {
    assert_eq!(
        run("end while true do end function g()"),
        "Init failed: lua: failed to load script: over the limit of 200000 instructions"
    );
}

#[test]
fn a_small_table_that_unfolds_to_a_vast_value_is_refused() {
    let refusal = "operator \"op0\": lua: the results are over the memory limit";
    assert_eq!(run("local t = {} for i = 1, 60 do t = {t, t} end return t"), refusal);
    assert_eq!(run("local s, t = ('x'):rep(1e5), {} for i = 1, 1000 do t[i] = s end return t"), refusal);
}

#[test]
fn files_bytecode_and_uncounted_code_are_out_of_reach() {
    let names = "io, os, debug, package, require, dofile, loadfile, load, newproxy, coroutine, string.dump";
    assert_eq!(run(&format!("return next({{{names}}}) == nil")), returned("true"));
    assert_eq!(run("return select(2, loadstring('\\27Lua'))"), returned("\"binary chunks are not allowed\""));
}

#[test]
fn a_pattern_that_would_overflow_the_stack_is_an_error() {
    assert!(run("return (('a'):rep(3e5)):find(('a?'):rep(3e5))").ends_with("pattern too complex"));
    assert_eq!(run("return (('-'):rep(300)):find(('-'):rep(300), 1, true)"), returned("1"));
}

#[test]
fn a_pattern_that_backtracks_without_end_meets_the_instruction_limit() {
    for call in ["find(P)", "match(P, -50)", "gsub(P, '')", "gmatch(P)()"] {
        for piece in ["a*", "[a]-", "%a?", "(.+)"] {
            let body =
                format!("local P = ('{piece}'):rep(30) .. 'b' return pcall(function() (('a'):rep(60)):{call} end)");
            assert_eq!(run(&body), "operator \"op0\": lua: over the limit of 200000 instructions", "{body}");
        }
    }
}

#[test]
fn a_long_search_that_ends_gives_the_usual_answer() {
    for (call, json) in [
        ("match('^(%w+)=([^;]*);%s*(.-)$')", r#""key""#),
        ("match('(%a+)=%f[%d]%d+;%s*%b()%s-%1')", r#""key""#),
        ("find('[%]x]+.*.*$', -9)", "null"),
        ("gsub('%s*(%w+)%s*', '') == '=; ()'", "true"),
    ] {
        let script = script(&format!("return (('key=1; (x) key' .. (' '):rep(60)):{call})"));
        assert_eq!(answer(&Registry::builtin(), &script, json!([])), returned(json), "{call}");
    }
}

#[test]
fn cancelling_stops_a_running_script() {
    let engine = load(&Registry::builtin(), &script("print('started') while true do pcall(type, 1) end")).unwrap();
    let (started, has_started) = std::sync::mpsc::channel();
    let context = Context::new().with_log(move |line| started.send(line.to_owned()).unwrap());
    std::thread::scope(|scope| {
        let running = scope.spawn(|| engine.execute(request(json!([])), &context));
        assert_eq!(has_started.recv().unwrap(), "started");
        context.cancel();
        let error = running.join().unwrap().result.unwrap_err();
        assert_eq!(error.to_string(), "operator \"op0\": lua: the request was cancelled");
    });
}
