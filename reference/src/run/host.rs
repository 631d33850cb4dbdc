//! Hot reload and shutdown.

use std::sync::Arc;

use crate::base::error::{Error, RequestError};
use crate::data::request::Request;
use crate::operator::context::Context;
use crate::run::engine::Engine;
use crate::run::scheduler::NO_PANIC;
use crate::run::trace::Execution;
use crate::sync::RwLock;

/// Serves requests from the current engine, and closes each engine once it is retired.
pub struct Host {
    /// `None` after shutdown.
    current: RwLock<Option<Arc<Engine>>>,
}

impl Host {
    pub fn new(engine: Engine) -> Self {
        Self { current: RwLock::new(Some(Arc::new(engine))) }
    }

    pub fn execute(&self, mut request: Request, context: &Context) -> Execution {
        let mut tried: Option<Arc<Engine>> = None;
        loop {
            let current = self.current.read().expect(NO_PANIC).clone();
            // Meeting the same closed engine again means that it was closed before it was handed over.
            let Some(engine) = current.filter(|engine| !tried.is_some_and(|tried| Arc::ptr_eq(&tried, engine))) else {
                return Error::from(RequestError::ShutDown).into();
            };
            match engine.execute_if_open(request, context) {
                Ok(execution) => return execution,
                // It was retired a moment ago, so its successor is already in place.
                Err(unserved) => (request, tried) = (unserved, Some(engine)),
            }
        }
    }

    /// New requests go to `engine` at once. The old engine is closed when its own have ended.
    /// After shutdown, it is `engine` that is closed.
    pub fn reload(&self, engine: Engine) -> Result<(), Vec<Error>> {
        let mut engine = Arc::new(engine);
        if let Some(current) = self.current.write().expect(NO_PANIC).as_mut() {
            std::mem::swap(current, &mut engine);
        }
        engine.close()
    }

    /// Refuses new requests, waits for the others and closes the engine. Doing it again does nothing.
    pub fn shutdown(&self) -> Result<(), Vec<Error>> {
        let retired = self.current.write().expect(NO_PANIC).take();
        retired.map_or(Ok(()), |engine| engine.close())
    }
}
