//! Every error of the engine, and its wording. `Display` gives the contract's exact message.

use crate::base::shortfall::Shortfall;
use crate::data::text::Quoted as Q;
use crate::operator::interface::OperatorType;

/// When an error happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Compile,
    Load,
    Request,
    Execute,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{cause}")]
    Registry { type_name: String, cause: RegistryError },
    #[error("operator {}: {cause}", Q(operator))]
    Validation { operator: String, cause: ValidationError },
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("operator {}: {cause}", Q(operator))]
    Execute { operator: String, cause: ExecuteError },
    #[error("operator {} close: {cause}", Q(operator))]
    Close { operator: String, cause: OperatorError },
}

/// These are worded as the Apple compiler words them.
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

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    #[error("JSON parse error: {0}")]
    Malformed(String),
    #[error("pipeline_config.operators is empty")]
    NoOperators,
    #[error("pipeline_group is empty")]
    NoGroups,
    #[error("pipeline_group must contain a \"main\" entry or exactly one entry")]
    NoMainGroup,
    #[error("name {} exists in both operators and pipeline_map", Q(.0))]
    AmbiguousName(String),
    #[error("pipeline entry {} is neither an operator nor a sub-flow", Q(.0))]
    UnknownEntry(String),
    #[error("operator {} referenced more than once in pipeline tree", Q(.0))]
    RepeatedOperator(String),
    #[error("cycle detected in sub-flow expansion: {}", Q(.0))]
    SubFlowCycle(String),
    #[error("operator {}: {cause}", Q(operator))]
    Operator { operator: String, cause: OperatorConfigError },
    #[error("resource {}: type {} is not supported by the reference engine", Q(name), Q(kind))]
    UnsupportedResource { name: String, kind: String },
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OperatorConfigError {
    #[error("missing type_name")]
    NoTypeName,
    #[error("sources references undefined operator {}", Q(.0))]
    UndefinedSource(String),
    #[error("skip must be a string or array of strings")]
    MalformedSkip,
    #[error("skip field {} must start with '_' (control fields are engine-internal)", Q(.0))]
    PublicSkipField(String),
    #[error(
        "skip field {} must also appear in $metadata.common_input or $metadata.common_input_skip to ensure correct \
         DAG ordering",
        Q(.0)
    )]
    UndeclaredSkipField(String),
    #[error("param {} is not declared templatable in schema", Q(.0))]
    NotTemplatable(String),
    #[error("param {} value {} must be a bare {{{{field}}}} marker", Q(param), Q(value))]
    NotBareMarker { param: String, value: String },
    #[error("AdditiveWritesRowSet and MutatesRowSet are mutually exclusive")]
    AddsAndMutates,
    #[error("Recall type must implement AdditiveWritesRowSet")]
    RecallNotAdditive,
    #[error("type {} is not supported by the reference engine: it needs {needs}", Q(type_name))]
    Unsupported { type_name: String, needs: &'static str },
    #[error("{0}")]
    Metadata(OperatorError),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    #[error("operator type not registered")]
    NotRegistered,
    #[error("required parameter {} missing for operator {}", Q(param), Q(type_name))]
    MissingParam { param: String, type_name: String },
    #[error("unknown parameter {} for operator {}", Q(param), Q(type_name))]
    UnknownParam { param: String, type_name: String },
    #[error("Init failed: {0}")]
    Init(OperatorError),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValidationError {
    #[error("sources references {} which is declared after the current operator (forward reference)", Q(.0))]
    ForwardSource(String),
    #[error("data_parallel must be >= 1, got {0}")]
    NegativeShards(i64),
    #[error("data_parallel={0} is only supported for Transform operators, got {1:?}")]
    ShardedNonTransform(i64, OperatorType),
    #[error("data_parallel={0} requires empty $metadata.common_output for Transform operators")]
    ShardedCommonOutput(i64),
    #[error(
        "data_parallel={shards} requires the operator to implement ConcurrentSafe interface (type {} does not)",
        Q(type_name)
    )]
    NotConcurrentSafe { shards: i64, type_name: String },
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    #[error("{0}")]
    Malformed(String),
    #[error("request.Common must not be nil")]
    NoCommon,
    #[error("missing required common input field {}", Q(.0))]
    MissingCommon(String),
    #[error("item[{index}] missing required item input field {}", Q(field))]
    MissingItem { index: usize, field: String },
    #[error("the engine is shut down")]
    ShutDown,
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ExecuteError {
    #[error("required field {} is nil {place}", Q(field))]
    NilInput { field: String, place: Place },
    #[error("required field {} is missing {place}", Q(field))]
    MissingInput { field: String, place: Place },
    #[error("templated param {} references common field {} which is missing", Q(param), Q(field))]
    TemplateFieldMissing { param: String, field: String },
    #[error("templated param {} cannot coerce {} to int64", Q(param), Q(text))]
    TemplateNotInteger { param: String, text: String },
    #[error("{0}")]
    Returned(OperatorError),
    #[error("{0}")]
    Panic(String),
    #[error("the request was cancelled")]
    Cancelled,
    #[error("{}", Shortfall::OutOfTime)]
    OutOfTime,
    #[error("type violation: operator type {kind:?} must not call [{}]", methods.join(" "))]
    TypeViolation { kind: OperatorType, methods: Vec<&'static str> },
    #[error("{method} index {index} out of range [0, {count})")]
    OutOfRange { method: &'static str, index: i64, count: usize },
    #[error("SetItemOrder length {length} does not match item count {count}")]
    OrderLength { length: usize, count: usize },
    #[error("SetItemOrder duplicate index {0} (order must be a permutation)")]
    OrderRepeats(usize),
    #[error("{target} write: field {}: NaN/Inf is not a valid JSON value", Q(field))]
    NotFinite { target: Target, field: String },
    #[error(
        "data_parallel shard emitted added_items, item_order, or common writes; only item_writes / removed_items / \
         warnings are allowed"
    )]
    ShardMisuse,
    #[error("SetItem index {index} is outside its shard of {count} rows")]
    OutsideShard { index: i64, count: usize },
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// Where an input was looked for.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Place {
    #[error("in common")]
    Common,
    #[error("on item[{0}]")]
    Item(usize),
}

