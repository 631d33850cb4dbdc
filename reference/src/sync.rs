//! The scheduler's threads and locks come from here, so that the loom models can supply their own.

pub(crate) use std::sync::atomic::{AtomicBool, Ordering};
pub(crate) use std::sync::{RwLock, mpsc};
pub(crate) use std::thread::JoinHandle;

/// Starts a thread, unless the system has none to give.
pub(crate) fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<JoinHandle<T>> {
    std::thread::Builder::new().spawn(work)
}
