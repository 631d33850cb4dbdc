//! Finds an outside engine's profile and features, with a few small pipelines.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};
use pine_reference::frame::StorageMode;
use pine_reference::{Phase, Profile};
use serde_json::{Value, json};

use crate::case::{Case, Feature};
use crate::driver::Driver;
use crate::outcome::Outcome;
use crate::parallel;

/// What an engine is to be held to.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub profile: Profile,
    pub features: BTreeSet<Feature>,
}

/// Fails, with what the engine said, if it cannot run the simplest pipeline.
pub fn detect(driver: &dyn Driver, profile: Option<Profile>, jobs: usize) -> Result<Identity> {
    let mut features = driver.features();
    if let Some(profile) = driver.reference_profile() {
        return Ok(Identity { profile, features });
    }
    let copy = json!({"type_name": "transform_copy", "direction": "common_to_common",
        "$metadata": {"common_input": ["a"], "common_output": ["b"]}});
    match attempt(driver, trial(copy.clone(), json!(1)))? {
        Outcome::Output(_) => {}
        other => bail!("{} cannot run the simplest pipeline: {}", driver.name(), in_words(other)),
    }
    let profile = match profile {
        Some(profile) => profile,
        None => match attempt(driver, trial(copy, Value::Null))? {
            Outcome::Output(_) => Profile::NULLABLE,
            Outcome::Error(_) => Profile::STRICT,
            other => bail!("cannot tell the engine's profile, so give --profile. On a nil input: {}", in_words(other)),
        },
    };

    // Only a refusal shows that a feature is absent. One that is there and broken must fail its cases, not skip them.
    let offered = parallel::map(Feature::OF_ENGINES, jobs, |&feature| {
        let refused_late = matches!(feature, Feature::Resources | Feature::ResourceConfig);
        let outcome = attempt(driver, feature_trial(feature))?;
        Ok(!matches!(outcome, Outcome::Error(error) if refused_late || error.phases.contains(&Phase::Load)))
    })?;
    features
        .extend(Feature::OF_ENGINES.iter().zip(offered).filter(|(_, offered)| *offered).map(|(feature, _)| feature));
    Ok(Identity { profile, features })
}

fn attempt(driver: &dyn Driver, case: Value) -> Result<Outcome> {
    let case = Case::parse("trial", &case.to_string()).map_err(|cause| anyhow!(cause))?;
    Ok(case.run(driver, StorageMode::Row)?.runs.swap_remove(0).outcome)
}

/// A case of one operator, on a request whose common field `a` is given. Its expectation is never looked at.
fn trial(operator: Value, a: Value) -> Value {
    json!({
        "title": "trial",
        "config": {
            "pipeline_config": {"operators": {"trial": operator}},
            "pipeline_group": {"main": {"pipeline": ["trial"]}},
            "flow_contract": {"common_output": ["b"]},
        },
        "data": {"common": {"a": a, "_skip": true}, "items": []},
        "expect": {"error": {"phase": "any"}},
    })
}

fn feature_trial(feature: Feature) -> Value {
    let operator = match feature {
        Feature::Lua => json!({"type_name": "transform_by_lua", "lua_script": "function f() return 1 end",
            "function_for_common": "f", "$metadata": {"common_output": ["b"]}}),
        Feature::Remote => json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": 0,
            "allow_private": true, "$metadata": {}}),
        Feature::Templates => json!({"type_name": "filter_truncate", "top_n": "{{a}}",
            "$metadata": {"common_input_template": ["a"]}}),
        Feature::CommonInputSkip => json!({"type_name": "filter_truncate", "top_n": 1, "skip": ["_skip"],
            "$metadata": {"common_input_skip": ["_skip"]}}),
        Feature::SetCommon => json!({"type_name": "recall_static", "items": [], "set_common": {}, "$metadata": {}}),
        _ => json!({"type_name": "recall_resource", "resource_name": "r", "$metadata": {}}),
    };
    let mut case = trial(operator, json!(1));
    let rows = json!([{"x": 1}]);
    match feature {
        Feature::Remote => case["downstream"] = json!({"body": {"common": {}, "items": []}}),
        Feature::Resources => case["resources"] = json!({"r": rows}),
        Feature::ResourceConfig => {
            case["config"]["resource_config"] =
                json!({"r": {"type": "static", "interval": 3600, "params": {"value": rows}}});
        }
        _ => {}
    }
    case
}

fn in_words(outcome: Outcome) -> String {
    match outcome {
        Outcome::Error(error) => error.line,
        Outcome::Crash(detail) | Outcome::Malformed(detail) => detail,
        Outcome::TimedOut => "it gave no answer in time; see --timeout".to_owned(),
        Outcome::Flooded => "it wrote more than the limit".to_owned(),
        Outcome::Output(result) => result.to_string(),
    }
}
