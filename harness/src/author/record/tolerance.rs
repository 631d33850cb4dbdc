//! The tolerance that a new case needs, where its outcome depends on the last digits of an inexact function.

use anyhow::Result;
use pine_reference::{Ground, Shortfall};

use crate::judge::{CannotTell, Oracle};
use crate::model::{Outcome, Scenario, Tolerance};

/// Far above the error of a right function, even after some arithmetic, and far below that of a wrong one.
const SHARE: f64 = 1e-12;

/// The fewest fields of the outcome with which the oracle can tell. Empty if no tolerance helps, or none is needed.
pub(crate) fn needed(scenario: &Scenario, oracle: &Oracle, outcome: &Outcome) -> Result<Tolerance> {
    let is_in_doubt = |tolerance: &Tolerance| -> Result<bool> {
        let mut oracle = oracle.clone();
        oracle.tolerance = tolerance.clone();
        Ok(match oracle.allowed(scenario, scenario.storage_modes()[0])? {
            Err(CannotTell::Reference(Shortfall::UnspecifiedLua(open))) => open.ground == Ground::LastDigits,
            _ => false,
        })
    };
    let Outcome::Output(output) = outcome else { return Ok(Tolerance::new()) };
    let rows = output.get("items").as_list().into_iter().flatten().chain([output.get("common")]);
    let fields = rows.filter_map(|row| row.as_map()).flat_map(|row| row.keys());
    let mut tolerance: Tolerance = fields.map(|field| (field.clone(), SHARE)).collect();
    if !is_in_doubt(&Tolerance::new())? || is_in_doubt(&tolerance)? {
        return Ok(Tolerance::new());
    }
    for field in tolerance.clone().into_keys() {
        tolerance.remove(&field);
        if is_in_doubt(&tolerance)? {
            tolerance.insert(field, SHARE);
        }
    }
    Ok(tolerance)
}

pub(super) fn warning(tolerance: &Tolerance) -> Option<String> {
    let fields = Vec::from_iter(tolerance.keys());
    let words = format!("the last digits of {fields:?} are unspecified, so the case has a tolerance of {SHARE:e}");
    (!fields.is_empty()).then_some(words)
}
