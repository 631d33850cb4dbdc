//! One maker for each built-in operator.

use serde_json::{Value, json};

use super::builder::Builder;
use super::values::Kind;
use crate::model::Feature;
use crate::model::config::Side::{Common, Item};

impl Builder<'_> {
    pub fn any_operator(&mut self) {
        // Most of a long pipeline computes features, as real ones do, and so its rows last.
        let is_feature = self.scale.operators.is_some() && self.dice.chance(60);
        let choice = if is_feature { self.dice.pick(&[0, 21, 17, 19]) } else { self.dice.below(32) };
        let has_resources = self.has(Feature::Resources);
        let (type_name, make): (&str, fn(&mut Self)) = match choice {
            _ if self.wants_redis(choice) => return self.redis(),
            3 | 4 => ("recall_static", Self::recall),
            5 | 6 => ("reorder_sort", Self::sort),
            7 | 8 => ("filter_condition", Self::condition),
            9 | 10 => ("merge_dedup", Self::dedup),
            11 | 12 => ("reorder_shuffle_by_salt", Self::shuffle),
            13 => ("filter_truncate", Self::truncate),
            14 => ("filter_paginate", Self::paginate),
            15 => ("transform_normalize", Self::normalize),
            16 => ("transform_size", Self::size),
            17 => ("transform_dispatch", Self::dispatch),
            18 => ("observe_log", Self::observe),
            19 | 20 if has_resources => return self.lookup(),
            21..=24 if self.has(Feature::Lua) => return self.lua(),
            25..=28 if self.has(Feature::Probe) => return self.probe(),
            // Rarely, as it costs a server.
            29 if self.has(Feature::Remote) && self.sample.get("downstream").is_none() && self.dice.chance(2) => {
                return self.remote();
            }
            _ => return self.copy(),
        };
        if self.types.unbuilt.contains(&type_name) { self.copy() } else { make(self) }
    }

    fn copy(&mut self) {
        self.start("transform_copy");
        let (direction, from, to) = self.dice.pick(&[
            ("item_to_item", Item, Item),
            ("common_to_item", Common, Item),
            ("item_to_common", Item, Common),
            ("common_to_common", Common, Common),
            ("item_to_item", Item, Item),
        ]);
        self.operator["direction"] = json!(direction);
        let mut copied = Vec::new();
        for _ in 0..1 + usize::from(self.dice.chance(30)) {
            let source = self.input(from, Kind::ALL, true);
            if !copied.contains(&source.name) {
                let kind = match source.kind {
                    kind if (from, to) != (Item, Common) => kind,
                    _ if self.scale.rows.or(self.scale.operators).is_some() => Kind::Gathered,
                    Kind::Id | Kind::Sealed => Kind::Sealed,
                    _ => Kind::Mixed,
                };
                self.output(to, kind, source.may_be_nil, false);
                copied.push(source.name);
            }
        }
        if to == Item {
            self.maybe_shard();
        }
    }

    fn recall(&mut self) {
        if self.has(Feature::Resources) && self.dice.chance(25) {
            self.start("recall_resource");
            let rows = self.recalled_rows();
            self.resource(rows);
            return;
        }
        self.start("recall_static");
        self.operator["items"] = self.recalled_rows();
        if self.has(Feature::SetCommon) && self.identity.profile.recall_may_set_common && self.dice.chance(20) {
            let field = self.output(Common, Kind::Scalar, true, false);
            self.operator["set_common"][field] = self.value_or_nil(Kind::Scalar);
        }
    }

    fn resource(&mut self, value: Value) {
        let name = format!("r{}", self.sample.get("resources").and_then(Value::as_object).map_or(0, |all| all.len()));
        self.sample["resources"][&name] = value;
        self.operator["resource_name"] = json!(name);
    }

    pub fn value_or_nil(&mut self, kind: Kind) -> Value {
        if self.dice.chance(30) { Value::Null } else { self.value(kind) }
    }

    pub fn start_row_changer(&mut self, type_name: &str) {
        self.start(type_name);
        self.row_count = self.row_count.filter(|_| type_name.starts_with("reorder"));
    }

    /// A number, and now and then a field that may hold something else.
    fn number_input(&mut self) {
        let kinds = if self.dice.chance(4) { Kind::WITH_TEXT_FORM } else { &[Kind::Number] };
        self.input(Item, kinds, false);
    }

    fn sort(&mut self) {
        self.start_row_changer("reorder_sort");
        self.number_input();
        if self.dice.chance(70) {
            self.operator["order"] = json!(self.dice.pick(&["asc", "desc"]));
        }
    }

    fn normalize(&mut self) {
        self.start("transform_normalize");
        self.number_input();
        self.output(Item, Kind::Number, false, false);
    }

    fn condition(&mut self) {
        self.start_row_changer("filter_condition");
        let field = self.input(Item, Kind::WITH_TEXT_FORM, true);
        let rows = self.sample["data"]["items"].as_array().into_iter().flatten();
        let mut values: Vec<Value> = rows.filter_map(|row| row.get(&field.name).cloned()).take(3).collect();
        values.extend([self.value_or_nil(field.kind), self.value(Kind::Mixed)]);
        self.operator["value"] = self.dice.pick(&values);
    }

    fn dedup(&mut self) {
        self.start_row_changer("merge_dedup");
        self.input(Item, Kind::WITH_TEXT_FORM, true);
    }

    fn shuffle(&mut self) {
        self.start_row_changer("reorder_shuffle_by_salt");
        self.input(Item, Kind::WITH_TEXT_FORM, true);
        for _ in 0..self.dice.below(3) {
            self.input(Common, Kind::WITH_TEXT_FORM, true);
        }
    }

    /// Mostly a small whole number.
    fn count(&mut self) -> Value {
        if self.dice.chance(12) {
            self.dice.pick(&[json!(1.5), json!(2.0), json!(1_i64 << 31), json!(3_i64 << 31)])
        } else {
            json!(self.dice.pick(&[2, 1, 0, 3, 7]))
        }
    }

    /// As [`count`](Self::count), or something that is no count. The product of two stays within int64.
    fn count_field(&mut self) -> super::builder::Field {
        let value = if self.dice.chance(12) {
            self.dice.pick(&[json!(-1), json!("2"), Value::Null, json!(true)])
        } else {
            self.count()
        };
        self.given("n", if value == json!(3_i64 << 31) { json!(1 << 30) } else { value })
    }

    fn truncate(&mut self) {
        self.start_row_changer("filter_truncate");
        self.operator["top_n"] = if self.has(Feature::Templates) && self.dice.chance(35) {
            let field = self.count_field().name;
            self.declare(Common, "input_template", &field);
            json!(format!("{{{{{field}}}}}"))
        } else if let Some(rows) = self.scale.rows {
            json!(rows - self.dice.below(rows / 2 + 1))
        } else {
            self.count()
        };
    }

    fn paginate(&mut self) {
        self.start_row_changer("filter_paginate");
        for part in ["page", "size"] {
            let field = match self.scale.rows {
                Some(rows) => self.given("n", json!(if part == "page" { 1 } else { rows / 2 })),
                None => self.count_field(),
            };
            self.declare(Common, "input", &field.name);
        }
    }

    fn size(&mut self) {
        self.start("transform_size");
        self.output(Common, Kind::Number, false, false);
    }

    fn dispatch(&mut self) {
        self.start("transform_dispatch");
        let source = self.input(Common, Kind::ALL, true);
        self.output(Item, source.kind, source.may_be_nil, false);
        self.maybe_shard();
    }

    fn observe(&mut self) {
        self.start("observe_log");
        let side = self.dice.pick(&[Item, Common]);
        self.input(side, Kind::ALL, true);
    }

    fn lookup(&mut self) {
        const KEYS: &[&str] = &[
            "1",
            "a",
            "2",
            "0",
            "",
            "0.5",
            "-1.5",
            "true",
            "é",
            "1000000",
            "1e+06",
            "0.0000001",
            "100000000000000000000",
            "9007199254740991",
            "[]",
            "[1]",
            "map[]",
            "<nil>",
            "-0",
        ];
        self.start("transform_resource_lookup");
        let key = self.input(Item, Kind::WITH_TEXT_FORM, true);
        let table =
            (0..1 + self.dice.below(6)).map(|_| (self.dice.pick(KEYS), self.value_or_nil(Kind::Scalar))).collect();
        self.resource(table);
        let has_default = self.dice.chance(50);
        if has_default {
            self.operator["default_value"] = self.value_or_nil(Kind::Scalar);
        }
        self.operator["lookup_key"] = json!(key.name);
        self.operator["output_field"] = json!(self.output(Item, Kind::Scalar, true, !has_default));
        self.maybe_shard();
    }

    fn remote(&mut self) {
        self.start("transform_by_remote_pineapple");
        (self.operator["host"], self.operator["port"], self.operator["allow_private"]) =
            (json!("127.0.0.1"), json!(0), json!(true));
        self.input(Item, Kind::ALL, true);
        let field = self.output(Item, Kind::Scalar, true, true);
        let count = self.dice.below(4);
        let mut row =
            || if self.dice.chance(25) { json!({}) } else { json!({&field: self.value_or_nil(Kind::Scalar)}) };
        let items: Vec<Value> = (0..count).map(|_| row()).collect();
        self.sample["downstream"] = json!({"body": {"common": {}, "items": items}});
    }
}
