//! Every thread and lock of the engine comes from here, so that the loom models can supply their own.

pub(crate) use std::sync::atomic::{AtomicBool, Ordering};
pub(crate) use std::sync::{RwLock, mpsc};
pub(crate) use std::thread;
