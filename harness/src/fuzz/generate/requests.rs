//! The rows of a large request, and the other requests of a session.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::{Map, Value, json};

use super::builder::{Builder, Field};
use super::values::{Dice, Kind};
use crate::model::Feature;

/// With these, a server gets 32 requests each time that it is started.
const MORE_FOR_A_SERVER: usize = 29;

impl Builder<'_> {
    /// Rows with many different keys and some ties. A column's holes may start late, after an engine has chosen a
    /// layout for it.
    pub(super) fn many_rows(&mut self, count: usize) -> Value {
        let mut bytes = vec![0; 32 * count];
        ChaCha8Rng::seed_from_u64(self.dice.below(1 << 16) as u64).fill_bytes(&mut bytes);
        let (mut dice, mut rows) = (Dice(&bytes), vec![Map::new(); count]);
        for Field { name, kind, may_be_nil, may_be_missing, .. } in &self.columns {
            let first_hole = self.dice.pick(&[0, count * 3 / 4, count.saturating_sub(1)]);
            for (index, row) in rows.iter_mut().enumerate() {
                let hole = if index >= first_hole { dice.below(if first_hole == 0 { 6 } else { 3 }) } else { 2 };
                let key = dice.below(count / 2 + 1);
                let value = match kind {
                    _ if hole == 0 && *may_be_missing => continue,
                    _ if hole == 1 && *may_be_nil => Value::Null,
                    Kind::Number if dice.chance(90) => json!(key),
                    Kind::Text if dice.chance(90) => json!(format!("k{key}")),
                    _ => self.spices.value(&mut dice, *kind),
                };
                row.insert(name.clone(), value);
            }
        }
        rows.into()
    }

    /// Other requests with the same columns: a larger one first, and then one that is smaller or the same.
    pub(super) fn session(&mut self, can_resize: bool) {
        let own = self.sample["data"]["items"].as_array().map_or(0, Vec::len);
        let other = |builder: &mut Self, count: usize| {
            let count = if can_resize { count.min(builder.scale.max_rows.unwrap_or(count)) } else { own };
            let items = if count > 12 { builder.many_rows(count) } else { builder.rows(count) };
            json!({"common": builder.sample["data"]["common"], "items": items})
        };
        let larger = other(self, own + 3);
        let second = if self.dice.chance(30) { self.sample["data"].clone() } else { other(self, own / 2) };
        self.sample["session"] = match self.dice.chance(40) {
            true => json!({"before": [larger], "beside": [second]}),
            false => json!({"before": [larger, second]}),
        };
        if self.has(Feature::Server) {
            for count in 0..MORE_FOR_A_SERVER {
                let count = (count % 10).min(self.scale.max_rows.unwrap_or(count));
                let request = json!({"common": self.sample["data"]["common"], "items": self.many_rows(count)});
                self.sample["session"]["before"].as_array_mut().expect("it was just made").push(request);
            }
        }
    }
}
