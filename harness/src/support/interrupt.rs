//! Ctrl-C. Engines run in process groups of their own, so they stop only when the harness stops them.

use std::cell::Cell;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

thread_local! {
    static IS_SHIELDED: Cell<bool> = const { Cell::new(false) };
}

/// The error of work that was cut short.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

/// From now on, Ctrl-C, SIGTERM and SIGHUP ask for an orderly stop. Under `nohup`, SIGHUP stays ignored.
pub fn listen() -> anyhow::Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        if signal != SIGHUP || !is_hang_up_ignored() {
            signal_hook::flag::register(signal, REQUESTED.clone())?;
        }
    }
    Ok(())
}

/// A child inherits that, and so outlives the signal. No other way to tell is both portable and free of `unsafe`.
fn is_hang_up_ignored() -> bool {
    Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output().is_ok_and(|child| child.status.success())
}

/// Fails once a stop has been asked for.
pub(crate) fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed) && !IS_SHIELDED.get()
}

/// Does a short piece of work on this thread to its end, even after Ctrl-C.
pub(crate) fn shielded<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_SHIELDED.replace(true);
    let done = work();
    IS_SHIELDED.set(before);
    done
}

/// As [`requested`], for other threads to ask on this one's behalf.
pub(crate) fn watch() -> impl Fn() -> bool + Send + Sync + 'static {
    let is_shielded = IS_SHIELDED.get();
    move || !is_shielded && REQUESTED.load(Ordering::Relaxed)
}
