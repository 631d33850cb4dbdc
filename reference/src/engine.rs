//! A loaded pipeline.

use crate::config::Config;
use crate::context::Context;
use crate::error::Error;
use crate::frame::Frame;
use crate::operator::contain_as_error;
use crate::plan::Plan;
use crate::profile::Profile;
use crate::registry::Registry;
use crate::request::Request;
use crate::scheduler::{self, NO_PANIC};
use crate::schedules::{self, Outcomes};
use crate::sync::RwLock;
use crate::trace::Execution;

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
        let _in_flight = self.closed.read().expect(NO_PANIC);
        self.run(request, context, scheduler::run).unwrap_or_else(Execution::from)
    }

    /// As [`execute`](Self::execute), but on this thread and in pipeline order, so always with the same result.
    pub fn execute_in_order(&self, request: Request, context: &Context) -> Execution {
        let _in_flight = self.closed.read().expect(NO_PANIC);
        self.run(request, context, schedules::in_order).unwrap_or_else(Execution::from)
    }

    /// Every outcome that some legal schedule gives, as far as a search of `max_states` states finds.
    /// [`SCHEDULE_STATES`](crate::limits::SCHEDULE_STATES) is enough for nine operators that could all run at once.
    pub fn allowed_outcomes(&self, request: Request, context: &Context, max_states: usize) -> Outcomes {
        let _in_flight = self.closed.read().expect(NO_PANIC);
        self.run(request, context, |plan, frame, context| schedules::all(plan, frame, context, max_states))
            .unwrap_or_else(|error| Outcomes { allowed: vec![error.into()], complete: true })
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

    fn run<T>(
        &self,
        request: Request,
        context: &Context,
        schedule: impl FnOnce(&Plan, Box<dyn Frame>, &Context) -> T,
    ) -> Result<T, Error> {
        Ok(schedule(&self.plan, self.plan.new_frame(request)?, &context.for_request(&self.plan.resources)))
    }
}
