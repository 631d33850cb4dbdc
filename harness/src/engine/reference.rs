//! The reference engine in this process. It is also the worked example of an adapter.

use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context as _, Result};
use pine_reference::config::{Config, compile};
use pine_reference::error::ConfigError;
use pine_reference::{
    Context, Engine, Error, Execution, Phase, ProbeLog, Profile, Registry, Request, Sandbox, Setup, Value, json,
};

use super::driver::Driver;
use super::protocol::{self, Greeting, Job, Reply, ReplyError, ReplyPhase, RequestResult};
use super::services::redis;
use crate::model::{Feature, Observation, Outcome, Redis, Run, Step, TraceEntry};
use crate::support::clock::Stopwatch;
use crate::support::interrupt;

/// The reference engine.
pub struct ReferenceDriver {
    profile: Profile,
    sandbox: Sandbox,
    timeout: Option<Duration>,
}

/// Tells the reference to stop once its time is up, or after Ctrl-C.
#[derive(Clone)]
pub(crate) struct TimeLimit {
    start: Stopwatch,
    timeout: Duration,
    has_stopped: Arc<AtomicBool>,
}

impl TimeLimit {
    pub fn from_now(timeout: Option<Duration>) -> Self {
        Self { start: Stopwatch::start(), timeout: timeout.unwrap_or(Duration::MAX), has_stopped: Arc::default() }
    }

    pub fn stop(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let Self { start, timeout, has_stopped } = self.clone();
        let is_interrupted = interrupt::watch();
        move || {
            let is_up = is_interrupted() || start.elapsed() >= timeout;
            has_stopped.fetch_or(is_up, Ordering::Relaxed);
            is_up
        }
    }
}

impl ReferenceDriver {
    /// In the default sandbox.
    pub fn new(profile: Profile) -> Self {
        Self::in_sandbox(profile, Sandbox::default())
    }

    /// With other limits on Lua, or other hosts that it may contact.
    pub fn in_sandbox(profile: Profile, sandbox: Sandbox) -> Self {
        Self { profile, sandbox, timeout: None }
    }

    /// A job that takes longer than this has no answer in time, as on any other engine.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Speaks the adapter protocol until `input` ends.
    pub fn serve(&self, input: impl BufRead, mut output: impl Write) -> Result<()> {
        let mut send = |message: String| writeln!(output, "\n{message}").and_then(|()| output.flush());
        send(serde_json::to_string(&Greeting {
            pine_adapter: protocol::VERSION,
            engine: "reference".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            features: Feature::OF_ADAPTERS.iter().filter(|&&f| f != Feature::Adapter).map(Feature::to_string).collect(),
        })?)?;
        for (line, number) in input.lines().zip(1..) {
            let line = line?;
            if !line.trim().is_empty() {
                let job = serde_json::from_str(&line).with_context(|| format!("line {number} of stdin is no job"))?;
                send(serde_json::to_string(&self.answer(&job))?)?;
            }
        }
        Ok(())
    }

    /// The reply that an adapter would give.
    pub fn answer(&self, job: &Job) -> Reply {
        self.answer_within(job, &TimeLimit::from_now(self.timeout))
    }

    fn answer_within(&self, job: &Job, limit: &TimeLimit) -> Reply {
        let log = ProbeLog::default();
        let mut reply = Reply { reply: job.number, ..Reply::default() };
        match self.load(job, &log, limit) {
            Err(error) => reply.error = Some(reply_error(&error)),
            Ok((engine, context)) => {
                let mut refreshed = Value::Nil;
                for step in &job.steps {
                    match step {
                        Step::Execute { requests, cancel_after_ms } => {
                            let cancel_after = cancel_after_ms.map(Duration::from_millis);
                            let context =
                                refreshed.as_map().map_or_else(&context, |new| context().with_resources(new.clone()));
                            reply.results.extend(execute_together(
                                &engine,
                                &context,
                                requests,
                                cancel_after,
                                job.show_requests,
                            ));
                        }
                        Step::Refresh { resources } => refreshed = json::parse(resources).unwrap_or(Value::Nil),
                        Step::Close => _ = engine.close(),
                    }
                }
            }
        }
        reply.events = log.take();
        reply
    }

    /// The job's engine, and a maker of contexts that hold its resources.
    pub(crate) fn load(
        &self,
        job: &Job,
        log: &ProbeLog,
        limit: &TimeLimit,
    ) -> Result<(Engine, impl Fn() -> Context + use<>), Error> {
        if job.compile
            && let Some(breach) = compile::check(&Config::parse(&job.config, self.profile)?).into_iter().next()
        {
            return Err(breach.into());
        }
        let engine = Engine::load(&job.config, &self.registry(job, log, limit), self.profile)?;
        let resources =
            job.resources.as_deref().map(json::parse::<Value>).transpose().map_err(ConfigError::Malformed)?;
        let limit = limit.clone();
        let context = move || {
            let context = Context::new().with_stop(limit.stop());
            match resources.as_ref().and_then(Value::as_map) {
                Some(resources) => context.with_resources(resources.clone()),
                None => context,
            }
        };
        Ok((engine, context))
    }

    /// What the job's engine is made from, for questions about how that is written.
    pub(crate) fn setup(&self, job: &Job, limit: &TimeLimit) -> Setup {
        let (registry, context) =
            (self.registry(job, &ProbeLog::default(), limit), Context::new().with_stop(limit.stop()));
        Setup { config: job.config.clone(), resources: job.resources.clone(), registry, profile: self.profile, context }
    }

