//! A deliberate change of behaviour.

use crate::pipelines::tampered;
use crate::project::Project;

const SORTS_DOWN: &str = r#"s/\\"asc\\"/\\"desc\\"/g"#;
const CAMPAIGN: &str = "--seed 7 --rounds 400 --max-rows 40 --out found";

#[test]
fn an_accepted_change_is_green_everywhere_and_hides_no_other_bug() {
    let project = Project::new(&[]);
    let engine = tampered(&project, SORTS_DOWN);
    let accept = format!("pine-conform accept mine --reason 'asc sorts down' {engine} sort/");
    project.shell(&format!("{accept} --dry-run")).exits(1).says("+++ mine/sort/");
    assert!(!project.path("mine").exists());
    project.shell(&accept).exits(0).says("accepted, 0 left failing");
    project.shell(&accept).exits(0).says("0 cases accepted");

    project.shell(&format!("pine-conform run {engine} --extra mine sort/")).exits(0);
    project.shell("pine-conform check mine").exits(0);
    project.shell("pine-conform run --profile nullable --extra mine sort/").exits(0).says("departs from the reference");
    project.shell("pine-conform bless mine").exits(2).warns("departs from the reference");
    let fuzz = format!("pine-conform fuzz {engine} --extra mine {CAMPAIGN}");
    project.shell(&fuzz).exits(0).says("had the known cause asc sorts down");

    tampered(&project, &format!("{SORTS_DOWN}; s/math.floor/math.ceil/g"));
    project.shell(&fuzz).exits(1).says("math.floor");
}

#[test]
fn a_known_failure_that_changes_stays_in_the_baseline_and_a_crash_is_refused() {
    let project = Project::new(&[("a", "a"), ("b", "b"), ("c", "c")]);
    project.runner(r#"*'"a": "a"'*) answer wrong;;"#);
    let flags = "--cli 'sh runner.sh' --profile strict --baseline known.json";
    project.run(&format!("{flags} --update-baseline")).exits(0);

    project.runner(r#"*'"a": "a"'*) answer worse;; *'"a": "b"'*) answer new;; *'"a": "c"'*) exit 3;;"#);
    let ran = project.command("accept", &format!("mine --reason why {flags}")).exits(1);
    ran.says("known.json: changed a: ").says("c: refused: ").says("1 case accepted, 1 left failing");
    assert!(!project.path("mine/a.json").exists());
    assert_eq!(project.json("mine/b.json")["departs"], "why");
    project.run(&format!("{flags} --extra mine")).exits(1);
    assert_eq!(project.statuses(), "a:known b:pass c:fail");
}
