//! Takes the runners' wrappers off an error. The docs have the same two tables.

use pine_reference::Phase::{self, Execute, Load, Request};

use crate::outcome::EngineError;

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
pub(crate) fn find_error(stderr: &str) -> Option<EngineError> {
    let mut line_starts = std::iter::once(0).chain(stderr.match_indices('\n').map(|(end, _)| end + 1));
    line_starts.find_map(|start| {
        let (stage, phases) = STAGES.iter().find(|(stage, _)| stderr[start..].starts_with(stage))?;
        let line = &stderr[start..];
        let line = match line.split_once("\n\tat ") {
            Some((line, _java_stack)) if stage.starts_with("Exception") => line,
            _ => line.strip_suffix('\n').unwrap_or(line),
        };
        Some(EngineError { phases: phases.to_vec(), message: unwrap(&line[stage.len()..]), line: line.to_owned() })
    })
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
