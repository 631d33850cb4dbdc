//! Finds an outside engine's profile and features, with a few small pipelines.

use anyhow::{Result, anyhow, bail};
use pine_reference::frame::StorageMode;
use pine_reference::{Phase, Profile};
use serde_json::{Value, json};

use super::driver::Driver;
use super::play::play;
use crate::model::{Feature, Identity, Outcome, Scenario};
use crate::support::parallel;

/// A name that no engine knows.
const NONSENSE: &str = "nonsense";

/// Finds what an engine is to be held to. Fails, with what the engine said, if it cannot run the simplest pipeline.
pub fn detect(driver: &dyn Driver, profile: Option<Profile>, jobs: usize) -> Result<Identity> {
    let mut features = driver.features();
    if let Some(profile) = driver.reference_profile() {
        return Ok(Identity { profile, features });
    }
    let copy = json!({"type_name": "transform_copy", "direction": "common_to_common",
        "$metadata": {"common_input": ["a"], "common_output": ["b"]}});
    match attempt(driver, &trial(copy.clone(), json!(1)).to_string())? {
        Outcome::Output(output) if output.get("common").as_map().is_some() => {}
        Outcome::Output(output) if output.get("pine_adapter").as_i64().is_some() => {
            bail!("{} is an adapter, so give it with --adapter", driver.name())
        }
        other => bail!("{} cannot run the simplest pipeline: it {}", driver.name(), other.in_words()),
    }
    let profile = match profile {
        Some(profile) => profile,
        None => match attempt(driver, &trial(copy, Value::Null).to_string())? {
            Outcome::Output(_) => Profile::NULLABLE,
            Outcome::Error(_) => Profile::STRICT,
            other => {
                bail!("cannot tell the engine's profile, so give --profile. On a nil input it {}", other.in_words())
            }
        },
    };

    let absent = parallel::map(Feature::OF_ENGINES, jobs, |&feature| is_absent(driver, feature))?;
    features.extend(Feature::OF_ENGINES.iter().zip(absent).filter(|(_, absent)| !absent).map(|(feature, _)| feature));
    Ok(Identity { profile, features })
}

/// A feature that is there and broken must fail its cases, not skip them. So a refusal is not enough: the engine must
/// show that it does not know the feature, by saying so or by refusing nonsense in the very same words.
fn is_absent(driver: &dyn Driver, feature: Feature) -> Result<bool> {
    // A server has no flag for static resources.
    let is_server = driver.features().contains(&Feature::Server);
    if is_server && feature == Feature::Resources {
        return Ok(true);
    }
    let scenario = feature_trial(feature).to_string();
    let Outcome::Error(refusal) = attempt(driver, &scenario)? else { return Ok(false) };
    let word = match feature {
        Feature::ResourceConfig if is_server => "static",
        Feature::ResourceConfig if is_absent(driver, Feature::Resources)? => return Ok(true),
        // An engine that ignores the key fails as one whose resources are all broken does.
        Feature::ResourceConfig if !runs(driver, Feature::Resources)? => return Ok(false),
        Feature::ResourceConfig => "resource_config",
        _ if !refusal.phases.contains(&Phase::Load) => return Ok(false),
        _ if refusal.lacks_a_type() => return Ok(true),
        Feature::Lua => "transform_by_lua",
        Feature::Remote => "transform_by_remote_pineapple",
        Feature::Templates => "{{a}}",
        Feature::CommonInputSkip => "common_input_skip",
        Feature::SetCommon => "set_common",
        Feature::Redis => "resource_name",
        _ => "recall_resource",
    };
    Ok(match attempt(driver, &scenario.replace(word, NONSENSE))? {
        Outcome::Error(control) => control.message.replace(NONSENSE, word) == refusal.message,
        _ => false,
    })
}

fn runs(driver: &dyn Driver, feature: Feature) -> Result<bool> {
    Ok(matches!(attempt(driver, &feature_trial(feature).to_string())?, Outcome::Output(_)))
}

fn attempt(driver: &dyn Driver, scenario: &str) -> Result<Outcome> {
    let (scenario, _) = Scenario::parse(scenario).map_err(|cause| anyhow!(cause))?;
    Ok(play(&scenario, StorageMode::Row, driver)?.runs.swap_remove(0).outcome)
}

/// A scenario of one operator, on a request whose common field `a` is given.
fn trial(operator: Value, a: Value) -> Value {
    json!({
        "config": {
            "pipeline_config": {"operators": {"trial": operator}},
            "pipeline_group": {"main": {"pipeline": ["trial"]}},
            "flow_contract": {"common_output": ["b"]},
        },
        "data": {"common": {"a": a, "_skip": true}, "items": []},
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
        Feature::Redis => json!({"type_name": "transform_redis_get", "resource_name": "r", "key_prefix": "",
            "skip": ["_skip"], "$metadata": {"common_input": ["_skip"], "common_output": ["b", "c"]}}),
        _ => json!({"type_name": "recall_resource", "resource_name": "r", "$metadata": {}}),
    };
    let mut scenario = trial(operator, json!(1));
    let rows = json!([{"x": 1}]);
    match feature {
        Feature::Remote => scenario["downstream"] = json!({"body": {"common": {}, "items": []}}),
        Feature::Resources => scenario["resources"] = json!({"r": rows}),
        Feature::ResourceConfig => {
            scenario["config"]["resource_config"] =
                json!({"r": {"type": "static", "interval": 3600, "params": {"value": rows}}});
        }
        Feature::Redis => {
            scenario["redis"] = json!({"unreachable": true});
            scenario["config"]["resource_config"] =
                json!({"r": {"type": "redis_connection", "interval": -1, "params": {"addr": "127.0.0.1:0"}}});
        }
        _ => {}
    }
    scenario
}
