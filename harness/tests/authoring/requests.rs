//! Captured requests open as people keep them.

use std::fs::File;
use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

const NEW: &str = "new --config config.json --request";

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn folder_with(requests: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    std::fs::write(folder.write("config.json", sort()).path("r"), requests).unwrap();
    folder
}

/// A request with a key that `check` warns of, which shows that it was read, and on which line.
fn marked(number: usize) -> Value {
    with(rows(json!([1.5e-7, 2])), &format!("mark{number}"), json!("} ] \" é"))
}

/// The line that `check` gives for each of these marks.
fn lines_of_marks(said: &str) -> Vec<usize> {
    let marks = said.lines().filter(|line| line.contains("has the key \"mark"));
    marks.map(|line| line.split(": ").nth(2).unwrap().strip_prefix("line ").unwrap().parse().unwrap()).collect()
}

#[test]
fn every_layout_gives_all_the_requests_with_their_lines() {
    let [a, b, c] = [1, 2, 3].map(marked);
    let height = format!("{a:#}").lines().count();
    let layouts: [(Vec<u8>, [usize; 3]); 7] = [
        (format!("{a}\r\n\r\n{b}\r\n{c}").into(), [1, 3, 4]),
        (format!("\u{feff}{a}\n\u{feff}{b}\n{c}\n").into(), [1, 2, 3]),
        (format!("{a:#}\n{b:#}\n{c:#}\n").into(), [1, 1 + height, 1 + 2 * height]),
        (json!([a, b, c]).to_string().into(), [1, 2, 3]),
        (format!("{:#}", json!([a, b, c])).into(), [2, 2 + height, 2 + 2 * height]),
        (gzip(&format!("{a}\n{b}\n{c}\n")), [1, 2, 3]),
        ([gzip(&format!("{a}\n")), gzip(&format!("{b}\n{c}\n"))].concat(), [1, 2, 3]),
    ];
    for (bytes, lines) in layouts {
        assert_eq!(lines_of_marks(&folder_with(bytes).run("check r", 0)), lines);
    }
}

#[test]
fn a_request_may_straddle_any_two_reads() {
    let lines =
        (0..3000).map(|number| format!("{}\n", with(marked(number), "_pad", json!(vec![-1.25e-9; number % 9]))));
    let said = folder_with(String::from_iter(lines)).run("check r", 0);
    assert_eq!(lines_of_marks(&said), Vec::from_iter(1..=3000));
}

#[test]
fn a_row_on_its_own_line_is_not_taken_for_a_request() {
    let said = folder_with("{\"common\": {}, \"items\": [\n{\"x\": 1, \"items\": 2}\n]}\n").run(&format!("{NEW} r"), 0);
    assert_says(&said, &[r#""data": {"common": {}, "items": [{"x": 1, "items": 2}]}"#]);
}

#[test]
fn a_bad_line_is_named_with_its_cause_and_costs_no_other() {
    let deep = format!(r#"{{"common": {{"a": {}{}}}}}"#, "[".repeat(126), "]".repeat(126));
    for (bad, cause) in [
        (r#"{"common": {"#, "the line ends before its JSON does"),
        (r#"{"common": {"a":"#, "expected"),
        (r#"{"common": {"a": "cut"#, "string"),
        (r#"{"x": 3}, {"x": 4}]}"#, "neither \"common\" nor \"items\""),
        ("[INFO] started", "expected value"),
        ("<<<<<<< HEAD", "merge conflict"),
        (r#"{"common": {"a": "\ud83d"}}"#, "lone surrogate"),
        (r#"{"common": {"a": 1e400}}"#, "number out of range"),
        (r#"{"common": {}, "common": {}}"#, "duplicate key"),
        (&deep, "limit of 127 levels"),
    ] {
        let said = folder_with(format!("{}\n{bad}\n{}\n{}\n", marked(1), marked(2), marked(3))).run("check r", 1);
        assert_says(&said, &["error: line 2: ", cause, ": 1 error"]);
        assert_eq!(lines_of_marks(&said), [1, 3, 4], "{bad}");
    }
}

#[test]
fn a_broken_value_of_many_lines_is_reported_once_at_its_place_in_the_file() {
    let text = format!("{:#}\n{{\n  \"common\": {{,\n  }}\n}}\n{:#}\n", json!({"common": {}}), marked(1));
    let said = folder_with(text).run("check r", 1);
    assert_says(&said, &["line 4: key must be a string at line 5 column 14", ": 1 error"]);
    assert_eq!(lines_of_marks(&said), [8]);
    assert_says(&folder_with(format!("[{},\n", marked(1))).run("check r", 1), &["ends before its array does"]);
}

#[test]
fn a_log_record_gives_its_request_under_a_key_or_names_the_key() {
    let request = r#"{"common": {}, "items": [{"x": 1.50}]}"#;
    let quoted = json!(request);
    for (record, key) in [
        (format!(r#"{{"at": 1, "body": {request}}}"#), "body"),
        (format!(r#"{{"at": 1, "body": {quoted}}}"#), "body"),
        (format!(r#"{{"http": {{"body": {quoted}}}}}"#), "http.body"),
        (format!(r#"{{"http.body": {request}}}"#), "http.body"),
        (json!({"log": format!("{{\"body\": {request}}}\n")}).to_string(), "log.body"),
    ] {
        let folder = folder_with(record);
        assert_says(&folder.run(&format!("{NEW} r --request-key {key}"), 0), &[request]);
        let hint = format!("did you mean --request-key {key}?");
        assert_says(&folder.run(&format!("{NEW} r"), 2), &["this is no request", &hint]);
        assert_says(&folder.run(&format!("{NEW} r --request-key other"), 2), &["no key \"other\"", &hint]);
    }
}

#[test]
fn verify_reads_log_records_too() {
    let record = json!({"body": rows(json!([1, 2]))});
    let folder = folder_with(gzip(&format!("{record:#}\n{record:#}\n")));
    folder.write("adapter.sh", format!("exec '{}' adapter", env!("CARGO_BIN_EXE_pine-conform")));
    let verify = "verify --config config.json --request r --adapter 'sh adapter.sh' --profile strict";
    assert_says(&folder.run(verify, 2), &["did you mean --request-key body?"]);
    assert_says(&folder.run(&format!("{verify} --request-key body"), 0), &["2 requests"]);
}

#[test]
fn a_dash_is_stdin() {
    let folder = folder_with(gzip(&rows(json!([1, 2])).to_string()));
    let ran = folder.command(&format!("{NEW} -")).stdin(File::open(folder.path("r")).unwrap()).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&ran.stdout).unwrap()["expect"], output(json!([2, 1])));
}

#[test]
fn what_is_not_one_request_is_refused_with_the_cause() {
    let request = rows(json!([1]));
    let many_rows = format!(r#"{{"common": {{}}, "items": [{}{{}}]}}"#, "{},".repeat(500_000));
    let long = format!(r#"{{"common": {{"a": "{}"}}}}"#, "a".repeat(33 << 20));
    for (text, cause) in [
        (sort().to_string(), "this is no request"),
        (format!("{request}\n{request}"), "line 2 is a second"),
        ("[]".to_owned(), "there is no request in it"),
        (many_rows, "bytes of memory"),
        (long, "over the limit of 32 MiB"),
    ] {
        assert_says(&folder_with(text).run(&format!("{NEW} r"), 2), &[cause]);
    }
}
