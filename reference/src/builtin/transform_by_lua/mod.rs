//! `transform_by_lua`. The rules are in `operator` and `bridge`; `vm` and `sandbox.lua` confine a script.
//! `choices`, `choices.lua`, `numbers` and `rewrite` serve only the search for unspecified ground.

mod bridge;
pub mod choices;
mod numbers;
pub mod operator;
mod rewrite;
mod vm;
