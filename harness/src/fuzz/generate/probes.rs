//! Probe operators, which make the output calls that no built-in one does. Each has at most one bad call, since which
//! of several is reported is unspecified.

use serde_json::{Value, json};

use super::builder::Builder;
use super::values::Kind;
use crate::model::config::Side::{Common, Item};

impl Builder<'_> {
    pub fn probe(&mut self) {
        // Where the number of rows is not known, row 0 is likely to be there.
        let rows = self.row_count.unwrap_or(1);
        let mut calls = match self.dice.below(6) {
            0 | 1 => self.writes(rows),
            2 => self.copies(),
            3 => self.additions(),
            4 => self.removals(rows),
            _ => self.reordering(rows),
        };
        match self.dice.below(40) {
            30..=36 => calls.push(json!(["set_warning", "careful"])),
            37 => calls.push(json!([self.dice.pick(&["fail", "panic"]), "boom"])),
            38 if self.operator["type_name"] != "reorder_probe" && self.operator.get("data_parallel").is_none() => {
                calls.push(json!(["set_item_order", []]));
            }
            _ => {}
        }
        self.operator["calls"] = calls.into();
    }

    /// Indexes for some calls: good ones, or now and then a single bad one.
    fn indexes(&mut self, rows: usize) -> Vec<i64> {
        if self.dice.chance(6) {
            return vec![self.dice.pick(&[-1, rows as i64, 99])];
        }
        let count = if rows == 0 { 0 } else { 1 + self.dice.below(rows.min(3)) };
        (0..count).map(|_| self.dice.below(rows) as i64).collect()
    }

    fn set_items(&mut self, indexes: Vec<i64>) -> Vec<Value> {
        let kind = self.dice.pick(&[Kind::Number, Kind::Text, Kind::Mixed]);
        let field = self.output(Item, kind, true, true);
        indexes.into_iter().map(|index| json!(["set_item", index, field, self.value_or_nil(kind)])).collect()
    }

    fn writes(&mut self, rows: usize) -> Vec<Value> {
        self.start("transform_probe");
        let indexes = self.indexes(rows);
        let mut calls = self.set_items(indexes);
        if self.dice.chance(40) {
            calls.push(json!([
                "set_common",
                self.output(Common, Kind::Mixed, true, false),
                self.value_or_nil(Kind::Mixed)
            ]));
        }
        calls
    }

    fn copies(&mut self) -> Vec<Value> {
        self.start("transform_probe");
        let source = self.input(Item, Kind::ALL, true);
        self.maybe_shard();
        vec![json!(["copy_item", source.name, self.output(Item, source.kind, source.may_be_nil, false)])]
    }

    fn additions(&mut self) -> Vec<Value> {
        self.start("recall_probe");
        self.recalled_rows().as_array().into_iter().flatten().map(|row| json!(["add_item", row])).collect()
    }

    fn removals(&mut self, rows: usize) -> Vec<Value> {
        let is_merge = self.dice.chance(50);
        self.start_row_changer(if is_merge { "merge_probe" } else { "filter_probe" });
        let mut calls: Vec<Value> = self.indexes(rows).into_iter().map(|index| json!(["remove_item", index])).collect();
        if is_merge && rows > 0 {
            let index = self.dice.below(rows) as i64;
            calls.extend(self.set_items(vec![index]));
        }
        calls
    }

    fn reordering(&mut self, rows: usize) -> Vec<Value> {
        self.start_row_changer("reorder_probe");
        let mut order: Vec<usize> = (0..rows).collect();
        for end in 1..rows {
            order.swap(end, self.dice.below(end + 1));
        }
        if rows > 1 && self.dice.chance(8) {
            order[0] = self.dice.pick(&[order[1], rows]);
        }
        vec![json!(["set_item_order", order])]
    }
}
