//! Says what is wrong with text that is not JSON. The specification leaves these words open.

use crate::base::limits;

/// The cause, the line and the column.
pub fn explain(text: &str, error: &serde_json::Error) -> String {
    if text.trim().is_empty() {
        return "the file is empty".to_owned();
    }
    let parsers_words = error.to_string();
    let place = format!("at line {} column {}", error.line(), error.column());
    if parsers_words.starts_with("recursion limit") {
        return format!("lists and objects nest more than {} deep {place}", limits::JSON_DEPTH);
    }
    if parsers_words.contains("hex escape") {
        return format!("a string has a lone surrogate, which is half of a character, {place}");
    }
    if !error.is_syntax() || parsers_words.starts_with("invalid escape") {
        return parsers_words;
    }
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or("");
    if ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) {
        return format!("there is a merge conflict {place}");
    }
    let fault = line.floor_char_boundary(error.column().saturating_sub(1));
    match common_mistake(&line[fault..]) {
        Some(mistake) => format!("{mistake} {place}"),
        None => parsers_words,
    }
}

/// Whether the parser stopped at a byte order mark, a number too large for a float64, or a lone surrogate.
pub fn some_engines_accept(text: &str, error: &serde_json::Error) -> bool {
    let causes = ["number out of range", "lone leading surrogate", "unexpected end of hex escape"];
    text.starts_with('\u{feff}') || causes.iter().any(|cause| error.to_string().starts_with(cause))
}

fn common_mistake(from_fault: &str) -> Option<&'static str> {
    if from_fault.starts_with(['/', '#']) {
        Some("JSON has no comments")
    } else if from_fault.starts_with(['\'', '‘', '’', '“', '”']) {
        Some("JSON strings need straight double quotes")
    } else if from_fault.starts_with("```") {
        Some("JSON has no Markdown fences")
    } else if from_fault.starts_with("NaN") || from_fault.starts_with("Inf") {
        Some("JSON has no NaN or Infinity")
    } else if from_fault.starts_with('\u{a0}') {
        Some("JSON has no non-breaking spaces")
    } else {
        None
    }
}
