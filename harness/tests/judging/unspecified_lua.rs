//! Each Lua entry of "What is unspecified" is neither judged nor recorded, and a script just beside it still is.

use pine_conform::engine::Job;
use pine_conform::judge::{CannotTell, Oracle, Verdict};
use pine_conform::model::{Observation, Scenario};
use pine_reference::{Ground, Profile, StorageMode};
use serde_json::{Value, json};

/// The function is called with `x` as 4, nil and 6. An `end` in its body leads to the top level.
fn script(body: &str) -> Value {
    json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"), "function_for_item": "f",
        "$metadata": {"item_input": ["x"], "item_output": ["y"]}})
}

fn with(mut operator: Value, key: &str, value: Value) -> Value {
    operator[key] = value;
    operator
}

fn scenario(operator: &Value) -> Scenario {
    let config = json!({"pipeline_config": {"operators": {"l": operator}}, "pipeline_group": {"main": {"pipeline": ["l"]}},
        "flow_contract": {"item_output": ["y"]}});
    let items = [json!(4), Value::Null, json!(6)].map(|x| json!({"x": x, "f": 1, "module": null}));
    Scenario::new(&config.to_string(), &json!({"common": {"_off": true}, "items": items}).to_string())
}

fn judge(operator: &Value, result: Value) -> Verdict {
    let reply = serde_json::from_value(json!({"reply": 0, "results": [result]})).unwrap();
    let observation = Observation::from_reply(&Job::single(String::new(), String::new()), reply);
    Oracle::new(Profile::NULLABLE).judge(&scenario(operator), StorageMode::Row, &observation).unwrap()
}

/// Why an answer that no script here gives is not judged. `None` if it is wrong. Recording must go the same way.
fn doubt(operator: &Value) -> Option<CannotTell> {
    let unlike = json!({"common": {}, "items": [{"y": "unlike"}, {"y": "unlike"}, {"y": "unlike"}]});
    let doubt = match judge(operator, json!({"output": unlike.to_string()})) {
        Verdict::Wrong(_) => None,
        Verdict::CannotTell(doubt) => Some(doubt),
        other => panic!("{operator}: {other:?}"),
    };
    let allowed = Oracle::new(Profile::NULLABLE).allowed(&scenario(operator), StorageMode::Row).unwrap();
    assert_eq!(allowed.is_err(), doubt.is_some(), "{operator}");
    doubt
}

/// Such as `v1, v2, v3`.
fn names(count: usize) -> String {
    Vec::from_iter((1..=count).map(|n| format!("v{n}"))).join(", ")
}

struct Entry {
    /// Words of the reason.
    reason: String,
    open: Value,
    neighbour: Value,
}

fn entry(reason: impl ToString, open: &str, neighbour: &str) -> Entry {
    Entry { reason: reason.to_string(), open: script(open), neighbour: script(neighbour) }
}

