//! Reading what a stock runner printed.

use pine_reference::Phase;
use serde::de::IgnoredAny;

use crate::engine::wrapper;
use crate::model::{EngineError, Outcome};
use crate::support::exact::read_exactly;
use crate::support::text::excerpt;

const NO_OBJECT: &str = "there is no whole JSON object on stdout";

impl Outcome {
    /// The outcome of a runner that exited with status 0. Lua's `print` may have written before the result.
    pub fn from_stdout(stdout: &str) -> Self {
        /// Keeps the search linear in the length of the output.
        const TRIES: usize = 20;
        let starts = || stdout.rmatch_indices('{').map(|(start, _)| start);
        let at_line_start = starts().filter(|&start| start == 0 || stdout[..start].ends_with('\n'));
        let like_a_result = starts().filter(|&start| {
            let keys = stdout[start + 1..].trim_start();
            keys.starts_with("\"common\"") || keys.starts_with("\"items\"")
        });
        // A document counts only if it is the last: one that a script printed must not stand in for a broken result.
        let end = stdout.rfind('}').map_or(0, |end| end + 1);
        if stdout[end..].contains('{') {
            return Outcome::malformed(NO_OBJECT, stdout);
        } else if stdout[end..].lines().any(is_half_a_value) {
            return Outcome::malformed("stdout ends with half a JSON value", stdout);
        }
        let mut first_cause = None;
        for start in at_line_start.take(TRIES).chain(stdout.find('{')).chain(like_a_result.take(TRIES)) {
            match stdout.get(start..end).map(read_exactly) {
                Some(Ok(result)) => return Outcome::Output(result),
                Some(Err(cause)) => _ = first_cause.get_or_insert(cause),
                None => {}
            }
        }
        Outcome::malformed(first_cause.as_deref().unwrap_or(NO_OBJECT), stdout)
    }

    /// The outcome of a runner that exited with status 1.
    pub fn from_stderr(stderr: &str) -> Self {
        Self::from_logged_stderr(stderr, "")
    }

    /// The outcome of a runner that exited with status 1 on flags that a case chose. Its usage, or its complaint about
    /// a file, is then an orderly error (ERROR-9, ERROR-10).
    pub(in crate::engine) fn from_refused_flags(stderr: &str) -> Self {
        let Some(line) = stderr.lines().find(|line| line.starts_with("Usage: ") || line.starts_with("error reading "))
        else {
            return Outcome::Crash(excerpt(stderr));
        };
        let phases = vec![Phase::Load, Phase::Request];
        Outcome::Error(EngineError { phases, message: line.to_owned(), line: line.to_owned() })
    }

    /// As [`from_stderr`](Self::from_stderr), where the config makes log lines start with `log_prefix`.
    pub(super) fn from_logged_stderr(stderr: &str, log_prefix: &str) -> Self {
        wrapper::find_error(stderr, log_prefix).map_or_else(|| Outcome::Crash(excerpt(stderr)), Outcome::Error)
    }
}

/// Whether a line starts a JSON list or string, and breaks off. A log line such as `[info] done` is no JSON at all.
fn is_half_a_value(line: &str) -> bool {
    let line = line.trim();
    line.starts_with(['[', '"']) && serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
}
