//! Ctrl-C. Engines run in process groups of their own, so they stop only when the harness stops them.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// The error of work that was cut short.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// From now on, Ctrl-C, SIGTERM and SIGHUP ask for an orderly stop.
pub fn listen() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed))?)
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
