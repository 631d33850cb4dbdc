//! From a scenario to a job for a driver, with the services that it needs running meanwhile.

use std::sync::Arc;

use anyhow::Result;
use pine_reference::frame::StorageMode;
use pine_reference::redis::MemoryRedis;

use super::driver::Driver;
use super::protocol::Job;
use super::services::{StandIn, redis};
use crate::model::{Observation, Scenario, Trial};
use crate::support::clock::Stopwatch;
use crate::support::layout::Node;

/// Runs a scenario in one storage mode.
pub fn play(scenario: &Scenario, storage: StorageMode, driver: &dyn Driver) -> Result<Observation> {
    play_as(0, scenario, storage, |job| driver.run(&job))
}

/// As [`play`], in a process that has run nothing else.
pub(crate) fn play_alone(scenario: &Scenario, storage: StorageMode, driver: &dyn Driver) -> Result<Observation> {
    play_as(0, scenario, storage, |job| driver.run_alone(&job))
}

/// As [`play`], where the job has a number, and `run` decides how it reaches an engine.
pub(crate) fn play_as(
    number: u64,
    scenario: &Scenario,
    storage: StorageMode,
    mut run: impl FnMut(Job) -> Result<Observation>,
) -> Result<Observation> {
    let trial = Arc::new(Trial { number, scenario: scenario.clone(), storage });
    loop {
        let (start, (mut job, stand_in)) = (Stopwatch::start(), prepare(scenario, storage)?);
        (job.number, job.trial) = (number, Some(trial.clone()));
        let observation = run(job)?;
        let Some(stand_in) = stand_in else { return Ok(observation) };
        // Ctrl-Z stops the stand-in with the harness, and the engine's own time-out for the call runs on.
        if !start.was_stopped() {
            return Ok(stand_in.finish(observation));
        }
    }
}

/// The job, and the server that must live for as long as it runs.
pub(crate) fn prepare(scenario: &Scenario, storage: StorageMode) -> Result<(Job, Option<StandIn>)> {
    let mut job = job(scenario, storage);
    let Some(downstream) = &scenario.downstream else { return Ok((job, None)) };
    let stand_in = StandIn::start(downstream)?;
    (job.stand_in_port, job.gate) = (Some(stand_in.port), Some(stand_in.gate.clone()));
    job.config = config_for_services(&job.config, &job);
    Ok((job, Some(stand_in)))
}

/// The job before it has a server.
pub(crate) fn job(scenario: &Scenario, storage: StorageMode) -> Job {
    let mut job = Job::new(scenario.config_in(storage), scenario.steps());
    job.resources = scenario.resources.as_deref().map(str::to_owned);
    job.compile = scenario.session.compile;
    job.flags = scenario.flags.clone();
    job.show_requests = scenario.show_requests;
    let mut configs = scenario.session.steps.iter().filter_map(|step| step.new_config()).chain([&*scenario.config]);
    if scenario.redis.is_some() || configs.any(redis::is_used_by) {
        let start = scenario.redis.clone().unwrap_or_default();
        job.redis =
            Some(if start.unreachable { MemoryRedis::unreachable() } else { MemoryRedis::new(start.contents()) });
    }
    job
}

/// A config with the addresses of the job's services. One that is not JSON stays as it is.
pub(super) fn config_for_services(config: &str, job: &Job) -> String {
    let Ok(mut root) = Node::parse(config) else { return config.to_owned() };
    let port = job.stand_in_port.map(|port| port.to_string());
    let address = job.redis_port.map(|port| format!("\"127.0.0.1:{port}\""));
    let operators = root.entry("pipeline_config").and_then(|part| part.entry("operators"));
    if let (Some(port), Some(Node::Object(operators))) = (&port, operators) {
        let ports = operators.iter_mut().filter_map(|(_, operator)| operator.entry("port"));
        ports.filter(|node| matches!(node, Node::Scalar("0"))).for_each(|node| *node = Node::Scalar(port));
    }
    address.iter().for_each(|address| redis::redirect(&mut root, address));
    root.inline()
}
