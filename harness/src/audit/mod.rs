//! The source and the judge of `audit`: a team's own operators, held to the laws of an operator.
//!
//! Each law compares runs of one engine with each other, so it needs no model of the operator. A trial is one law, of
//! one operator, on one engine.

mod answer;
mod checks;
mod data;
mod evidence;
mod faults;
mod inputs;
mod judge;
mod law;
mod operator;
mod runs;
mod table;

pub(crate) use self::judge::{Audit, Team};
pub(crate) use self::law::Law;
pub(crate) use self::table::table;
