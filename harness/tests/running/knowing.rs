//! A known failure explains only its own symptom, and only on its own engine.

use pine_conform::model::Defect;
use serde_json::{Value, json};

use crate::pipelines::{command, config, lua, project};
use crate::project::Project;

const ROUNDS: &str = "s/9007199254740995/9007199254740996/g";
const SORTS_BACKWARDS: &str = r#"s/\\"desc\\"/\\"asc\\"/"#;

/// The flags of the reference under another name, after `sed` has had its way with each job.
pub fn engine(project: &Project, name: &str, script: &str) -> String {
    let rename = format!(r#"s/"engine":"[a-z-]*"/"engine":"{name}"/"#);
    let line = format!("sed -u '{script}' | pine-conform adapter --profile nullable | sed -u '{rename}'");
    project.write(&format!("{name}.sh"), line);
    format!("--adapter 'sh {name}.sh'")
}

/// A sort, and a request for each pair of ids.
fn sorting(ids: &[[u64; 2]]) -> Project {
    let sort = json!({"type_name": "reorder_sort", "order": "desc", "$metadata": {"item_input": ["score"]}});
    let project = project(&config(json!({"rank": sort})));
    let request = |[a, b]: &[u64; 2]| json!({"common": {}, "items": [{"id": a, "score": 1}, {"id": b, "score": 2}]});
    project.write("request.json", String::from_iter(ids.iter().map(|ids| format!("{}\n", request(ids)))));
    project
}

/// Gives the engine a baseline that holds Go's rounding of large integers.
fn knows_rounding(project: &Project, engine: &str, file: &str) {
    let run = format!("pine-conform run {engine} value/int64-beside-floats --baseline {file} --update-baseline");
    project.shell(&run).exits(0);
}

#[test]
fn a_known_defect_is_named_and_is_green_with_the_baseline() {
    let project = sorting(&[[9007199254740995, 1], [2, 3]]);
    let go = engine(&project, "go", ROUNDS);
    knows_rounding(&project, &go, "known.json");
    assert_eq!(project.json("known.json")["known"][0]["defects"], json!(["int64-rounded"]));
    command(&project, "verify", &go).exits(1);
    command(&project, "verify", &format!("{go} --baseline known.json")).exits(0).says("int64-rounded");
}

#[test]
fn a_rounded_id_explains_neither_an_empty_page_nor_a_wrong_order() {
    let project = sorting(&[[9007199254740995, 1]]);
    let go = engine(&project, "go", ROUNDS);
    knows_rounding(&project, &go, "known.json");
    for bug in [SORTS_BACKWARDS, r#"/9007199254740996/s/\\"items\\":\[[^]]*\]/\\"items\\":[]/"#] {
        engine(&project, "go", &format!("{ROUNDS}; {bug}"));
        command(&project, "verify", &format!("{go} --baseline known.json")).exits(1);
    }
}

#[test]
fn a_second_fault_is_not_counted_as_the_first() {
    let project = sorting(&[[9007199254740995, 1], [2, 3], [4, 5]]);
    let go = engine(&project, "go", ROUNDS);
    knows_rounding(&project, &go, "known.json");
    engine(&project, "go", &format!("{ROUNDS}; {SORTS_BACKWARDS}"));
    let ran = command(&project, "verify", &format!("{go} --baseline known.json")).exits(1);
    ran.says("first wrong at operator \"rank\"");
}

#[test]
fn a_baseline_excuses_its_own_engine_only() {
    let project = sorting(&[[9007199254740995, 1]]);
    let (go, java) = (engine(&project, "go", ROUNDS), engine(&project, "java", ""));
    knows_rounding(&project, &go, "go.json");
    knows_rounding(&project, &java, "java.json");
    let both = format!("{go} {java} --baseline go.json --baseline java.json");
    command(&project, "verify", &both).exits(0);
    engine(&project, "java", ROUNDS);
    command(&project, "verify", &both).exits(1).says("on java");
    command(&project, "verify", &format!("{java} --baseline go.json")).exits(2).warns("a baseline is for the engine");
}

#[test]
fn another_engines_defect_is_no_cause_and_does_not_stop_accept() {
    let project = Project::new(&[]);
    let mine = engine(&project, "mine", ROUNDS);
    let ran = project.shell(&format!("pine-conform run {mine} value/int64-beside-floats")).exits(1);
    assert!(!ran.stdout.contains("int64-rounded"), "{ran:?}");
    for engine in [mine, engine(&project, "go", ROUNDS)] {
        let accept = format!("rm -rf cases; pine-conform accept cases --reason why {engine} value/int64-beside-floats");
        project.shell(&accept).exits(0).says("1 case accepted");
    }
}

#[test]
fn a_flaky_time_out_does_not_excuse_a_wrong_answer() {
    let project = Project::new(&[("a", "ok")]);
    project.adapter("*copy*) answer no; continue;;");
    let entry = json!({"case": "a", "fails": "expected a result, got a time-out", "reason": "slow", "flaky": true});
    let known = json!({"format": 1, "suite": "0.1.0", "engine": "fake 1.0", "profile": "strict", "features": [], "known": [entry]});
    project.write("known.json", known.to_string());
    project.run_adapter("--baseline known.json").exits(1);
    project.run_adapter("--baseline known.json --prune-baseline").exits(1);
}

#[test]
fn a_change_in_the_words_of_a_lua_vm_leaves_a_failure_known() {
    let project = Project::new(&[("a", "ok")]);
    let fails = |words: &str| {
        let error = format!(r#"execution error: pine: execution error in operator \"copy\": lua: {words}"#);
        project.runner(&format!(r#"*'"a": "ok"'*) echo "{error}" >&2; exit 1;;"#));
    };
    fails("<string>:1: attempt to call a nil value");
    project.run_runner("--profile strict --baseline known.json --update-baseline").exits(0);
    fails("chunk:1: attempt to call a non-function object");
    project.run_runner("--baseline known.json").exits(0).says("1 known");
}

#[test]
fn accept_leaves_a_known_case_that_now_crashes_failing() {
    let project = Project::new(&[("a", "a")]);
    project.runner(r#"*'"a": "a"'*) answer wrong;;"#);
    let flags = "--cli 'sh runner.sh' --profile strict --baseline known.json";
    project.run(&format!("{flags} --update-baseline")).exits(0);
    let before = project.read("known.json");
    project.runner(r#"*'"a": "a"'*) exit 3;;"#);
    project.command("accept", &format!("mine --reason why {flags}")).exits(1).says("1 left failing");
    assert_eq!(project.read("known.json"), before);
}

#[test]
fn accept_refuses_what_two_engines_disagree_on() {
    let project = Project::new(&[("a", "ok")]);
    let says = |name: &str| engine(&project, name, &format!(r#"s/\\"ok\\"/\\"{name}\\"/"#));
    let right = engine(&project, "right", "");
    for other in [says("two"), right] {
        project.command("accept", &format!("mine --reason why {} {other}", says("one"))).exits(1).says("disagree");
        assert!(!project.path("mine/a.json").exists());
    }
}

#[test]
fn an_update_for_another_profile_keeps_what_did_not_run_and_pruning_only_removes() {
    let project = Project::new(&[("a", "ok")]);
    project.add("b", &crate::project::case_with("no", "profiles", json!(["nullable"])));
    project.run("--profile nullable --baseline known.json --update-baseline").exits(0);
    project.run("--profile strict --baseline known.json --update-baseline a").exits(0);
    let mut known = project.json("known.json");
    assert_eq!(known["known"][0]["case"], "b");

    (known["profile"], known["features"]) = (json!("nullable"), Value::Array(Vec::new()));
    project.write("known.json", known.to_string());
    project.run("--baseline known.json --prune-baseline").exits(0);
    assert_eq!(project.read("known.json"), known.to_string());
    std::fs::rename(project.path("cases/b.json"), project.path("cases/c.json")).unwrap();
    project.run("--baseline known.json --update-baseline --forget-missing").exits(0).says("its reason was: ");
}

#[test]
fn a_known_error_may_come_before_the_one_that_was_due() {
    let project = project(&config(json!({"op": lua("return math.log(id)", json!(["id"]), "y")})));
    project.write("request.json", r#"{"common": {}, "items": [{"id": 0}]}"#);
    let fails_with =
        |words: &str| knowing(&project, "java", "luaj-missing-math", &format!("s/math.log(/error([[{words}]]) or (/"));
    command(&project, "verify", &fails_with("attempt to call nil")).exits(0).says("luaj-missing-math");
    command(&project, "verify", &fails_with("out of memory")).exits(1);
}

#[test]
fn no_name_starts_a_line_as_a_command_of_a_ci_system() {
    let sort = json!({"type_name": "reorder_sort", "order": "desc", "$metadata": {"item_input": ["score"]}});
    let own = json!({"type_name": "transform_of_ours", "$metadata": {"item_output": ["other"]}});
    let project = sorting(&[[1, 2]]);
    project.write("config.json", config(json!({"::warning::x": sort, "::error::y": own})).to_string());
    let ran = command(&project, "verify", &engine(&project, "go", SORTS_BACKWARDS)).exits(1).says(" ::error::y");
    assert!(ran.stdout.lines().chain(ran.stderr.lines()).all(|line| !line.trim_start().starts_with("::")), "{ran:?}");
}

#[test]
fn a_rough_power_explains_only_a_small_error() {
    let project = project(&config(json!({"op": lua("return math.exp(x)", json!(["x"]), "id")})));
    project.write("request.json", r#"{"common": {}, "items": [{"x": 0.5}]}"#);
    for (factor, status) in [("1.00001", 0), ("1.01", 1)] {
        let java = knowing(&project, "java", "luaj-rough-power", &format!("s/math.exp(/{factor} * &/"));
        command(&project, "verify", &java).exits(status);
    }
}

#[test]
fn a_known_wrong_order_is_known_however_the_engine_spells_its_numbers() {
    let shuffle = json!({"type_name": "reorder_shuffle_by_salt", "$metadata": {"item_input": ["id"]}});
    let project = project(&config(json!({"op": shuffle})));
    project.write("request.json", r#"{"common": {}, "items": [{"id": 5e-324}, {"id": 1e17}]}"#);
    let defect = Defect::all().iter().find(|defect| defect.case == "text/display-least-double").unwrap();
    let sorts = r#"/5e-324/{s/reorder_shuffle_by_salt\\"/reorder_sort\\",\\"order\\":\\"asc\\"/; s/1e+*17/100000000000000000/}"#;
    command(&project, "verify", &engine(&project, "java", sorts)).exits(1);
    command(&project, "verify", &knowing(&project, "java", &defect.name, sorts)).exits(0).says(&defect.name);
}

#[test]
fn a_known_case_that_a_new_bug_spoils_too_does_not_teach_that_bug() {
    let project = sorting(&[[1, 2]]);
    let rounds = engine(&project, "mine", "s/9007199254740993/9007199254740992/g");
    project
        .shell(&format!("pine-conform run {rounds} sort/int64-exact --baseline known.json --update-baseline"))
        .exits(0);
    assert_eq!(project.json("known.json")["known"].as_array().unwrap().len(), 1);
    command(&project, "verify", &format!("{rounds} --baseline known.json")).exits(0);
    engine(&project, "mine", r#"s/\\"desc\\"/\\"up\\"/; s/\\"asc\\"/\\"desc\\"/; s/\\"up\\"/\\"asc\\"/"#);
    for order in ["desc", "asc"] {
        project.write("config.json", project.read("config.json").replace("desc", order));
        command(&project, "verify", &format!("{rounds} --baseline known.json")).exits(1);
    }
}

/// The flags of an engine that `sed` has spoilt, with a baseline that holds one released defect.
fn knowing(project: &Project, name: &str, defect: &str, script: &str) -> String {
    let entry = json!({"case": Defect::named(defect).unwrap().case, "fails": "x", "defects": [defect], "reason": "x"});
    let baseline =
        json!({"format": 1, "suite": "0.1.0", "engine": name, "profile": "nullable", "features": [], "known": [entry]});
    project.write("known.json", baseline.to_string());
    format!("{} --baseline known.json", engine(project, name, script))
}

#[test]
fn a_known_defect_of_a_function_does_not_excuse_what_it_is_given() {
    for body in [
        "return string.format('%g', x * 0.85)",
        "local cut = x * 0.85 return string.format('%g', cut)",
        "local function label(n) return string.format('%g', n) end return label(x * 0.85)",
        "return string.format('%g', x) .. string.format('%g', x * 0.85)",
        "local s = '' for i = 1, 2 do s = s .. string.format('%g', i == 1 and x or x * 0.85) end return s",
    ] {
        let project = project(&config(json!({"op": lua(body, json!(["x"]), "id")})));
        project.write("request.json", r#"{"common": {}, "items": [{"x": 3.14159265}]}"#);
        for (bug, status) in [("", 0), ("s/0\\.85/0.851/", 1)] {
            let go = knowing(&project, "go", "go-lua-format-g", &format!("s/format(.%g./format([[%.9g]]/g; {bug}"));
            command(&project, "verify", &go).exits(status).says("go-lua-format-g");
        }
    }
}

#[test]
fn two_known_defects_in_one_script_excuse_neither_operand() {
    let body = "return string.format('%g', x * 0.85) .. string.format('%3s', name .. 'xyz')";
    let mut operator = lua(body, json!(["x", "name"]), "id");
    operator["function_for_common"] = json!("");
    let project = project(&config(json!({"op": operator})));
    project.write("request.json", r#"{"common": {}, "items": [{"x": 3.14159265, "name": "n"}]}"#);
    let defects = "s/format(.%g./format([[%.9g]]/g; s/format(.%3s./format([[%9s]]/g";
    for (bug, status) in [("", 0), ("s/0\\.85/0.851/", 1), ("s/xyz/xzy/", 1)] {
        let java = knowing(&project, "java", "luaj-dialect", &format!("{defects}; {bug}"));
        let mut baseline = project.json("known.json");
        baseline["known"][0]["defects"] = json!(["luaj-dialect", "luaj-format-s-ignores-width"]);
        project.write("known.json", baseline.to_string());
        let ran = command(&project, "verify", &java).exits(status);
        if status == 0 {
            ran.says("had the known cause luaj-").says("was seen too");
        }
    }
}

#[test]
fn a_table_that_is_known_to_come_back_as_text_excuses_no_other_text() {
    let project = project(&config(json!({"op": lua("return {x}", json!(["x"]), "id")})));
    project.write("request.json", r#"{"common": {}, "items": [{"x": 1}]}"#);
    for (text, status) in [("<Lua table at 0x1>", 0), ("some other text", 1)] {
        let python = knowing(&project, "python", "lua-tables-as-text", &format!("s/return {{x}}/return [[{text}]]/"));
        command(&project, "verify", &python).exits(status);
    }
}

#[test]
fn a_known_race_is_known_where_another_defect_lies_behind_it() {
    let copy = json!({"type_name": "transform_copy", "direction": "item_to_item", "data_parallel": 2,
        "strict_item": ["absent"], "$metadata": {"item_input": ["absent"], "item_output": ["id"]}});
    let project = project(&config(json!({"op": copy})));
    project.write("request.json", r#"{"common": {}, "items": [{}, {}]}"#);
    // With shards it names a wrong field once, and without them it always names another.
    let once = r#"while IFS= read -r job; do
        case $job in *absent*data_parallel* | *data_parallel*absent*) mkdir raced 2>/dev/null && name=once || name=absent;; *) name=always;; esac
        printf '%s\n' "$job" | sed "s/absent/$name/g"
    done | sh cpp.sh"#;
    project.write("racing.sh", once);
    for (defect, status) in [("shard-local-required-index", 0), ("int64-rounded", 1)] {
        let cpp = knowing(&project, "cpp", defect, "").replace("cpp.sh", "racing.sh");
        command(&project, "verify", &cpp).exits(status);
        std::fs::remove_dir(project.path("raced")).unwrap();
    }
}

#[test]
fn a_nil_that_is_known_to_go_unwritten_excuses_no_other_value() {
    let project = project(&config(json!({"op": lua("return x > 1 and x * 0.85 or nil", json!(["x"]), "id")})));
    // An old value stays where nil was due.
    let keeps = "s/ or nil/ or 7/; s/f() end/f() return 7 end/; s/== nil then/== 7 then/";
    for rows in [r#"{"x": 1}, {"x": 2}"#, r#"{"x": 2}, {"x": 1}"#] {
        project.write("request.json", format!(r#"{{"common": {{}}, "items": [{rows}]}}"#));
        for (bug, status) in [("", 0), ("s/0\\.85/0.851/", 1)] {
            let python = knowing(&project, "python", "lua-nil-not-written", &format!("{keeps}; {bug}"));
            command(&project, "verify", &python).exits(status);
        }
    }
}

#[test]
fn a_released_defect_that_only_advises_does_not_hide_what_a_case_of_the_baseline_teaches() {
    let script = config(json!({"op": lua("return tonumber('2.5', 10)", json!([]), "id")}));
    let project = project(&script);
    project.write("request.json", r#"{"common": {}, "items": [{}]}"#);
    project.shell("pine-conform new mine/base-ten.json --config config.json --request request.json").exits(0);
    let python = engine(&project, "python", "s/, 10)/, 11)/") + " --extra mine";
    command(&project, "verify", &python).exits(1).says("cause: lua-tonumber-base-ten");
    project.shell(&format!("pine-conform run {python} base-ten --baseline known.json --update-baseline")).exits(0);
    command(&project, "verify", &format!("{python} --baseline known.json")).exits(0).says("known cause base-ten");
}

#[test]
fn a_known_walk_over_text_excuses_no_other_lost_error() {
    for (body, status) in [("for _ in ipairs(x) do end return 1", 0), ("for _ in ipairs({1}) do error(x) end", 1)] {
        let project = project(&config(json!({"op": lua(body, json!(["x"]), "id")})));
        project.write("request.json", r#"{"common": {}, "items": [{"x": "a"}]}"#);
        let python = knowing(&project, "python", "lua-version", "s/ipairs(x)/ipairs({})/; s/error(x)//");
        command(&project, "verify", &python).exits(status);
    }
}

#[test]
fn a_local_that_is_known_to_be_lost_excuses_no_script_of_another_shape() {
    let (closure, branch) = ("for i = 1, 2 do local g = function() return w end end", "if x > 9 then x = 9 end");
    for (middle, status) in [([closure, branch], 0), ([branch, closure], 1), (["for i = 1, 2 do end", branch], 1)] {
        let body = format!("local w = given or 1 {} return w", middle.join(" "));
        let project = project(&config(json!({"op": lua(&body, json!(["x"]), "id")})));
        project.write("request.json", r#"{"common": {}, "items": [{"x": 2}]}"#);
        let java = knowing(&project, "java", "luaj-closure-loses-local", "/for i/s/given or 1/x/");
        command(&project, "verify", &java).exits(status);
    }
}
