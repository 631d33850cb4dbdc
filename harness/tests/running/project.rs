//! A user's folder, with cases and fake engines in it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const SPEC: &str = "\
- **COPY-1** (must, design) A copy has the `same` value.
- **COPY-2** (should, ruling) A copy is polite.
  Why: manners.
- **COPY-3** (intended, design) A copy is swift.
";

/// Text that means something in a terminal, a shell, HTML, XML and Markdown.
pub const MARKUP: &str =
    "</script><img src=x> ]]> &amp; \"'`$(x) | [a](b) *c* \u{1b}[31m\u{0}\u{7}\u{9b}\u{202e}\u{ffff}";

/// A case that copies `word` and expects "ok". The reference passes it only for that word. A fake engine passes it
/// unless it has a rule for the word.
pub fn case(word: &str) -> Value {
    json!({
        "title": "A value is copied",
        "covers": ["COPY-1"],
        "config": {
            "pipeline_config": {"operators": {"copy": {"type_name": "transform_copy", "direction": "common_to_common",
                "$metadata": {"common_input": ["a"], "common_output": ["b"]}}}},
            "pipeline_group": {"main": {"pipeline": ["copy"]}},
            "flow_contract": {"common_output": ["b"]},
        },
        "data": {"common": {"a": word}, "items": []},
        "expect": {"output": {"common": {"b": "ok"}, "items": []}},
    })
}

pub fn case_with(word: &str, key: &str, value: Value) -> Value {
    let mut case = case(word);
    case[key] = value;
    case
}

pub struct Project(TempDir);

impl Project {
    /// Each case is an id and its word.
    pub fn new(cases: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::with_prefix("mes données ").unwrap());
        for folder in ["cases", "tmp"] {
            std::fs::create_dir(project.path(folder)).unwrap();
        }
        project.write("spec.md", SPEC);
        cases.iter().for_each(|(id, word)| project.add(id, &case(word)));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn add(&self, id: &str, case: &Value) {
        self.write(&format!("cases/{id}.json"), format!("{case:#}\n"));
    }

    /// Writes runner.sh. `rules` are arms of a shell `case` on the config and request; then it answers "ok".
    pub fn runner(&self, rules: &str) {
        let script = r#"
            echo $$ >> pids
            answer() { printf '{"common":{"b":"%s"},"items":[]}\n' "$1"; exit; }
            refuse() { echo "error creating engine: $1" >&2; exit 1; }
            case $(cat "$2" "$4") in
                RULES
            esac
            answer ok
        "#;
        self.write("runner.sh", script.replace("RULES", rules));
    }

    /// As [`runner`](Self::runner), for adapter.sh. A rule that has answered ends with `continue`. `$n` counts jobs.
    pub fn adapter(&self, rules: &str) {
        let script = r#"
            echo $$ >> pids
            answer() {
                printf '{"reply":%s,"results":[{"output":"{\\"common\\":{\\"b\\":\\"%s\\"},\\"items\\":[]}"}]}\n' $job $1
            }
            echo '{"pine_adapter": 1, "engine": "fake", "version": "1.0", "features": ["close", "telepathy"]}'
            while read -r line; do
                job=${line#*:}; job=${job%%,*}; n=$((n + 1))
                case $line in
                    RULES
                esac
                answer ok
            done
        "#;
        self.write("adapter.sh", script.replace("RULES", rules));
    }

    /// Runs a command line, with `pine-conform` on the path.
    pub fn shell(&self, line: &str) -> Ran {
        let mut path = vec![PathBuf::from(env!("CARGO_BIN_EXE_pine-conform")).with_file_name("")];
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.0.path());
        command.env("PATH", std::env::join_paths(path).unwrap()).env("TMPDIR", self.path("tmp"));
        let output = command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code(), stdout, stderr }
    }

    /// The command line's own list of its commands.
    pub fn command_names(&self) -> Vec<String> {
        let help = self.shell("pine-conform --help").stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line[2..].split(' ').next().filter(|name| !name.is_empty()));
        let names = Vec::from_iter(names.map(str::to_owned));
        assert!(names.iter().any(|name| name == "run"), "{help}");
        names
    }

    /// Runs a subcommand on this project's cases.
    pub fn command(&self, name: &str, arguments: &str) -> Ran {
        self.shell(&format!("pine-conform {name} --cases cases --spec spec.md {arguments}"))
    }

    /// Leaves its report in report.json.
    pub fn run(&self, arguments: &str) -> Ran {
        let _ = std::fs::remove_file(self.path("report.json"));
        self.command("run", &format!("--json report.json {arguments}"))
    }

    /// Runs runner.sh, in row mode only.
    pub fn run_runner(&self, arguments: &str) -> Ran {
        self.run(&format!("--cli 'sh runner.sh' --storage row {arguments}"))
    }

    /// Runs adapter.sh, in row mode only and one case at a time.
    pub fn run_adapter(&self, arguments: &str) -> Ran {
        self.run(&format!("--adapter 'sh adapter.sh' --storage row --jobs 1 {arguments}"))
    }

    pub fn results(&self) -> Vec<Value> {
        self.json("report.json")["results"].as_array().unwrap().clone()
    }

    /// The last run, as "case:status" for each case, or for each storage mode where they differ.
    pub fn statuses(&self) -> String {
        let word = |result: &Value| format!("{}:{}", result["case"], result["status"]).replace('"', "");
        let mut words: Vec<_> = self.results().iter().map(word).collect();
        words.dedup();
        words.join(" ")
    }

    /// Of the processes listed in the file `pids`, none lives on, and there is no temporary file.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        for pid in self.read("pids").lines() {
            let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
            assert!(rustix::process::test_kill_process(pid).is_err(), "{pid:?} lives on");
        }
        assert_eq!(std::fs::read_dir(self.path("tmp")).unwrap().count(), 0);
    }
}

#[derive(Debug)]
pub struct Ran {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    /// The first command that it offers to reproduce a failure.
    pub fn reproduce(&self) -> &str {
        self.stdout.lines().find_map(|line| line.strip_prefix("  reproduce: ")).unwrap()
    }
}

#[track_caller]
pub fn assert_inert(text: &str) {
    let acts = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
    assert!(!text.contains(acts), "{text:?}");
}
