//! The reference engine in this process. It is also the worked example of an adapter.

use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use pine_reference::config::Config;
use pine_reference::error::ConfigError;
use pine_reference::operators::{ProbeLog, Sandbox};
use pine_reference::{Context, Engine, Error, Execution, Phase, Profile, Registry, Request, Value, compile, json};

use super::Driver;
use crate::case::Feature;
use crate::outcome::Observation;
use crate::protocol::{self, Greeting, Job, Reply, ReplyError, ReplyPhase, RequestResult, Step};

pub struct ReferenceDriver {
    profile: Profile,
    sandbox: Sandbox,
}

impl ReferenceDriver {
    pub fn new(profile: Profile) -> Self {
        Self::in_sandbox(profile, Sandbox::default())
    }

    pub fn in_sandbox(profile: Profile, sandbox: Sandbox) -> Self {
        Self { profile, sandbox }
    }

    /// Speaks the adapter protocol until `input` ends.
    pub fn serve(&self, input: impl BufRead, mut output: impl Write) -> Result<()> {
        let mut send = |message: String| writeln!(output, "\n{message}").and_then(|()| output.flush());
        send(serde_json::to_string(&Greeting {
            pine_adapter: protocol::VERSION,
            engine: "reference".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            features: ["probe", "close", "cancel", "compile"].map(Into::into).into(),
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

    pub fn answer(&self, job: &Job) -> Reply {
        let log = ProbeLog::default();
        let mut reply = Reply { reply: job.number, ..Reply::default() };
        match self.load(job, &log) {
            Err(error) => reply.error = Some(reply_error(&error)),
            Ok((engine, context)) => {
                for step in &job.steps {
                    match step {
                        Step::Execute { requests, cancel_after_ms } => {
                            let cancel_after = cancel_after_ms.map(Duration::from_millis);
                            reply.results.extend(execute_together(&engine, &context(), requests, cancel_after));
                        }
                        Step::Close => _ = engine.close(),
                    }
                }
            }
        }
        reply.events = log.take();
        reply
    }

    /// The job's engine, and a maker of contexts that hold its resources.
    pub(crate) fn load(&self, job: &Job, log: &ProbeLog) -> Result<(Engine, impl Fn() -> Context + use<>), Error> {
        if job.compile
            && let Some(breach) = compile::check(&Config::parse(&job.config, self.profile)?).into_iter().next()
        {
            return Err(breach.into());
        }
        let mut sandbox = self.sandbox.clone();
        sandbox.allowed_hosts.extend(job.stand_in_port.map(|port| format!("127.0.0.1:{port}")));
        let mut registry = Registry::builtin_in(&sandbox);
        log.register(&mut registry);
        let engine = Engine::load(&job.config, &registry, self.profile)?;
        let resources =
            job.resources.as_deref().map(json::parse::<Value>).transpose().map_err(ConfigError::Malformed)?;
        let context = move || match resources.as_ref().and_then(Value::as_map) {
            Some(resources) => Context::new().with_resources(resources.clone()),
            None => Context::new(),
        };
        Ok((engine, context))
    }
}

fn execute_together(
    engine: &Engine,
    context: &Context,
    requests: &[String],
    cancel_after: Option<Duration>,
) -> Vec<RequestResult> {
    let execute = |request: &String| {
        request_result(Request::parse(request).map_or_else(Execution::from, |request| engine.execute(request, context)))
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

pub(crate) fn request_result(execution: Execution) -> RequestResult {
    let warnings = execution.warnings().iter().map(ToString::to_string).collect();
    let snapshots = execution.trace.into_iter().filter_map(|step| {
        Some((step.operator, Value::map([("input", step.input_snapshot?), ("output", step.output_snapshot?)])))
    });
    RequestResult {
        output: execution.result.as_ref().ok().map(ToString::to_string),
        error: execution.result.as_ref().err().map(reply_error),
        warnings,
        snapshots: snapshots.collect(),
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
        Feature::OF_ENGINES.iter().chain(Feature::OF_ADAPTERS).copied().chain([Feature::Runner]).collect()
    }

    fn reference_profile(&self) -> Option<Profile> {
        Some(self.profile)
    }

    fn run(&self, job: &Job) -> Result<Observation> {
        Ok(Observation::from_reply(job, self.answer(job)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Identity;
    use crate::report::{self, Status};
    use crate::run::Runner;
    use crate::suite::Suite;

    /// Mutation testing runs this test alone, as it needs no other target built and stops at the first failure.
    #[test]
    fn the_reference_passes_every_embedded_case() {
        let suite = Suite::embedded().unwrap();
        for &profile in Profile::ALL {
            let driver = ReferenceDriver::new(profile);
            let identity = Identity { profile, features: driver.features() };
            let runner = Runner { jobs: 8, fail_fast: true, ..Runner::new(&suite, &driver, &identity) };
            let report = runner.run(&suite.select(&[]).unwrap()).unwrap();
            assert!(report.is_as_expected(), "{}", report::text::failures(&report, &suite.spec));
            assert!(report.count(Status::Pass) > suite.cases.len());
        }
    }
}
