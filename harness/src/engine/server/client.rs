//! One HTTP exchange on a connection of its own.
//!
//! A library's client will not do: this one must hang up halfway, and read the answer of a server that has stopped
//! reading, as one does when a body is too large.

use std::io::{BufRead, BufReader, Error, ErrorKind, Read, Result, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use crate::engine::process::OUTPUT_BYTES;
use crate::model::Sending;
use crate::support::clock::Stopwatch;

/// How often a wait for an answer looks at the clock.
const TICK: Duration = Duration::from_millis(50);
/// How long a body waits for `100 Continue`. It is then sent anyway, and a late 100 still counts.
const PATIENCE_FOR_100: Duration = Duration::from_secs(2);
/// A chunk's size takes two hexadecimal digits, and most bodies take several chunks.
const CHUNK_BYTES: usize = 26;

pub(super) struct Answer {
    pub status: u16,
    /// Whether `100 Continue` came first.
    pub continued: bool,
    pub body: Vec<u8>,
}

/// A request as it goes over the wire.
#[derive(Clone, Default)]
pub(super) struct Message {
    bytes: Vec<u8>,
    /// Where the head ends, if the body is to wait for `100 Continue`.
    pause_at: Option<usize>,
}

impl Message {
    pub fn get(path: &str) -> Self {
        Self::new("", &Sending { method: Some("GET".to_owned()), path: Some(path.to_owned()), ..Sending::default() })
    }

    pub fn new(body: &str, sending: &Sending) -> Self {
        let body = sending.text.as_deref().unwrap_or(body);
        let mut body = (" ".repeat(sending.pad_to.unwrap_or(0).saturating_sub(body.len())) + body).into_bytes();
        let (method, path) =
            (sending.method.as_deref().unwrap_or("POST"), sending.path.as_deref().unwrap_or("/execute"));
        let mut head = format!("{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n");
        head += "Content-Type: application/json\r\n";
        if sending.expect_continue {
            head += "Expect: 100-continue\r\n";
        }
        if sending.chunked {
            head += "Transfer-Encoding: chunked\r\n\r\n";
            let framed = |chunk: &[u8]| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
            body = body.chunks(CHUNK_BYTES).chain([&[][..]]).flat_map(framed).collect();
        } else {
            head += &format!("Content-Length: {}\r\n\r\n", body.len());
        }
        Self { pause_at: sending.expect_continue.then_some(head.len()), bytes: [head.as_bytes(), &body].concat() }
    }

    /// Without its last byte.
    pub fn cut_short(&self) -> Self {
        Self { bytes: self.bytes[..self.bytes.len() - 1].to_vec(), pause_at: None }
    }
}

/// A request that has been sent. Dropping it hangs up.
pub(super) struct Exchange(TcpStream);

impl Exchange {
    pub fn start(address: SocketAddr, message: &Message, timeout: Duration) -> Result<Self> {
        let mut stream = TcpStream::connect_timeout(&address, timeout)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(timeout))?;
        let (first, rest) = message.bytes.split_at(message.pause_at.unwrap_or(message.bytes.len()));
        // The answer, or the lack of one, will tell why it stopped reading.
        if stream.write_all(first).is_ok() && !rest.is_empty() {
            let start = Stopwatch::start();
            let is_silent = || stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            while start.elapsed() < PATIENCE_FOR_100 && is_silent() {}
            let _ = stream.write_all(rest);
        }
        Ok(Self(stream))
    }

    /// An error's kind is `TimedOut` if the answer is late, `FileTooLarge` if it is endless, and `InvalidData` if it is
    /// not HTTP. Any other means that the connection was dropped.
    pub fn answer(self, timeout: Duration) -> Result<Answer> {
        let mut reader = BufReader::new(Bounded { stream: self.0, start: Stopwatch::start(), timeout, bytes: 0 });
        let mut head = read_head(&mut reader)?;
        let continued = head.get(b"HTTP/1.1".len()..).is_some_and(|status| status.starts_with(b" 100"));
        if continued {
            head = read_head(&mut reader)?;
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
        Ok(Answer { status: response.code.unwrap_or_default(), continued, body })
    }
}

fn read_head(reader: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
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
