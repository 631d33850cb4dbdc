//! What the harness runs beside an engine, for its operators to call.

mod stand_in;

pub(crate) use stand_in::StandIn;
