use crate::support::*;

#[test]
fn the_exported_suite_is_the_embedded_one() {
    let folder = Folder::new();
    folder.run("export suite --small", 0);
    assert_eq!(folder.text("suite/SPEC.md"), pine_spec_cases::SPEC);
    assert_eq!(folder.text("suite/case.schema.json"), pine_spec_cases::CASE_SCHEMA);
    assert_eq!(folder.text("suite/baselines/go-0.10.15.json"), include_str!("../../baselines/go-0.10.15.json"));
    let cases = pine_spec_cases::cases();
    assert!(!cases.is_empty());
    for (path, bytes) in cases {
        assert_eq!(std::fs::read(folder.path("suite/cases").join(path)).unwrap(), bytes);
    }
}

#[test]
fn every_source_file_of_the_adapters_is_exported() {
    let folder = Folder::new();
    folder.run("export suite --small", 0);
    let is_built =
        |name: &str| name.starts_with(['.', '_']) && !name.ends_with(".py") || ["build", "target"].contains(&name);
    let entries = walkdir::WalkDir::new("adapters").into_iter();
    let mut count = 0;
    for entry in entries.filter_entry(|entry| !is_built(entry.file_name().to_str().unwrap())) {
        let path = entry.unwrap().into_path();
        if path
            .extension()
            .is_some_and(|ending| ["go", "java", "cpp", "hpp", "py", "xml", "toml"].contains(&ending.to_str().unwrap()))
        {
            assert_eq!(folder.text(&format!("suite/{}", path.display())), std::fs::read_to_string(&path).unwrap());
            count += 1;
        }
    }
    assert!(count > 40 && folder.path("suite/adapters/go/go.mod").exists());
}

#[test]
fn a_file_that_differs_is_replaced_only_with_force() {
    let folder = Folder::new();
    folder.write("suite/SPEC.md", "mine").write("suite/cases/mine.json", "mine");
    assert_says(&folder.run("export suite --small", 2), &["SPEC.md", "--force"]);
    assert_eq!(folder.text("suite/SPEC.md"), "mine");
    assert!(!folder.path("suite/case.schema.json").exists());

    assert_says(&folder.run("export suite --small --force", 0), &["mine.json is no part of this suite"]);
    assert_eq!(folder.text("suite/SPEC.md"), pine_spec_cases::SPEC);
    assert_eq!(folder.text("suite/cases/mine.json"), "mine");
}

#[test]
fn completions_know_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&Folder::new().run(&format!("completions {shell}"), 0), &["pine-conform", "bless", "dry-run"]);
    }
}

#[test]
fn help_has_examples() {
    for command in ["new", "bless", "import", "check", "export", "completions"] {
        assert_says(&Folder::new().run(&format!("{command} --help"), 0), &["Examples:"]);
    }
}
