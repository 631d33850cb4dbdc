//! Loading: from a config to operators that are ready to run.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::load_error::{ConfigError, OperatorConfigError, ValidationError};
use crate::base::operator_type::OperatorType;
use crate::base::panics::contain_as_error;
use crate::base::profile::Profile;
use crate::base::run_error::RequestError;
use crate::base::shortfall::Shortfall;
use crate::config::declarations::Metadata;
use crate::config::document::Config;
use crate::config::operator_config::OperatorConfig;
use crate::data::frame::to_result;
use crate::data::request::{Request, Response};
use crate::data::request_frame::RequestFrame;
use crate::data::storage::StorageMode;
use crate::data::value::Row;
use crate::operator::context::Context;
use crate::operator::input_spec::InputSpec;
use crate::operator::interface::Operator;
use crate::operator::registry::{Registry, Schema};
use crate::run::dag::Dag;
use crate::run::step::Step;
use crate::run::template::{Counts, Templates};

/// All that requests share. It never changes after load.
pub(crate) struct Plan {
    pub steps: Vec<Arc<Step>>,
    pub dag: Dag,
    pub contract: Metadata,
    /// Those of `resource_config`. An error here matters only to a request that brings none of its own.
    resources: Result<Arc<Row>, ConfigError>,
    storage_mode: StorageMode,
}

impl Plan {
    pub fn new(config: Config, registry: &Registry, profile: Profile) -> Result<Self, Error> {
        check_sources(&config.operators)?;
        let resources = static_resources(&config);
        // In pipeline order, up to the first that fails (LIFE-5).
        let mut steps = Vec::new();
        let mut counts = Counts::default();
        for operator in config.operators {
            steps.push(Arc::new(load_step(operator, registry, profile, &mut counts)?));
        }
        let dag = Dag::new(steps.iter().map(|step| &step.config));
        Ok(Self { steps, dag, contract: config.contract, resources, storage_mode: config.storage_mode })
    }

    /// The context of one request. It can be cancelled without the caller's, and has a budget of its own.
    pub fn new_context(&self, callers: &Context) -> Result<Context, Error> {
        let mut context = callers.child();
        context.budget = Budget::new();
        if context.resources.is_none() {
            context.resources = Some(self.resources.clone()?); // RESOURCE-4
        }
        Ok(context)
    }

    /// Each request gets a new frame (STORAGE-9).
    pub fn new_frame(&self, request: Request, context: &Context) -> Result<RequestFrame, RequestError> {
        self.check_contract(&request)?;
        Ok(RequestFrame::new(self.storage_mode, request, &context.budget)?)
    }

    /// The flow contract's inputs must be present, and nil will do (REQUEST-7 to REQUEST-11).
    fn check_contract(&self, request: &Request) -> Result<(), RequestError> {
        for field in &self.contract.common_input {
            if !request.common.contains_key(field) {
                return Err(RequestError::MissingCommon(field.clone()));
            }
        }
        for (index, item) in request.items.iter().enumerate() {
            for field in &self.contract.item_input {
                if !item.contains_key(field) {
                    return Err(RequestError::MissingItem { index, field: field.clone() });
                }
            }
        }
        Ok(())
    }

    pub fn to_result(&self, frame: &RequestFrame) -> Response {
        // A field that no row has need not be looked for on each.
        let mut item_output = self.contract.item_output.clone();
        item_output.retain(|field| frame.has_item_field(field));
        to_result(frame, &self.contract.common_output, &item_output)
    }
}

/// A source must come earlier in the pipeline (CONFIG-27, CONFIG-28).
fn check_sources(operators: &[OperatorConfig]) -> Result<(), Error> {
    let mut earlier = BTreeSet::new();
    for operator in operators {
        for source in &operator.sources {
            if !earlier.contains(source) {
                return Err(invalid(operator, ValidationError::ForwardSource(source.clone())));
            }
        }
        earlier.insert(&operator.name);
    }
    Ok(())
}

