//! No command loses a user's file.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use serde_json::json;

use crate::support::*;

/// Each command, with what it needs beside its flags for files. `OUT` stands for an argument that names an output.
const COMMANDS: &[(&str, &str)] = &[
    ("run", ""),
    ("verify", "--adapter 'sh adapter.sh' --profile strict"),
    ("fuzz", "--adapter 'sh adapter.sh' --profile strict --rounds 1 --seed 1"),
    ("audit", "--adapter 'sh adapter.sh' --profile strict --built-in --law survives"),
    ("soak", "--adapter 'sh adapter.sh' --profile strict --requests 10 a"),
    ("report", "report.json"),
    ("list", ""),
    ("show", "a"),
    ("new", "OUT --force"),
    ("bless", "cases"),
    ("accept", "OUT --reason why --adapter 'sh adapter.sh' --profile strict"),
    ("import", "fixtures/f.json --force"),
    ("check", "cases"),
    ("fmt", "--check cases"),
    ("export", "OUT --small --force"),
    ("adapter", ""),
    ("serve", "--addr no-port"),
    ("completions", "bash"),
];

/// Each flag that names an input, with a file for it.
const INPUTS: &[(&str, &str)] = &[
    ("--config", "config.json"),
    ("--request", "request.json"),
    ("--static-resources", "resources.json"),
    ("--downstream", "downstream.json"),
    ("--redis", "redis.json"),
    ("--stand-in-values", "values.json"),
    ("--baseline", "known.json"),
    ("--cases", "cases"),
    ("--extra", "extra"),
    ("--spec", "spec.md"),
];

const OUTPUTS: &[&str] = &["--json", "--junit", "--html", "--markdown", "--out"];

const FILES: &[&str] = &[
    "config.json",
    "request.json",
    "resources.json",
    "downstream.json",
    "redis.json",
    "values.json",
    "known.json",
    "cases/a.json",
    "extra/b.json",
    "spec.md",
    "report.json",
    "fixtures/f.json",
];

fn passing() -> serde_json::Value {
    case(sort(), json!([1, 2]), output(json!([2, 1])))
}

/// A folder with all of [`FILES`].
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("config.json", sort()).write("request.json", rows(json!([1, 2])));
    for name in ["resources.json", "downstream.json", "redis.json", "values.json"] {
        folder.write(name, "{}");
    }
    folder.write("cases/a.json", passing()).write("extra/b.json", passing());
    folder.write("spec.md", "- **A-1** (must, design) Text.\n");
    folder.write("fixtures/f.json", json!({"config": {}, "expected_error": {"type": "ConfigError"}}));
    folder.write("adapter.sh", format!("exec '{}' adapter", env!("CARGO_BIN_EXE_pine-conform")));
    folder.run(
        "run --cases cases --adapter 'sh adapter.sh' --json report.json --baseline known.json --update-baseline",
        0,
    );
    folder
}

/// The flags in a command's help that take a file or a folder.
fn flags_for_files(help: &str) -> BTreeSet<&str> {
    let words = Vec::from_iter(help.split_whitespace());
    let takes_a_file = |pair: &&[&str]| pair[0].starts_with("--") && ["<FILE>", "<DIR>", "<PATH>"].contains(&pair[1]);
    words.windows(2).filter(takes_a_file).map(|pair| pair[0]).collect()
}

/// The command with every input that it takes, and with `OUT` for each of its outputs in turn.
fn lines_for(folder: &Folder, command: &str) -> Vec<String> {
    let (_, needed) =
        COMMANDS.iter().find(|(name, _)| *name == command).expect("each command needs a line in COMMANDS");
    let help = folder.run(&format!("{command} --help"), 0);
    let (mut line, mut outputs) = (format!("{command} {needed}"), Vec::new());
    for flag in flags_for_files(&help) {
        match INPUTS.iter().find(|(name, _)| *name == flag) {
            Some((_, file)) => line += &format!(" {flag} {file}"),
            None if OUTPUTS.contains(&flag) => outputs.push(flag),
            None => panic!("{command} {flag} must be in INPUTS or in OUTPUTS"),
        }
    }
    if help.contains("--real-operators ") {
        line += " --real-operators";
    }
    let mut lines = Vec::from_iter(outputs.iter().map(|flag| format!("{line} {flag} OUT")));
    if help.contains("--update-baseline ") {
        lines.push(line.replace("known.json", "OUT --update-baseline"));
    }
    lines.extend(line.contains("OUT").then_some(line));
    lines
}

#[test]
fn no_output_of_any_command_changes_any_of_its_inputs() {
    let folder = project();
    let texts = || Vec::from_iter(FILES.iter().map(|name| folder.text(name)));
    let (before, help) = (texts(), folder.run("--help", 0));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name));

    let mut tried = 0;
    for line in commands.flat_map(|command| lines_for(&folder, command)) {
        // A line that wrote nothing anywhere would prove nothing.
        let fresh = format!("fresh-{tried}.json");
        let ran = folder.command(&line.replace("OUT", &fresh)).output().unwrap();
        assert!(folder.path(&fresh).exists(), "{line}: {}", String::from_utf8_lossy(&ran.stderr));

        for file in FILES.iter().filter(|file| line.contains(&format!(" {}", file.split('/').next().unwrap()))) {
            let ran = folder.command(&line.replace("OUT", &format!("./{file}"))).output().unwrap();
            assert_eq!(texts(), before, "{line}, with {file} for OUT");
            // `new` gives any other name the ending .json.
            assert!(ran.status.code() == Some(2) || !file.ends_with(".json"), "{line}, with {file} for OUT");
        }
        tried += 1;
    }
    assert!(tried >= 12, "{tried}");
}

