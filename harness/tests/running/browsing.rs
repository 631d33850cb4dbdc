//! `list` and `show`.

use serde_json::{Value, json};

use crate::project::{MARKUP, Project, case, case_with};

fn project() -> Project {
    let project = Project::new(&[("area/plain", "ok")]);
    project.add("polite", &case_with("ok", "covers", json!(["COPY-2"])));
    project
}

#[test]
fn list_gives_each_case_with_its_level_and_title() {
    let project = project();
    let all = "area/plain  must      A value is copied\npolite      should    A value is copied\n";
    assert_eq!(project.command("list", "").exits(0).stdout, all);
    assert_eq!(project.command("list", "COPY-2").exits(0).stdout, "polite  should    A value is copied\n");
    project.command("list", "nothing").exits(2).warns("no case matches");
}

#[test]
fn list_gives_requirements_with_their_number_of_cases() {
    let project = project();
    project.command("list", "--requirements COPY-2").exits(0).says("COPY-2  should    ruling     1  A copy is polite.");
    assert_eq!(project.command("list", "-r copy-3").stdout, "COPY-3  intended  design     0  A copy is swift.\n");
    project.command("list", "-r ABSENT").exits(2).warns("nothing to list");
}

#[test]
fn show_gives_a_case_with_its_requirements_and_a_requirement_with_its_cases() {
    let project = project();
    project.command("show", "polite").exits(0).says(&project.read("cases/polite.json")).says("Why: manners.");
    project.command("show", "copy-1").exits(0).says("COPY-1 (must, design)").says("  area/plain  A value is copied");
    project.command("show", "polit3").exits(2).warns("did you mean polite?");
}

#[test]
fn show_part_gives_json_with_the_same_value() {
    let (project, word) = (Project::new(&[]), format!("{MARKUP}\u{7f}é"));
    project.add("a", &case(&word));
    let part = |name: &str| project.command("show", &format!("a --part {name}")).exits(0).stdout;
    for name in ["config", "data"] {
        assert_eq!(serde_json::from_str::<Value>(&part(name)).unwrap(), case(&word)[name]);
    }
    assert_eq!(part("resources"), "{}\n");
}

#[test]
fn show_part_refuses_to_join_several_cases_into_one_file() {
    assert_eq!(project().command("show", "l --part config").exits(2).warns("2 cases").stdout, "");
}

#[test]
fn help_has_examples() {
    let project = project();
    for command in ["run", "list", "show", "report"] {
        project.command(command, "--help").exits(0).says(&format!("Examples:\n  pine-conform {command}"));
    }
}
