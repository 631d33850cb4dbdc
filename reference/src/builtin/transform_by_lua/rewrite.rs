//! Lets `choices.lua` see the operators `^` and `#`, for which Lua has no hook, by rewriting a script.

/// A chunk that takes the two stand-ins of `choices.lua` and gives the script as a function, with its lines unmoved.
///
/// `a ^ b` becomes `a ^ POWER ^ b`, and `#t` becomes `-LENGTH ^ t`. Both group as the original does, so the operands
/// need not be found, and they reach the stand-ins' `__pow`. The script must be one that compiles.
pub fn rewrite(script: &str) -> String {
    // A script's own `__pow` would be handed the stand-in.
    let can_rewrite = !script.contains("__pow");
    let mut chunk = "local _PINE_POWER, _PINE_LENGTH = ... return function(...) ".to_owned();
    let mut rest = script;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(first_piece(rest));
        chunk += match piece {
            "^" if can_rewrite => "^ _PINE_POWER ^",
            "#" if can_rewrite => " -_PINE_LENGTH ^",
            _ => piece,
        };
        rest = after;
    }
    chunk + "\nend"
}

/// The length of the comment, string or single character that the text starts with.
fn first_piece(text: &str) -> usize {
    if let Some(comment) = text.strip_prefix("--") {
        return 2 + long_bracket(comment).or_else(|| comment.find(['\n', '\r'])).unwrap_or(comment.len());
    }
    if !text.starts_with(['"', '\'']) {
        return long_bracket(text).unwrap_or(text.ceil_char_boundary(1));
    }
    let (bytes, mut position) = (text.as_bytes(), 1);
    while position < bytes.len() && bytes[position] != bytes[0] {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    text.len().min(position + 1)
}

/// The length of a leading `[[...]]` or `[=[...]=]`.
fn long_bracket(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let level = inside.len() - inside.trim_start_matches('=').len();
    if !inside[level..].starts_with('[') {
        return None;
    }
    let close = format!("]{}]", "=".repeat(level));
    Some(text.find(&close)? + close.len())
}
