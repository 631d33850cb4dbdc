//! A stand-in for the server that `transform_by_remote_pineapple` calls.

use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, Uri, header};
use pine_reference::Value;
use tokio::runtime::Builder;
use tokio::sync::oneshot;

use super::gate::Gate;
use super::port::Port;
use crate::engine::process::OUTPUT_BYTES;
use crate::model::{Downstream, Observation};
use crate::support::exact::read_exactly;

/// Requests beyond this many are answered but not kept.
const KEPT_REQUESTS: usize = 10_000;

/// It stops when it is dropped.
pub(crate) struct StandIn {
    pub port: Port,
    pub gate: Gate,
    received: mpsc::Receiver<Value>,
    _running: oneshot::Sender<()>,
}

impl StandIn {
    pub fn start(answer: &Downstream) -> Result<Self> {
        let ((keeper, received), (running, stopped)) = (mpsc::sync_channel(KEPT_REQUESTS), oneshot::channel());
        let stand_in = Self { port: Port::reserve()?, gate: Gate::default(), received, _running: running };
        if answer.refuses == Some(true) {
            return Ok(stand_in);
        }
        let routes = routes(answer, stand_in.gate.clone(), keeper)?;
        let listener = TcpListener::bind(stand_in.port.address).context("cannot start a stand-in server")?;
        listener.set_nonblocking(true)?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await });
        std::thread::spawn(move || runtime.block_on(stopped));
        Ok(stand_in)
    }

    /// Adds what was received, and takes this run's port out of error messages, so that they are the same every run.
    pub fn finish(self, mut observation: Observation) -> Observation {
        observation.sent = self.received.try_iter().collect();
        observation.hide_port(self.port.address.port());
        observation
    }
}

/// Gives every request the same answer, and sends each to `keeper`.
fn routes(answer: &Downstream, gate: Gate, keeper: mpsc::SyncSender<Value>) -> Result<Router> {
    let mut body = answer.text.clone().or(answer.body.as_ref().map(|body| body.get().to_owned())).unwrap_or_default();
    body += &" ".repeat(answer.pad_to.unwrap_or(0).saturating_sub(body.len()));
    // A long-lived engine would otherwise keep a connection open for each job.
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CONNECTION, "close")];
    let response = (StatusCode::from_u16(answer.status.unwrap_or(200))?, headers, Bytes::from(body));
    let delay = answer.delay_ms.map(Duration::from_millis);
    let respond = move |method: Method, path: Uri, body: Bytes| async move {
        let text = String::from_utf8_lossy(&body);
        let body = read_exactly(&text).unwrap_or_else(|_| text.as_ref().into());
        let request = [("method", method.as_str().into()), ("path", path.to_string().into()), ("body", body)];
        let _ = keeper.try_send(Value::map(request));
        if let Some(delay) = delay {
            tokio::time::sleep(delay).await;
        }
        gate.pass().await;
        response
    };
    Ok(Router::new().fallback(respond).layer(DefaultBodyLimit::max(OUTPUT_BYTES)))
}
