//! Runs work that cannot always be interrupted, such as Lua's C code, on a thread that its caller can leave behind.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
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

/// Starting a thread takes longer than most scripts run, so those that are done wait here for more work.
static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
static ABANDONED: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// The thread ends once `tasks` is dropped.
struct Worker {
    tasks: Sender<Box<dyn FnOnce() + Send>>,
    thread: JoinHandle<()>,
}

/// Gives what `work` gives, or else the first error of `reason_to_stop`. A panic in `work` is passed on.
pub fn run_watched<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, OperatorError> + Send + 'static,
    reason_to_stop: impl Fn() -> Option<OperatorError>,
) -> Result<T, OperatorError> {
    if let Some(reason) = reason_to_stop() {
        return Err(reason);
    }
    Limit::check(abandoned_threads(), limits::ABANDONED_THREADS, "threads that could not be stopped")?;
    let idle = lock(&IDLE).pop();
    let (worker, (sender, receiver)) = (idle.map_or_else(Worker::start, Ok)?, mpsc::channel());
    // Nobody listens to a thread that was abandoned.
    let task = move || _ = sender.send(catch_unwind(AssertUnwindSafe(work)));
    worker.tasks.send(Box::new(task)).expect("a worker lives as long as its queue");

    let reason = loop {
        if let Ok(result) = receiver.recv_timeout(TICK) {
            lock(&IDLE).push(worker);
            return result.unwrap_or_else(|panic| resume_unwind(panic));
        }
        if let Some(reason) = reason_to_stop() {
            break reason;
        }
    };
    if receiver.recv_timeout(GRACE).is_err() {
        lock(&ABANDONED).push(worker.thread);
    }
    Err(reason)
}

impl Worker {
    fn start() -> Result<Self, Shortfall> {
        let (tasks, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            for task in queue {
                task();
            }
        });
        let thread = thread.map_err(|cause| Shortfall::Limit(format!("no thread could be started: {cause}")))?;
        Ok(Self { tasks, thread })
    }
}

fn abandoned_threads() -> usize {
    let mut abandoned = lock(&ABANDONED);
    abandoned.retain(|thread| !thread.is_finished());
    abandoned.len()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
