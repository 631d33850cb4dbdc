//! What `new` and `check` make of a script that is on unspecified ground, or that some engine gets wrong.

use pine_conform::model::{Defect, Suite};
use serde_json::{Value, json};

use crate::support::*;

const NEW: &str = "new case.json --config config.json --request request.json";

fn folder(config: Value, values: Value) -> Folder {
    let folder = Folder::new();
    folder.write("config.json", config).write("request.json", rows(values));
    folder
}

fn warnings(body: &str) -> Vec<String> {
    let said = folder(lua(body), json!([])).run("check config.json --profile nullable", 0);
    said.lines().filter_map(|line| Some(line.split_once("warning: ")?.1.to_owned())).collect()
}

#[test]
fn new_refuses_what_a_right_engine_could_fail() {
    for (body, words) in [
        ("\nfor k in pairs({a = 1, b = 2}) do return k end", "the order of `pairs`"),
        ("local t = {'a', 'b'}\ntable.sort(t, function(a, b) return #a < #b end) return t", "tie in `table.sort`"),
        ("\nreturn string.format('%.1f', x)", "exact half"),
        ("\nreturn x ^ 0.5 == 2.5", "the last digits"),
    ] {
        let folder = folder(lua(body), json!([6.25]));
        assert_says(&folder.run(NEW, 2), &["nothing was recorded", "operator \"script\", line 2", words]);
        let engine = folder.runner(r#"echo '{"common": {}, "items": [{"x": 1}]}'"#);
        assert_says(&folder.run(&format!("{NEW} {engine}"), 2), &[words]);
        assert!(!folder.path("case.json").exists());
    }
}

#[test]
fn new_records_a_tolerance_for_the_inexact_field_alone() {
    let mut config = lua("return x ^ 0.3, x / 3");
    config["pipeline_config"]["operators"]["script"]["$metadata"]["item_output"] = json!(["x", "third"]);
    config["flow_contract"]["item_output"] = json!(["x", "third"]);
    let folder = folder(config, json!([7]));
    assert_says(&folder.run(NEW, 0), &["warning: the last digits of [\"x\"]"]);
    let mut case = folder.json("case.json");
    assert_eq!(case["expect"]["tolerance"], json!({"x": 1e-12}));
    folder.run("check case.json --deny-warnings", 0);

    case["expect"].as_object_mut().unwrap().remove("tolerance");
    assert_says(&folder.write("case.json", case).run("check case.json", 1), &["line 1", "expect.tolerance"]);
}

#[test]
fn a_tolerance_allows_only_last_digits_and_only_in_its_field() {
    let status = |tolerance: Value, expected: Value, status: i32| {
        let expect = with(output(json!([expected])), "tolerance", tolerance);
        let folder = Folder::new();
        folder.write("cases/a.json", case(lua("return {x, 1}"), json!([0.5]), expect)).run("run --cases cases", status);
    };
    status(json!({"x": 1e-12}), json!([0.5000000000001, 1]), 0);
    status(json!({"x": 1e-12}), json!([0.500000000001, 1]), 1);
    status(json!({"x": 1e-12}), json!([0.5, "1"]), 1);
    status(json!({"x": 1e-12}), json!([0.5]), 1);
    status(json!({"y": 1e-12}), json!([0.5000000000001, 1]), 1);
    status(json!({}), json!([0.5000000000001, 1]), 1);
    status(json!({"x": 0.01}), json!([0.5, 1]), 2);
}

#[test]
fn check_names_the_line_the_engine_and_the_defect() {
    let expected = "operator \"script\", lines 2, 3: \"math.log\" can go wrong on Java (luaj-missing-math)";
    assert_eq!(warnings("\nlocal y = math.log(x)\nreturn y + math.log(2) + math.log(3)"), [expected]);
    for (body, defect) in [
        ("return x or math.abs(x)", "Go (wangshu-return-of-and-or)"),
        ("local a, b = x, 1 a, b = b, a return a", "Go (gopher-lua-multiple-assignment)"),
        ("local exp = math.exp return exp(x)", "Java (luaj-rough-power)"),
        ("return string.format('%d', x)", "Java (luaj-format-d-32-bits)"),
        ("return string.sub(x + 1, 1, 2)", "Go (wangshu-number-not-a-string)"),
        ("return x:upper()", "Go (lua-case-is-unicode) and Java (lua-case-is-unicode)"),
    ] {
        let [warning] = &warnings(body)[..] else { panic!("{body}: {:?}", warnings(body)) };
        assert_says(warning, &[defect]);
    }
}

#[test]
fn check_says_nothing_of_safe_scripts_comments_or_strings() {
    for body in [
        "-- math.log(x)\n return 'return a or f() ' .. [[x ^ 0.5]]",
        "local sum = 0 for _, n in pairs(x) do sum = sum + n end return sum ^ 2",
        "local best = x or math.abs(x) return best",
        "local a, b = 1, 2 a, b = x, x + 1 return a or b",
        "local t = {} for w in x:gmatch('%a+') do table.insert(t, string.sub(w, 1, 2)) end \
         table.sort(t) return table.concat(t, ',')",
    ] {
        assert_eq!(warnings(body), [""; 0], "{body}");
    }
}

#[test]
fn check_warns_of_a_defect_in_the_config_of_its_own_case() {
    // Their cases fail for a value, or in another form than the constructs that `check` knows.
    let hidden_in_the_data = [
        "go-lua-char-wraps",
        "gopher-lua-huge-is-finite",
        "gopher-lua-leading-zero-is-octal",
        "gopher-lua-number-text",
        "gopher-lua-trailing-nil-stays",
        "luaj-dialect",
        "luaj-format-s-ignores-width",
        "luaj-signed-byte-order",
        "wangshu-insert-past-the-end",
    ];
    let (suite, folder) = (Suite::embedded().unwrap(), Folder::new());
    let defects = Defect::all().iter().filter(|defect| !defect.constructs.is_empty());
    let defects: Vec<_> = defects.filter(|defect| !hidden_in_the_data.contains(&defect.name.as_str())).collect();
    for defect in &defects {
        folder.write(&format!("{}.json", defect.name), suite.cases[&defect.case].config.get());
    }
    let said = folder.run("check . --profile nullable", 0);
    let is_named = |name: &&str| said.lines().any(|line| line.matches(name).count() > 1);
    assert_eq!(Vec::from_iter(defects.iter().map(|defect| &*defect.name).filter(|name| !is_named(name))), [""; 0]);
}

#[test]
fn check_warns_of_open_ground_that_shows_in_the_script() {
    let open = |body: &str| warnings(body).into_iter().filter(|warning| warning.contains("may depend on"));
    for (body, words) in [
        ("\nreturn 'a\\.b'", "an escape"),
        ("\nreturn _ENV", "deprecates or lacks"),
        ("\ngoto done ::done:: return 1", "deprecates or lacks"),
        ("\nreturn (function(...) return arg end)()", "deprecates or lacks"),
        ("\nreturn table.getn({})", "deprecates or lacks"),
        ("\nfor i = 1, 2, 0 do end", "step of 0"),
        ("\nfor i = 1, 2 do i = 3 end", "the variable of a `for`"),
        ("\nreturn {a = 1, a = 2}", "has twice"),
        ("\nreturn x:find('%f[%a]')", "%f"),
        ("end\nfunction g() f = nil", "own function"),
    ] {
        let [warning] = &Vec::from_iter(open(body))[..] else { panic!("{body}: {:?}", warnings(body)) };
        assert_says(warning, &["operator \"script\", line 2", words]);
    }
    for body in
        ["return (table.unpack or unpack)({})", "local load = {module = 1} return load.module, ('%f'):format(1)"]
    {
        assert_eq!(open(body).count(), 0, "{body}");
    }
}
