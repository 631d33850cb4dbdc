//! Loading: from a config to operators that are ready to run.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::error::{ConfigError, Error, Limit, OperatorConfigError, ValidationError};
use crate::base::limits;
use crate::base::profile::Profile;
use crate::config::{Config, OperatorConfig};
use crate::data::frame::{Frame, StorageMode, new_frame, to_result};
use crate::data::request::{Request, Response};
use crate::data::value::Row;
use crate::operator::input::InputSpec;
use crate::operator::interface::{Metadata, OperatorType, contain_as_error};
use crate::operator::registry::{Registry, Schema};
use crate::run::dag::Dag;
use crate::run::step::Step;
use crate::run::template::Templates;

/// All that requests share. It never changes after load.
pub(crate) struct Plan {
    pub steps: Vec<Arc<Step>>,
    pub dag: Dag,
    pub resources: Arc<Row>,
    pub contract: Metadata,
    storage_mode: StorageMode,
}

impl Plan {
    pub fn new(config: Config, registry: &Registry, profile: Profile) -> Result<Self, Error> {
        let mut earlier = BTreeSet::new();
        for operator in &config.operators {
            if let Some(source) = operator.sources.iter().find(|source| !earlier.contains(source)) {
                return Err(invalid(operator, ValidationError::ForwardSource(source.clone())));
            }
            earlier.insert(&operator.name);
        }
        let steps = config.operators.into_iter().map(|operator| load_step(operator, registry, profile).map(Arc::new));
        let steps = steps.collect::<Result<Vec<_>, _>>()?;

        let mut resources = Row::new();
        for (name, (kind, value)) in config.resources {
            if kind != "static" {
                return Err(ConfigError::UnsupportedResource { name, kind }.into());
            }
            resources.insert(name, value);
        }
        Ok(Self {
            dag: Dag::new(steps.iter().map(|step| &step.config)),
            steps,
            resources: Arc::new(resources),
            contract: config.contract,
            storage_mode: config.storage_mode,
        })
    }

    pub fn new_frame(&self, request: Request) -> Result<Box<dyn Frame>, Error> {
        request.check(&self.contract)?;
        Ok(new_frame(self.storage_mode, request.common, request.items))
    }

    pub fn to_result(&self, frame: &dyn Frame) -> Response {
        to_result(frame, &self.contract.common_output, &self.contract.item_output)
    }
}

fn load_step(mut config: OperatorConfig, registry: &Registry, profile: Profile) -> Result<Step, Error> {
    if let Some(&needs) = registry.unsupported.get(config.type_name.as_str()) {
        return Err(config
            .error(OperatorConfigError::Unsupported { type_name: config.type_name.clone(), needs })
            .into());
    }
    let (schema, mut operator) = registry
        .build(&config.type_name, &config.params)
        .map_err(|cause| Error::Registry { type_name: config.type_name.clone(), cause })?;
    check_data_parallel(&config, schema).map_err(|cause| invalid(&config, cause))?;

    config.row_set.consumes |= schema.row_set.consumes;
    config.row_set.mutates |= schema.row_set.mutates;
    config.row_set.additive |= schema.row_set.additive;
    if config.row_set.additive && config.row_set.mutates {
        return Err(config.error(OperatorConfigError::AddsAndMutates).into());
    }
    if schema.kind == OperatorType::Recall && !config.row_set.additive {
        return Err(config.error(OperatorConfigError::RecallNotAdditive).into());
    }
    let templates = Templates::new(&config.params, schema).map_err(|cause| config.error(cause))?;

    let mut metadata = config.metadata.clone();
    metadata.common_input.retain(|field| !config.skip.contains(field));
    contain_as_error(|| operator.set_metadata(metadata))
        .map_err(|cause| config.error(OperatorConfigError::Metadata(cause)))?;
    Ok(Step { inputs: InputSpec::new(&config, profile), kind: schema.kind, config, operator, templates, profile })
}

fn check_data_parallel(config: &OperatorConfig, schema: &Schema) -> Result<(), ValidationError> {
    match config.data_parallel {
        0 | 1 => Ok(()),
        shards @ ..0 => Err(ValidationError::NegativeShards(shards)),
        shards if schema.kind != OperatorType::Transform => {
            Err(ValidationError::ShardedNonTransform(shards, schema.kind))
        }
        shards if !config.metadata.common_output.is_empty() => Err(ValidationError::ShardedCommonOutput(shards)),
        shards if !schema.concurrent_safe => {
            Err(ValidationError::NotConcurrentSafe { shards, type_name: config.type_name.clone() })
        }
        shards => Ok(Limit::check(shards as usize, limits::DATA_PARALLEL, "shards")?),
    }
}

fn invalid(operator: &OperatorConfig, cause: ValidationError) -> Error {
    Error::Validation { operator: operator.name.clone(), cause }
}
