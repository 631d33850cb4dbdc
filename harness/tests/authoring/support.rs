use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder that commands run in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("my cases é ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl ToString) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content.to_string()).unwrap();
        self
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pine-conform"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0).env("NO_COLOR", "1");
        command
    }

    /// Runs `pine-conform`, which must exit with `status`, and gives its stdout followed by its stderr.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "pine-conform {arguments}\n{said}");
        said
    }

    /// Makes a runner that passes detection and runs `script` for anything else. `$2` is its config. Gives its flags.
    pub fn runner(&self, script: &str) -> &'static str {
        let trial = r#"if grep -q '"trial"' "$2"; then echo '{"common": {}, "items": []}'; exit; fi"#;
        self.write("runner.sh", format!("{trial}\n{script}\n"));
        "--cli 'sh runner.sh' --profile nullable"
    }
}

#[track_caller]
pub fn assert_says(said: &str, parts: &[&str]) {
    for part in parts {
        assert!(said.contains(part), "{part:?} is not in:\n{said}");
    }
}

/// These operators in order, with `x` as the flow's output.
pub fn config(operators: Value) -> Value {
    let names: Vec<_> = operators.as_object().unwrap().keys().collect();
    json!({
        "pipeline_config": {"operators": operators},
        "pipeline_group": {"main": {"pipeline": names}},
        "flow_contract": {"item_input": ["x"], "item_output": ["x"]},
    })
}

pub fn sort() -> Value {
    config(json!({"sort": {"type_name": "reorder_sort", "order": "desc", "$metadata": {"item_input": ["x"]}}}))
}

/// Gives 1, 2 or 2, 1.
pub fn two_recalls() -> Value {
    let recall = |x| json!({"type_name": "recall_static", "items": [{"x": x}], "$metadata": {"item_output": ["x"]}});
    config(json!({"a": recall(1), "b": recall(2)}))
}

pub fn lua(body: &str) -> Value {
    config(json!({"script": {"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"),
        "function_for_item": "f", "$metadata": {"item_input": ["x"], "item_output": ["x"]}}}))
}

/// A request or a result whose items have these values of `x`.
pub fn rows(values: Value) -> Value {
    let items: Vec<_> = values.as_array().unwrap().iter().map(|x| json!({"x": x})).collect();
    json!({"common": {}, "items": items})
}

pub fn output(values: Value) -> Value {
    json!({"output": rows(values)})
}

pub fn case(config: Value, values: Value, expect: Value) -> Value {
    json!({"title": "A case", "config": config, "data": rows(values), "expect": expect})
}

pub fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

pub const NIL_X: &str = r#"operator "sort": required field "x" is nil on item[0]"#;
