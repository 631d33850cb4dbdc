//! Keeps one request in flight, by holding back the stand-in's answer to it.

use tokio::sync::watch;

#[derive(Clone, Debug, Default)]
pub(crate) struct Gate(watch::Sender<State>);

#[derive(Debug, Default, PartialEq)]
enum State {
    #[default]
    Open,
    Catching,
    Holding,
}

impl Gate {
    /// The next answer waits for [`open`](Self::open). Those after it pass.
    pub fn catch_next(&self) {
        self.0.send_replace(State::Catching);
    }

    pub fn has_caught(&self) -> bool {
        *self.0.borrow() == State::Holding
    }

    pub fn open(&self) {
        self.0.send_replace(State::Open);
    }

    /// The stand-in has one thread, so two answers never pass at once.
    pub(super) async fn pass(&self) {
        if *self.0.borrow() == State::Catching {
            self.0.send_replace(State::Holding);
            let _ = self.0.subscribe().wait_for(|state| *state != State::Holding).await;
        }
    }
}
