//! A loaded pipeline.

use crate::base::error::Error;
use crate::base::panics::{NO_PANIC, contain_as_error};
use crate::base::profile::Profile;
use crate::config::document::Config;
use crate::data::request::Request;
use crate::data::request_frame::RequestFrame;
use crate::operator::context::Context;
use crate::operator::registry::Registry;
use crate::run::plan::Plan;
use crate::run::trace::Execution;
use crate::run::{in_order, scheduler};
use crate::sync::RwLock;

/// Runs any number of requests, at the same time or not, each on a new frame. Dropping it does not close it.
pub struct Engine {
    pub(crate) plan: Plan,
    /// Each request holds this for reading, so Close waits for all that are in flight (LOCK-7).
    closed: RwLock<bool>,
}

impl Engine {
    /// Parses and checks a config, and makes its operators from the types in `registry`.
    pub fn load(config: &str, registry: &Registry, profile: Profile) -> Result<Self, Error> {
        let plan = Plan::new(Config::parse(config, profile)?, registry, profile)?;
        Ok(Self { plan, closed: RwLock::new(false) })
    }

    /// Runs independent operators, and shards, in parallel. No operator is still running when this returns (LOCK-5).
    pub fn execute(&self, request: Request, context: &Context) -> Execution {
        self.with_frame(request, context, scheduler::run).unwrap_or_else(Execution::from)
    }

    /// As [`execute`](Self::execute), but one operator at a time and in pipeline order, so always with the same result.
    pub fn execute_in_order(&self, request: Request, context: &Context) -> Execution {
        self.with_frame(request, context, in_order::run).unwrap_or_else(Execution::from)
    }

    /// Waits for the requests in flight, then closes each operator, whether or not others fail (LIFE-10). Closing again
    /// does nothing (LIFE-11).
    pub fn close(&self) -> Result<(), Vec<Error>> {
        let mut closed = self.closed.write().expect(NO_PANIC);
        if *closed {
            return Ok(());
        }
        *closed = true;
        let mut failures = Vec::new();
        for step in &self.plan.steps {
            if let Err(cause) = contain_as_error(|| step.operator.close()) {
                failures.push(Error::Close { operator: step.config.name.clone(), cause });
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }

    /// As [`execute`](Self::execute), but it gives the request back if the engine is closed.
    pub(crate) fn execute_if_open(&self, request: Request, context: &Context) -> Result<Execution, Request> {
        let closed = self.closed.read().expect(NO_PANIC);
        if *closed {
            return Err(request);
        }
        Ok(self.run(request, context, scheduler::run).unwrap_or_else(Execution::from))
    }

    /// Gives `schedule` the request's own frame and context. A closed engine still does so (LIFE-13).
    pub(crate) fn with_frame<T>(
        &self,
        request: Request,
        context: &Context,
        schedule: impl FnOnce(&Plan, RequestFrame, &Context) -> T,
    ) -> Result<T, Error> {
        let _in_flight = self.closed.read().expect(NO_PANIC);
        self.run(request, context, schedule)
    }

    fn run<T>(
        &self,
        request: Request,
        context: &Context,
        schedule: impl FnOnce(&Plan, RequestFrame, &Context) -> T,
    ) -> Result<T, Error> {
        let context = self.plan.new_context(context)?;
        let frame = self.plan.new_frame(request, &context)?;
        Ok(schedule(&self.plan, frame, &context))
    }
}
