//! Files as people save them.

use serde_json::json;

use crate::project::{Project, case, case_with};

fn ways_to_save(text: &str) -> [Vec<u8>; 6] {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
        text.replace("\n  ", "\n\t").into(),
    ]
}

#[test]
fn encodings_line_ends_and_tabs_change_nothing() {
    let project = Project::new(&[("mes cas/été", "naïve 🍍"), ("other", "ok")]);
    project.run("--baseline known.json --update-baseline").exits(0);
    let clean = (project.results(), project.command("report", "report.json").stdout);
    assert_eq!(project.statuses(), "mes cas/été:known other:pass");
    std::fs::copy(project.path("report.json"), project.path("saved.json")).unwrap();

    let names = ["cases/mes cas/été.json", "cases/other.json", "known.json", "saved.json"];
    let files = names.map(|name| (name, ways_to_save(&project.read(name))));
    for way in 0..files[0].1.len() {
        files.iter().for_each(|(name, ways)| project.write(name, &ways[way]));
        project.run("--baseline known.json").exits(0);
        assert_eq!((project.results(), project.command("report", "saved.json").stdout), clean);
    }
}

#[test]
fn an_outside_engine_gets_utf_8_without_a_mark() {
    let project = Project::new(&[]);
    project.runner(r#"*été*) cp "$4" request.json;;"#);
    for saved in ways_to_save(&format!("{:#}", case("été"))) {
        project.write("cases/a.json", saved);
        project.write("request.json", "");
        project.run_runner("").exits(0);
        assert_eq!(project.json("request.json"), case("été")["data"]);
    }
}

#[test]
fn every_broken_file_is_named_with_its_line_and_cause() {
    let project = Project::new(&[("fine", "ok")]);
    let broken: [(&str, &[u8], &str); 8] = [
        ("comment", b"{\n  // why\n}", "JSON has no comments at line 2"),
        ("comma", b"{\n\"title\": \"t\",\n}", "trailing comma at line 3"),
        ("twice", b"{\"data\": {\n\"a\": 1,\n\"a\": 2}}", "duplicate key \"a\" at line 3"),
        ("quotes", b"{\n'title': 1}", "JSON strings need straight double quotes at line 2"),
        ("latin", b"{\n\"title\": \"\xe9t\xe9\"}", "the text is not UTF-8 at line 2"),
        ("empty", b"", "the file is empty"),
        ("short", b"{\"title\": \"t\"}", "missing field `config` at line 1"),
        ("misspelt", b"{\"titel\": \"t\"}", "unknown field `titel`"),
    ];
    broken.iter().for_each(|(name, bytes, _)| project.write(&format!("cases/{name}.json"), bytes));
    project.add("uncovered", &case_with("ok", "covers", json!(["COPY-99"])));
    for command in ["run", "list", "show fine"] {
        let ran = project.command(command, "").exits(2).warns("9 cases are broken").warns("did you mean `title`?");
        let ran = broken.iter().fold(ran, |ran, (name, _, cause)| ran.warns(&format!("cases/{name}.json: {cause}")));
        assert_eq!(ran.warns(r#"uncovered.json: covers: the specification has no requirement "COPY-99""#).stdout, "");
    }
}

#[test]
fn one_kind_of_broken_file_does_not_hide_another() {
    let project = Project::new(&[]);
    project.write("cases/z.json", "{");
    project.write("known.json", "{\n# mine\n}");
    std::os::unix::fs::symlink("nowhere", project.path("cases/link.json")).unwrap();
    project
        .run("--extra absent --baseline known.json")
        .exits(2)
        .warns("cases/link.json: No such file")
        .warns("cases/z.json: EOF")
        .warns("absent: No such file")
        .warns("known.json: JSON has no comments at line 2");
}

#[test]
fn what_editors_leave_behind_is_passed_over() {
    let project = Project::new(&[("a", "ok")]);
    for name in ["._a.json", "a.json~", ".vscode/settings.json", "README.md"] {
        project.write(&format!("cases/{name}"), "not a case");
    }
    std::os::unix::fs::symlink("me@host.1234", project.path("cases/.#a.json")).unwrap();
    project.run("").exits(0).says("2 passed");
}

#[test]
fn a_file_that_is_too_deep_or_too_large_is_refused() {
    let project = Project::new(&[]);
    project.write("cases/deep.json", format!(r#"{{"data": {}"#, "[".repeat(1_000_000)));
    project.write("cases/large.json", "{   ");
    let large = std::fs::File::options().write(true).open(project.path("cases/large.json")).unwrap();
    large.set_len(pine_reference::limits::FILE_BYTES + 1).unwrap();
    project
        .run("")
        .exits(2)
        .warns("deep.json: lists and objects nest more")
        .warns("large.json: the file is over the limit");
}
