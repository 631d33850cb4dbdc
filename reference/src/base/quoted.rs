//! Names in messages.

use std::fmt::{self, Write};

/// A name in double quotes, as Go's `%q` gives it (ERROR-3, ERROR-4).
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            let code = u32::from(character);
            match character {
                '"' => f.write_str("\\\"")?,
                '\\' => f.write_str("\\\\")?,
                '\x07' => f.write_str("\\a")?,
                '\x08' => f.write_str("\\b")?,
                '\t' => f.write_str("\\t")?,
                '\n' => f.write_str("\\n")?,
                '\x0b' => f.write_str("\\v")?,
                '\x0c' => f.write_str("\\f")?,
                '\r' => f.write_str("\\r")?,
                _ if is_printable(character) => f.write_char(character)?,
                _ if code < 0x80 => write!(f, "\\x{code:02x}")?,
                _ if code < 0x1_0000 => write!(f, "\\u{code:04x}")?,
                _ => write!(f, "\\U{code:08x}")?,
            }
        }
        f.write_char('"')
    }
}

/// Whether it is a letter, mark, number, punctuation or symbol, or the ASCII space.
fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Rust has that table only inside `escape_debug`, which also escapes a mark that starts a string. Hence the space.
    let text = format!(" {character}");
    text.escape_debug().to_string() == text
}