/// RESOURCE-2, RESOURCE-5.
fn static_resources(config: &Config) -> Result<Arc<Row>, ConfigError> {
    let mut resources = Row::new();
    for (name, (kind, value)) in &config.resources {
        // The Redis operators were given their connections at load.
        if kind == "redis_connection" {
            continue;
        }
        if kind != "static" {
            return Err(ConfigError::UnsupportedResource { name: name.clone(), kind: kind.clone() });
        }
        resources.insert(name.clone(), value.clone());
    }
    Ok(Arc::new(resources))
}

fn load_step(
    mut config: OperatorConfig,
    registry: &Registry,
    profile: Profile,
    counts: &mut Counts,
) -> Result<Step, Error> {
    let type_name = config.type_name.clone();
    if let Some(&needs) = registry.unsupported.get(type_name.as_str()) {
        return Err(config.error(OperatorConfigError::Unsupported { type_name, needs }).into());
    }
    let built = registry.build(&config.type_name, &config.params);
    let (schema, mut operator) = built.map_err(|cause| Error::Registry { type_name, cause })?;
    check_data_parallel(&config, schema).map_err(|cause| invalid(&config, cause))?;
    add_markers(&mut config, schema).map_err(|cause| config.error(cause))?;
    let templates = Templates::new(&config.params, schema, counts).map_err(|cause| config.error(cause))?;
    counts.follow(&config, schema);
    set_metadata(operator.as_mut(), &config).map_err(|cause| config.error(cause))?;
    Ok(Step { inputs: InputSpec::new(&config, profile), kind: schema.kind, config, operator, templates, profile })
}

pub(crate) fn check_data_parallel(config: &OperatorConfig, schema: &Schema) -> Result<(), ValidationError> {
    let shards = config.data_parallel;
    if shards < 0 {
        Err(ValidationError::NegativeShards(shards)) // PARALLEL-2
    } else if shards <= 1 {
        Ok(()) // PARALLEL-1
    } else if schema.kind != OperatorType::Transform {
        Err(ValidationError::ShardedNonTransform(shards, schema.kind)) // PARALLEL-3
    } else if !config.metadata.common_output.is_empty() {
        Err(ValidationError::ShardedCommonOutput(shards)) // PARALLEL-5
    } else if !schema.concurrent_safe {
        Err(ValidationError::NotConcurrentSafe { shards, type_name: config.type_name.clone() }) // PARALLEL-6
    } else {
        Ok(())
    }
}

/// An operator has the markers of its type beside those of its keys (DAG-4).
pub(crate) fn add_markers(config: &mut OperatorConfig, schema: &Schema) -> Result<(), OperatorConfigError> {
    let markers = &mut config.row_set;
    markers.consumes |= schema.row_set.consumes;
    markers.mutates |= schema.row_set.mutates;
    markers.additive |= schema.row_set.additive;
    if markers.additive && markers.mutates {
        return Err(OperatorConfigError::AddsAndMutates); // WRITE-26
    }
    if schema.kind == OperatorType::Recall && !markers.additive {
        return Err(OperatorConfigError::RecallNotAdditive); // WRITE-25
    }
    Ok(())
}

/// An operator learns its field lists, without its guards (LIFE-6, LIFE-7).
pub(crate) fn set_metadata(operator: &mut dyn Operator, config: &OperatorConfig) -> Result<(), OperatorConfigError> {
    let guards: BTreeSet<&String> = config.skip.iter().collect();
    let mut metadata = config.metadata.clone();
    metadata.common_input.retain(|field| !guards.contains(field));

    let Err(mut error) = contain_as_error(|| operator.set_metadata(metadata)) else { return Ok(()) };
    if !guards.is_empty() {
        // Other engines miss a field only when the operator runs, and this one may never run.
        let open = format!("whether operator {:?}, which has too few fields, fails if it is skipped", config.name);
        error = error.because_of(Shortfall::Unspecified(open));
    }
    Err(OperatorConfigError::Metadata(error))
}

fn invalid(operator: &OperatorConfig, cause: ValidationError) -> Error {
    Error::Validation { operator: operator.name.clone(), cause }
}
