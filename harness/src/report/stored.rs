//! The JSON file of a command: the first engine's report, with those of any others inside it.

use std::path::Path;

use anyhow::{Context, Result};
use pine_reference::Profile;
use serde_json::{Map, Value, json};

use crate::model::verdict::FORMAT;
use crate::model::{Report, Status};
use crate::support::files;

/// `keys` are those that only this command has.
pub(crate) fn to_json(reports: &[Report], keys: &Map<String, Value>) -> Result<String> {
    let mut file = serde_json::to_value(&reports[0])?;
    if reports.len() > 1 {
        file["others"] = serde_json::to_value(&reports[1..])?;
    }
    keys.iter().for_each(|(key, value)| file[key] = value.clone());
    Ok(format!("{file:#}\n"))
}

/// One report for each engine.
pub(crate) fn load(path: &Path) -> Result<Vec<Report>> {
    let mut file: Value = files::load_versioned(path, FORMAT)?;
    if file.get("results").is_none() && file.get("summary").is_some() {
        return of_summary(&file["summary"]).with_context(|| path.display().to_string());
    }
    let others = file.get_mut("others").map_or(json!([]), Value::take);
    let others: Vec<Report> = serde_json::from_value(others).with_context(|| path.display().to_string())?;
    Ok([vec![Report::load(path)?], others].concat())
}

/// A campaign's file that has only its summary, which names an engine only in a finding.
fn of_summary(summary: &Value) -> Result<Vec<Report>> {
    let mut report = Report::new("fuzz", "a campaign", Profile::NULLABLE);
    for finding in summary["findings"].as_array().into_iter().flatten() {
        report.results.push(serde_json::from_value(json!({
            "case": finding["file"], "storage": "row", "level": "must", "status": Status::Fail, "title": finding["title"],
            "reason": format!("on {}, in round {}", finding["engine"], finding["round"]),
            "failure": {"summary": finding["summary"], "diff": ""},
            "causes": Vec::from_iter(finding["cause"].as_str()), "intermittent": finding["intermittent"],
        }))?);
        report.answers.wrong += finding["count"].as_u64().unwrap_or(1);
    }
    report.answers.known = serde_json::from_value(summary["known_by_cause"].clone()).unwrap_or_default();
    report.answers.not_judged = serde_json::from_value(summary["undecided_by_reason"].clone()).unwrap_or_default();
    report
        .unchecked
        .push(format!("its {} rounds were stored without their profile, modes or right answers", summary["rounds"]));
    Ok(vec![report])
}
