//! What the harness runs beside an engine, for its operators to call.

mod gate;
mod port;
pub(crate) mod redis;
mod stand_in;

pub(crate) use gate::Gate;
pub(crate) use port::Port;
pub(crate) use stand_in::StandIn;
