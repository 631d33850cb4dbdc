//! Operators whose order is left open, so that one engine can give two different pages for one request.

use pine_reference::{Engine, OperatorType};
use serde_json::{Value, json};

use crate::model::config::{declared, kind, operators};

/// Whether the order of two operators can show in a result.
type Clash<'a> = &'a dyn Fn(&str, &str) -> bool;

/// One message for the Recalls, and one for Redis. `names` are the operators in pipeline order.
pub(super) fn find(config: &Value, names: &[&str], engine: &Engine) -> Vec<String> {
    let entry = |name: &str| &config["pipeline_config"]["operators"][name];
    let is_recall = |name: &str| kind(entry(name)) == OperatorType::Recall;
    let share_a_key = |a: &str, b: &str| {
        let uses = |name: &str, verb: &str| entry(name)["type_name"] == format!("transform_redis_{verb}");
        let is_same = |key: &str| entry(a)[key] == entry(b)[key];
        [a, b].iter().all(|name| uses(name, "get") || uses(name, "set"))
            && (uses(a, "set") || uses(b, "set"))
            && is_same("resource_name")
            && is_same("key_prefix")
    };
    let kinds: [(Clash, &str); 2] = [
        (&|a, b| is_recall(a) && is_recall(b), "may add their rows in either order"),
        (&share_a_key, "may use one key of Redis in either order"),
    ];
    let mut messages = Vec::new();
    for (clash, how) in kinds {
        let race = |a: &str, b: &str| clash(a, b) && !engine.runs_in_order(a, b) && !are_exclusive(config, a, b);
        let (mut first_pair, mut cures) = (None, Vec::new());
        for (position, &later) in names.iter().enumerate() {
            let mut sources: Vec<&str> = Vec::new();
            for &earlier in names[..position].iter().rev().filter(|earlier| race(earlier, later)) {
                // The cure for a nearer one may put this one in order too.
                if !sources.iter().any(|nearer| race(earlier, nearer) || engine.runs_in_order(earlier, nearer)) {
                    sources.push(earlier);
                }
            }
            if let Some(&earlier) = sources.first() {
                first_pair.get_or_insert((earlier, later));
                cures.push(format!("{} to the \"sources\" of {later:?}", json!(sources)));
            }
        }
        messages.extend(first_pair.map(|(earlier, later)| {
            let cure = cures.join(", ");
            format!(
                "{earlier:?} and {later:?} {how}, so one engine can give two different pages. To fix that, add {cure}"
            )
        }));
    }
    messages
}

/// Whether they are in different branches of one `if`. Apple makes the condition of a later branch read the guard of
/// each earlier one.
fn are_exclusive(config: &Value, earlier: &str, later: &str) -> bool {
    let guards =
        |operator: &Value| operator["skip"].as_array().cloned().unwrap_or_else(|| vec![operator["skip"].clone()]);
    let [ours, theirs] = [earlier, later].map(|name| guards(&config["pipeline_config"]["operators"][name]));
    operators(config).any(|(_, condition)| {
        let is_sibling = |field: &str| ours.contains(&json!(field)) && !guards(condition).contains(&json!(field));
        condition["for_branch_control"] == true
            && declared(condition, "common_output").any(|guard| theirs.contains(&json!(guard)))
            && declared(condition, "common_input").any(is_sibling)
    })
}
