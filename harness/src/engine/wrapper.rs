//! Takes the runners' wrappers off an error. The docs have the same two tables.

use pine_reference::Phase::{self, Execute, Load, Request};

use crate::model::EngineError;

/// How a runner's error line starts, and the phases that it can be from. The first match counts.
const STAGES: &[(&str, &[Phase])] = &[
    ("error creating engine: ", &[Load]),
    ("error loading resource_config: ", &[Load]),
    ("error parsing static resources: ", &[Load]),
    ("resource: ", &[Load]),
    ("error parsing request: ", &[Request]),
    ("execution error: pine: validation error: ", &[Request]),
    ("execution error: ", &[Execute]),
    ("error encoding result: ", &[Execute]),
    ("Exception in thread \"main\" page.liam.pine.PineErrors$ValidationError: ", &[Load, Request]),
    ("pine.errors.ValidationError: ", &[Load, Request]),
];

/// What an engine puts before a message. `pine: registry error [TYPE]: ` is one too.
const CLASSES: &[&str] = &[
    "pine: config error: ",
    "pine: validation error: ",
    "pine: registry error: ",
    "pine: execution error in ",
    "pine: panic in ",
    "pine: ",
];

/// The error in a runner's stderr. Log lines may come before it, and it may have several lines itself.
pub(super) fn find_error(stderr: &str, log_prefix: &str) -> Option<EngineError> {
    let line_starts = std::iter::once(0).chain(stderr.match_indices('\n').map(|(end, _)| end + 1));
    let mut last_like_a_log = None;
    for rest in line_starts.map(|start| &stderr[start..]) {
        let Some(error) = error_at(rest) else { continue };
        if log_prefix.is_empty() || !rest.starts_with(log_prefix) {
            return Some(error);
        }
        last_like_a_log = Some(error);
    }
    // The real error starts as the log's lines do, and comes after them.
    last_like_a_log
}

/// The error that `text` starts with, if it starts with one.
fn error_at(text: &str) -> Option<EngineError> {
    let (stage, phases) = STAGES.iter().find(|(stage, _)| text.starts_with(stage))?;
    let line = match text.split_once("\n\tat ") {
        Some((line, _java_stack)) if stage.starts_with("Exception") => line,
        _ => text.strip_suffix('\n').unwrap_or(text),
    };
    Some(EngineError { phases: phases.to_vec(), message: unwrap(&line[stage.len()..]), line: line.to_owned() })
}

/// An engine's error text as the contract's message.
pub(crate) fn unwrap(text: &str) -> String {
    let after_type = text.strip_prefix("pine: registry error [").and_then(|rest| Some(rest.split_once("]: ")?.1));
    let message = after_type.or_else(|| CLASSES.iter().find_map(|class| text.strip_prefix(class))).unwrap_or(text);
    let Some(end) = message.find("\": ").filter(|_| message.starts_with("operator \"")) else {
        return message.to_owned();
    };
    let (operator, detail) = message.split_at(end + "\": ".len());
    let detail = detail.strip_prefix(operator).or(detail.strip_prefix("apply output: ")).unwrap_or(detail);
    format!("{operator}{detail}")
}
