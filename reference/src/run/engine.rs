//! A loaded pipeline.

use crate::base::error::Error;
use crate::base::profile::Profile;
use crate::config::Config;
use crate::data::frame::Frame;
use crate::data::request::Request;
use crate::operator::context::Context;
use crate::operator::interface::contain_as_error;
use crate::operator::registry::Registry;
use crate::run::in_order;
use crate::run::plan::Plan;
use crate::run::scheduler::{self, NO_PANIC};
use crate::run::trace::Execution;
use crate::sync::RwLock;

/// Runs any number of requests, at the same time or not, each on a new frame. Dropping it does not close it.
pub struct Engine {
    plan: Plan,
    /// Each request holds this for reading, so Close waits for all that are in flight.
    closed: RwLock<bool>,
}

impl Engine {
    pub fn load(config: &str, registry: &Registry, profile: Profile) -> Result<Self, Error> {
        let plan = Plan::new(Config::parse(config, profile)?, registry, profile)?;
        Ok(Self { plan, closed: RwLock::new(false) })
    }

    /// Runs independent operators, and shards, in parallel. No operator is still running when this returns.
    pub fn execute(&self, request: Request, context: &Context) -> Execution {
        self.with_frame(request, context, scheduler::run).unwrap_or_else(Execution::from)
    }

    /// As [`execute`](Self::execute), but on this thread and in pipeline order, so always with the same result.
    pub fn execute_in_order(&self, request: Request, context: &Context) -> Execution {
        self.with_frame(request, context, in_order::run).unwrap_or_else(Execution::from)
    }

    /// Waits for the requests in flight, then closes each operator, in pipeline order and whether or not others fail.
    /// Closing again does nothing.
    pub fn close(&self) -> Result<(), Vec<Error>> {
        let mut closed = self.closed.write().expect(NO_PANIC);
        if std::mem::replace(&mut *closed, true) {
            return Ok(());
        }
        let failures = self.plan.steps.iter().filter_map(|step| {
            let cause = contain_as_error(|| step.operator.close()).err()?;
            Some(Error::Close { operator: step.config.name.clone(), cause })
        });
        let failures: Vec<_> = failures.collect();
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }

    /// Gives the request back if the engine is closed.
    pub(crate) fn execute_if_open(&self, request: Request, context: &Context) -> Result<Execution, Request> {
        let closed = self.closed.read().expect(NO_PANIC);
        if *closed {
            Err(request)
        } else {
            Ok(self.run(request, context, scheduler::run).unwrap_or_else(Execution::from))
        }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Gives `schedule` the request's frame and context, and holds Close back meanwhile (LOCK-7).
    pub(crate) fn with_frame<T>(
        &self,
        request: Request,
        context: &Context,
        schedule: impl FnOnce(&Plan, Box<dyn Frame>, &Context) -> T,
    ) -> Result<T, Error> {
        let _in_flight = self.closed.read().expect(NO_PANIC);
        self.run(request, context, schedule)
    }

    fn run<T>(
        &self,
        request: Request,
        context: &Context,
        schedule: impl FnOnce(&Plan, Box<dyn Frame>, &Context) -> T,
    ) -> Result<T, Error> {
        Ok(schedule(&self.plan, self.plan.new_frame(request)?, &context.for_request(&self.plan.resources)))
    }
}
