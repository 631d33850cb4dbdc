//! Orders rows by a hash of the common inputs and the first item input.

use super::{Outcome, first, row_changer};
use crate::data::text;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{Metadata, Operator, OperatorType};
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
        let salt = text::join(self.salt_fields.iter().map(|field| form(input.common(field))), "|");
        let rank = |(index, value)| {
            let key = form(value);
            // The hash is rounded to a double, so two keys can tie. Then the lower id goes first.
            let hash = fnv1a(&format!("{salt}|{key}")) as f64;
            let id = key.parse::<u64>().ok().filter(|_| !key.starts_with('+')).unwrap_or(0);
            (hash.to_bits(), id, index)
        };
        let mut ranks: Vec<(u64, u64, usize)> = input.column(&self.field).enumerate().map(rank).collect();
        ranks.sort_unstable();
        output.set_item_order(ranks.into_iter().map(|(_, _, index)| index));
        Ok(())
    }
}

fn form(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        Value::List(_) | Value::Map(_) => text::json(value),
        _ => text::plain(value),
    }
}

fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
