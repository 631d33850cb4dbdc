//! The order in which things happened in one schedule.

use std::sync::{Arc, Mutex};

use loom::sync::atomic::{AtomicUsize, Ordering};

/// A clone is the same journal. It is made inside a model, and can be read after every thread of it has ended.
#[derive(Clone)]
pub struct Journal {
    events: Arc<Mutex<Vec<String>>>,
    /// Loom tries both orders of two events only if they touch one object of its own.
    clock: Arc<AtomicUsize>,
}

impl Journal {
    pub fn new() -> Self {
        Self { events: Arc::default(), clock: Arc::new(AtomicUsize::new(0)) }
    }

    pub fn record(&self, event: impl Into<String>) {
        // Relaxed, so that the journal lends the engine no ordering that it lacks.
        self.clock.fetch_add(1, Ordering::Relaxed);
        self.events.lock().unwrap().push(event.into());
    }

    pub fn events(&self) -> Vec<String> {
        self.events.lock().unwrap().clone()
    }
}
