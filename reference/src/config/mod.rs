//! A config, parsed and checked as far as that can be done without its operators.

pub mod compile;
pub(crate) mod declarations;
pub(crate) mod document;
mod object;
pub(crate) mod operator_config;
pub(crate) mod sequence;

pub use self::document::Config;
pub use self::operator_config::OperatorConfig;
