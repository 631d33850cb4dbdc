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
            places.push(Place { rank, id: id_of(&key), key, index });
        }
        // The sort is stable, so rows of equal rank and id keep their order (SHUFFLE-5).
        places.sort_by(|one, other| {
            one.rank.total_cmp(&other.rank).then(one.id.unwrap_or(0).cmp(&other.id.unwrap_or(0)))
        });
        output.set_item_order(places.iter().map(|place| place.index));

        for tied in places.chunk_by(|one, other| one.rank == other.rank) {
            if tied.iter().any(|place| place.id.is_none()) && tied.iter().any(|place| place.key != tied[0].key) {
                output.depends_on("the id of a key that starts as a number and is none");
            }
        }
        let mut hashed = self.salt_fields.iter().map(|field| input.common(field)).chain(input.column(&self.field));
        if places.len() > 1 && hashed.any(|value| value.as_f64().is_none() && value.holds_a_large_int()) {
            output.depends_on("the JSON form of an int64 above 2^53 inside a list or map");
        }
        Ok(())
    }
}

struct Place {
    rank: f64,
    id: Option<u64>,
    key: String,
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

/// The number that a key of decimal digits spells, or 0 for a word (SHUFFLE-5). `None` where it is unspecified.
fn id_of(key: &str) -> Option<u64> {
    match key.chars().next() {
        Some('0'..='9') => key.parse().ok(),
        Some('+' | '-') => None,
        _ => Some(0),
    }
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
