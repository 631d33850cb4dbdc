//! Every function that a script is given has a case, and every known pitfall has a ruling. Ids start after `lua/`.

use std::collections::BTreeSet;

use pine_conform::model::Suite;
use pine_reference::{Context, Engine, Profile, Registry, Request};
use serde_json::json;

use Ruling::{Exact, Tolerance, Unspecified};

const FUNCTIONS: &[(&str, &str)] = &[
    ("_G", "base/globals-table"),
    ("assert", "base/assert-fails"),
    ("error", "base/error-level-zero"),
    ("getfenv", "base/getfenv"),
    ("getmetatable", "base/getmetatable"),
    ("ipairs", "base/ipairs"),
    ("math.abs", "math/abs"),
    ("math.acos", "math/acos"),
    ("math.asin", "math/asin"),
    ("math.atan", "math/atan"),
    ("math.atan2", "math/atan2"),
    ("math.ceil", "math/ceil"),
    ("math.cos", "math/cos"),
    ("math.cosh", "math/cosh"),
    ("math.deg", "math/deg"),
    ("math.exp", "math/exp"),
    ("math.floor", "math/floor"),
    ("math.fmod", "math/fmod"),
    ("math.frexp", "math/frexp"),
    ("math.huge", "math/huge"),
    ("math.ldexp", "math/ldexp"),
    ("math.log", "math/log"),
    ("math.log10", "math/log10"),
    ("math.max", "math/max"),
    ("math.min", "math/min"),
    ("math.modf", "math/modf"),
    ("math.pi", "math/pi"),
    ("math.pow", "math/pow"),
    ("math.rad", "math/rad"),
    ("math.random", "math/random"),
    ("math.randomseed", "math/randomseed"),
    ("math.sin", "math/sin"),
    ("math.sinh", "math/sinh"),
    ("math.sqrt", "math/sqrt"),
    ("math.tan", "math/tan"),
    ("math.tanh", "math/tanh"),
    ("next", "base/next"),
    ("pairs", "base/pairs"),
    ("pcall", "base/pcall-passes-values"),
    ("print", "print-does-not-change-result"),
    ("rawequal", "base/rawequal"),
    ("rawget", "base/rawget"),
    ("rawset", "base/rawset"),
    ("select", "base/select"),
    ("setfenv", "base/setfenv"),
    ("setmetatable", "base/setmetatable"),
    ("string.byte", "string/byte"),
    ("string.char", "string/char"),
    ("string.find", "string/find"),
    ("string.format", "string/format-d"),
    ("string.gmatch", "string/gmatch"),
    ("string.gsub", "string/gsub"),
    ("string.len", "string/len"),
    ("string.lower", "string/lower"),
    ("string.match", "string/match"),
    ("string.rep", "string/rep"),
    ("string.reverse", "string/reverse"),
    ("string.sub", "string/sub"),
    ("string.upper", "string/upper"),
    ("table.concat", "table/concat"),
    ("table.insert", "table/insert"),
    ("table.maxn", "table/maxn"),
    ("table.remove", "table/remove"),
    ("table.sort", "table/sort"),
    ("tonumber", "base/tonumber"),
    ("tostring", "base/tostring"),
    ("type", "base/type"),
    ("unpack", "base/unpack-range"),
    ("xpcall", "base/xpcall-handler-result"),
];

/// What the reference has, and the specification's list of what is unspecified covers.
const OPTIONAL: &str = "_VERSION collectgarbage gcinfo loadstring math.mod string.gfind table.foreach table.foreachi \
                        table.getn table.setn";

enum Ruling {
    Exact(&'static str),
    Tolerance(&'static str),
    /// Words from the specification's list.
    Unspecified(&'static str),
}

const PITFALLS: &[(&str, Ruling)] = &[
    ("math.log", Exact("math/log")),
    ("the precision of math.exp", Exact("math/exp")),
    ("%d of a timestamp", Exact("string/format-d-over-32-bits")),
    ("return f() or g()", Exact("language/return-call-or-call")),
    ("string.sub of a number", Exact("string/sub-of-a-number")),
    ("table.concat of thousands", Exact("table/concat-4000")),
    ("tonumber of an exponent", Exact("base/tonumber-exponent")),
    ("the case of non-ASCII text", Exact("string/lower-non-ascii")),
    ("%g", Exact("string/format-g")),
    ("%.1f of an exact half", Unspecified("Which way an exact half is rounded")),
    ("the last digit of a power", Tolerance("language/power-within-tolerance")),
    ("ties in table.sort", Unspecified("leaves entries that tie")),
    ("the order of pairs", Unspecified("The order of `pairs`")),
    ("the os library", Exact("base/no-clock")),
    ("string.gfind", Unspecified("`string.gfind`")),
    ("table.unpack", Unspecified("`table.unpack`")),
    ("setfenv", Exact("base/setfenv")),
    ("%s of a zero byte", Unspecified("a string that holds a zero byte")),
    ("an error that reads like the VM's own", Exact("base/error-text-like-the-vms")),
    ("many escaped dashes in a pattern", Exact("string/find-many-escaped-dashes")),
    ("string.rep without a count", Exact("string/rep-without-count")),
    ("a handler that fails", Exact("base/xpcall-handler-fails")),
    ("an item table", Exact("base/no-item-table")),
];

/// The names of all that a script finds in the reference's VM.
fn offered() -> BTreeSet<String> {
    let script = "function f() local names = {}
        for name, value in pairs(_G) do
            if type(value) == 'table' and name ~= '_G' then
                for inner in pairs(value) do names[name .. '.' .. inner] = true end
            elseif name ~= 'f' then names[name] = true end
        end
        return names end";
    let config = json!({
        "pipeline_config": {"operators": {"list": {"type_name": "transform_by_lua", "lua_script": script,
            "function_for_common": "f", "$metadata": {"common_output": ["names"]}}}},
        "pipeline_group": {"main": {"pipeline": ["list"]}},
        "flow_contract": {"common_output": ["names"]},
    });
    let engine = Engine::load(&config.to_string(), &Registry::builtin(), Profile::STRICT).unwrap();
    let request = Request::parse(r#"{"common": {}, "items": []}"#).unwrap();
    let response = engine.execute(request, &Context::new()).result.unwrap();
    response.common["names"].as_map().unwrap().keys().cloned().collect()
}

#[test]
fn every_library_function_has_a_case_that_uses_it() {
    let suite = Suite::embedded().unwrap();
    for (function, id) in FUNCTIONS {
        let config = suite.cases[&format!("lua/{id}")].config.get();
        assert!(config.contains(function) || config.contains(&function.replace("string.", ":")), "{function}");
    }
    let listed = FUNCTIONS.iter().map(|(function, _)| *function).chain(OPTIONAL.split(' '));
    assert_eq!(listed.map(str::to_owned).collect::<BTreeSet<_>>(), offered());
}

#[test]
fn every_known_pitfall_is_a_case_or_is_listed_as_unspecified() {
    let suite = Suite::embedded().unwrap();
    let (_, list) = include_str!("../../../spec-cases/SPEC.md").split_once("## What is unspecified").unwrap();
    let list = Vec::from_iter(list.split_whitespace()).join(" ");
    let has_tolerance = |id: &str| !suite.cases[&format!("lua/{id}")].expect.tolerance.is_empty();
    for (pitfall, ruling) in PITFALLS {
        let is_ruled = match ruling {
            Exact(id) => !has_tolerance(id),
            Tolerance(id) => has_tolerance(id),
            Unspecified(words) => list.contains(words),
        };
        assert!(is_ruled, "{pitfall}");
    }
}
