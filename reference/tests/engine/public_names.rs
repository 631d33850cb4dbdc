//! Every name that rustdoc has shown still compiles, with the same type.
//!
//! A struct or enum that callers could build or match in full is built or matched in full here, so it cannot grow.

#![allow(dead_code, reason = "that this compiles is the test")]

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use pine_reference::error::{
    CompileError, ConfigError, ExecuteError, Limit, OperatorConfigError, Place, RegistryError, RequestError, Target,
    ValidationError,
};
use pine_reference::{
    Context, Engine, Error, Execution, Host, Index, Metadata, MetadataHolder, Operator, OperatorError, OperatorInput,
    OperatorOutput, OperatorType, Outcomes, Params, Phase, ProbeLog, Profile, Registry, Request, Response, Row,
    Sandbox, Schema, StorageMode, Trace, Value, Warning, limits,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

type Closed = Result<(), Vec<Error>>;

fn engines(engine: Engine, host: Host, request: Request, context: Context) {
    let _: fn(&str, &Registry, Profile) -> Result<Engine, Error> = Engine::load;
    let _: [fn(&Engine, Request, &Context) -> Execution; 2] = [Engine::execute, Engine::execute_in_order];
    let Outcomes { allowed, complete, .. } = engine.allowed_outcomes(request.clone(), &context, 1);
    let _: (Vec<Execution>, bool) = (allowed, complete);
    let _: fn(Engine) -> Host = Host::new;
    let _: [Closed; 3] = [engine.close(), host.reload(engine), host.shutdown()];

    let execution: Execution = host.execute(request, &context);
    let Warning { operator, message } = execution.warnings().remove(0);
    let _: [String; 2] = [operator, message];
    let Execution { result, mut trace, .. } = execution;
    let Trace { operator, skipped, warning, input_snapshot, output_snapshot, .. } = trace.remove(0);
    let _: (String, bool, Option<String>, [Option<Value>; 2]) =
        (operator, skipped, warning, [input_snapshot, output_snapshot]);
    let Response { common, items } = result.unwrap();
    let _: [Result<Request, Error>; 2] = [Ok(Request { common, items }), Request::parse("")];

    let context = Context::new().with_resources(Row::new()).with_log(|_: &str| {});
    let _: (bool, Option<&Value>) = (context.is_cancelled(), context.resource(""));
    context.cancel();
    context.log("");
}

struct Own(MetadataHolder);

impl Operator for Own {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.0)
    }

    fn set_metadata(&mut self, metadata: Metadata) -> Result<(), OperatorError> {
        let Metadata { common_input, common_output, item_input, item_output } = metadata;
        let _: [Vec<String>; 4] = [common_input, common_output, item_input, item_output];
        Err(OperatorError::unspecified("").prefixed(""))
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Result<(), OperatorError> {
        let _: [&Value; 2] = [input.common(""), input.item(input.item_count(), "")];
        let _: [Option<&Value>; 2] = [input.column("").next(), input.templated_param("")];
        let _: [Vec<&str>; 2] = [input.common_keys(), input.item_keys(-1)];
        let _: (i64, Option<usize>) = (Index::signed(0u8), Index::within(0i64, 1));
        output.set_common("", true);
        output.add_item(Row::new());
        output.remove_item(0);
        output.set_item_order([0]);
        output.set_warning("");
        Err(String::new().into())
    }

    fn close(&self) -> Result<(), OperatorError> {
        Err("".into())
    }
}

