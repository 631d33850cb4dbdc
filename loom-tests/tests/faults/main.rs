//! Shows that the models bite, by planting faults in a copy of the reference. See `docs/reference.md`.

mod planted;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use planted::{FAULTS, Fault};

#[test]
#[ignore = "compiles the models again for each fault"]
fn each_planted_fault_fails_its_model() {
    let copy = Sources::copy();
    let (passed, report) = copy.cargo_test(&[]);
    assert!(passed, "the models must pass before a fault is planted:\n{report}");

    let mut problems = Vec::new();
    for fault in FAULTS {
        match copy.try_fault(fault) {
            Ok(()) => println!("caught: {} ({})", fault.name, fault.model),
            Err(problem) => problems.push(format!("{}: {problem}", fault.name)),
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

/// A workspace that holds the reference's source and the models.
struct Sources {
    root: PathBuf,
}

impl Sources {
    fn copy() -> Self {
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("loom-faults");
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        for path in ["Cargo.lock", "reference/src", "loom-tests/Cargo.toml"] {
            copy(&original.join(path), &root.join(path));
        }
        // The target folder is shared, to save building loom again. Under their own name, and without the library, the
        // faulty models cannot take the place of anything that was built from the real source.
        copy(&original.join("loom-tests/tests/models"), &root.join("loom-tests/tests/faulty_models"));
        let manifest = fs::read_to_string(original.join("Cargo.toml")).unwrap();
        let members = manifest.lines().find(|line| line.starts_with("members = ")).expect("a list of members");
        fs::write(root.join("Cargo.toml"), manifest.replace(members, r#"members = ["loom-tests"]"#)).unwrap();
        Self { root }
    }

    fn try_fault(&self, fault: &Fault) -> Result<(), String> {
        let path = self.root.join("reference/src").join(fault.file);
        let sound = fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", fault.file))?;
        let faulty =
            fault.edits.iter().try_fold(sound.clone(), |text, (old, new)| match text.matches(old).count() {
                1 => Ok(text.replace(old, new)),
                count => Err(format!("it no longer applies: {} has `{old}` {count} times, not once", fault.file)),
            })?;
        fs::write(&path, faulty).unwrap();
        let verdict = self.require_failure(fault);
        fs::write(&path, sound).unwrap();
        verdict
    }

    fn require_failure(&self, fault: &Fault) -> Result<(), String> {
        if let (false, report) = self.cargo_test(&["--no-run"]) {
            return Err(format!("it does not compile:\n{report}"));
        }
        // A deadlock aborts the process, and captured output would be lost with it.
        match self.cargo_test(&["--", "--exact", fault.model, "--nocapture"]) {
            (_, report) if !report.contains("running 1 test") => Err(format!("there is no model {}", fault.model)),
            (true, _) => Err(format!("{} did not catch it", fault.model)),
            (false, report) if report.contains(fault.symptom) => Ok(()),
            (false, report) => Err(format!("{} failed, but not with `{}`:\n{report}", fault.model, fault.symptom)),
        }
    }

    /// Whether it succeeded, and all that it printed.
    fn cargo_test(&self, arguments: &[&str]) -> (bool, String) {
        let output = Command::new(env!("CARGO"))
            .args(["test", "--offline", "--test", "faulty_models", "--target-dir"])
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
            .args(arguments)
            .current_dir(&self.root)
            .output()
            .expect("cargo runs");
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }
}

/// Each file is written anew, since `fs::copy` may keep a time that tells cargo that nothing has changed.
fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        for entry in fs::read_dir(from).unwrap() {
            let name = entry.unwrap().file_name();
            copy(&from.join(&name), &to.join(&name));
        }
    } else {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::write(to, fs::read(from).unwrap()).unwrap();
    }
}
