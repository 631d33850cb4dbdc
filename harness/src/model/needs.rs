//! Working out which features a case needs, from what is in it.

use std::collections::BTreeSet;

use pine_reference::Value;

use super::expect::{Alternative, Expect, ExpectedPhase, ExpectedProbe};
use super::feature::Feature;
use super::redis::Redis;
use super::scenario::Session;

/// The features that a case cannot run without, whatever its `needs` say. `parts` is the case as plain JSON.
pub(crate) fn implied(parts: &Value, session: Option<&Session>, expect: Option<&Expect>) -> BTreeSet<Feature> {
    let (config, has_session) = (parts.get("config"), session.is_some());
    let operators = config.get("pipeline_config").get("operators").as_map();
    let any = |test: &dyn Fn(&Value) -> bool| operators.is_some_and(|operators| operators.values().any(test));
    let of_type = |test: fn(&str) -> bool| any(&|operator| operator.get("type_name").as_str().is_some_and(test));
    let lists = |list: &str| any(&|op| op.get("$metadata").get(list).as_list().is_some_and(|list| !list.is_empty()));
    let calls = |names: &[&str]| any(&|operator| probe_calls(operator).any(|name| names.contains(&name)));
    let has_number = |operator: &Value| is_a_probe(operator) && *operator.get("number") != Value::Nil;
    let is_marker = |text: &str| text.starts_with("{{") && text.ends_with("}}");
    let session = session.cloned().unwrap_or_default();
    let expects = |test: &dyn Fn(&Expect) -> bool| expect.is_some_and(test);
    let of_closing = |probe: &ExpectedProbe| probe.contains_key("closes") || probe.contains_key("life");
    let counts_closes = expects(&|expect| expect.probes.values().any(of_closing));
    let has_line = |outcome: &Alternative| matches!(outcome, Alternative::Error(error) if error.is_about_the_line());

    let connections = Redis::connections(config).count();
    let has_redis = connections > 0 || parts.get("redis").as_map().is_some();
    let is_served = session.http.is_some() || !session.steps.is_empty() || expects(&|expect| !expect.http.is_empty());

    let implied = [
        (Feature::Lua, of_type(|name| name == "transform_by_lua")),
        (Feature::Remote, of_type(|name| name == "transform_by_remote_pineapple")),
        (Feature::Resources, parts.get("resources").as_map().is_some()),
        (Feature::ResourceConfig, config.get("resource_config").as_map().is_some_and(|all| all.len() > connections)),
        (
            Feature::Templates,
            lists("common_input_template") || any(&|op| op.get("top_n").as_str().is_some_and(is_marker)),
        ),
        (Feature::CommonInputSkip, lists("common_input_skip")),
        (Feature::SetCommon, any(&|operator| operator.as_map().is_some_and(|keys| keys.contains_key("set_common")))),
        (
            Feature::Runner,
            parts.get("flags").as_list().is_some() || expects(&|expect| expect.outcomes.iter().any(has_line)),
        ),
        (Feature::Adapter, has_session || expects(&|expect| expect.warnings.is_some() || !expect.snapshots.is_empty())),
        (Feature::Probe, expects(&|expect| !expect.probes.is_empty()) || any(&is_a_probe)),
        (Feature::Close, session.closes.is_some_and(|closes| closes > 0) || session.closed_first || counts_closes),
        (Feature::Cancel, session.cancel_after_ms.is_some()),
        (Feature::Refresh, session.resources_before.is_some()),
        (Feature::Compile, session.compile),
        (Feature::BatchColumns, calls(&["read_batch", "read_floats", "set_column", "copy_column"])),
        (Feature::TypedValues, calls(&["set_typed_common", "set_typed_item", "add_typed_item"])),
        (Feature::TemplatedProbe, calls(&["read_number"]) || any(&has_number)),
        (Feature::Rendezvous, calls(&["meet"])),
        (Feature::Trace, expects(&|expect| expect.trace.is_some())),
        (Feature::RequestAfter, expects(&|expect| expect.request_after.is_some())),
        (
            Feature::Redis,
            connections > 0 || of_type(|name| ["transform_redis_get", "transform_redis_set"].contains(&name)),
        ),
        (Feature::RedisServer, has_redis && *parts.get("redis").get("unreachable") != Value::Bool(true)),
        (Feature::Server, is_served),
    ];
    // A flow that the compiler refuses never reaches the engine.
    let is_refusal =
        |outcome: &_| matches!(outcome, Alternative::Error(error) if error.phase == ExpectedPhase::Compile);
    let is_loaded = !expects(&|expect| expect.outcomes.iter().all(is_refusal));
    let implied = implied.into_iter().filter(|(_, needed)| *needed).map(|(feature, _)| feature);
    implied.filter(|feature| is_loaded || !Feature::OF_ENGINES.contains(feature)).collect()
}

/// The name of each call that an operator makes, if it is a probe.
fn probe_calls(operator: &Value) -> impl Iterator<Item = &str> {
    let calls = operator.get("calls").as_list().filter(|_| is_a_probe(operator));
    calls.unwrap_or_default().iter().filter_map(call_name)
}

fn call_name(call: &Value) -> Option<&str> {
    match call.as_list()? {
        [name, _, _, inner] if name.as_str() == Some("when") => call_name(inner),
        words => words.first()?.as_str(),
    }
}

fn is_a_probe(operator: &Value) -> bool {
    operator.get("type_name").as_str().is_some_and(is_probe)
}

pub(crate) fn is_probe(type_name: &str) -> bool {
    let kind = type_name.trim_end_matches("_bare").strip_suffix("_probe");
    kind.is_some_and(|kind| ["transform", "recall", "filter", "merge", "reorder", "observe"].contains(&kind))
}