fn registries(mut sandbox: Sandbox, log: ProbeLog) {
    (sandbox.lua_memory, sandbox.lua_instructions, sandbox.allowed_hosts) = (0usize, 0u64, vec![String::new()]);
    let [mut registry, ..] = [Registry::builtin(), Registry::builtin_in(&sandbox), Registry::default()];
    let schema = Schema::new("", OperatorType::Observe).required("").optional("").templatable("").concurrent_safe();
    registry.register(schema.consumes_row_set().mutates_row_set().additive_writes_row_set(), |params: &Params| {
        let _: (&Value, &str, Params) = (params.get(""), params.string("", "")?, Params(Row::new()));
        Ok(Own(Metadata::default()))
    });
    log.register(&mut registry);
    let _: Vec<Value> = log.take();
    let schema: &Schema = registry.schemas().next().unwrap();
    let _: (&str, Option<&str>) = (schema.type_name(), schema.params().next());
    use OperatorType::{Filter, Merge, Observe, Recall, Reorder, Transform};
    let (Recall | Transform | Filter | Merge | Reorder | Observe) = schema.kind();
}

fn profiles_and_limits(profile: Profile) {
    let _: [bool; 3] = [profile.nullable_inputs, profile.merge_may_add_items, profile.recall_may_set_common];
    let _: (&[Profile], Profile, Result<Profile, String>) = (Profile::ALL, Profile::NULLABLE, profile.name.parse());
    let _: [u64; 2] = [limits::FILE_BYTES, limits::LUA_INSTRUCTIONS];
    let _: [usize; 3] = [limits::OPERATORS, limits::SUB_FLOW_DEPTH, limits::THREADS];
    let _: [usize; 2] = [limits::CELLS, limits::VALUE_DEPTH];
    let _: [usize; 2] = [limits::LUA_MEMORY, limits::SCHEDULE_STATES];
}

fn values(value: Value) {
    let _: (Option<f64>, Option<i64>, Option<&str>) = (value.as_f64(), value.as_i64(), value.as_str());
    let _: (Option<&[Value]>, Option<&BTreeMap<String, Value>>) = (value.as_list(), value.as_map());
    let _: Option<std::cmp::Ordering> = value.compare_numbers(value.get(""));
    let _: [Value; 5] = [true.into(), 1i64.into(), 1.0.into(), "".into(), String::new().into()];
    let _: [Value; 3] = [Vec::<Value>::new().into(), Row::new().into(), Response::default().into()];
    let _: [Value; 2] = [Value::map([("", Value::Nil)]), [1i64].into_iter().collect()];
    match value {
        Value::Nil | Value::Bool(true | false) | Value::Int(i64::MIN..) => {}
        Value::Float(float) => _ = float.to_bits(),
        Value::Str(text) => drop::<Arc<str>>(text),
        Value::List(list) => drop::<Arc<[Value]>>(list),
        Value::Map(map) => drop::<Arc<Row>>(map),
    }
    let [StorageMode::Row | StorageMode::Column, mode] = StorageMode::ALL;
    let _: &'static str = mode.name();
    let _: pine_reference::frame::StorageMode = mode;
}

