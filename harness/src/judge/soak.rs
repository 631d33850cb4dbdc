//! Thousands of requests on one loaded engine, to see whether its memory keeps growing.

use anyhow::{Context, Result, ensure};
use pine_reference::frame::StorageMode;
use serde_json::{Value, json};

use super::oracle::{Oracle, Verdict};
use crate::engine::{AdapterDriver, play_as};
use crate::model::{Case, Scenario};

/// Less than this between two thirds of a run is noise.
const SLACK: u64 = 12 << 20;

/// What one case did to an engine.
pub(crate) struct Soak {
    /// The most resident bytes in each third of the run.
    pub peaks: [u64; 3],
    /// On the answers.
    pub verdict: Verdict,
}

impl Soak {
    /// Warming up levels off, and a leak does not.
    pub fn keeps_growing(&self) -> bool {
        self.peaks.windows(2).all(|pair| pair[1] > pair[0] + SLACK)
    }
}

/// Runs the case's request `requests` times in a process of its own.
pub(crate) fn soak(
    case: &Case,
    requests: u32,
    storage: StorageMode,
    driver: &AdapterDriver,
    oracle: &Oracle,
) -> Result<Soak> {
    let mut scenario = self_contained(case).with_context(|| format!("{}: its config does not load", case.id))?;
    scenario.session.repeat = Some(requests);
    let mut readings = Vec::new();
    let mut observation = play_as(0, &scenario, storage, |job| driver.run_watching_memory(&job, &mut readings))?;
    ensure!(cfg!(target_os = "linux"), "only Linux shows an engine's memory");

    let mut verdict = Verdict::Allowed;
    observation.runs.dedup();
    for run in &observation.runs {
        verdict = oracle.judge_run(&scenario, storage, run)?;
        if !matches!(verdict, Verdict::Allowed) {
            break;
        }
    }
    let third = |part: usize| readings[part * readings.len() / 3..(part + 1) * readings.len() / 3].iter().max();
    Ok(Soak { peaks: [0, 1, 2].map(|part| third(part).copied().unwrap_or(0)), verdict })
}

/// The rows come from a Recall, and only the first is returned. An adapter holds all the requests and answers of a job,
/// and large ones would look like a leak.
fn self_contained(case: &Case) -> Option<Scenario> {
    let [config, request] = [&case.config, &case.data].map(|part| serde_json::from_str::<Value>(part.get()));
    let (mut config, request) = (config.ok()?, request.ok()?);
    let rows = request["items"].as_array().cloned().unwrap_or_default();
    let fields =
        std::collections::BTreeSet::from_iter(rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys()));

    let operators = config.pointer_mut("/pipeline_config/operators")?.as_object_mut()?;
    let recall = json!({"type_name": "recall_static", "items": rows, "$metadata": {"item_output": fields}});
    operators.insert("soak_rows".into(), recall);
    operators.insert("soak_cut".into(), json!({"type_name": "filter_truncate", "top_n": 1, "$metadata": {}}));
    for group in config.get_mut("pipeline_group")?.as_object_mut()?.values_mut() {
        let pipeline = group.get_mut("pipeline")?.as_array_mut()?;
        pipeline.insert(0, json!("soak_rows"));
        pipeline.push(json!("soak_cut"));
    }
    config["flow_contract"] =
        json!({"item_output": config["flow_contract"]["item_output"].as_array().unwrap_or(&vec![])});

    let (config, request) =
        (config.to_string().into(), json!({"common": request["common"], "items": []}).to_string().into());
    Some(Scenario { config, request, session: Default::default(), ..case.scenario() })
}
