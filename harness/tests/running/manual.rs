//! The commands in the README and the tutorial work as they are written, in an empty folder.

use crate::project::Project;

/// The shell blocks of a page, but for those whose first line says what they need.
fn script(page: &str) -> String {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n"));
    let needs_more = |block: &&str| ["# Needs an engine", "# Needs a clone"].iter().any(|mark| block.starts_with(mark));
    format!("set -e\n{}", String::from_iter(blocks.filter(|block| !needs_more(block))))
}

#[test]
fn the_readme() {
    Project::new(&[]).shell(&script(include_str!("../../../README.md"))).exits(0).says(" passed, 0 failed");
}

#[test]
fn the_tutorial() {
    let project = Project::new(&[]);
    let ran = project.shell(&script(include_str!("../../../docs/tutorial.md"))).exits(0);
    let ran = ran.says("feed (recall_feed) does not run; recall_static stands in").says("common.bonus is nil: ");
    ran.says("first wrong at operator \"rank\": items[0].").says("had the known cause asc now sorts down");
    let kept = project.json("my-cases/lowest-score-first.json");
    assert_eq!(kept["config"]["pipeline_config"]["operators"].as_object().unwrap().len(), 1);
    assert_eq!(kept["data"]["items"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs a python on the PATH that has the engine and the adapter"]
fn the_audit_of_a_python_operator() {
    let ran = Project::new(&[]).shell(&script(include_str!("../../../docs/audit.md"))).exits(0);
    let shown =
        include_str!("../../../docs/audit.md").split("```text\n").skip(1).filter_map(|rest| rest.split("```").next());
    shown.fold(ran, |ran, output| ran.says(output));
}
