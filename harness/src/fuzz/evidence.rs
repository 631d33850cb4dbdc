//! The evidence that a failure has the cause of a pattern.
//!
//! It must vanish when what the pattern needs is taken out, or still need that once it has been shrunk. And it must be
//! wrong in the way that the pattern says, so that a rounded id does not explain an empty page.

use anyhow::Result;
use pine_reference::{Error, OperatorType};
use serde_json::Value;

use super::generate::Sample;
use super::shrinker::{Counterexample, Shrinker, Tried};
use super::traits::{self, SCRIPT, Traits};
use super::{edit, script, without};
use crate::model::config::{ADDED, Field, kind};
use crate::model::{Pattern, Relation, Shape};

/// Whether a failure that has been cut at its first wrong operator cannot do without what the pattern needs.
pub(super) fn by_taking_out(
    pattern: &Pattern,
    found: &Counterexample,
    traits: &Traits,
    shrinker: &Shrinker,
) -> Result<bool> {
    if !pattern.fits(&found.mismatch, traits) || !is_in_relation(pattern, found) {
        return Ok(false);
    }
    if pattern.racy {
        for variant in pattern.needs.iter().filter_map(|name| without::one(&found.sample, name, None)) {
            match shrinker.attempt(&variant)? {
                Tried::Passed(_) => return Ok(true),
                // This wrong answer has vanished, and the race hid another defect.
                Tried::Failed(other) if other.mismatch.actual != found.mismatch.actual => return Ok(true),
                Tried::Failed(_) | Tried::NotJudged => {}
            }
        }
        return Ok(false);
    }
    let last = edit::operator_names(&found.sample).pop();
    let Some(variant) = without::needs(&found.sample, pattern, last.as_deref()) else { return Ok(false) };
    // A variant that now stops before the operator in question passes for no good reason.
    Ok(match shrinker.attempt(&variant)? {
        Tried::Passed(Some(Error::Execute { operator, .. })) => Some(operator) == last,
        Tried::Passed(error) => error.is_none(),
        Tried::Failed(_) | Tried::NotJudged => false,
    })
}

/// Whether a failure that has been shrunk still needs all that the pattern does.
pub(super) fn by_shrinking(pattern: &Pattern, shrunk: &Counterexample) -> bool {
    let traits = shrunk.traits();
    pattern.fits(&shrunk.mismatch, &traits) && is_in_relation(pattern, shrunk) && says_enough(pattern, &traits)
}

/// A pattern that needs no more than an operator, and has no words, says too little. The failure must need nothing else.
pub(super) fn says_enough(pattern: &Pattern, needs: &Traits) -> bool {
    let has_words = !pattern.says.is_empty()
        || !pattern.gives.is_empty()
        || matches!(&pattern.relation, Relation::Like { gist, .. } if !gist.is_empty() && pattern.needs.is_empty());
    has_words || pattern.needs.iter().any(|name| !traits::is_operator(name)) || pattern.needs == *needs
}

fn is_in_relation(pattern: &Pattern, found: &Counterexample) -> bool {
    let (shape, last) = match (&pattern.relation, found.mismatch.shape(), found.sample.operators().last()) {
        (Relation::Rounded, ..) => return false,
        // A race cannot be cut at its first wrong operator, so all that follows from it shows too.
        _ if pattern.racy => return true,
        (Relation::WithinOperator, Some(shape), Some(last)) => (shape, last),
        _ => return true,
    };
    let is_the_operators = pattern.needs.iter().any(|name| traits::is_operator(name) || name.starts_with(SCRIPT));
    let is_output =
        |field: String| field.contains(ADDED) || Field::all(last, "output").iter().any(|own| own.name == field);
    match (kind(last), shape) {
        (OperatorType::Filter | OperatorType::Merge, _) | (OperatorType::Reorder, Shape::OtherOrder) => true,
        (_, Shape::FewerRows | Shape::MoreRows) => false,
        (_, Shape::OtherValues) if !is_the_operators => true,
        _ => found.mismatch.differences.iter().all(|difference| difference.field().is_some_and(is_output)),
    }
}

/// The traits of a failure, leaving out what only the operators before the last one have.
pub(super) fn traits_at_last_operator(found: &Counterexample) -> Traits {
    let mut traits = traits::of_values(&found.sample);
    let earlier = edit::operator_names(&found.sample).into_iter().rev().skip(1);
    traits.extend(script::traits(&edit::without_operators(&found.sample, earlier)));
    traits.extend(found.sample.operators().last().into_iter().flat_map(traits::of_operator));
    traits.extend(found.traits_of_outcome());
    traits
}

/// The sample with every number as a double. `None` if that changes nothing.
pub(super) fn rounded(sample: &Sample) -> Option<Sample> {
    fn round(json: &mut Value) {
        match json {
            _ if traits::of_value(json) == Some(traits::LARGE_INTEGER) => *json = json.as_f64().into(),
            Value::Array(list) => list.iter_mut().for_each(round),
            Value::Object(map) => map.values_mut().for_each(round),
            _ => {}
        }
    }
    let mut rounded = sample.clone();
    round(&mut rounded.json);
    (rounded != *sample).then_some(rounded)
}