/// Where a value was to be written.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Target {
    #[error("common")]
    Common,
    #[error("item[{0}]")]
    Item(usize),
    #[error("added item")]
    AddedItem,
}

/// One of [`crate::base::limits`] was passed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("over the limit of {limit} {what}")]
pub struct Limit {
    pub limit: usize,
    pub what: &'static str,
}

impl Limit {
    pub(crate) fn check(amount: usize, limit: usize, what: &'static str) -> Result<(), Limit> {
        if amount > limit { Err(Limit { limit, what }) } else { Ok(()) }
    }
}

/// An operator's own error, in its own words.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct OperatorError {
    message: String,
    specified: bool,
    shortfall: Option<Box<Shortfall>>,
}

impl OperatorError {
    /// An error that other engines may word as they like.
    pub fn unspecified(message: impl Into<String>) -> Self {
        Self { message: message.into(), specified: false, shortfall: None }
    }

    #[must_use]
    pub fn prefixed(self, prefix: &str) -> Self {
        Self { message: format!("{prefix}: {}", self.message), ..self }
    }
}

/// An error that says nothing of other engines.
impl From<Shortfall> for OperatorError {
    fn from(shortfall: Shortfall) -> Self {
        let message = match &shortfall {
            Shortfall::Unsupported(words) | Shortfall::Limit(words) | Shortfall::Unspecified(words) => words.clone(),
            other => other.to_string(),
        };
        Self { message, specified: false, shortfall: Some(Box::new(shortfall)) }
    }
}

impl From<String> for OperatorError {
    fn from(message: String) -> Self {
        Self { message, specified: true, shortfall: None }
    }
}

