//! What a request carries beside its data.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::base::budget::Budget;
use crate::data::value::{Row, Value};
use crate::sync::{AtomicBool, Ordering};

type Log = dyn Fn(&str) + Send + Sync;

/// Cancellation, resources and the log. A clone is the same context, so another thread can cancel it.
#[derive(Clone)]
pub struct Context {
    /// Its own flag last, after those of the contexts that it was made from.
    cancelled: Vec<Arc<AtomicBool>>,
    pub(crate) resources: Option<Arc<Row>>,
    log: Option<Arc<Log>>,
    pub(crate) stop: Stop,
    pub(crate) budget: Budget,
    /// Whatever the suite's tools need to have at hand. A plain request has none.
    extensions: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Context {
    /// A context with no resources of its own and no log, which nothing stops.
    pub fn new() -> Self {
        let cancelled = vec![Arc::new(AtomicBool::new(false))];
        Self {
            cancelled,
            resources: None,
            log: None,
            stop: Stop::default(),
            budget: Budget::new(),
            extensions: Vec::new(),
        }
    }

    /// Static resources, in place of the config's `resource_config` (RESOURCE-1, RESOURCE-4).
    #[must_use]
    pub fn with_resources(self, resources: Row) -> Self {
        Self { resources: Some(Arc::new(resources)), ..self }
    }

    /// Where `observe_log` and Lua's `print` write. Without this, nowhere.
    #[must_use]
    pub fn with_log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Some(Arc::new(log)), ..self }
    }

    /// Work stops within moments once `stop` gives true. The request then fails with an error whose
    /// [`shortfall`](crate::Error::shortfall) is `OutOfTime`. This is apart from [`cancel`](Self::cancel), which is
    /// part of the specification.
    #[must_use]
    pub fn with_stop(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Stop::new(stop), ..self }
    }

    /// Whether the function given to [`with_stop`](Self::with_stop) gives true.
    pub fn is_stopped(&self) -> bool {
        self.stop.0.as_ref().is_some_and(|stop| (stop.0)())
    }

    /// Cancels every request that runs in this context (FAIL-12).
    pub fn cancel(&self) {
        if let Some(flag) = self.cancelled.last() {
            flag.store(true, Ordering::Release);
        }
    }

    /// Whether the caller has cancelled the request, or another of its operators has failed.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.iter().any(|flag| flag.load(Ordering::Acquire))
    }

    /// The resource of this name.
    pub fn resource(&self, name: &str) -> Option<&Value> {
        self.resources.as_ref()?.get(name)
    }

    /// Writes a line to the log, if there is one.
    pub fn log(&self, line: &str) {
        if let Some(log) = &self.log {
            log(line);
        }
    }

    pub(crate) fn with_extension(mut self, extension: Arc<dyn Any + Send + Sync>) -> Self {
        self.extensions.push(extension);
        self
    }

    /// The latest extension that is a `T`.
    pub(crate) fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions.iter().rev().find_map(|extension| extension.downcast_ref())
    }

    /// A context that is cancelled with this one, and can also be cancelled alone.
    pub(crate) fn child(&self) -> Self {
        let mut child = self.clone();
        child.cancelled.push(Arc::new(AtomicBool::new(false)));
        child
    }
}

/// The caller's way to end work that takes too long. By default it never does.
#[derive(Clone, Default)]
pub(crate) struct Stop(Option<Arc<AssertUnwindSafe<Box<StopFunction>>>>);

type StopFunction = dyn Fn() -> bool + Send + Sync;

impl Stop {
    pub fn new(stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(AssertUnwindSafe(Box::new(stop)))))
    }
}

impl std::fmt::Debug for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Stop").finish_non_exhaustive()
    }
}
