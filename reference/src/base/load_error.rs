//! The causes of errors in the phases `compile` and `load`, and their wording.

#![allow(missing_docs, reason = "each variant is told by its message")]

use crate::base::limits::Limit;
use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;

/// A breach of a compile-time rule, worded as the Apple compiler words it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    #[error("flow {list} field '{field}' starts with '_', which is reserved for engine internals")]
    ReservedFlowOutput { list: &'static str, field: String },
    #[error("operator '{operator}': {list} field '{field}' starts with '_', which is reserved for engine internals")]
    ReservedOutput { operator: String, list: &'static str, field: String },
    #[error("operator '{operator}': {list} field '{field}' not provided by flow contract or upstream output")]
    NotProvided { operator: String, list: &'static str, field: String },
}

/// A fault in the structure of a config.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    #[error("JSON parse error: {0}")]
    Malformed(String),
    /// Text that engines read differently, such as an object with one key twice.
    #[error("JSON parse error: {0}")]
    Unspecified(String),
    /// One of several faults, of which an engine may report any. Only the oracle looks for the others.
    #[error("{message}")]
    OneOfSeveral { message: String, wrapped: String },
    #[error("pipeline_config.operators is empty")]
    NoOperators,
    #[error("pipeline_group is empty")]
    NoGroups,
    #[error("pipeline_group must contain a \"main\" entry or exactly one entry")]
    NoMainGroup,
    #[error("name {} exists in both operators and pipeline_map", Quoted(.0))]
    AmbiguousName(String),
    #[error("pipeline entry {} is neither an operator nor a sub-flow", Quoted(.0))]
    UnknownEntry(String),
    #[error("operator {} referenced more than once in pipeline tree", Quoted(.0))]
    RepeatedOperator(String),
    #[error("cycle detected in sub-flow expansion: {}", Quoted(.0))]
    SubFlowCycle(String),
    #[error("operator {}: {cause}", Quoted(operator))]
    Operator { operator: String, cause: OperatorConfigError },
    #[error("resource {}: type {} is not supported by the reference engine", Quoted(name), Quoted(kind))]
    UnsupportedResource { name: String, kind: String },
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// A fault in one operator's reserved keys.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OperatorConfigError {
    #[error("missing type_name")]
    NoTypeName,
    #[error("sources references undefined operator {}", Quoted(.0))]
    UndefinedSource(String),
    #[error("skip must be a string or array of strings")]
    MalformedSkip,
    #[error("skip field {} must start with '_' (control fields are engine-internal)", Quoted(.0))]
    PublicSkipField(String),
    #[error(
        "skip field {} must also appear in $metadata.common_input or $metadata.common_input_skip to ensure correct \
         DAG ordering",
        Quoted(.0)
    )]
    UndeclaredSkipField(String),
    #[error("param {} is not declared templatable in schema", Quoted(.0))]
    NotTemplatable(String),
    #[error("param {} value {} must be a bare {{{{field}}}} marker", Quoted(param), Quoted(value))]
    NotBareMarker { param: String, value: String },
    #[error("AdditiveWritesRowSet and MutatesRowSet are mutually exclusive")]
    AddsAndMutates,
    #[error("Recall type must implement AdditiveWritesRowSet")]
    RecallNotAdditive,
    #[error("type {} is not supported by the reference engine: it needs {needs}", Quoted(type_name))]
    Unsupported { type_name: String, needs: &'static str },
    #[error("{0}")]
    Metadata(OperatorError),
}

/// A fault in an operator's type or params.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    #[error("operator type not registered")]
    NotRegistered,
    #[error("required parameter {} missing for operator {}", Quoted(param), Quoted(type_name))]
    MissingParam { param: String, type_name: String },
    #[error("unknown parameter {} for operator {}", Quoted(param), Quoted(type_name))]
    UnknownParam { param: String, type_name: String },
    #[error("Init failed: {0}")]
    Init(OperatorError),
}

/// A fault in `sources` or `data_parallel`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValidationError {
    #[error("sources references {} which is declared after the current operator (forward reference)", Quoted(.0))]
    ForwardSource(String),
    #[error("data_parallel must be >= 1, got {0}")]
    NegativeShards(i64),
    #[error("data_parallel={0} is only supported for Transform operators, got {1:?}")]
    ShardedNonTransform(i64, OperatorType),
    #[error("data_parallel={0} requires empty $metadata.common_output for Transform operators")]
    ShardedCommonOutput(i64),
    #[error(
        "data_parallel={shards} requires the operator to implement ConcurrentSafe interface (type {} does not)",
        Quoted(type_name)
    )]
    NotConcurrentSafe { shards: i64, type_name: String },
    #[error(transparent)]
    Limit(#[from] Limit),
}
