//! Loom models of the reference engine. See `docs/loom.md`.
//!
//! This crate is the reference's own source, without its built-in operators, over loom's threads and locks.

#[path = "../../../reference/src"]
#[allow(dead_code, unused_imports, reason = "the models call only part of the library")]
mod reference {
    pub mod config;
    pub mod context;
    pub mod dag;
    pub mod engine;
    pub mod error;
    pub mod frame;
    pub mod input;
    pub mod json;
    pub mod lifecycle;
    pub mod limits;
    pub mod operator;
    pub mod output;
    pub mod plan;
    pub mod profile;
    pub mod registry;
    pub mod request;
    pub mod scheduler;
    pub mod schedules;
    pub mod shard;
    pub mod step;
    pub mod template;
    pub mod text;
    pub mod trace;
    pub mod value;
}

// The reference names its modules from the root of the crate.
use reference::*;

mod explore;
mod journal;
mod script;
mod sync;

mod closing;
mod failure;
mod ordering;
mod write_back;
