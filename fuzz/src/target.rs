//! The `main` of a target: libFuzzer's under cargo-fuzz, and otherwise one that replays files.

use std::path::PathBuf;
use std::process::ExitCode;

/// Makes a binary of a `check` function.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(fuzzing)]
        $crate::libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $check(bytes);
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::process::ExitCode {
            $crate::replay(env!("CARGO_BIN_NAME"), $check)
        }
    };
}

/// Checks each file on the command line.
pub fn replay<T>(target: &str, check: fn(&[u8]) -> T) -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() || paths.iter().any(|path| path.as_os_str() == "--help") {
        eprintln!(
            "Checks saved inputs of the {target} target. To fuzz, use fuzz/run.\n\nExample:\n  \
             cargo run -p pine-fuzz --bin {target} -- fuzz/artifacts/{target}/crash-*"
        );
        return ExitCode::from(if paths.is_empty() { 2 } else { 0 });
    }
    let status = |path: &PathBuf| {
        let (status, verdict) = match std::fs::read(path) {
            Err(error) => (2, error.to_string()),
            Ok(bytes) if std::panic::catch_unwind(|| check(&bytes)).is_err() => (1, "fails".to_owned()),
            Ok(_) => (0, "passes".to_owned()),
        };
        eprintln!("{path:?}: {verdict}");
        status
    };
    ExitCode::from(paths.iter().map(status).max().unwrap_or(0))
}