fn errors(error: Error, place: Place, target: Target) {
    let text = String::new;
    let own = || -> OperatorError { "".into() };
    let limit = || Limit { limit: 0, what: "" };
    let (Phase::Compile | Phase::Load | Phase::Request | Phase::Execute) = error.phase();
    let (Place::Common | Place::Item(0usize..)) = place;
    let (Target::Common | Target::Item(0usize..) | Target::AddedItem) = target;
    let _: (bool, String, String) = (error.wording_is_specified(), error.wrapped(), error.runner_line());
    let _: Execution = error.into();

    let _: [Error; 10] = [
        Error::Compile(CompileError::ReservedFlowOutput { list: "", field: text() }),
        CompileError::ReservedOutput { operator: text(), list: "", field: text() }.into(),
        Error::Config(limit().into()),
        ConfigError::NoOperators.into(),
        Error::Registry { type_name: text(), cause: RegistryError::NotRegistered },
        Error::Validation { operator: text(), cause: limit().into() },
        Error::Request(limit().into()),
        RequestError::NoCommon.into(),
        Error::Execute { operator: text(), cause: limit().into() },
        Error::Close { operator: text(), cause: own() },
    ];
    let _ = CompileError::NotProvided { operator: text(), list: "", field: text() };
    let _ = [
        ConfigError::Malformed(text()),
        ConfigError::NoGroups,
        ConfigError::NoMainGroup,
        ConfigError::AmbiguousName(text()),
        ConfigError::UnknownEntry(text()),
        ConfigError::RepeatedOperator(text()),
        ConfigError::SubFlowCycle(text()),
        ConfigError::Operator { operator: text(), cause: OperatorConfigError::NoTypeName },
        ConfigError::UnsupportedResource { name: text(), kind: text() },
        ConfigError::Limit(limit()),
    ];
    let _ = [
        OperatorConfigError::UndefinedSource(text()),
        OperatorConfigError::MalformedSkip,
        OperatorConfigError::PublicSkipField(text()),
        OperatorConfigError::UndeclaredSkipField(text()),
        OperatorConfigError::NotTemplatable(text()),
        OperatorConfigError::NotBareMarker { param: text(), value: text() },
        OperatorConfigError::AddsAndMutates,
        OperatorConfigError::RecallNotAdditive,
        OperatorConfigError::Unsupported { type_name: text(), needs: "" },
        OperatorConfigError::Metadata(own()),
    ];
    let _ = [
        RegistryError::MissingParam { param: text(), type_name: text() },
        RegistryError::UnknownParam { param: text(), type_name: text() },
        RegistryError::Init(own()),
    ];
    let _ = [
        ValidationError::ForwardSource(text()),
        ValidationError::NegativeShards(0i64),
        ValidationError::ShardedNonTransform(0i64, OperatorType::Filter),
        ValidationError::ShardedCommonOutput(0i64),
        ValidationError::NotConcurrentSafe { shards: 0i64, type_name: text() },
        ValidationError::Limit(limit()),
    ];
    let _ = [
        RequestError::Malformed(text()),
        RequestError::MissingCommon(text()),
        RequestError::MissingItem { index: 0usize, field: text() },
        RequestError::ShutDown,
        RequestError::Limit(limit()),
    ];
    let _ = [
        ExecuteError::NilInput { field: text(), place },
        ExecuteError::MissingInput { field: text(), place },
        ExecuteError::TemplateFieldMissing { param: text(), field: text() },
        ExecuteError::TemplateNotInteger { param: text(), text: text() },
        ExecuteError::Returned(own()),
        ExecuteError::Panic(text()),
        ExecuteError::Cancelled,
        ExecuteError::TypeViolation { kind: OperatorType::Filter, methods: vec![""] },
        ExecuteError::OutOfRange { method: "", index: 0i64, count: 0usize },
        ExecuteError::OrderLength { length: 0usize, count: 0usize },
        ExecuteError::OrderRepeats(0usize),
        ExecuteError::NotFinite { target, field: text() },
        ExecuteError::ShardMisuse,
        ExecuteError::OutsideShard { index: 0i64, count: 0usize },
        ExecuteError::Limit(limit()),
    ];
}

fn traits() {
    fn shared<T: Send + Sync>() {}
    fn plain<T: Clone + Debug + Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    fn compared<T: Clone + Debug + PartialEq + Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    fn defaulted<T: Default + Clone>() {}
    fn stored<T: Serialize + DeserializeOwned>() {}
    fn hashed<T: Copy + Eq + Hash>() {}
    fn shown<T: Display>() {}
    fn is_error<T: std::error::Error>() {}

    shared::<(Engine, Host, Context, Registry, ProbeLog)>();
    plain::<(Sandbox, Schema, Outcomes)>();
    compared::<(Value, Request, Response, Execution, Trace, Warning, Error, OperatorError, Metadata, Params)>();
    compared::<(OperatorInput, OperatorOutput, Profile, OperatorType)>();
    defaulted::<(Value, Request, Response, Context, Sandbox, ProbeLog, Params, Profile, StorageMode)>();
    stored::<(Value, Profile, Phase, StorageMode)>();
    hashed::<(Phase, StorageMode)>();
    let _ = [shown::<Value>, shown::<Warning>, shown::<Profile>, is_error::<Error>, is_error::<OperatorError>];
}
