//! Orders rows by a hash of the common inputs and the first item input.

use crate::base::operator_type::OperatorType;
use crate::builtin::support::{Outcome, first, row_changer};
use crate::config::declarations::Metadata;
use crate::data::text::{display_form, json_form};
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::Operator;
use crate::operator::output::OperatorOutput;
use crate::operator::registry::Registry;

#[derive(Default)]
struct Shuffle {
    salt_fields: Vec<String>,
    field: String,
}

pub(super) fn register(registry: &mut Registry) {
    registry.register(row_changer("reorder_shuffle_by_salt", OperatorType::Reorder), |_| Ok(Shuffle::default()));
}

impl Operator for Shuffle {
    fn set_metadata(&mut self, metadata: Metadata) -> Outcome {
        self.salt_fields = metadata.common_input;
        self.field = first(metadata.item_input, "item_input")?;
        Ok(())
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        // Every row's hashed text starts with the salts (SHUFFLE-1).
        let salts: Vec<String> = self.salt_fields.iter().map(|field| text_of(input.common(field))).collect();
        let salt_hash = fnv1a(FNV_START, &format!("{}|", salts.join("|")));

        let mut places = Vec::new();
        for (index, value) in input.column(&self.field).enumerate() {
            let key = text_of(value);
            // The hash is rounded to a double, so two keys can tie (SHUFFLE-2).
            let rank = fnv1a(salt_hash, &key) as f64;
            places.push(Place { rank, id: id_of(&key), index });
        }
        // The sort is stable, so rows of equal rank and id keep their order (SHUFFLE-5).
        places.sort_by(|one, other| one.rank.total_cmp(&other.rank).then(one.id.cmp(&other.id)));
        output.set_item_order(places.iter().map(|place| place.index));
        Ok(())
    }
}

struct Place {
    rank: f64,
    id: u64,
    index: usize,
}

/// SHUFFLE-3, SHUFFLE-4.
fn text_of(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        Value::List(_) | Value::Map(_) => json_form(value),
        _ => display_form(value),
    }
}

/// The number that a key of decimal digits spells, and otherwise 0 (SHUFFLE-5).
fn id_of(key: &str) -> u64 {
    if key.starts_with('+') { 0 } else { key.parse().unwrap_or(0) }
}

const FNV_START: u64 = 14_695_981_039_346_656_037;
const FNV_PRIME: u64 = 1_099_511_628_211;

/// Carries a 64-bit FNV-1a hash on over more text (SHUFFLE-2).
fn fnv1a(mut hash: u64, text: &str) -> u64 {
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
    }
    hash
}
