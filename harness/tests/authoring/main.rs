//! The commands for adding and changing cases, through the binary.

mod bless;
mod check;
mod export;
mod import;
mod lua;
mod new;
mod schema;
mod support;
