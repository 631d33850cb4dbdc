//! Reading text files.

use std::io::Read;
use std::path::Path;

use crate::base::limits;

/// Reads a text file as people save them: UTF-8, UTF-16 or UTF-32, with or without a byte order mark.
pub fn read(path: &Path) -> Result<String, String> {
    let too_large = || format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20);
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limits::FILE_BYTES) {
        return Err(too_large());
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    let length = file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if length as u64 > limits::FILE_BYTES { Err(too_large()) } else { decode(bytes) }
}

/// JSON starts with an ASCII character, so the zero bytes give away the encoding where there is no mark.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes),
        [0, 0, _, _, ..] => utf32(&bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, _, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            format!("the text is not UTF-8 at line {line}; save the file as UTF-8")
        }),
    }?;
    Ok(if text.starts_with('\u{feff}') { text.trim_start_matches('\u{feff}').to_owned() } else { text })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(units.iter().copied().map(unit)).collect();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| "the text is broken UTF-16; save the file as UTF-8".into())
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text: Option<String> = units.iter().copied().map(unit).map(char::from_u32).collect();
    text.filter(|_| rest.is_empty()).ok_or_else(|| "the text is broken UTF-32; save the file as UTF-8".into())
}
