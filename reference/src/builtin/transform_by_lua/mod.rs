//! `transform_by_lua`. The rules are in `operator` and `bridge`; `vm` and `sandbox.lua` confine a script.

mod bridge;
pub mod operator;
mod vm;
