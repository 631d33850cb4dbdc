//! The reference behind Pineapple's HTTP interface. It is also the worked example of a server.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use pine_reference::{Context, Engine, Execution, Host, Phase, Profile, Registry, Request, Sandbox, Trace, Value};

use crate::engine::services::redis;
use crate::model::Redis;
use crate::support::interrupt;

/// The longest body that a server must take. It refuses a longer one (HTTP-5).
pub(crate) const BODY_BYTES: usize = 10 << 20;
/// How often it looks at its config file, and for a signal.
const TICK: Duration = Duration::from_millis(100);
/// How long a shutdown waits for clients that neither finish nor hang up.
const DRAIN_TIME: Duration = Duration::from_secs(30);

/// A loaded config file, ready to be served.
pub(crate) struct Deployed {
    source: Source,
    loaded_version: Option<Version>,
    host: Host,
    reloads: AtomicU64,
    refused_reloads: AtomicU64,
}

/// Where an engine comes from.
pub(crate) struct Source {
    pub config: PathBuf,
    pub profile: Profile,
    pub sandbox: Sandbox,
}

/// When a file was written, and its length.
type Version = (SystemTime, u64);

fn version(path: &Path) -> Option<Version> {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

impl Source {
    fn load(&self) -> Result<Engine, String> {
        let config = crate::support::files::read(&self.config).map_err(|cause| format!("{cause:#}"))?;
        let parsed: Value = pine_reference::json::parse(&config).unwrap_or_default();
        let lacks_address = |params: &Value| params.get("addr").as_str().is_none_or(str::is_empty);
        if let Some((name, _)) = Redis::connections(&parsed).find(|(_, params)| lacks_address(params)) {
            return Err(format!("resource {name:?}: redis_connection: addr is required"));
        }
        let mut registry = Registry::builtin_in(&self.sandbox);
        redis::register(&mut registry, &config, None, &self.sandbox);
        Engine::load(&config, &registry, self.profile).map_err(|error| error.wrapped())
    }
}

impl Deployed {
    /// The error is the engine's, in its wrapper.
    pub fn load(source: Source) -> Result<Self, String> {
        let (loaded_version, host) = (version(&source.config), Host::new(source.load()?));
        Ok(Self { source, loaded_version, host, reloads: 0.into(), refused_reloads: 0.into() })
    }

    /// Serves until SIGTERM or Ctrl-C, and then until the requests in flight have ended (RELOAD-6).
    pub fn serve(self, listener: TcpListener, log: fn(String)) -> Result<()> {
        let deployed = Arc::new(self);
        let routes = Router::new()
            .route("/execute", post(execute))
            .route("/health", get(async || answer(StatusCode::OK, Value::map([("status", "ok".into())]))))
            .route("/stats", get(stats))
            .fallback(async || refusal(StatusCode::NOT_FOUND, "not found"))
            .method_not_allowed_fallback(async || refusal(StatusCode::METHOD_NOT_ALLOWED, "method not allowed"))
            .layer(DefaultBodyLimit::max(BODY_BYTES))
            .with_state(deployed.clone());
        let watched = deployed.clone();
        std::thread::spawn(move || watched.watch(log));

        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(answer_clients(listener, routes))?;
        // This cancels the requests that are left.
        drop(runtime);
        deployed.host.shutdown().err().into_iter().flatten().for_each(|error| log(error.to_string()));
        Ok(())
    }

    fn watch(&self, log: fn(String)) {
        let mut known = self.loaded_version;
        while !interrupt::requested() {
            std::thread::sleep(TICK);
            let Some(now) = version(&self.source.config).filter(|&now| Some(now) != known) else { continue };
            known = Some(now);
            match self.source.load() {
                Ok(engine) => {
                    self.host.reload(engine).err().into_iter().flatten().for_each(|error| log(error.to_string()));
                    self.reloads.fetch_add(1, Ordering::Relaxed);
                    log(format!("config reloaded from {}", self.source.config.display()));
                }
                Err(cause) => {
                    self.refused_reloads.fetch_add(1, Ordering::Relaxed);
                    log(format!("config reload failed: {cause}")); // RELOAD-4
                }
            }
        }
    }

    fn execute(&self, body: &[u8], context: &Context) -> Response {
        let Ok(text) = str::from_utf8(body) else { return refusal(StatusCode::BAD_REQUEST, "the body is not UTF-8") };
        let (timer, times) = mpsc::channel();
        let context = &context.clone().with_timer(move |operator, time| _ = timer.send((operator.to_owned(), time)));
        let (wants_trace, execution) = match Request::parse(text) {
            Err(error) => (false, Execution::from(error)),
            Ok(request) => {
                (request.common.get("_return_trace") == Some(&Value::Bool(true)), self.host.execute(request, context))
            }
        };
        let warnings: Vec<Value> = execution.warnings().iter().map(|warning| warning.to_string().into()).collect();
        let (status, frame, error) = match execution.result {
            Ok(result) => (StatusCode::OK, Some(result), None),
            Err(error) if error.phase() == Phase::Request => (StatusCode::BAD_REQUEST, None, Some(error)),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, execution.result_so_far, Some(error)), // HTTP-2
        };
        let frame = frame.map(Value::from).unwrap_or_default();
        let mut body = vec![("common", frame.get("common").clone()), ("items", frame.get("items").clone())];
        body.extend((!warnings.is_empty()).then(|| ("warnings", warnings.into())));
        let times = BTreeMap::from_iter(times.try_iter());
        let turns = execution.trace.into_iter().map(|trace| turn(trace, &times));
        body.extend(wants_trace.then(|| ("trace", turns.collect())));
        body.extend(error.map(|error| ("error", error.wrapped().into())));
        answer(status, Value::map(body))
    }
}

