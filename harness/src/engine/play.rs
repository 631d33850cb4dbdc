//! The one way to an engine: from a scenario to a job for a driver, with the services that it needs running meanwhile.

use std::sync::Arc;

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::driver::Driver;
use super::guard;
use super::protocol::Job;
use super::services::redis::RedisServer;
use super::services::{Port, StandIn, redis};
use crate::model::{Observation, Redis, Scenario, Trial};
use crate::support::clock::Stopwatch;

/// Runs a scenario in one storage mode. The error is [`Refused`](super::Refused) if the engine would reach a service
/// that has not been [allowed](super::Allowance).
pub fn play(scenario: &Scenario, storage: StorageMode, driver: &dyn Driver) -> Result<Observation> {
    play_trial(&Arc::new(Trial::new(scenario.clone(), storage)), driver, false)
}

/// As [`play`], in a process that has run nothing else.
pub(crate) fn play_alone(scenario: &Scenario, storage: StorageMode, driver: &dyn Driver) -> Result<Observation> {
    play_trial(&Arc::new(Trial::new(scenario.clone(), storage)), driver, true)
}

/// As [`play`] or [`play_alone`]. The driver remembers the trial, in case its process dies.
pub(crate) fn play_trial(trial: &Arc<Trial>, driver: &dyn Driver, is_alone: bool) -> Result<Observation> {
    let Trial { number, scenario, storage, .. } = &**trial;
    // The reference in this process contacts nothing that its sandbox does not list.
    if driver.reference_profile().is_none() {
        guard::check(scenario)?;
    }
    let attempt = || {
        let ((job, stand_in), start) = (prepare(scenario, *storage)?, Stopwatch::start());
        let job = Job { number: *number, trial: Some(trial.clone()), ..job };
        let mut observation = if is_alone { driver.run_alone(&job) } else { driver.run(&job) }?;
        observation.circumstances.time = start.elapsed();
        Ok(match stand_in {
            Some(stand_in) => stand_in.finish(observation),
            None => observation,
        })
    };
    let start = Stopwatch::start();
    let observation = attempt()?;
    // Ctrl-Z stops the stand-in with the harness, while the engine's own time-out for the call runs on.
    if scenario.downstream.is_some() && start.was_stopped() { attempt() } else { Ok(observation) }
}

/// The job, and the server that must live for as long as it runs.
pub(crate) fn prepare(scenario: &Scenario, storage: StorageMode) -> Result<(Job, Option<StandIn>)> {
    let mut job = job(scenario, storage);
    let Some(downstream) = &scenario.downstream else { return Ok((job, None)) };
    let stand_in = StandIn::start(downstream)?;
    (job.stand_in_port, job.gate) = (Some(stand_in.port.address.port()), Some(stand_in.gate.clone()));
    job.config = guard::redirect(&job.config, job.stand_in_port, None);
    Ok((job, Some(stand_in)))
}

/// The job before it has a server. Its Redis connections lead nowhere.
pub(crate) fn job(scenario: &Scenario, storage: StorageMode) -> Job {
    let mut job = Job::new(scenario.config_in(storage), scenario.steps());
    job.resources = scenario.resources.as_deref().map(str::to_owned);
    job.compile = scenario.session.compile;
    job.flags = scenario.flags.clone();
    job.show_requests = scenario.show_requests;
    job.audit = scenario.audit;
    if scenario.redis.is_some() || scenario.configs().any(redis::is_used_by) {
        job.config = guard::redirect(&job.config, None, None);
        job.redis = Some(scenario.redis.clone().unwrap_or_default().in_memory());
    }
    job
}

/// Runs a job with its connections pointed at a new Redis, and adds what that holds afterwards.
pub(super) fn with_real_redis(job: &Job, run: impl FnOnce(&Job) -> Result<Observation>) -> Result<Observation> {
    let Some(memory) = &job.redis else { return run(job) };
    let (port, mut job) = (Port::reserve()?, job.clone());
    job.redis_port = Some(port.address.port());
    if let Some(contents) = memory.contents() {
        job.redis_server = Some(Arc::new(RedisServer::start(port.address, &contents, memory.is_full())?));
    }
    job.config = guard::redirect(&job.config, None, job.redis_port);
    let mut observation = run(&job)?;
    observation.hide_port(port.address.port());
    if let Some(server) = &job.redis_server {
        observation.redis = Redis::keys_of(server.contents()?);
    }
    Ok(observation)
}
