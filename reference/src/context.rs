//! What a request carries beside its data.

use std::sync::Arc;

use crate::sync::{AtomicBool, Ordering};
use crate::value::{Row, Value};

type Log = dyn Fn(&str) + Send + Sync;

/// Cancellation, resources and the log. A clone is the same context, so another thread can cancel it.
#[derive(Clone)]
pub struct Context {
    /// Its own flag last, after those of the contexts that it was made from.
    cancelled: Vec<Arc<AtomicBool>>,
    resources: Option<Arc<Row>>,
    log: Option<Arc<Log>>,
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Context {
    pub fn new() -> Self {
        Self { cancelled: vec![Arc::new(AtomicBool::new(false))], resources: None, log: None }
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
