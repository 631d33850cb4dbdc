//! A stand-in for the server that `transform_by_remote_pineapple` calls.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow};
use pine_reference::Value;
use tiny_http::{Server, StatusCode};

use super::Gate;
use crate::engine::process::OUTPUT_BYTES;
use crate::model::{Downstream, Observation};
use crate::support::exact::read_exactly;

/// Requests beyond this many are answered but not kept.
const KEPT_REQUESTS: usize = 10_000;

/// It stops when it is dropped.
pub(crate) struct StandIn {
    pub port: u16,
    pub gate: Arc<Gate>,
    server: Arc<Server>,
    received: Option<JoinHandle<Vec<Value>>>,
    /// Dropping this cuts a delay short.
    running: Option<mpsc::Sender<()>>,
    /// Holds the port of a stand-in that refuses connections.
    _holder: Option<TcpStream>,
}

impl StandIn {
    pub fn start(answer: &Downstream) -> Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!("cannot start a stand-in server: {error}"))?;
        let mut port = server.server_addr().to_ip().map_or(0, |address| address.port());
        let mut holder = None;
        if answer.refuses == Some(true) {
            // Nothing listens on the port of a connection's near end, and no other program can take it meanwhile.
            let connection = TcpStream::connect(("127.0.0.1", port))?;
            port = connection.local_addr()?.port();
            holder = Some(connection);
        }
        let server = Arc::new(server);
        let mut body =
            answer.text.clone().or(answer.body.as_ref().map(|body| body.get().to_owned())).unwrap_or_default();
        body += &" ".repeat(answer.pad_to.unwrap_or(0).saturating_sub(body.len()));
        let (delay, (running, stopped)) = (answer.delay_ms.map(Duration::from_millis), mpsc::channel());
        let (response, listener) = (response(answer.status.unwrap_or(200), &body), server.clone());
        let (response, gate): (Arc<str>, Arc<Gate>) = (response.into(), Arc::default());
        let replies = gate.clone();

        let received = std::thread::spawn(move || {
            let mut received = Vec::new();
            for mut request in listener.incoming_requests() {
                let mut text = String::new();
                // Java offers an upgrade to HTTP/2, and then the reader is the bare socket, which never ends.
                let length = request.body_length().unwrap_or(OUTPUT_BYTES).min(OUTPUT_BYTES);
                // A client that hangs up shows in its own outcome.
                let _ = request.as_reader().take(length as u64).read_to_string(&mut text);
                if received.len() < KEPT_REQUESTS {
                    let body = read_exactly(&text).unwrap_or_else(|_| text.into());
                    let (method, path) = (request.method().as_str().into(), request.url().into());
                    received.push(Value::map([("method", method), ("path", path), ("body", body)]));
                }
                if let Some(delay) = delay {
                    let _ = stopped.recv_timeout(delay);
                }
                let (mut client, response) = (request.into_writer(), response.clone());
                replies.pass(move || _ = client.write_all(response.as_bytes()).and_then(|()| client.flush()));
            }
            received
        });
        Ok(Self { port, gate, server, received: Some(received), running: Some(running), _holder: holder })
    }

    /// Adds what was received, and takes this run's port out of error messages, so that they are the same every run.
    pub fn finish(mut self, mut observation: Observation) -> Observation {
        self.running = None;
        self.server.unblock();
        observation.sent = self.received.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        observation.hide_port(self.port);
        observation
    }
}

/// It asks the client to hang up, which the server's own responses cannot do. A long-lived engine would otherwise keep
/// a connection open for each job, until the harness has no file descriptors left.
fn response(status: u16, body: &str) -> String {
    let (reason, length) = (StatusCode(status).default_reason_phrase(), body.len());
    format!(
        "HTTP/1.1 {status} {reason}\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\
         Connection: close\r\n\r\n{body}"
    )
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