    fn registry(&self, job: &Job, log: &ProbeLog, limit: &TimeLimit) -> Registry {
        let mut sandbox = self.sandbox.clone().with_stop(limit.stop());
        sandbox.allowed_hosts.extend(job.stand_in_port.map(|port| format!("127.0.0.1:{port}")));
        let mut registry = Registry::builtin_in(&sandbox);
        log.register(&mut registry);
        // Static resources take the place of all others (RESOURCE-4).
        let with_connections = if job.resources.is_none() { &job.config } else { "{}" };
        redis::register(&mut registry, with_connections, job.redis.as_ref(), &sandbox);
        registry
    }
}

/// What a runner makes of a job's flags: the job that their files hold, or the line with which it refuses them.
fn job_from_flags(job: &Job) -> Result<Job, String> {
    let read = |flag: &str, what: &str, request: &str| match job.files(request).iter().rfind(|(name, _)| *name == flag)
    {
        Some((_, Some(text))) => Ok(Some((*text).to_owned())),
        Some((_, None)) => Err(format!("error reading {what}: there is no such file")), // ERROR-10
        None => Ok(None),
    };
    let has = |flag| job.files("").iter().any(|(name, _)| *name == flag);
    if !has("-config") || !has("-request") {
        return Err("Usage: -config FILE -request FILE [-static-resources FILE]".into()); // ERROR-9
    }
    let mut plain = Job { flags: None, ..job.clone() };
    plain.config = read("-config", "config", "")?.unwrap_or_default();
    for step in &mut plain.steps {
        let Step::Execute { requests, .. } = step else { continue };
        for request in requests {
            *request = read("-request", "request", request)?.unwrap_or_default();
        }
    }
    plain.resources = read("-static-resources", "static resources", "")?;
    Ok(plain)
}

fn execute_together(
    engine: &Engine,
    context: &Context,
    requests: &[String],
    cancel_after: Option<Duration>,
    show_requests: bool,
) -> Vec<RequestResult> {
    let execute = |request: &String| match Request::parse(request) {
        Err(error) => request_result(&error.into()),
        Ok(request) => {
            // The engine takes a request of its own, so a caller that keeps one gives it a clone (REQUEST-12).
            let kept = show_requests.then(|| request.clone());
            let result = request_result(&engine.execute(request, context));
            let as_value = |kept: Request| {
                Value::map([("common", kept.common.into()), ("items", kept.items.into_iter().collect())])
            };
            RequestResult { request_after: kept.map(as_value), ..result }
        }
    };
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        if let Some(wait) = cancel_after {
            scope.spawn(move || {
                let _ = ended.recv_timeout(wait);
                context.cancel();
            });
        }
        let others: Vec<_> = requests.iter().skip(1).map(|request| scope.spawn(move || execute(request))).collect();
        let others = others.into_iter().map(|thread| thread.join().expect("the reference contains panics"));
        requests.iter().take(1).map(execute).chain(others).collect()
    })
}

/// An execution as the harness would see it through an adapter.
pub(crate) fn run_of(execution: &Execution) -> Run {
    request_result(execution).into()
}

fn request_result(execution: &Execution) -> RequestResult {
    let warnings = execution.warnings().iter().map(ToString::to_string).collect();
    let snapshots = execution.trace.iter().filter_map(|step| {
        let sides = [("input", step.input_snapshot.clone()?), ("output", step.output_snapshot.clone()?)];
        Some((step.operator.clone(), Value::map(sides)))
    });
    let trace =
        execution.trace.iter().map(|step| TraceEntry { operator: step.operator.clone(), skipped: step.skipped });
    RequestResult {
        output: execution.result.as_ref().ok().map(ToString::to_string),
        error: execution.result.as_ref().err().map(reply_error),
        warnings,
        snapshots: snapshots.collect(),
        trace: Some(trace.collect()),
        ..RequestResult::default()
    }
}

fn reply_error(error: &Error) -> ReplyError {
    let phase = match error.phase() {
        Phase::Compile => ReplyPhase::Compile,
        Phase::Load => ReplyPhase::Load,
        Phase::Request => ReplyPhase::Request,
        Phase::Execute => ReplyPhase::Execute,
    };
    ReplyError { phase, text: error.wrapped() }
}

impl Driver for ReferenceDriver {
    fn name(&self) -> String {
        "reference".to_owned()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        Feature::OF_ENGINES
            .iter()
            .chain(Feature::OF_ADAPTERS)
            .copied()
            .chain([Feature::Runner, Feature::RedisServer])
            .collect()
    }

    fn reference_profile(&self) -> Option<Profile> {
        Some(self.profile)
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        if job.flags.is_some() {
            return match job_from_flags(job) {
                Ok(job) => self.run(&job),
                Err(line) => Ok(Observation::all(job, Outcome::from_refused_flags(&line))),
            };
        }
        let limit = TimeLimit::from_now(self.timeout);
        let reply = self.answer_within(job, &limit);
        if limit.has_stopped.load(Ordering::Relaxed) {
            interrupt::check()?;
            return Ok(Observation::all(job, Outcome::TimedOut));
        }
        let redis = Redis::keys_of(job.redis.as_ref().and_then(|redis| redis.contents()).unwrap_or_default());
        Ok(Observation { redis, ..Observation::from_reply(job, reply) })
    }
}
