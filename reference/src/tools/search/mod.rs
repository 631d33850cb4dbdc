//! The search for every outcome that a legal schedule gives (DAG-8, DAG-11, PARALLEL-12).
//!
//! A *move* is one operator reading its input, or one operator writing back. A *schedule* is an order of moves that the
//! DAG allows. `exhaustive` tries them all. `reduced` finds the same outcomes, but tries both orders of two moves only
//! if `races` says that the order can matter.

mod digest;
pub mod engine;
mod exhaustive;
mod footprint;
pub mod listing;
pub mod memo;
pub mod order;
mod races;
mod redis;
mod reduced;
mod runs;
mod state;
