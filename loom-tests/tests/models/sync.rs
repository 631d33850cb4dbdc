//! Takes the place of `reference/src/sync.rs`.

pub(crate) use loom::sync::atomic::{AtomicBool, Ordering};
pub(crate) use loom::sync::{RwLock, mpsc};

pub(crate) use loom::thread::JoinHandle;

pub(crate) fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<JoinHandle<T>> {
    Ok(thread::spawn(work))
}

pub(crate) mod thread {
    pub(crate) use loom::thread::JoinHandle;

    /// Loom counts this in words. Its default of 4,096 is too small for a debug build of the engine.
    const STACK_SIZE: usize = 1 << 16;

    pub(crate) fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
        loom::thread::Builder::new().stack_size(STACK_SIZE).spawn(work).unwrap()
    }
}
