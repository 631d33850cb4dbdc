//! What a request carries beside its data.

use std::sync::Arc;

use crate::data::value::{Row, Value};
use crate::sync::{AtomicBool, Ordering};

type Log = dyn Fn(&str) + Send + Sync;

/// The caller's way to end work that takes too long. By default it never does.
#[derive(Clone, Default)]
pub(crate) struct Stop(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Stop {
    pub fn new(stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(stop)))
    }

    pub fn is_due(&self) -> bool {
        self.0.as_ref().is_some_and(|stop| stop())
    }
}

impl std::fmt::Debug for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Stop").finish_non_exhaustive()
    }
}

/// Cancellation, resources and the log. A clone is the same context, so another thread can cancel it.
#[derive(Clone)]
pub struct Context {
    /// Its own flag last, after those of the contexts that it was made from.
    cancelled: Vec<Arc<AtomicBool>>,
    resources: Option<Arc<Row>>,
    log: Option<Arc<Log>>,
    stop: Stop,
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Context {
    pub fn new() -> Self {
        Self { cancelled: vec![Arc::new(AtomicBool::new(false))], resources: None, log: None, stop: Stop::default() }
    }

    /// Static resources, in place of the config's `resource_config`.
    #[must_use]
    pub fn with_resources(self, resources: Row) -> Self {
        Self { resources: Some(Arc::new(resources)), ..self }
    }

    /// Where `observe_log` and Lua's `print` write. Without this, nowhere.
    #[must_use]
    pub fn with_log(mut self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.log = Some(Arc::new(log));
        self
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
        self.stop.is_due()
    }

    pub fn cancel(&self) {
        if let Some(flag) = self.cancelled.last() {
            flag.store(true, Ordering::Release);
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.iter().any(|flag| flag.load(Ordering::Acquire))
    }

    pub fn resource(&self, name: &str) -> Option<&Value> {
        self.resources.as_ref()?.get(name)
    }

    pub fn log(&self, line: &str) {
        if let Some(log) = &self.log {
            log(line);
        }
    }

    /// The context of one request: cancelled with this one, but also by itself when an operator fails.
    pub(crate) fn for_request(&self, config_resources: &Arc<Row>) -> Self {
        let mut context = self.clone();
        context.cancelled.push(Arc::new(AtomicBool::new(false)));
        context.resources.get_or_insert_with(|| config_resources.clone());
        context
    }
}
