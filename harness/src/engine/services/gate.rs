//! Keeps one request in flight, by holding back the stand-in's answer to it.

use std::sync::{Mutex, MutexGuard, PoisonError};

type Reply = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Gate(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Open,
    Catching,
    Holding(Reply),
}

impl Gate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next reply waits for [`open`](Self::open). Those after it pass.
    pub fn catch_next(&self) {
        *self.state() = State::Catching;
    }

    pub fn has_caught(&self) -> bool {
        matches!(*self.state(), State::Holding(_))
    }

    pub fn open(&self) {
        let before = std::mem::take(&mut *self.state());
        if let State::Holding(reply) = before {
            reply();
        }
    }

    pub(super) fn pass(&self, reply: impl FnOnce() + Send + 'static) {
        let mut state = self.state();
        if matches!(*state, State::Catching) {
            *state = State::Holding(Box::new(reply));
        } else {
            drop(state);
            reply();
        }
    }
}

impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Gate").finish_non_exhaustive()
    }
}