#[rustfmt::skip]
fn entries() -> Vec<Entry> {
    use Ground::*;
    let counter = script("n = (n or 0) + 1 return n");
    let reading = |field: &str| with(script("return module"), "$metadata", json!({"item_input": [field], "item_output": ["y"]}));
    let skipped = |body: &str| with(with(script(body), "skip", json!(["_off"])), "$metadata", json!({"common_input": ["_off"]}));
    let recursion = |depth: usize| format!("local function g(n) if n == 0 then return 0 end return 1 + g(n - 1) end return g({depth})");
    let upvalues = |count: usize| format!("local {0} return #(function() return {{1, {0}}} end)() > 0", names(count));
    let sorted = |order: &str| format!("local t = {{{{1, 2}}, {{2, 1}}}} table.sort(t, function(a, b) return {order} end) return t");
    let bump = "local n = 0 local function g() n = n + 1 return n end";
    vec![
        entry(ErrorText, "return select(2, pcall(error, 'a', 2)) .. select(2, pcall(function() error('a') end))", "return select(2, pcall(error, 'a', 0))"),
        entry(ErrorText, "return select(2, pcall(string.rep))", "return (pcall(string.rep))"),
        entry(ErrorText, "return select(2, xpcall(function() return {} + 1 end, function(e) return e:sub(-5) end))",
            "return select(2, xpcall(function() error('wrong') end, function(e) return e:sub(-5) end))"),
        entry(Returned, "return {1, nil, 3}", "return {1, 2, 3}"),
        entry(Returned, "return {1, k = 2}", "return {j = 1, k = 2}"),
        entry(Returned, "return ('é'):sub(1, 1)", "return ('é'):sub(1, 2)"),
        entry("a function cannot be", "return print", "return 1, print"),
        entry(Holes, "return #{1, x, 3}", "return #{1, x or 2, 3}"),
        entry(Holes, "return select('#', unpack({1, x, 3}))", "return select('#', unpack({1, x, 3}, 1, 3))"),
        entry(TraversalOrder, "return (next({a = 1, b = 2}))", "return (next({a = 1}))"),
        entry(TraversalOrder, "local s = 0 for _, n in pairs({a = 0.1, b = 0.2, c = 0.3}) do s = s + n end return s",
            "local s = 0 for _, n in pairs({a = 1, b = 2, c = 3}) do s = s + n end return s"),
        entry(NewKey, "local t, n = {a = 1}, 0 for _ in pairs(t) do t.b, n = 2, n + 1 end return n",
            "local t, n = {a = 1}, 0 for _ in pairs(t) do t.a, n = 2, n + 1 end return n"),
        entry(SortTies, &sorted("#a < #b"), &sorted("a[1] > b[1]")),
        entry(SortOrder, &sorted("a[1] <= b[1]"), &sorted("a[1] < b[1]")),
        entry(SortOrder, &sorted("a[1] < b[1] or a[2] < b[2]"), &sorted("a[1] < b[1] or a[1] == b[1] and a[2] < b[2]")),
        entry(LastDigits, "return 3 ^ 0.5", "return 3 ^ 2"),
        entry(LastDigits, "return math.exp(1) / math.exp(0.5) > math.exp(0.5)", "return math.exp(1) == math.exp(1)"),
        entry(ExactHalf, "return ('%.1f'):format(0.25)", "return ('%.1f'):format(0.26)"),
        entry(ExactHalf, "return 'x:' .. 100000000000105", "return 'x:' .. 100000000000106"),
        entry(FormatArgument, "return ('k:%s'):format(x)", "return ('k:%s'):format(x or 'none')"),
        entry(FormatArgument, "return ('%s'):format(true)", "return ('%s'):format()"),
        entry(FormatArgument, "return ('%s'):format('a\\0')", "return ('%q'):format('a\\0')"),
        entry(FormatArgument, "return ('%q'):format('a\\t')", "return ('%q'):format('a\\n')"),
        entry(FormatArgument, "return ('%x'):format(-1)", "return ('%d'):format(-1)"),
        entry(FormatArgument, "return ('%d'):format(2 ^ 70)", "return ('%d'):format(2 ^ 53)"),
        entry(FormatArgument, "return ('%c'):format(0)", "return ('%c'):format(65)"),
        entry(SpecialText, "return tostring(0 / 0)", "return tostring(1 / 4)"),
        entry(SpecialText, "return 'n' .. 1 / 0 .. 'n'", "return 'n' .. 1 / 4 .. 'n'"),
        entry(SpecialText, "return table.concat({-1 / math.huge})", "return table.concat({1 / math.huge})"),
        entry(SpecialText, "return tostring({})", "return tostring(nil)"),
        entry(SpecialText, "return tonumber('inf') == nil", "return tonumber('x') == nil"),
        entry(FractionalPosition, "return ('abc'):sub(1.5)", "return ('abc'):sub(2)"),
        entry(PositionBelowOne, "return table.remove({1}, 0)", "return table.remove({1}, 1)"),
        entry(Argument, "return ('abc'):sub(1, math.huge)", "return ('abc'):sub(1, 1000)"),
        entry(Argument, "return math.random(0)", "return math.random(1)"),
        entry(Argument, "return math.max(1, 0 / 0)", "return math.max(1, -1 / 0)"),
        entry(Argument, "return tonumber('-f', 16)", "return tonumber('f', 16)"),
        entry(Pattern, "return ('a b'):find('%f[%a]b')", "return ('a b'):find('%%f')"),
        entry(Pattern, "return ('a\\0'):find('\\0.?')", "return ('a\\0'):find('%z')"),
        entry(Pattern, "return ('a'):find('%g')", "return ('a'):find('%w')"),
        entry(Pattern, "return ('a'):find('[%d-z]')", "return ('a'):find('[%d%-z]')"),
        entry(Pattern, "return (('a'):gsub('a', '%-'))", "return (('a'):gsub('a', '%%-'))"),
        entry(EvaluationOrder, &format!("{bump} return g() - g()"), &format!("{bump} return g() + g()")),
        entry(EvaluationOrder, &format!("{bump} return n + g()"), &format!("{bump} local m = n return m + g()")),
        entry(EvaluationOrder, "local t = {} local function g() t = {} return 2 end t.k = g() return t.k",
            "local t = {} local function g() t = {} return 2 end local v = g() t.k = v return t.k"),
        entry(EvaluationOrder, "local function g() t = {} return 2 end t.k = g() return t.k end t = {} do",
            "local function g() t.j = 1 return 2 end t = {} t.k = g() return t.k"),
        entry(EvaluationOrder, "local a a, a = 1, 2 return a", "local a, b = 1, 2 a, b = b, a return a"),
        entry(EvaluationOrder, "local t = {} t[1], t[2 - 1] = 1, 2 return t", "local t = {1} t[1], t[1] = t[1], t[1] return t"),
        entry(KeyTwice, "return {a = 1, a = 2}", "return {a = 1, b = 2}"),
        entry(KeyTwice, "local k = 'a' return {a = 1, [k] = 2}", "local k = 'b' return {a = 1, [k] = 2}"),
        entry(KeyTwice, "return {[1] = 'a', ('b'):rep(1)}", "return {[2] = 'a', ('b'):rep(1)}"),
        entry(Loop, "for i = 1, 2, (x or 4) - 4 do return i end", "for i = 1, 2, x or 4 do return i end"),
        entry(Loop, "for i = 1, 2 do i = 5 return i end", "for i = 1, 2 do local i = i i = 5 return i end"),
        entry(Loop, "for w in ('a'):gmatch('.') do w = 1 end", "for _, w in ipairs({1}) do w = 1 end"),
        entry(FailedHandler, "return select(2, xpcall(error, function() error({}) end))", "return (xpcall(error, function() error({}) end))"),
        entry(Escape, "return 'a\\.b'", "return 'a\\\\.b'"),
        entry(Escape, "return '\\x41'", "return '\\65' .. [[\\x41]]"),
        Entry { reason: Escape.to_string(), open: skipped("return '\\.'"), neighbour: skipped("return '.'") },
        entry(Dialect, "return table.getn({1})", "return table.maxn({1})"),
        entry(Dialect, "return (function(...) return arg.n end)(1)", "return (function(arg, ...) return arg end)(1)"),
        entry(Dialect, "return table.unpack({1})", "return (table.unpack or unpack)({1})"),
        entry(Dialect, "return n end n = table.pack(1).n do", "return n end n = table.nothing(1).n do"),
        entry(Dialect, "goto done ::done:: return 1", "go to done return 1"),
        entry(Dialect, "local goto = 1 return goto", "local go = 1 return go"),
        entry(Dialect, "return 6 & 3", "return 6 // 3"),
        entry(Dialect, "while true do break x = 1 end", "while true do break end"),
        entry(Dialect, "return 0x1p4", "return 0x1e4"),
        entry(Dialect, "return tonumber('0x.8')", "return tonumber('0x8')"),
        entry(Dialect, "return _ENV == nil", "return _G == nil"),
        entry(Dialect, "return math.log(8, 2)", "return math.log(1)"),
        entry(Dialect, "return ('a'):rep(2, ',')", "return ('a'):rep(2)"),
        entry(Dialect, "return ('%a'):format(1)", "return ('%e'):format(1)"),
        entry(Dialect, "return xpcall(assert, type, true)", "return pcall(assert, true)"),
        entry(Dialect, "local n = 0 for _ in pairs(math) do n = n + 1 end return n", "return type(math.floor)"),
        entry(Dialect, "return type(package)", "return type(os)"),
        Entry { reason: Dialect.to_string(), open: reading("x"), neighbour: reading("module") },
        entry(Dialect, "return type(loadstring) .. type(coroutine) .. type(string.dump)", "return type(loadfile)"),
        entry(Dialect, "return _VERSION", "return VERSION"),
        entry(WeakTable, "return #setmetatable({{}}, {__mode = 'v'})", "return #setmetatable({{}}, {})"),
        entry(Random, "return math.random(1, 100) == 42", "return math.random(1, 100) == 420"),
        Entry { reason: "is null".into(), open: with(script("return 1"), "function_for_common", Value::Null),
            neighbour: with(script("return 1"), "function_for_common", json!("")) },
        Entry { reason: "is null".into(), open: with(script("return 1"), "lua_script", Value::Null),
            neighbour: with(script("return 1"), "lua_script", json!(1)) },
        entry(OwnName, "f = function() return 2 end return 1", "g = function() return 2 end return 1"),
        Entry { reason: OwnName.to_string(), open: reading("f"), neighbour: reading("module") },
        entry(TopLevel, "return n end n = (n or 0) + 1 do", "return n end n = 1 do"),
        Entry { reason: Shards.to_string(), open: with(counter.clone(), "data_parallel", json!(2)), neighbour: counter },
        entry(VmLimit, &recursion(30_000), "return 1 + f()"),
        entry(VmLimit, &recursion(300), &recursion(100)),
        entry(VmLimit, "local function g(n) return n == 0 or select(2, pcall(g, n - 1)) == true end return g(250)",
            "local function g(n) if n == 0 then return 0 end return g(n - 1) end return g(1000)"),
        entry(VmLimit, &format!("local {} return 1", names(201)), &format!("local {} return 1", names(150))),
        entry(VmLimit, &upvalues(61), &upvalues(50)),
        entry(VmLimit, &format!("return {}", names(260)), &format!("return {}", names(150))),
        entry(VmLimit, &format!("return {}1{}", "(".repeat(220), ")".repeat(220)), &format!("return {}1{}", "(".repeat(90), ")".repeat(90))),
        entry(VmLimit, "return #{('a'):rep(9000):byte(1, -1)}", "return #{('a'):rep(2000):byte(1, -1)}"),
        entry(VmLimit, "return (pcall(unpack, {}, 1, 9000))", "return (pcall(unpack, {}, 1, 2000))"),
        entry(VmLimit, "local t = {} for i = 1, 8000 do t[i] = 's' .. i end return unpack(t)",
            "local t = {} for i = 1, 2000 do t[i] = 's' .. i end return unpack(t)"),
        entry(VmLimit, "return ('a'):match(('()'):rep(33))", "return ('a'):match(('()'):rep(9))"),
        entry("bytes in a Lua VM", "return #('x'):rep(1e6):rep(300)", "return #('x'):rep(1e6)"),
    ]
}

#[test]
fn open_ground_is_neither_judged_nor_recorded_and_its_neighbour_is() {
    let mut faults = Vec::new();
    for Entry { reason, open, neighbour } in entries() {
        match doubt(&open) {
            Some(doubt) if doubt.to_string().contains(&reason) => {}
            other => faults.push(format!("{}: {other:?}", open["lua_script"])),
        }
        if let Some(doubt) = doubt(&neighbour) {
            faults.push(format!("{}: {doubt}", neighbour["lua_script"]));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_uncaught_error_may_have_any_words() {
    let failure = json!({"error": {"phase": "execute", "text": "operator \"l\": other words"}});
    for body in ["error('mine')", "return x + 1"] {
        assert!(matches!(judge(&script(body), failure.clone()), Verdict::Allowed), "{body}");
    }
    assert!(matches!(judge(&script("return x"), failure), Verdict::Wrong(_)));
}
