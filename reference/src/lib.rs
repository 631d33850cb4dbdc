//! The reference engine for Pineapple pipelines: the specification in executable form.
//!
//! A request goes through these modules, in the order that is best to read them: `value`, `frame`, `input`, `output`,
//! `config`, `dag`, `step`, `scheduler`, `engine`, `lifecycle`.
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

mod base;
mod compat;
pub mod config;
mod data;
mod operator;
pub mod operators;
mod run;
mod sync;
mod tools;

pub use base::error::{Error, OperatorError, Phase};
pub use base::profile::Profile;
pub use base::shortfall::Shortfall;
pub use base::{error, limits};
pub use compat::*;
pub use data::request::{Request, Response};
pub use data::value::{Cell, Row, Value};
pub use operator::context::Context;
pub use operator::input::{InputSpec, OperatorInput};
pub use operator::interface::{Metadata, MetadataHolder, Operator, OperatorType, Params};
pub use operator::output::{Index, OperatorOutput};
pub use operator::registry::{Registry, Schema};
pub use operators::Sandbox;
pub use run::engine::Engine;
pub use run::host::Host;
pub use run::trace::{Execution, Trace, Warning};
pub use tools::probe::ProbeLog;
pub use tools::search::SearchEnd;
pub use tools::search::engine::Outcomes;
