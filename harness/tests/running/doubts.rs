//! Doubt about one value excuses only that value, and a right engine is not blamed for what the harness adds.

use serde_json::{Value, json};

use crate::pipelines::{RIGHT, command, config, lua, project, tampered};
use crate::project::Project;

const SORTS_BACKWARDS: &str = r#"s/\\"desc\\"/\\"asc\\"/"#;
const CAMPAIGN: &str = "--seed 1 --rounds 25 --max-rows 20";

/// A page of the three rows that a script scores best.
fn scored_by(body: &str) -> Project {
    let mut config = config(json!({
        "score": lua(body, json!(["clicks"]), "score"),
        "rank": {"type_name": "reorder_sort", "order": "desc", "$metadata": {"item_input": ["score"]}},
        "page": {"type_name": "filter_truncate", "top_n": 3, "$metadata": {}},
    }));
    config["flow_contract"]["item_output"] = json!(["id", "score"]);
    let (project, rows) = (project(&config), [3, 9, 4, 7, 2, 8].map(|clicks| json!({"id": clicks, "clicks": clicks})));
    project.write("request.json", json!({"common": {}, "items": rows}).to_string());
    project
}

#[test]
fn an_inexact_or_random_score_does_not_excuse_the_sort_after_it() {
    for score in ["math.log(clicks)", "math.exp(clicks)", "clicks ^ 0.5", "clicks ^ 2", "clicks + math.random()"] {
        let project = scored_by(&format!("return {score}"));
        command(&project, "verify", RIGHT).exits(0).says("2 answers found right");
        command(&project, "verify", tampered(&project, SORTS_BACKWARDS)).exits(1);
        command(&project, "verify", tampered(&project, r#"s/top_n\\":3/top_n\\":0/"#)).exits(1);
    }
}

#[test]
fn a_campaign_judges_what_follows_a_random_score() {
    let project = scored_by("return clicks + math.random()");
    command(&project, "fuzz", &format!("{RIGHT} {CAMPAIGN}")).exits(0).says("taken on trust");
    command(&project, "fuzz", &format!("{} {CAMPAIGN}", tampered(&project, SORTS_BACKWARDS))).exits(1);
}

#[test]
fn a_random_score_must_be_one_that_some_draw_gives() {
    let project = scored_by("return clicks * (1 + 0.05 * math.random())");
    command(&project, "verify", tampered(&project, "s/math.random()/(1 - &)/")).exits(0);
    command(&project, "verify", tampered(&project, "s/return clicks/return 2 * clicks/")).exits(1);
}

#[test]
fn a_sum_over_pairs_may_differ_in_its_last_digits_and_no_more() {
    let project = scored_by(
        "local sum = 0 for _, w in pairs({a = 0.1, b = 0.2, c = 0.3}) do sum = sum + w * clicks end return sum",
    );
    command(&project, "verify", tampered(&project, "s/pairs({[^}]*})/ipairs({0.3, 0.2, 0.1})/")).exits(0);
    command(&project, "verify", tampered(&project, "s/c = 0.3/c = 0.31/")).exits(1);
}

#[test]
fn an_inexact_value_may_differ_in_its_last_digits_and_no_more() {
    let project = scored_by("return math.exp(clicks) - math.exp(clicks - 0.01)");
    let off_by = |share: &str| format!("s/return math.exp(clicks)/return math.exp(clicks) * (1 + {share})/");
    command(&project, "verify", tampered(&project, &off_by("2.3e-16"))).exits(0);
    command(&project, "verify", tampered(&project, &off_by("1e-6"))).exits(1).says("operator \"score\"");
}

#[test]
fn an_error_is_wrong_where_every_allowed_outcome_is_a_result() {
    let project = scored_by("return math.log(clicks)");
    command(&project, "verify", tampered(&project, "s/math.log/math.gol/")).exits(1).says("attempt to call");

    let project = scored_by("local word = ('a b'):match('%f[%a]%a')\nreturn math.floor(clicks)");
    command(&project, "verify", tampered(&project, "s/math.floor/math.roolf/")).exits(1);
}

#[test]
fn many_recalls_excuse_nothing() {
    let recall = |id: u32| {
        let operator = json!({"type_name": "recall_static", "items": [{"id": id}, {"id": id + 10}],
            "$metadata": {"item_output": ["id"]}});
        (format!("recall{id}"), operator)
    };
    let mut operators = Value::from_iter((0..8).map(recall));
    operators["greet"] = json!({"type_name": "transform_copy", "direction": "common_to_item",
        "$metadata": {"common_input": ["user"], "item_output": ["for"]}});
    let mut config = config(operators);
    config["flow_contract"]["item_output"] = json!(["id", "for"]);
    let project = project(&config);
    project.write("request.json", r#"{"common": {"user": "ann"}, "items": []}"#);
    command(&project, "verify", RIGHT).exits(0);
    command(&project, "verify", tampered(&project, "s/ann/bob/")).exits(1).says("expected \"ann\", got \"bob\"");
}

#[test]
fn unspecified_ground_is_neither_right_nor_wrong() {
    let project = scored_by("return string.format('k:%s', nil)");
    let engine = tampered(&project, "s/, nil)/, 1)/");
    command(&project, "verify", engine).exits(2).warns("no answer could be judged");
    command(&project, "fuzz", &format!("{engine} {CAMPAIGN}")).exits(2).warns("could not be judged");
}

#[test]
fn a_merge_leaves_rows_of_a_stand_in_whose_ids_the_samples_have() {
    for id in [json!(1), json!("a")] {
        let project = project(&config(json!({
            "feed": {"type_name": "recall_feed", "$metadata": {"item_output": ["id", "status"]}},
            "merge": {"type_name": "merge_dedup", "$metadata": {"item_input": ["id"]}},
            "block": {"type_name": "filter_condition", "value": "bad", "$metadata": {"item_input": ["status"]}},
            "page": {"type_name": "filter_truncate", "top_n": 20, "$metadata": {}},
        })));
        let rows = ["good", "bad"].map(|status| json!({"id": id, "status": status}));
        project.write("request.json", json!({"common": {}, "items": rows}).to_string());
        command(&project, "verify", RIGHT).exits(0);
        command(&project, "verify", tampered(&project, r#"s/top_n\\":20/top_n\\":21/"#)).exits(1);
    }
}

#[test]
fn a_stand_in_may_have_any_number_of_outputs() {
    let outputs = Vec::from_iter((0..250).map(|number| format!("f{number}")));
    let mut config = config(json!({"features": {"type_name": "transform_features",
        "$metadata": {"item_input": ["id"], "item_output": outputs}}}));
    config["flow_contract"]["item_output"] = json!(["id", "f0", "f249"]);
    let project = project(&config);
    project.write("request.json", r#"{"common": {}, "items": [{"id": 1}, {"id": 2}]}"#);
    command(&project, "verify", RIGHT).exits(0).says("1 request\n").says("2 answers found right");
}

#[test]
fn a_contract_with_no_outputs_hides_nothing() {
    let project = scored_by("return math.floor(clicks / 2)");
    let mut config = project.json("config.json");
    config["flow_contract"] = json!({});
    project.write("config.json", config.to_string());
    command(&project, "verify", RIGHT).exits(0);
    command(&project, "verify", tampered(&project, "s/math.floor/math.ceil/")).exits(1);
}

#[test]
fn a_request_that_the_specification_does_not_cover_blames_no_engine() {
    let project = scored_by("return clicks");
    project.write("request.json", "{\"common\": {\"a\": \"\\ud800\"}, \"items\": []}\n{\"common\": {}, \"items\": []}");
    let engine = tampered(&project, r"s/ud800/u0041/");
    command(&project, "verify", engine).exits(2).says("2 answers found right");
    command(&project, "verify", &format!("{engine} --allow-unjudged")).exits(0);
}