#[test]
fn an_output_replaces_only_an_empty_file_or_its_own_kind() {
    let folder = project();
    let run = |flags: &str, status| folder.run(&format!("run --cases cases {flags}"), status);
    run("--junit junit.xml", 0);
    folder.run("report report.json --html page.html --markdown summary.md --cases cases", 0);
    for file in ["known.json", "extra/b.json", "config.json", "spec.md", "junit.xml", "page.html", "summary.md"] {
        let before = folder.text(file);
        assert_says(&run(&format!("--json {file}"), 2), &[file, "not a JSON report"]);
        assert_eq!(folder.text(file), before);
    }
    assert_says(&folder.run("report --html known.json report.json", 2), &["it holds a baseline"]);

    folder.write("empty.json", "").write("campaign.json", json!({"format": 1, "seed": 1, "summary": {}}));
    for file in ["empty.json", "campaign.json", "report.json"] {
        run(&format!("--extra extra --json {file} --junit junit.xml"), 0);
        assert_eq!(folder.json(file)["results"].as_array().unwrap().len(), 4);
    }
    folder.run("report report.json --html page.html --markdown summary.md --cases cases", 0);
}

#[test]
fn an_input_is_known_under_any_name() {
    let folder = project();
    symlink("cases/a.json", folder.path("soft.json")).unwrap();
    fs::hard_link(folder.path("cases/a.json"), folder.path("hard.json")).unwrap();
    let new = "--config config.json --request cases/a.json --request-key data --force";
    for name in ["soft.json", "hard.json", "absent/../cases/a.json"] {
        assert_says(&folder.run(&format!("new {name} {new}"), 2), &["this command reads that file"]);
    }
    assert_says(&folder.run("import fixtures/f.json --out fixtures --force", 2), &["this command reads that file"]);
    assert_eq!(folder.json("cases/a.json"), passing());
}

#[test]
fn a_file_that_is_made_or_edited_meanwhile_is_kept() {
    let folder = project();
    folder.write("theirs.json", with(passing(), "title", json!("Theirs")));
    folder.write("extra/b.json", with(passing(), "profiles", json!(["nullable"])));
    let engine =
        folder.runner(&format!("cp theirs.json made.json; cp theirs.json extra/b.json; echo '{}'", rows(json!([7]))));
    for (command, file) in
        [("bless extra", "extra/b.json"), ("new made.json --config config.json --request request.json", "made.json")]
    {
        let _ = fs::remove_file(folder.path("made.json"));
        assert_says(&folder.run(&format!("{command} {engine} --jobs 1"), 2), &["edited during this run"]);
        assert_eq!(folder.json(file)["title"], "Theirs");
    }
}

#[test]
fn of_several_new_that_write_one_name_just_one_succeeds() {
    let folder = project();
    let new = |title: usize| format!("new one.json --config config.json --request request.json --title {title}");
    let started =
        Vec::from_iter((0..4).map(|title| folder.command(&new(title)).stderr(std::process::Stdio::null()).spawn()));
    let statuses = Vec::from_iter(started.into_iter().map(|child| child.unwrap().wait().unwrap()));
    let winners = Vec::from_iter((0..4).filter(|title| statuses[*title].success()).map(|title| title.to_string()));
    assert_eq!(json!(winners), json!([folder.json("one.json")["title"]]));
}

#[test]
fn the_owner_the_permissions_and_links_are_kept() {
    let folder = project();
    let file = folder.path("cases/a.json");
    // Only root may give a file away. For anyone else it stays their own.
    let _ = chown(&file, Some(1234), Some(1234));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    let marks = || file.metadata().map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    let before = marks();
    fs::hard_link(folder.path("extra/b.json"), folder.path("hard.json")).unwrap();
    assert_says(&folder.run("fmt cases extra", 0), &["a.json", "b.json"]);
    assert_eq!(marks(), before);
    folder.run("fmt --check cases hard.json", 0);

    symlink("shared/known.json", folder.path("link.json")).unwrap();
    folder.run("run --cases cases --baseline link.json --update-baseline", 0);
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(folder.json("shared/known.json")["known"], json!([]));
}

#[test]
fn a_file_that_would_not_change_is_not_written() {
    let folder = project();
    let inode = || folder.path("known.json").metadata().unwrap().ino();
    let before = inode();
    folder.run("run --cases cases --adapter 'sh adapter.sh' --baseline known.json --update-baseline", 0);
    assert_eq!(inode(), before);
}

#[test]
fn a_program_may_save_what_it_has_loaded_to_the_same_path() {
    let folder = project();
    let (baseline, report) = (folder.path("known.json"), folder.path("report.json"));
    let mut known = pine_conform::judge::Baseline::load(&baseline).unwrap();
    let mut ran = pine_conform::model::Report::load(&report).unwrap();
    (known.engine, ran.engine) = ("renamed".into(), "renamed".into());
    known.save(&baseline).and(ran.save(&report)).unwrap();
    assert_eq!([&folder.json("known.json")["engine"], &folder.json("report.json")["engine"]], ["renamed"; 2]);
}
