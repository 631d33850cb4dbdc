//! The commands for adding and changing cases, through the binary.

mod bless;
mod check;
mod export;
mod files;
mod import;
mod lua;
mod new;
mod requests;
mod schema;
mod silence;
mod support;
mod upgrading;
