//! Loom models of the reference engine. See `docs/reference.md`.
//!
//! This crate is the reference's own source, without most of its built-in operators, over loom's threads and locks.

#[path = "../../../reference/src"]
#[allow(dead_code, unused_imports, reason = "the models call only part of the library")]
mod reference {
    pub mod base;
    // The search of schedules knows which operators use Redis.
    pub mod builtin {
        pub mod redis;
        pub mod support;
    }
    pub mod config;
    pub mod data;
    pub mod operator;
    pub mod run;
    pub mod tools {
        pub mod search;
    }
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
