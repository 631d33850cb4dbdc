//! One HTTP exchange on a connection of its own.
//!
//! A library's client will not do: this one must hang up halfway, and read the answer of a server that has stopped
//! reading, as one does when a body is too large.

use std::io::{BufRead, BufReader, Error, ErrorKind, Read, Result, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use crate::engine::process::OUTPUT_BYTES;
use crate::support::clock::Stopwatch;

/// How often a wait for an answer looks at the clock.
const TICK: Duration = Duration::from_millis(50);

pub(super) struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
}

/// A request as it goes over the wire.
pub(super) fn message(method: &str, path: &str, body: &str) -> Vec<u8> {
    let head = "Host: 127.0.0.1\r\nConnection: close\r\nContent-Type: application/json";
    format!("{method} {path} HTTP/1.1\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// A request that has been sent. Dropping it hangs up.
pub(super) struct Exchange(TcpStream);

impl Exchange {
    pub fn start(address: SocketAddr, message: &[u8], timeout: Duration) -> Result<Self> {
        let mut stream = TcpStream::connect_timeout(&address, timeout)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(timeout))?;
        // The answer, or the lack of one, will tell why it stopped reading.
        let _ = stream.write_all(message);
        Ok(Self(stream))
    }

    /// An error's kind is `TimedOut` if the answer is late, `FileTooLarge` if it is endless, and `InvalidData` if it is
    /// not HTTP. Any other means that the connection was dropped.
    pub fn answer(self, timeout: Duration) -> Result<Answer> {
        let mut reader = BufReader::new(Bounded { stream: self.0, start: Stopwatch::start(), timeout, bytes: 0 });
        let mut head = Vec::new();
        while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
            if reader.read_until(b'\n', &mut head)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head).map_err(|cause| Error::new(ErrorKind::InvalidData, cause))?;
        let header = |name: &str| {
            let found = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
            str::from_utf8(found.value).ok()
        };

        let mut body = Vec::new();
        if header("transfer-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("chunked")) {
            chunked_transfer::Decoder::new(reader).read_to_end(&mut body)?;
        } else if let Some(length) = header("content-length").and_then(|length| length.parse().ok()) {
            if (reader.take(length).read_to_end(&mut body)? as u64) < length {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        } else {
            reader.read_to_end(&mut body)?;
        }
        Ok(Answer { status: response.code.unwrap_or_default(), body })
    }
}

/// Bounds the whole answer in time and size, however it trickles in.
struct Bounded {
    stream: TcpStream,
    start: Stopwatch,
    timeout: Duration,
    bytes: usize,
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let read = loop {
            match self.stream.read(buffer) {
                _ if self.start.elapsed() > self.timeout => return Err(ErrorKind::TimedOut.into()),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                read => break read?,
            }
        };
        self.bytes += read;
        if self.bytes > OUTPUT_BYTES { Err(ErrorKind::FileTooLarge.into()) } else { Ok(read) }
    }
}
