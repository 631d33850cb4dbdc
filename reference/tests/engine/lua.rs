use pine_reference::{Context, Execution, Registry, Sandbox, Shortfall};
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
        assert_eq!(run(&body), "operator \"op0\": lua: over the limit of 4194304 bytes in a Lua VM", "{body}");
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
    let refusal = "operator \"op0\": lua: over the limit of 4194304 bytes that one call returns";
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
fn a_pattern_that_would_overflow_the_stack_is_a_limit() {
    let refusal = "operator \"op0\": lua: over the limit of 10000 repetition marks in a pattern";
    assert_eq!(run("return pcall(string.find, ('a'):rep(3e5), ('a?'):rep(3e5))"), refusal);
    assert_eq!(run("return (('x%%'):rep(1e5)):find(('%bx%%%*'):rep(1e5))"), refusal);
    assert_eq!(run("return (('a'):rep(1e4)):find(('a*'):rep(1e4))"), returned("1"));
    assert_eq!(run("return (('-'):rep(3e4)):find(('-'):rep(3e4), 1, true)"), returned("1"));
}

#[test]
fn an_escaped_mark_is_no_repetition() {
    assert_eq!(run("return (('a-'):rep(2e4)):find(('a%-'):rep(2e4))"), returned("1"));
}

#[test]
fn trimming_a_hundred_thousand_long_strings_meets_no_limit() {
    let trim = json!({"type_name": "transform_by_lua", "lua_script": "function f() return a:match('^%s*(.-)%s*$') end",
        "function_for_item": "f", "$metadata": {"item_input": ["a"], "item_output": ["b"]}});
    let text = "word ".repeat(15) + "end";
    let items = json!(vec![json!({"a": format!(" {text} ")}); 100_000]);
    let result = load(&Registry::builtin(), &config([trim])).unwrap().execute(request(items), &Context::new()).result;
    assert_eq!(result.unwrap().items[99_999]["b"].as_str(), Some(&*text));
}

fn execution(body: &str) -> Execution {
    load(&small(), &script(body)).unwrap().execute(request(json!([])), &Context::new())
}

#[test]
fn a_scripts_own_error_is_ordinary_whatever_it_says() {
    for body in ["error('over the limit of 5 items')", "error('not enough memory', 0)", "local t = {} t.t = t return t"]
    {
        assert_eq!(execution(body).result.unwrap_err().shortfall(), None, "{body}");
    }
    assert_eq!(run("return {pcall(error, 'not enough memory', 0)}"), returned(r#"[false,"not enough memory"]"#));
}

#[test]
fn the_vms_limits_are_shortfalls() {
    for body in ["while true do end", "return ('x'):rep(1e8)", "local t = {} for i = 1, 200 do t = {t} end return t"] {
        assert!(matches!(execution(body).shortfall(), Some(Shortfall::Limit(_))), "{body}");
    }
}

#[test]
fn the_functions_that_the_sandbox_replaces_do_as_lua_does() {
    for (expression, json) in [
        ("{pcall(error, 'plain')}", r#"[false,"plain"]"#),
        ("select(2, pcall(error, {7}))", "[7]"),
        ("select('#', pcall(function(...) return ... end, nil, nil))", "3"),
        ("{pcall(pcall, math.max, 1, 2)}", "[true,true,2]"),
        ("(pcall(function() local function g() return 1 + g() end g() end))", "false"),
        ("(pcall(pcall))", "false"),
        ("(pcall(xpcall, print))", "false"),
        ("{xpcall(function() error('a', 0) end, string.upper)}", r#"[false,"A"]"#),
        ("{xpcall(error, function() error('b', 0) end)}", r#"[false,"error in error handling"]"#),
        ("(pcall(string.rep, ''))", "false"),
        ("{string.rep('', 3), string.rep('ab', '2')}", r#"["","abab"]"#),
        ("select('#', loadstring('return'))", "1"),
        ("string.format('%q', 'a\\0')", r#""\"a\\000\"""#),
    ] {
        assert_eq!(run(&format!("return {expression}")), returned(json), "{expression}");
        assert_eq!(execution(&format!("return {expression}")).shortfall(), None, "{expression}");
    }
}

#[test]
fn another_vm_does_not_draw_from_a_seeded_sequence() {
    let body = "local function sum() math.randomseed(7) local s = 0 for i = 1, 1e5 do s = s + math.random(9) end \
                return s end return sum() == sum()";
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(answer(&Registry::builtin(), &script(body), json!([])), returned("true")));
        }
    });
}

#[test]
fn thousands_of_results_are_dropped_unread() {
    let script = script("local t = {} for i = 1, 7999 do t[i] = 's' .. i end return unpack(t)");
    assert_eq!(answer(&Registry::builtin(), &script, json!([])), returned("\"s1\""));
}

#[test]
fn an_error_in_a_library_function_names_the_scripts_line() {
    assert!(run("\nlocal text = ('%x'):format(nil)").contains("lua: script:2: bad argument"));
}

#[test]
fn what_the_manual_leaves_open_still_runs() {
    for (expression, json) in
        [("string.gfind('a b', '%a')()", r#""a""#), ("string.format('%d%% %s', 1, 'a\\0b')", r#""1% a\u0000b""#)]
    {
        assert_eq!(run(&format!("return {expression}")), returned(json));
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
