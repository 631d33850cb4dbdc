//! From a case to a job for a driver.

use anyhow::Result;
use pine_reference::frame::StorageMode;
use serde_json::value::RawValue;

use super::Case;
use crate::downstream::StandIn;
use crate::driver::Driver;
use crate::layout::Node;
use crate::outcome::Observation;
use crate::protocol::{Job, Step};

impl Case {
    /// Runs the case in one storage mode.
    pub fn run(&self, driver: &dyn Driver, storage: StorageMode) -> Result<Observation> {
        self.run_with(storage, |job| driver.run(&job))
    }

    /// As [`run`](Self::run), where `run` decides how the job reaches an engine.
    pub fn run_with(&self, storage: StorageMode, run: impl FnOnce(Job) -> Result<Observation>) -> Result<Observation> {
        let mut job = self.job(storage);
        let Some(downstream) = &self.downstream else { return run(job) };
        let stand_in = StandIn::start(downstream)?;
        job.config = with_port(&job.config, stand_in.port)?;
        job.stand_in_port = Some(stand_in.port);
        let observation = run(job)?;
        Ok(stand_in.finish(observation))
    }

    fn job(&self, storage: StorageMode) -> Job {
        let session = self.session.clone().unwrap_or_default();
        let text = |json: &RawValue| json.get().to_owned();
        let before =
            session.before.iter().map(|request| Step::Execute { requests: vec![text(request)], cancel_after_ms: None });
        let requests = std::iter::once(&self.data).chain(&session.beside).map(|request| text(request)).collect();
        let judged = Step::Execute { requests, cancel_after_ms: session.cancel_after_ms };
        let times = |step, times: u32| std::iter::repeat_n(step, times as usize);
        let steps = before
            .chain(times(Step::Close, session.closed_first.into()))
            .chain(times(judged, session.repeat.unwrap_or(1)))
            .chain(times(Step::Close, session.closes.unwrap_or(1)));
        let config = match self.fixed_storage {
            Some(_) => text(&self.config),
            None => with_storage(self.config.get(), storage),
        };
        let mut job = Job::new(config, steps.collect());
        (job.resources, job.compile) = (self.resources.as_deref().map(text), session.compile);
        job
    }

    /// Which of its job's requests are runs of `data`.
    pub(crate) fn judged_requests(&self) -> impl Iterator<Item = usize> {
        let session = self.session.as_ref();
        let (before, beside) = session.map_or((0, 0), |session| (session.before.len(), session.beside.len()));
        let repeat = session.and_then(|session| session.repeat).unwrap_or(1) as usize;
        (0..repeat).map(move |round| before + round * (1 + beside))
    }
}

/// Adds `storage_mode` to the text of a config that has none, and leaves the rest as it was written.
pub(crate) fn with_storage(config: &str, storage: StorageMode) -> String {
    let rest = &config[1..];
    let comma = if rest.trim_start().starts_with('}') { "" } else { "," };
    format!("{{\"storage_mode\": \"{}\"{comma}{rest}", storage.name())
}

fn with_port(config: &str, port: u16) -> Result<String> {
    let (mut config, port) = (Node::of_valid(config)?, port.to_string());
    if let Some(Node::Object(operators)) = config.entry("pipeline_config").and_then(|part| part.entry("operators")) {
        let ports = operators.iter_mut().filter_map(|(_, operator)| operator.entry("port"));
        ports.filter(|node| matches!(node, Node::Scalar("0"))).for_each(|node| *node = Node::Scalar(&port));
    }
    Ok(config.inline())
}
