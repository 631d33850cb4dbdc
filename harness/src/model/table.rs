//! The data of a recipe. It is the same on every machine and in every release, since baselines keep digests of it.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::calls;
use crate::support::text::digest;

/// A script is hot by now: wangshu compiles a function after 200 calls, and LuaJIT after about 110.
const TURNING_ROW: usize = 250;

/// What a recipe's size counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Shape {
    /// Rows.
    #[default]
    Tall,
    /// Fields, in each of three rows.
    Wide,
    /// The length of a string, of a list and of a map, in each of three rows.
    Long,
    /// Requests to one engine, each of one row.
    Requests,
    /// Nothing: there is a row for each call that the entry of `each` spells.
    Calls,
}

pub(super) struct Table<'a> {
    pub size: usize,
    /// Tables with other seeds have other values, and many of the same keys.
    pub seed: u64,
    pub shape: Shape,
    pub fields: &'a [String],
    /// The case's own entry in the recipe's `each`.
    pub each: &'a Value,
}

impl Table<'_> {
    pub fn names(&self) -> Vec<String> {
        let wide = (0..self.size).filter(|_| self.shape == Shape::Wide).map(|number| format!("f{number}"));
        self.fields.iter().cloned().chain(wide).collect()
    }

    pub fn request(&self) -> Value {
        let common = json!({"ok": true, "user": format!("u{}", self.seed), "page": 1, "third": self.size / 3 + 1});
        json!({"common": common, "items": self.rows()})
    }

    /// Each has its row as `common` too.
    pub fn request_for_each_row(&self) -> Vec<Value> {
        self.rows().iter().map(|row| json!({"common": row, "items": [row]})).collect()
    }

    /// It lacks `ok`, and its last row has a word for a number, at which an operator stops with its work half done.
    pub fn spoilt_request(&self) -> Value {
        let mut request = self.request();
        request["common"].as_object_mut().map(|common| common.shift_remove("ok"));
        let last = request["items"].as_array_mut().and_then(|rows| rows.last_mut());
        last.and_then(|row| row.get_mut("dense")).into_iter().for_each(|cell| *cell = json!("word"));
        request
    }

    /// The JSON with each placeholder replaced.
    pub fn fill(&self, json: &Value) -> Value {
        match json {
            Value::String(text) => self.placeholder(text).unwrap_or_else(|| json.clone()),
            Value::Array(list) => list.iter().map(|element| self.fill(element)).collect(),
            Value::Object(map) => map.iter().map(|(key, entry)| (key.clone(), self.fill(entry))).collect(),
            _ => json.clone(),
        }
    }

    /// Whether the JSON has a placeholder that is right for this many rows only.
    pub fn names_rows(&self, json: &Value) -> bool {
        ["$removals", "$writes", "$order"].iter().any(|name| json.to_string().contains(name))
    }

    fn placeholder(&self, name: &str) -> Option<Value> {
        let other = Table { seed: self.seed + 100, ..*self };
        let some_rows = (0..self.size).filter(|&row| self.is_edge(row) || self.roll("call", row, 3) == 0);
        Some(match name {
            "$each" => self.each.clone(),
            "$calls" => calls::script(self.each).into(),
            "$most" => json!(self.size - 1),
            "$fields" => json!(self.names()),
            "$rows" => other.rows().into(),
            "$table" => (0..self.size / 2).step_by(2).map(|key| (format!("k{key}"), json!(key))).collect(),
            "$additions" => other.rows().into_iter().map(|row| json!(["add_item", row])).collect(),
            "$removals" => some_rows.map(|row| json!(["remove_item", row])).collect(),
            "$writes" => {
                let cell = |row| other.cell("late_nil", row).unwrap_or_default();
                let fields = ["dense", "sparse", "text", "new"];
                some_rows.flat_map(|row| fields.map(|field| json!(["set_item", row, field, cell(row)]))).collect()
            }
            "$order" => {
                let mut order = Vec::from_iter(0..self.size);
                order.sort_by_cached_key(|&row| self.roll("order", row, usize::MAX));
                json!(order)
            }
            _ => return None,
        })
    }

    fn rows(&self) -> Vec<Value> {
        let count = match self.shape {
            Shape::Tall | Shape::Requests => self.size,
            Shape::Wide | Shape::Long => 3,
            Shape::Calls => return calls::rows(self.each),
        };
        let names = self.names();
        let row = |row| Map::from_iter(names.iter().filter_map(|name| Some((name.clone(), self.cell(name, row)?))));
        (0..count).map(|index| row(index).into()).collect()
    }

    /// `None` is a missing cell.
    fn cell(&self, field: &str, row: usize) -> Option<Value> {
        let roll = |sides| self.roll(field, row, sides);
        // Each number comes about four times, so there are ties.
        let number = json!(roll(self.size / 4 + 2) as f64 / 4.0 - 2.25);
        let (is_last, is_late) = (row + 1 == self.size, row >= 64 && row >= self.size * 3 / 4);
        // Once a field has turned, half of its cells are of the other kinds.
        let turns = |usual: Value, others: Value| {
            let others = others.as_array().filter(|_| row >= TURNING_ROW && self.roll("turn", row, 2) == 0);
            Some(others.map_or(usual, |others| others[roll(others.len())].clone()))
        };
        let digit = || json!(1 + self.roll("digit", row, 5));
        match field {
            "turns_nil" => turns(digit(), json!([null, null, false])),
            "turns_set" => turns(Value::Null, json!([0, 3, 0.5])),
            "turns_far" => turns(digit(), json!([0, -3, 0.5, -2.25, i32::MAX, i32::MIN, 1_u64 << 32, 1e15])),
            "turns_numeral" => turns(digit(), json!(["12", "0.5", "-3"])),
            "turns_any" => turns(digit(), json!([null, true, false, "word", "", [4, 5], {"k": 6}])),
            "id" => Some(json!(self.seed * 10_000 + row as u64)),
            // The extremes are at the ends, and change places from size to size.
            "dense" if is_last || row == 0 => {
                Some(json!(if is_last == self.size.is_multiple_of(2) { 9000.5 } else { -9000.5 }))
            }
            "dense" => Some(number),
            "late" => Some(number).filter(|_| !(is_last || is_late && roll(3) == 0)),
            "late_nil" => Some(if is_last { Value::Null } else { number }),
            "late_text" => Some(if is_last { json!("word") } else { number }),
            "text" => Some(json!(format!("k{}", roll(self.size / 2 + 1)))).filter(|_| self.roll("hole", row, 9) > 0),
            "close" => Some(json!(1.5 + roll(self.size) as f64 * f64::EPSILON)),
            "long_text" => Some(json!(format!("{0}{1}{0}", "path/".repeat(30), roll(self.size)))),
            "flag" => [Some(json!(true)), Some(json!(false)), None][roll(3)].clone(),
            "string" => {
                Some(String::from_iter((0..20 * self.size).map(|at| ['a', 'é', '菠', '"'][(at + row) % 7 % 4])).into())
            }
            "list" => Some((0..self.size).map(|at| self.roll(field, at + row, 1000)).collect()),
            "map" => Some((0..self.size).map(|at| (format!("k{at}"), json!(at + row))).collect()),
            // `sparse`, and the fields of a wide row.
            _ if self.shape == Shape::Tall && self.is_edge(row) => Some(Value::Null).filter(|_| roll(2) == 0),
            _ => [None, Some(Value::Null)].get(roll(7)).cloned().unwrap_or(Some(number)),
        }
    }

    /// The first and last rows, and those on either side of a word of a bitmap.
    fn is_edge(&self, row: usize) -> bool {
        row + 1 == self.size || [0, 63].contains(&(row % 64))
    }

    /// A number below `sides` that depends on nothing but its arguments and this table.
    fn roll(&self, purpose: &str, row: usize, sides: usize) -> usize {
        (digest(&format!("{row} {purpose} {} {}", self.seed, self.size)) >> 32) as usize % sides
    }
}
