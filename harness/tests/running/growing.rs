//! An engine that lacks operators, an operator that the reference lacks, and a team that has no requests.

use serde_json::json;

use crate::knowing::engine;
use crate::pipelines::{RIGHT, config, lua, project};
use crate::project::Project;

const NO_SORT: &str = "s/reorder_sort/reorder_absent/g";

#[test]
fn an_operator_that_is_not_built_is_one_failure() {
    let project = Project::new(&[]);
    let young = engine(&project, "young", NO_SORT);
    let run = |flags: &str| project.shell(&format!("pine-conform run {young} --json report.json {flags}"));
    let ran = run("built/ sort/").exits(1).says("11 of 12 operators are built").says("not built: reorder_sort");
    assert!(!ran.stdout.contains("FAIL"), "{}", ran.stdout);
    // Not even a case that expects a load error passes.
    let of_sort = project.results().into_iter().filter(|result| result["case"].as_str().unwrap().starts_with("sort/"));
    assert!(Vec::from_iter(of_sort).iter().all(|result| result["status"] == "skip"));
    // Nothing else would tell of the lack.
    run("sort/ size/").exits(2).warns("reorder_sort is not built");

    run("built/ sort/ --baseline known.json --update-baseline").exits(0);
    assert_eq!(project.json("known.json")["known"].as_array().unwrap().len(), 1);
    run("sort/ size/ --baseline known.json").exits(0);
    let campaign = format!("pine-conform fuzz {young} --seed 1 --rounds 200 --max-rows 9");
    project.shell(&campaign).exits(1);
    project.shell(&format!("{campaign} --baseline known.json")).exits(0).says("has not built them: reorder_sort");

    engine(&project, "young", r#"s/\\"asc\\"/\\"desc\\"/"#);
    run("sort/ --baseline known.json").exits(1).says("FAIL sort/ascending").says("from 1 cause");
    project.shell(&format!("{campaign} --baseline known.json")).exits(1);
}

/// An engine whose `transform_scale` gives this expression, in which `\1` is its param `by`.
fn with_scale(project: &Project, name: &str, expression: &str) -> String {
    let script =
        format!(r#"\\"function_for_item\\":\\"f\\",\\"lua_script\\":\\"function f() return {expression} end\\""#);
    let needs_by = r#"/\\"by\\"/s/transform_scale/transform_by_lua/"#;
    engine(project, name, &format!(r#"{needs_by}; s/\\"by\\": *\([-0-9.]*\)/{script}/"#))
}

#[test]
fn a_campaign_learns_an_operator_from_its_cases_and_varies_its_params() {
    let project = Project::new(&[]);
    let scale =
        json!({"type_name": "transform_scale", "by": 3, "$metadata": {"item_input": ["a"], "item_output": ["id"]}});
    let case = json!({"title": "It scales", "config": config(json!({"op": scale})), "data": {"common": {}, "items": [{"a": 2}]},
        "expect": {"output": {"common": {}, "items": [{"id": 6}]}}});
    project.write("scale.json", case.to_string());
    let [first, same] = ["first", "same"].map(|name| with_scale(&project, name, r"(a or 0) * \1"));
    let port = with_scale(&project, "port", r"(a or 0) * math.floor(\1)");
    let fuzz = |other: &str| {
        project
            .shell(&format!("pine-conform fuzz {first} {other} --extra scale.json --seed 1 --rounds 160 --max-rows 9"))
    };
    project.shell(&format!("pine-conform run {port} --cases scale.json")).exits(0);
    fuzz(&same).exits(0).says("learnt from your cases: transform_scale");
    fuzz(&port).exits(1).says("THEY DIFFER").says("they part at transform_scale").says(".7}");
    fuzz(RIGHT).exits(0).says("left out: transform_scale");
}

#[test]
fn requests_are_made_up_for_a_team_that_has_none() {
    let sort = json!({"type_name": "reorder_sort", "order": "asc", "$metadata": {"item_input": ["length"]}});
    let mut config =
        config(json!({"flow::count": lua("return #words + words[1]", json!(["words"]), "length"), "rank": sort}));
    config["flow_contract"]["item_input"] = json!(["id"]);
    let project = project(&config);
    let wrong = engine(&project, "wrong", "s/#words +/#words -/");
    for command in ["verify", "fuzz --seed 1 --rounds 10 --max-rows 9"] {
        let line = |engine: &str| format!("pine-conform {command} --config config.json {engine}");
        project.shell(&line(RIGHT)).exits(0).says(r#""words":[3,1,2]"#);
        project.shell(&line(&wrong)).exits(1).says("first wrong at operator \"flow::count\"");
    }
    project.write("config.json", config.to_string().replace("#words", "words.x.y"));
    project
        .shell(&format!("pine-conform verify --config config.json {RIGHT}"))
        .exits(2)
        .warns("give one with --request");
}

#[test]
fn a_stand_in_writes_text_where_a_branch_compares_with_text() {
    let split = json!({"type_name": "transform_ab", "$metadata": {"common_output": ["bucket"]}});
    let condition = json!({"type_name": "transform_by_lua", "function_for_common": "f", "for_branch_control": true,
        "lua_script": "function f() return bucket ~= 'B' end", "$metadata": {"common_input": ["bucket"], "common_output": ["_if"]}});
    let cut =
        json!({"type_name": "filter_truncate", "top_n": 1, "skip": ["_if"], "$metadata": {"common_input": ["_if"]}});
    let project = project(&config(json!({"split": split, "if": condition, "cut": cut})));
    let ran =
        project.shell(&format!("pine-conform fuzz --config config.json {RIGHT} --seed 1 --rounds 60 --max-rows 3"));
    ran.exits(0).says("Operators that ran: 3 of 3");
}

#[test]
fn verify_and_fuzz_name_recalls_that_race() {
    let recall = json!({"type_name": "recall_feed", "$metadata": {"item_output": ["id"]}});
    let project = project(&config(json!({"a": recall, "b": recall})));
    for command in ["verify", "fuzz --rounds 2 --max-rows 3"] {
        let ran = project.shell(&format!("pine-conform {command} --config config.json {RIGHT}"));
        ran.exits(0).warns(r#"add ["a"] to the "sources" of "b""#);
    }
}

#[test]
fn a_campaign_warns_of_a_line_that_is_no_request_and_goes_on() {
    let project = project(&config(json!({"op": lua("return 1", json!([]), "id")})));
    project.write("request.json", "{\"common\": {}}\n{\"health\": \"ok\"}\n");
    let flags = "--config config.json --request request.json --rounds 2";
    project.shell(&format!("pine-conform fuzz {flags} {RIGHT}")).exits(0).warns("line 2 is left out");
}
