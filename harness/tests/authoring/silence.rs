//! No check is off without a word.

use serde_json::{Value, json};

use crate::support::*;

fn passing() -> Value {
    case(sort(), json!([1, 2]), output(json!([2, 1])))
}

fn shipped(id: &str) -> Value {
    let cases = pine_spec_cases::cases();
    serde_json::from_slice(cases.iter().find(|(path, _)| path.with_extension("") == *id).unwrap().1).unwrap()
}

#[test]
fn one_id_in_two_extra_folders_is_refused_unless_one_was_accepted_from_the_other() {
    let folder = Folder::new();
    folder.write("base/x.json", passing()).write("a/smoke.json", passing());
    let list = |status| folder.run("list --cases base --extra a --extra ./a --extra b", status);
    let other = case(sort(), json!([3]), output(json!([3])));
    for refused in [passing(), other.clone(), with(other, "departs", json!("why"))] {
        folder.write("b/smoke.json", refused);
        assert_says(&list(2), &["a/smoke.json and b/smoke.json are both the case smoke"]);
    }
    folder.write("b/smoke.json", with(passing(), "departs", json!("why")));
    list(0);
}

#[test]
fn a_case_that_takes_a_shipped_id_is_named_unless_it_departs_or_is_the_same() {
    let (folder, id) = (Folder::new(), "sort/ascending");
    let write = |case: Value| folder.write("mine/sort/ascending.json", case);
    write(passing()).run(&format!("run --extra mine {id} --json r.json"), 0);
    let accept = format!("accept mine --reason why --cli 'sh runner.sh' --profile nullable --dry-run {id}");
    folder.runner(&format!("echo '{}'", rows(json!([2, 1]))));
    for command in [&format!("run {id}"), "list sort/", &format!("show {id}"), "report r.json", &accept] {
        let said = folder.run(&format!("{command} --extra mine"), 0);
        assert_says(&said, &["mine/sort/ascending.json: this replaces the case sort/ascending"]);
    }
    for quiet in [with(passing(), "departs", json!("why")), with(shipped(id), "$schema", json!("s"))] {
        assert!(!write(quiet).run("list --extra mine sort/", 0).contains("warning"));
    }
}

#[test]
fn a_case_of_a_recipe_is_named_only_if_it_has_been_changed() {
    let folder = Folder::new();
    let suite = pine_conform::model::Suite::embedded().unwrap();
    let id = suite.pick(&[]).unwrap().into_iter().find(|id| !suite.cases.contains_key(id)).unwrap();
    let file = format!("mine/{id}.json");
    folder.write(&file, folder.run(&format!("show {id} --part case"), 0));
    assert!(!folder.run("list --cases mine", 0).contains("warning"));
    assert_says(&folder.write(&file, passing()).run("list --cases mine", 0), &["this replaces the case"]);
}

#[test]
fn an_expectation_that_names_nothing_is_an_error_and_the_case_still_opens() {
    for (part, names, fault) in [
        ("probes", json!({"sort": {"executes": 0}}), r#"expect.probes names "sort", which is no probe's label"#),
        ("snapshots", json!({"srot": {"input": null}}), r#""srot", which is no operator; did you mean "sort"?"#),
        ("tolerance", json!({"y": 1e-12}), r#"expect.tolerance names "y""#),
    ] {
        let (folder, mut case) = (Folder::new(), passing());
        case["expect"][part] = names;
        assert_says(&folder.write("case.json", case).run("check case.json", 1), &["error: ", fault]);
        assert_says(&folder.run("run --cases case.json", 0), &["warning: case.json: ", fault]);
    }
}

#[test]
fn check_holds_every_part_of_an_expectation_to_the_reference() {
    let wrong = [
        ("probes", json!({"p": {"executes": 2}}), json!({"p": {"executes": 1}})),
        ("sent", json!([{}]), json!([])),
        ("redis", json!({"k": {"string": "v"}}), json!({})),
        ("request_after", rows(json!([2])), rows(json!([1]))),
    ];
    let probe = config(json!({"op": {"type_name": "observe_probe", "label": "p", "$metadata": {}}}));
    for session in [json!(null), json!({"cancel_after_ms": 60_000})] {
        for (part, wrong, right) in wrong.clone() {
            let (folder, mut case) = (Folder::new(), case(probe.clone(), json!([1]), output(json!([1]))));
            (case["downstream"], case["session"], case["expect"][part]) = (json!({}), session.clone(), right);
            folder.write("case.json", &case).run("check case.json", 0);
            case["expect"][part] = wrong;
            assert_says(&folder.write("case.json", case).run("check case.json", 1), &["the reference fails it", part]);
        }
    }
}

#[test]
fn accept_changes_only_the_reason_and_the_expectation_of_a_teams_own_case() {
    let folder = Folder::new();
    let text = |departs: &str, x: i32| {
        let head = format!("{{\r\n\t\"$schema\": \"s\",\r\n\t\"title\":\"T\",{departs}\r\n\t\"config\": {},", sort());
        let expect = format!(r#"{{"output": {{"common": {{}}, "items": [{{"x": {x}}}]}}}}"#);
        format!(
            "{head}\r\n\t\"profiles\": [\"strict\", \"nullable\"], \"data\": {},\r\n\t\"expect\": {expect}\r\n}}",
            rows(json!([1]))
        )
    };
    folder.write("mine/a.json", text("", 1));
    for (reason, x, departs) in [("first", 2, "first"), ("second", 3, "first; second"), ("first", 4, "first; second")] {
        let engine = folder.runner(&format!("echo '{}'", rows(json!([x]))));
        folder.run(&format!("accept mine --cases mine --reason {reason} {engine}"), 0);
        assert_eq!(folder.text("mine/a.json"), text(&format!("\r\n\t\"departs\": \"{departs}\","), x));
    }
}
