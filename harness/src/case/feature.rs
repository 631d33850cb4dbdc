//! What an engine, or the way that it is driven, may offer or lack.

use std::collections::BTreeSet;

use pine_reference::Value;
use serde::{Deserialize, Serialize};

use super::{Alternative, Case, ExpectedPhase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Feature {
    Lua,
    Remote,
    Resources,
    ResourceConfig,
    Templates,
    CommonInputSkip,
    SetCommon,
    Runner,
    Adapter,
    Probe,
    Close,
    Cancel,
    Compile,
}

impl Feature {
    /// Those of the engine itself, which are found by trying them.
    pub const OF_ENGINES: &[Feature] = &[
        Feature::Lua,
        Feature::Remote,
        Feature::Resources,
        Feature::ResourceConfig,
        Feature::Templates,
        Feature::CommonInputSkip,
        Feature::SetCommon,
    ];
    /// Those that only an adapter can offer.
    pub const OF_ADAPTERS: &[Feature] =
        &[Feature::Adapter, Feature::Probe, Feature::Close, Feature::Cancel, Feature::Compile];
}

impl std::fmt::Display for Feature {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The features that a case cannot run without, whatever its `needs` say.
pub(super) fn implied(case: &Case, config: &Value) -> BTreeSet<Feature> {
    let operators = config.get("pipeline_config").get("operators").as_map();
    let any = |test: &dyn Fn(&Value) -> bool| operators.is_some_and(|operators| operators.values().any(test));
    let of_type = |test: fn(&str) -> bool| any(&|operator| operator.get("type_name").as_str().is_some_and(test));
    let lists = |list: &str| any(&|op| op.get("$metadata").get(list).as_list().is_some_and(|list| !list.is_empty()));
    let is_marker = |text: &str| text.starts_with("{{") && text.ends_with("}}");
    let (session, expect) = (case.session.clone().unwrap_or_default(), &case.expect);
    let counts_closes = expect.probes.values().any(|probe| probe.contains_key("closes") || probe.contains_key("life"));
    let has_line = |outcome: &Alternative| matches!(outcome, Alternative::Error(error) if error.stderr.is_some());

    let implied = [
        (Feature::Lua, of_type(|name| name == "transform_by_lua")),
        (Feature::Remote, of_type(|name| name == "transform_by_remote_pineapple")),
        (Feature::Resources, case.resources.is_some()),
        (Feature::ResourceConfig, config.get("resource_config").as_map().is_some_and(|map| !map.is_empty())),
        (
            Feature::Templates,
            lists("common_input_template") || any(&|op| op.get("top_n").as_str().is_some_and(is_marker)),
        ),
        (Feature::CommonInputSkip, lists("common_input_skip")),
        (Feature::SetCommon, any(&|operator| operator.as_map().is_some_and(|keys| keys.contains_key("set_common")))),
        (Feature::Runner, expect.outcomes.iter().any(has_line)),
        (Feature::Adapter, case.session.is_some() || expect.warnings.is_some() || !expect.snapshots.is_empty()),
        (Feature::Probe, !expect.probes.is_empty() || of_type(is_probe)),
        (Feature::Close, session.closes.is_some_and(|closes| closes > 0) || session.closed_first || counts_closes),
        (Feature::Cancel, session.cancel_after_ms.is_some()),
        (Feature::Compile, session.compile),
    ];
    // A flow that the compiler refuses never reaches the engine.
    let is_refusal =
        |outcome: &_| matches!(outcome, Alternative::Error(error) if error.phase == ExpectedPhase::Compile);
    let is_loaded = !expect.outcomes.iter().all(is_refusal);
    let implied = implied.into_iter().filter(|(_, needed)| *needed).map(|(feature, _)| feature);
    implied.filter(|feature| is_loaded || !Feature::OF_ENGINES.contains(feature)).collect()
}

fn is_probe(type_name: &str) -> bool {
    let kind = type_name.trim_end_matches("_bare").strip_suffix("_probe");
    kind.is_some_and(|kind| ["transform", "recall", "filter", "merge", "reorder", "observe"].contains(&kind))
}
