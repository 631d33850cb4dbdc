use std::collections::BTreeSet;
use std::path::Path;

use pine_conform::model::{Level, Spec, Suite};
use pine_conform::support::files;

fn rust_sources(folder: &Path) -> String {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|e| e == "rs")).map(|path| files::read(&path).unwrap()).collect()
}

#[test]
fn every_requirement_has_a_case_or_names_a_test_that_exists() {
    let suite = Suite::embedded().unwrap();
    let tests =
        ["../loom-tests/tests", "../reference/tests", "tests/running"].map(Path::new).map(rust_sources).concat();
    let covered: BTreeSet<&String> = suite.cases.values().flat_map(|case| &case.covers).collect();
    // Were the parser to miss a requirement, nothing below would look for it.
    assert_eq!(suite.spec.requirements.len(), pine_spec_cases::SPEC.matches("\n- **").count());
    for requirement in &suite.spec.requirements {
        let id = &requirement.id;
        assert!(covered.contains(id) || !requirement.tests.is_empty(), "{id} has no case and no test");
        assert!(requirement.basis != "ruling" || !requirement.why.is_empty(), "{id} is a ruling with no reason");
        let cites_a_source = ["design_doc/", "the operator contract"].iter().any(|name| requirement.why.contains(name));
        assert!(requirement.basis != "docs" || cites_a_source, "{id} cites no document");
        for name in &requirement.tests {
            assert!(tests.contains(&format!("fn {name}()")), "{id} names the test {name}, and there is none");
        }
    }
}

#[test]
fn every_case_cites_requirements_of_its_own_profiles() {
    let suite = Suite::embedded().unwrap();
    for case in suite.cases.values() {
        assert!(!case.covers.is_empty(), "{} covers nothing", case.id);
        for id in &case.covers {
            let requirement = suite.spec.get(id).unwrap_or_else(|| panic!("{} cites {id}, which is unknown", case.id));
            assert!(requirement.profile.is_none_or(|only| case.profiles.contains(&only)), "{}: {id}", case.id);
        }
    }
}

#[test]
fn the_specification_lists_every_intended_case() {
    let suite = Suite::embedded().unwrap();
    let section = pine_spec_cases::SPEC.split("\n## ").find(|part| part.starts_with("What is only intended")).unwrap();
    let listed: BTreeSet<&str> = section.split('`').skip(1).step_by(2).collect();
    let intended = suite.cases.values().filter(|case| suite.level(case) == Level::Intended);
    assert_eq!(listed, intended.map(|case| &*case.id).collect());
}

#[test]
fn a_requirement_in_the_wrong_form_is_an_error() {
    let parse = |markdown| Spec::parse(markdown).map(|spec| spec.requirements.len());
    assert_eq!(parse("- **A-1** (must, design) One.\n- **Note** Not one.\n"), Ok(1));
    assert!(parse("\n- **A-1** (maybe, design) One.").unwrap_err().starts_with("line 2: A-1: expected (must|"));
    assert_eq!(
        parse("- **A-1** (must, design) x\n- **A-1** (must, design) y"),
        Err("line 2: A-1: this id is already taken".into())
    );
}
