//! Puts a config's Recalls in one order, where they have too many for a case to list.

use anyhow::Result;

use crate::judge::Oracle;
use crate::model::Scenario;
use crate::model::config::pinned;

/// The most orders that a case lists: those of four Recalls.
const MOST_ORDERS: usize = 24;

/// The config in which each such Recall names the one before it in `sources`, and a warning that says so.
pub(super) fn recalls(scenario: &Scenario, oracle: &Oracle) -> Result<Option<(String, String)>> {
    let groups = oracle.unordered_recalls(scenario)?;
    let orders = groups.iter().flat_map(|group| 1..=group.len()).fold(1, usize::saturating_mul);
    if orders <= MOST_ORDERS {
        return Ok(None);
    }
    let quoted = |name: &String| serde_json::Value::from(name.as_str()).to_string();
    let names = Vec::from_iter(groups.iter().flatten().map(quoted)).join(", ");
    let warning = format!(
        "the Recalls {names} can run in too many orders to list, so the case pins them to this one with `sources`"
    );
    Ok(Some((pinned(&scenario.config, &groups)?, warning)))
}
