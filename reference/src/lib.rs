//! The reference engine for Pineapple pipelines: the specification in executable form.
//!
//! [`Engine::load`] makes an engine from a config, and [`Engine::execute`] runs a [`Request`] on it.
//! [`Engine::search`] finds every outcome that the specification allows for a request, and [`Error::shortfall`] says
//! when a failure is only the reference's own. Names such as INPUT-5 are requirements of the specification.
//!
//! The source is best read in the order `data`, `config`, `operator`, `run`. Each of those folders uses only the ones
//! before it, and `base`.
//!
//! # An operator of your own
//!
//! ```
//! use pine_reference::{
//!     Context, Engine, MetadataHolder, Operator, OperatorError, OperatorInput, OperatorOutput, OperatorType, Profile,
//!     Registry, Request, Schema,
//! };
//!
//! struct Scale {
//!     factor: f64,
//!     fields: MetadataHolder,
//! }
//!
//! impl Operator for Scale {
//!     fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
//!         Some(&mut self.fields)
//!     }
//!
//!     fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Result<(), OperatorError> {
//!         for row in 0..input.item_count() {
//!             let number = input.item(row, &self.fields.item_input[0]).as_f64().ok_or("not a number")?;
//!             output.set_item(row, &self.fields.item_output[0], number * self.factor);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut registry = Registry::builtin();
//! let schema = Schema::new("transform_scale", OperatorType::Transform).required("factor").concurrent_safe();
//! registry.register(schema, |params| {
//!     let factor = params.get("factor").as_f64().ok_or("factor must be a number")?;
//!     Ok(Scale { factor, fields: MetadataHolder::default() })
//! });
//!
//! let config = r#"{
//!     "pipeline_config": {"operators": {"double": {"type_name": "transform_scale", "factor": 2,
//!         "item_defaults": {"price": 0.5}, "$metadata": {"item_input": ["price"], "item_output": ["bid"]}}}},
//!     "pipeline_group": {"main": {"pipeline": ["double"]}},
//!     "flow_contract": {"item_output": ["price", "bid"]}
//! }"#;
//! let engine = Engine::load(config, &registry, Profile::STRICT)?;
//! let request = Request::parse(r#"{"common": {}, "items": [{"price": 4}, {"price": null}, {}]}"#)?;
//! assert_eq!(
//!     engine.execute(request, &Context::new()).result?.to_string(),
//!     r#"{"common":{},"items":[{"bid":8,"price":4},{"bid":1,"price":null},{"bid":1}]}"#
//! );
//! # Ok::<(), pine_reference::Error>(())
//! ```

#![warn(missing_docs)]

mod base;
mod builtin;
#[doc(hidden)]
pub mod config;
mod data;
mod operator;
mod run;
mod sync;
#[cfg(test)]
mod tests;
mod tools;

pub use base::error::{Error, Phase};
pub use base::limits;
pub use base::operator_error::OperatorError;
pub use base::operator_type::OperatorType;
pub use base::profile::{Profile, Switch};
pub use base::shortfall::Shortfall;
pub use base::unspecified::{Ground, Unspecified};
pub use builtin::redis;
pub use builtin::sandbox::Sandbox;
pub use config::declarations::{Metadata, Params};
pub use data::request::{Request, Response};
pub use data::storage::StorageMode;
pub use data::value::{Row, Value};
pub use operator::context::Context;
pub use operator::index::Index;
pub use operator::input::OperatorInput;
pub use operator::interface::{MetadataHolder, Operator};
pub use operator::output::OperatorOutput;
pub use operator::registry::{Registry, Schema};
pub use run::engine::Engine;
pub use run::host::Host;
pub use run::trace::{Execution, Trace, Warning};
#[doc(hidden)]
pub use tools::doubts::Setup;
pub use tools::probe::ProbeLog;
pub use tools::search::engine::Outcomes;
pub use tools::search::listing::SearchEnd;
pub use tools::witness::Witness;
#[doc(hidden)]
pub use tools::witness::script_runs::ScriptRuns;

/// The causes that an [`Error`] can have.
pub mod error {
    pub use crate::base::limits::Limit;
    pub use crate::base::load_error::{CompileError, ConfigError, OperatorConfigError, RegistryError, ValidationError};
    pub use crate::base::run_error::{ExecuteError, Place, RequestError, Target};
}

/// Frames, for the fuzz target that drives them with no engine.
#[doc(hidden)]
pub mod frame {
    pub use crate::data::frame::{Frame, to_result};
    pub use crate::data::storage::{StorageMode, new_frame};
    pub use crate::data::value::Cell;
    pub use crate::operator::input_spec::InputSpec;
}

/// JSON files and text, so that the harness reads them as the reference does.
#[doc(hidden)]
pub mod json {
    pub use crate::data::json::{JsonError, parse, parse_value};
    pub use crate::tools::files::{decode, decoded, read, read_all};
}
