//! Finds the reports of Go's race detector, ASan, TSan and UBSan on an engine's stderr.
//!
//! Most of them leave the engine running and its answer right, so stderr is the only evidence.

use crate::model::Outcome;

/// Enough for both stacks of a race.
const KEPT_BYTES: usize = 6000;

/// The first report, with what follows it.
pub(super) fn find_report(stderr: &[u8]) -> Option<Outcome> {
    // A sanitizer colours its report if its options say `color=always`.
    let stderr = anstream::adapter::strip_str(&String::from_utf8_lossy(stderr)).to_string();
    let mut start = 0;
    for line in stderr.split_inclusive('\n') {
        if starts_a_report(line.trim_end()) {
            let report = &stderr[start..];
            return Some(Outcome::SanitizerReport(report[..report.floor_char_boundary(KEPT_BYTES)].to_owned()));
        }
        start += line.len();
    }
    None
}

/// Only the start of a line counts, since engines log their users' data.
fn starts_a_report(line: &str) -> bool {
    // As in `==4711==ERROR: AddressSanitizer: heap-use-after-free`.
    let untagged = line.strip_prefix("==").and_then(|rest| rest.split_once("==")).map_or(line, |(_pid, rest)| rest);
    let after_label = ["ERROR: ", "WARNING: ", "SUMMARY: "].iter().find_map(|label| untagged.strip_prefix(label));
    let tool = after_label.and_then(|rest| rest.split_once(':')).map(|(tool, _)| tool);
    line == "WARNING: DATA RACE" || tool.is_some_and(|tool| tool.ends_with("Sanitizer")) || is_undefined_behaviour(line)
}

/// As in `frame.cpp:12:5: runtime error: signed integer overflow`. Go's `panic: runtime error: ` has no place.
fn is_undefined_behaviour(line: &str) -> bool {
    let Some((place, _)) = line.split_once(": runtime error: ") else { return false };
    let ends_in_a_number = place.rsplit_once(':').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    ends_in_a_number && !place.contains(['"', '{']) && !place.contains(": ")
}
