//! Runs work that cannot always be interrupted, such as Lua's C code, on a thread that its caller can leave behind.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::limits::{self, Limit};
use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;

/// The time between two looks for a reason to stop.
const TICK: Duration = Duration::from_millis(10);
/// How long work has to end by itself once there is one.
const GRACE: Duration = Duration::from_millis(250);
/// Enough for a Lua pattern with the most marks, inside calls that nest as deep as Lua allows.
const STACK_BYTES: usize = 8 << 20;

static ABANDONED: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Gives what `work` gives, or else the first error of `reason_to_stop`. A panic in `work` is passed on.
pub fn run_watched<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, OperatorError> + Send + 'static,
    reason_to_stop: impl Fn() -> Option<OperatorError>,
) -> Result<T, OperatorError> {
    if let Some(reason) = reason_to_stop() {
        return Err(reason);
    }
    Limit::check(abandoned_threads(), limits::ABANDONED_THREADS, "threads that could not be stopped")?;
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // Nobody listens to a thread that was abandoned.
        let _ = sender.send(work());
    });
    let worker = worker.map_err(|cause| Shortfall::Limit(format!("no thread could be started: {cause}")))?;

    let reason = loop {
        match receiver.recv_timeout(TICK) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("only a panic ends the work without a result"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(reason) = reason_to_stop() {
            break reason;
        }
    };
    if receiver.recv_timeout(GRACE).is_err() {
        ABANDONED.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
    }
    Err(reason)
}

fn abandoned_threads() -> usize {
    let mut abandoned = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
    abandoned.retain(|thread| !thread.is_finished());
    abandoned.len()
}