impl From<&str> for OperatorError {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl Error {
    pub fn phase(&self) -> Phase {
        match self {
            Error::Compile(_) => Phase::Compile,
            Error::Config(_) | Error::Registry { .. } | Error::Validation { .. } => Phase::Load,
            Error::Request(_) => Phase::Request,
            Error::Execute { .. } | Error::Close { .. } => Phase::Execute,
        }
    }

    /// Why this error says nothing of other engines. `None` if they have to fail too.
    pub fn shortfall(&self) -> Option<Shortfall> {
        use {ConfigError as C, ExecuteError as E, OperatorConfigError as O};
        match self {
            Error::Config(C::Operator { cause: O::Metadata(own), .. })
            | Error::Registry { cause: RegistryError::Init(own), .. }
            | Error::Execute { cause: E::Returned(own), .. }
            | Error::Close { cause: own, .. } => own.shortfall.as_deref().cloned(),
            Error::Registry { type_name, cause: RegistryError::NotRegistered } => {
                Some(Shortfall::UnknownOperator(type_name.clone()))
            }
            Error::Config(C::UnsupportedResource { .. } | C::Operator { cause: O::Unsupported { .. }, .. }) => {
                Some(Shortfall::Unsupported(self.to_string()))
            }
            Error::Config(C::Limit(_))
            | Error::Validation { cause: ValidationError::Limit(_), .. }
            | Error::Request(RequestError::Limit(_))
            | Error::Execute { cause: E::Limit(_), .. } => Some(Shortfall::Limit(self.to_string())),
            Error::Execute { cause: E::Cancelled | E::OutsideShard { .. }, .. } => {
                Some(Shortfall::Unspecified(self.to_string()))
            }
            Error::Execute { cause: E::OutOfTime, .. } => Some(Shortfall::OutOfTime),
            _ => None,
        }
    }

    /// Whether every engine has to use these very words.
    pub fn wording_is_specified(&self) -> bool {
        use {ConfigError as C, ExecuteError as E, OperatorConfigError as O, RequestError as R};
        match self {
            Error::Config(C::Operator { cause: O::Metadata(own), .. })
            | Error::Registry { cause: RegistryError::Init(own), .. }
            | Error::Execute { cause: E::Returned(own), .. } => own.specified,
            Error::Config(C::Malformed(_) | C::UnsupportedResource { .. } | C::Limit(_))
            | Error::Config(C::Operator { cause: O::Unsupported { .. }, .. })
            | Error::Validation { cause: ValidationError::Limit(_), .. }
            | Error::Request(R::Malformed(_) | R::ShutDown | R::Limit(_))
            | Error::Execute { cause: E::Cancelled | E::OutOfTime | E::OutsideShard { .. } | E::Limit(_), .. } => false,
            _ => true,
        }
    }

    /// The message inside the wrapper that Pineapple's own error types put around it.
    pub fn wrapped(&self) -> String {
        use {ExecuteError as E, OperatorConfigError as O};
        match self {
            Error::Compile(_)
            | Error::Close { .. }
            | Error::Request(RequestError::Malformed(_))
            | Error::Config(ConfigError::Operator { cause: O::AddsAndMutates | O::RecallNotAdditive, .. }) => {
                self.to_string()
            }
            Error::Config(_) => format!("pine: config error: {self}"),
            Error::Registry { type_name, .. } => format!("pine: registry error [{type_name}]: {self}"),
            Error::Validation { .. } | Error::Request(_) => format!("pine: validation error: {self}"),
            Error::Execute { cause: E::Panic(_) | E::ShardMisuse, .. } => format!("pine: panic in {self}"),
            Error::Execute { .. } => format!("pine: execution error in {self}"),
        }
    }

    /// The line that the stock runner prints on stderr.
    pub fn runner_line(&self) -> String {
        let stage = match self {
            Error::Request(RequestError::Malformed(_)) => "error parsing request",
            _ if self.phase() == Phase::Load => "error creating engine",
            _ => "execution error",
        };
        format!("{stage}: {}", self.wrapped())
    }
}
