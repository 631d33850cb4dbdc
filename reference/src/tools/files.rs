//! Reading text as people save it: UTF-8, or UTF-16 with a byte order mark.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::limits;

/// Reads a text file.
pub fn read(path: &Path) -> Result<String, String> {
    File::open(path).and_then(decoded).map_err(|error| error.to_string()).and_then(read_all)
}

/// The text that a file with these bytes holds.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    decoded(Cursor::new(bytes)).map_err(|error| error.to_string()).and_then(read_all)
}

/// A stream as UTF-8 without a mark. Bytes that are not UTF-8 pass through, so that the reader can name their line.
pub fn decoded(mut source: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    if let Some(format) = unread_format(&start) {
        return Err(io::Error::other(format));
    }
    let is_utf16 = matches!(start[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    let source = Cursor::new(start).chain(source);
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    Ok(if is_utf16 { Box::new(Unbroken { text, last: [0; 3] }) } else { Box::new(text) })
}

/// All the text of a [`decoded`] stream, up to the limit on a file.
pub fn read_all(text: impl Read) -> Result<String, String> {
    let mut bytes = Vec::new();
    text.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(format!("the file is over the limit of {} MiB", limits::FILE_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        format!("the text is not UTF-8 at line {line}; save the file as UTF-8")
    })
}

/// Why a file that starts with these bytes cannot be read. JSON starts with ASCII, so zeros give away a wide encoding.
fn unread_format(start: &[u8]) -> Option<&'static str> {
    match start {
        [0, 0, 0, 0] => Some("the file starts with zero bytes, and is not text"),
        [0xFF, 0xFE, 0, 0] | [_, 0, 0, 0] | [0, 0, _, _] => Some("the text is UTF-32; save the file as UTF-8"),
        [_, 0, ..] | [0, _, ..] => Some("the text is UTF-16 without a byte order mark; save the file as UTF-8"),
        [0x1F, 0x8B, ..] => Some("the file is compressed with gzip; unpack it first"),
        [0x28, 0xB5, 0x2F, 0xFD] | b"\xFD7zX" | [b'B', b'Z', b'h', _] | b"PK\x03\x04" => {
            Some("the file is compressed with zstd, xz, bzip2 or zip; unpack it first")
        }
        _ => None,
    }
}

/// Fails at U+FFFD, which the decoder silently puts in place of broken UTF-16.
struct Unbroken<R> {
    text: R,
    last: [u8; 3],
}

impl<R: Read> Read for Unbroken<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        for &byte in &buffer[..length] {
            self.last = [self.last[1], self.last[2], byte];
            if self.last == "\u{fffd}".as_bytes() {
                return Err(io::Error::other("the text is broken UTF-16, or has U+FFFD; save the file as UTF-8"));
            }
        }
        Ok(length)
    }
}
