//! `transform_by_lua`. The rules are in `operator` and `bridge`; `vm`, `rules` and `sandbox.lua` confine a script.
//!
//! The rest serves only the search for unspecified ground. `choices` says which way each choice goes. `choices.lua`,
//! `watcher` and `rewrite` meet the choices, with the help of `syntax` and `numbers`. `chance` reads how a script uses
//! random numbers.

mod bridge;
pub mod chance;
pub mod choices;
mod numbers;
pub mod operator;
pub mod rewrite;
mod rules;
pub mod syntax;
mod vm;
mod watcher;