/// `axum::serve` would not answer a client that closes its side of the connection once it has sent its request.
async fn answer_clients(listener: TcpListener, routes: Router) -> Result<()> {
    let (mut listener, clients) = (tokio::net::TcpListener::from_std(listener)?, GracefulShutdown::new());
    while !interrupt::requested() {
        if let Ok((stream, _)) = tokio::time::timeout(TICK, Listener::accept(&mut listener)).await {
            let (stream, service) = (TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
            tokio::spawn(clients.watch(http1::Builder::new().half_close(true).serve_connection(stream, service)));
        }
    }
    drop(listener);
    let _ = tokio::time::timeout(DRAIN_TIME, clients.shutdown()).await;
    Ok(())
}

/// When its connection fails or the server stops, a handler is dropped, and this with it.
struct CancelOnDrop(Context);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

async fn execute(State(deployed): State<Arc<Deployed>>, body: Result<Bytes, BytesRejection>) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return refusal(rejection.status(), "request body too large");
        }
        Err(rejection) => return refusal(StatusCode::BAD_REQUEST, &rejection.body_text()),
    };
    let guard = CancelOnDrop(Context::new());
    let context = guard.0.clone();
    let executed = tokio::task::spawn_blocking(move || deployed.execute(&body, &context)).await;
    executed.unwrap_or_else(|cause| refusal(StatusCode::INTERNAL_SERVER_ERROR, &cause.to_string()))
}

async fn stats(State(deployed): State<Arc<Deployed>>) -> Response {
    let counts = [("reload_count", &deployed.reloads), ("reload_error_count", &deployed.refused_reloads)];
    let counts = counts.map(|(name, count)| (name, Value::Int(count.load(Ordering::Relaxed) as i64)));
    answer(StatusCode::OK, Value::map([("server", Value::map(counts))]))
}

/// HTTP-9.
fn turn(trace: Trace, times: &BTreeMap<String, Duration>) -> Value {
    let millis = times.get(&trace.operator).map_or(0.0, |time| time.as_micros() as f64 / 1000.0);
    let mut entry = vec![("name", trace.operator.into()), ("duration_ms", Value::Float(millis))];
    entry.extend(trace.skipped.then_some(("skipped", true.into())));
    entry.extend(trace.input_snapshot.map(|snapshot| ("input_snapshot", snapshot)));
    entry.extend(trace.output_snapshot.map(|snapshot| ("output_snapshot", snapshot)));
    Value::map(entry)
}

fn refusal(status: StatusCode, words: &str) -> Response {
    answer(status, Value::map([("error", words.into())]))
}

fn answer(status: StatusCode, body: Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], format!("{body}\n")).into_response()
}
