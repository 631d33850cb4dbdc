//! The Redis operators. All keys of a sample have one data type, so no command fails.

use serde_json::{Value, json};

use super::builder::Side::Common;
use super::builder::{Builder, RedisPlace};
use super::values::Kind;
use crate::model::Feature;

/// Each id, with the ways in which an engine might spell it in a key. Redis holds something else under each.
const IDS: &[(&str, &[&str])] = &[
    ("\"a\"", &["a", "\"a\""]),
    ("7", &["7", "7.0"]),
    ("7.0", &["7", "7.0"]),
    ("20000001", &["20000001", "2.0000001e+07"]),
    ("0.00001", &["1e-05", "0.00001"]),
    ("true", &["true", "1"]),
    ("null", &["<nil>", "null", ""]),
    ("\"é b\"", &["é b"]),
    ("[1, \"x\"]", &["[1 x]", "[1, x]"]),
];

impl Builder<'_> {
    /// Rarely, as it costs a process. Once that is paid, often. Static resources would hide the connection (RESOURCE-4).
    pub fn wants_redis(&mut self, choice: usize) -> bool {
        let can = self.has(Feature::Redis) && self.has(Feature::RedisServer) && self.sample.get("resources").is_none();
        can && if self.sample.get("redis").is_some() {
            choice.is_multiple_of(2)
        } else {
            choice == 30 && self.dice.chance(6)
        }
    }

    pub fn redis(&mut self) {
        let earlier = self.last_operator_of(|type_name| type_name.starts_with("transform_redis"));
        let (data_type, (id, spellings)) = self.redis_place();
        let is_set = self.dice.chance(if earlier.is_none() { 60 } else { 25 });
        self.start(if is_set { "transform_redis_set" } else { "transform_redis_get" });
        (self.operator["resource_name"], self.operator["data_type"]) = (json!("cache"), json!(data_type));
        // A list is not replaced in one step, so what a get beside a set sees is unspecified.
        if let Some(earlier) = earlier {
            self.operator["sources"] = json!([earlier]);
        }

        let mut prefix = "k:".to_owned();
        match self.dice.below(4) {
            // A key that is written out shows where an earlier set really wrote.
            0 if !is_set => prefix += self.dice.pick(spellings),
            1 => _ = self.input(Common, Kind::WITH_TEXT_FORM, true),
            _ => {
                let field = self.given("n", serde_json::from_str(id).expect("it is JSON"));
                self.read(field, true);
            }
        }
        self.operator["key_prefix"] = json!(prefix);
        if self.has(Feature::Templates) && self.dice.chance(20) {
            let field = self.given("n", json!(prefix)).name;
            self.declare(Common, "input_template", &field);
            self.operator["key_prefix"] = json!(format!("{{{{{field}}}}}"));
        }
        if is_set {
            self.redis_value(data_type);
        } else {
            self.output(Common, Kind::Sealed, false, true);
            self.output(Common, Kind::Scalar, false, false);
        }
    }

    /// One data type and one id for the whole sample, so that its operators meet.
    fn redis_place(&mut self) -> RedisPlace {
        if let Some(place) = self.redis_place {
            return place;
        }
        let (data_type, id) = (self.dice.pick(&["string", "list", "set"]), self.dice.pick(IDS));
        self.sample["redis"] = json!({"keys": {}});
        for spelling in id.1 {
            let text = if self.dice.chance(10) { String::new() } else { format!("under {spelling}") };
            let value = if data_type == "string" { json!(text) } else { json!([text]) };
            self.sample["redis"]["keys"][format!("k:{spelling}")] = json!({data_type: value});
        }
        *self.redis_place.insert((data_type, id))
    }

    /// A set has one member at most, since the order of several is unspecified.
    fn redis_value(&mut self, data_type: &str) {
        let value = match data_type {
            _ if self.dice.chance(15) => self.dice.pick(&[json!(1), json!([]), json!("")]),
            "string" => self.value(Kind::Text),
            "list" => Value::from_iter((0..1 + self.dice.below(3)).map(|_| self.value(Kind::Scalar))),
            _ => json!([self.value(Kind::Scalar)]),
        };
        let field = self.given("n", value);
        self.declare(Common, "input", &field.name);
        if self.dice.chance(30) {
            self.operator["ttl"] = json!(self.dice.pick(&[3600, 0]));
        }
    }
}
