//! Hot reload and shutdown.

use std::sync::Arc;

use crate::base::error::Error;
use crate::base::panics::NO_PANIC;
use crate::base::run_error::RequestError;
use crate::data::request::Request;
use crate::operator::context::Context;
use crate::run::engine::Engine;
use crate::run::trace::Execution;
use crate::sync::RwLock;

/// Serves requests from the current engine, and closes each engine once it is retired (LOCK-6, LOCK-7).
pub struct Host {
    /// `None` after shutdown.
    current: RwLock<Option<Arc<Engine>>>,
}

impl Host {
    /// A host that serves from this engine.
    pub fn new(engine: Engine) -> Self {
        Self { current: RwLock::new(Some(Arc::new(engine))) }
    }

    /// Runs a request on the current engine. A reload never refuses one; a shutdown does.
    pub fn execute(&self, mut request: Request, context: &Context) -> Execution {
        let mut engine = self.current();
        while let Some(tried) = engine {
            match tried.execute_if_open(request, context) {
                Ok(execution) => return execution,
                Err(unserved) => request = unserved,
            }
            // It was retired a moment ago, so its successor is in place, unless it was closed before it came here.
            engine = self.current().filter(|successor| !Arc::ptr_eq(successor, &tried));
        }
        Error::from(RequestError::ShutDown).into()
    }

    fn current(&self) -> Option<Arc<Engine>> {
        self.current.read().expect(NO_PANIC).clone()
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
