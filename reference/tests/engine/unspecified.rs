//! An outcome is reported if it depends on a choice that the specification leaves open, and only then.

use pine_reference::{Context, Execution, Ground, Registry, Shortfall};
use serde_json::json;

use crate::{config, load, request};

/// The ground and line, for a function whose body starts on line 1. The column `a` is 4, nil, 6.
fn ground(body: &str) -> Option<(Ground, Option<usize>)> {
    let config = config([json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"),
        "function_for_common": "f", "$metadata": {"item_input": ["a"], "common_output": ["b"]}})]);
    let engine = load(&Registry::builtin(), &config).unwrap();
    let request = request(json!([{"a": 4}, {"a": null}, {"a": 6}]));
    let agree = |usual: &Execution, other: &Execution| usual == other;
    match engine.unspecified_ground(&request, &Context::new(), &agree) {
        Some(Shortfall::UnspecifiedLua(open)) => Some((open.ground, open.line)),
        Some(other) => panic!("{body}: {other}"),
        None => {
            engine.execute(request, &Context::new()).result.expect(body);
            None
        }
    }
}

#[test]
fn an_outcome_that_depends_on_an_open_choice_is_reported() {
    for (expected, body) in [
        (Ground::TraversalOrder, "local s = '' for k in pairs({x = 1, y = 2}) do s = s .. k end return s"),
        (Ground::TraversalOrder, "return (next({x = 1, y = 2, z = 3}))"),
        (Ground::SortTies, "local t = {'b', 'a', 'cc'} table.sort(t, function(x, y) return #x < #y end) return t"),
        (Ground::SortOrder, "local t = {2, 1} table.sort(t, function(x, y) return x <= y end) return t"),
        (Ground::ExactHalf, "return string.format('%d: %.1f', 1, 0.75)"),
        (Ground::ExactHalf, "return string.format('%.2g', 125)"),
        (Ground::ExactHalf, "return 'x:' .. 100000000000105"),
        (Ground::ExactHalf, "return tostring(1234567890123.25)"),
        (Ground::ExactHalf, "return string.format('%s', 100000000000105)"),
        (Ground::ExactHalf, "return table.concat({100000000000105})"),
        (Ground::FormatArgument, "return string.format('%s', 'a\\0b')"),
        (Ground::FormatArgument, "return string.format('%s', true)"),
        (Ground::FormatArgument, "return string.format('%x', -1)"),
        (Ground::SpecialText, "return tostring(0 / 0)"),
        (Ground::ErrorText, "return select(2, pcall(function() return nil + 1 end))"),
        (Ground::Holes, "return #a"),
        (Ground::Holes, "return (pcall(table.concat, a))"),
        (Ground::FractionalPosition, "return string.sub('abcde', 1, 5 / 2)"),
        (Ground::PositionBelowOne, "local t = {1} table.insert(t, 0, 2) return t[1]"),
        (Ground::Pattern, "return string.find('a b', '%f[%a]b')"),
        (Ground::Pattern, "return string.gsub('a', 'a', '%-')"),
        (Ground::Random, "return math.random() < 0.001"),
        (Ground::Dialect, "return string.gfind('a b', '%a')()"),
        (Ground::Dialect, "return table.unpack({1})"),
        (Ground::Dialect, "return math.log(8, 2)"),
        (Ground::LastDigits, "return a[1] ^ 0.3"),
        (Ground::LastDigits, "return math.exp(a[1])"),
        (Ground::LastDigits, "return math.floor(math.log10(1000))"),
    ] {
        assert_eq!(ground(body), Some((expected, Some(1))), "{body}");
    }
    for body in ["return a", "return {1, k = 2}", "return string.sub('é', 1, 1)"] {
        assert_eq!(ground(body), Some((Ground::Returned, None)), "{body}");
    }
}

#[test]
fn a_choice_that_changes_nothing_is_no_alarm() {
    for body in [
        "local sum = 0 for _, n in pairs({x = 1, y = 2, z = 4}) do sum = sum + n end return sum",
        "local keys = {} for k in pairs({x = 1, y = 2, z = 4}) do keys[#keys + 1] = k end table.sort(keys) return keys",
        "local t = {x = 1, y = 2, z = 3} for k in pairs(t) do t[k] = nil end return next(t) == nil",
        "local t = {{n = 1}, {n = 0}, {n = 1}} table.sort(t, function(x, y) return x.n < y.n end) return t",
        "return math.floor(a[1] ^ 0.3 * 1e6 + 0.5)",
        "return {a[3] ^ 2, 2 ^ -3, -2 ^ 2, 2 ^ 3 ^ 2, 1.5 ^ 3, 2 ^ #'ab', 1 - #'ab', math.exp(0), math.log(1)}",
        "local n = math.random(3, 5) return n >= 3 and n <= 5",
        "return string.format('%.1f %.2f %g %d%%', 0.35, 0.25, 2.5, 3)",
        "return (table.unpack or unpack)({1})",
        "print(tostring({})) return (pcall(error, 'x'))",
        "local t = {} for i = 1, 20000 do t[#t + 1] = i end return #t",
    ] {
        assert_eq!(ground(body), None, "{body}");
    }
}

#[test]
fn marks_in_strings_and_comments_are_left_alone() {
    let body = "--[=[ it's ]] ]=] local s = '\\'^#' .. [[\"^#]] -- it's\n\
                if s:len() == 6 then return 2 ^ 0.5 end";
    assert_eq!(ground(body), Some((Ground::LastDigits, Some(2))));
}

#[test]
fn the_line_is_that_of_the_choice_that_matters() {
    let body = "local t, sum = {x = 1, y = 2}, 0\n\
                for _, n in pairs(t) do sum = sum + n end\n\
                for k in pairs(t) do return k .. sum end";
    assert_eq!(ground(body), Some((Ground::TraversalOrder, Some(3))));
    let tail_call = "local function decay(x)\n return math.exp(x)\n end\n return decay(2) + 0";
    assert_eq!(ground(tail_call), Some((Ground::LastDigits, Some(2))));
}
