use std::process::{Command, Output};

use serde_json::{Value, json};

const SORT: &str = r#"{
    "pipeline_config": {"operators": {"reorder_sort": {"type_name": "reorder_sort", "$metadata": {"item_input": ["item_score"]}}}},
    "pipeline_group": {"main": {"pipeline": ["reorder_sort"]}},
    "flow_contract": {"item_output": ["item_score"]}}"#;
const SCORES: &str = r#"{"common": {}, "items": [{"item_score": 1}, {"item_score": 2}]}"#;

/// `pine-ref`, to be run in a folder that has these files.
fn command(files: &[(&str, &str)], arguments: &str) -> (Command, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_pine-ref"));
    command.args(arguments.split_whitespace()).current_dir(&folder);
    (command, folder)
}

/// The status, stdout and stderr.
fn parts(output: Output) -> (i32, String, String) {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn pine_ref(files: &[(&str, &str)], arguments: &str) -> (i32, String, String) {
    let (mut command, _folder) = command(files, arguments);
    parts(command.output().unwrap())
}

#[test]
fn runner_needs_a_config_and_a_request() {
    let files = [("c", SORT), ("r", SCORES)];
    for arguments in ["", "-config c", "-request r"] {
        let (status, stdout, stderr) = pine_ref(&files, arguments);
        assert_eq!((status, &*stdout), (1, ""));
        assert!(stderr.starts_with("Usage: pine-ref -config FILE -request FILE"), "{stderr}");
    }
    for arguments in ["-config c -request r", "--request r --config c", "-request=r --config=c"] {
        let (status, stdout, stderr) = pine_ref(&files, arguments);
        assert_eq!((status, &*stderr), (0, ""));
        let sorted = json!({"common": {}, "items": [{"item_score": 2}, {"item_score": 1}]});
        assert_eq!(stdout.parse::<Value>().unwrap(), sorted);
    }
}

#[test]
fn runner_names_the_file_that_it_cannot_use() {
    let misshapen = r#"{"pipeline_config": {"operators": {"s": {"$metadata": {"item_input": "a"}}}}}"#;
    let files =
        [("c", SORT), ("r", SCORES), ("bad", "{\n\"a\": 1,}"), ("shape", misshapen), ("rows", r#"{"items": [{}, 1]}"#)];
    let config = "error creating engine: pine: config error: JSON parse error";
    for (arguments, start) in [
        ("-config none -request r", "error reading config: none: ".to_owned()),
        ("-config c -request none", "error reading request: none: ".into()),
        ("-config c -request r -static-resources none", "error reading static resources: none: ".into()),
        (
            "-config c -request r -static-resources bad",
            "error parsing static resources: bad: trailing comma at line 2".into(),
        ),
        ("-config c -request bad", "error parsing request: bad: trailing comma at line 2".into()),
        ("-config c -request rows", "error parsing request: rows: items[1] must be an object".into()),
        ("-config bad -request r", format!("{config}: bad: trailing comma at line 2")),
        (
            "-config shape -request r",
            format!("{config}: shape: config.pipeline_config.operators.s.$metadata.item_input must be"),
        ),
        ("-config c -request r -profile lax", "unknown profile \"lax\", expected strict or nullable".into()),
        ("-config c -request r -fast", "unknown argument \"-fast\"".into()),
    ] {
        let (status, stdout, stderr) = pine_ref(&files, arguments);
        assert_eq!((status, &*stdout, stderr.lines().count()), (1, "", 1), "{arguments}");
        assert!(stderr.starts_with(&start), "{arguments}: {stderr}");
    }
}

#[test]
fn the_profile_decides_what_a_nil_input_does_in_both_storage_modes() {
    let request = r#"{"common": {}, "items": [{"item_score": 0.9}, {"item_score": 0.5}, {"item_score": 0.7}, {"item_score": null}]}"#;
    for mode in ["row", "column"] {
        let config = SORT.replacen('{', &format!("{{\"storage_mode\": \"{mode}\","), 1);
        for (flag, detail) in [
            ("", "required field \"item_score\" is nil on item[3]"),
            ("-profile nullable", "reorder_sort: item[3].item_score: cannot convert <nil> to float64"),
        ] {
            let line = format!("execution error: pine: execution error in operator \"reorder_sort\": {detail}\n");
            assert_eq!(
                pine_ref(&[("c", &config), ("r", request)], &format!("-config c -request r {flag}")),
                (1, String::new(), line)
            );
        }
    }
}

#[test]
fn logs_and_warnings_go_to_stderr_and_leave_the_result_alone() {
    // It listens and never answers, so the remote operator times out.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = crate::config([
        json!({"type_name": "observe_log", "log_prefix": "seen", "$metadata": {"item_input": ["item_score"]}}),
        json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": silent.local_addr().unwrap().port(),
            "allow_private": true, "timeout": 0.05, "fail_on_error": false}),
    ]);
    let (status, stdout, stderr) = pine_ref(&[("c", &config.to_string()), ("r", SCORES)], "-config c -request r");
    assert_eq!((status, stdout.parse::<Value>().unwrap()), (0, json!({"common": {}, "items": [{}, {}]})));
    let lines: Vec<&str> = stderr.lines().collect();
    assert_eq!(lines[0], r#"[observe_log] seen {"items":[{"item_score":1},{"item_score":2}]}"#);
    assert!(
        lines[1].starts_with("warning: operator \"op1\": transform_by_remote_pineapple: request failed: "),
        "{stderr}"
    );
}

#[test]
fn a_thread_that_cannot_be_started_is_an_error() {
    let independent = vec![json!({"type_name": "observe_log"}); 2];
    let sharded = vec![json!({"type_name": "transform_dispatch", "data_parallel": 2})];
    for operators in [independent, sharded] {
        let config = crate::config(operators).to_string();
        let (mut command, _folder) = command(&[("c", &config), ("r", SCORES)], "-config c -request r");
        // No system has room for such a stack.
        let (status, _, stderr) = parts(command.env("RUST_MIN_STACK", (1u64 << 60).to_string()).output().unwrap());
        assert_eq!((status, stderr.lines().count()), (1, 1), "{stderr}");
        assert!(stderr.contains("no thread could be started"), "{stderr}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_runner_inside_a_script() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;

    let script = "function f() print('started') table.insert({}, -2e9, 1) end";
    let lua = json!({"type_name": "transform_by_lua", "lua_script": script, "function_for_common": "f"});
    let config = crate::config([lua]).to_string();
    let (mut command, _folder) = command(&[("c", &config), ("r", SCORES)], "-config c -request r");
    let mut runner = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(runner.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap(), "started");
    // SIGINT would do as well, but a test that is run in the background inherits a disposition to ignore it.
    Command::new("sh").args(["-c", &format!("kill -TERM {}", runner.id())]).status().unwrap();
    assert_eq!(runner.wait().unwrap().signal(), Some(15));
}
