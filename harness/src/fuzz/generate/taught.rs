//! A team's operator in a generated pipeline, with other params and other data than its cases have.

use serde_json::{Value, json};

use super::builder::{Builder, Field};
use super::lesson::{Lesson, Use};
use super::values::Kind;
use crate::model::config::Side;
use crate::model::config::{self, ENGINE_KEYS};

/// One use of the operator, whose inputs the request has been given.
pub(super) struct Plan<'a> {
    lesson: &'a Lesson,
    like: &'a Use,
    inputs: Vec<Field>,
}

impl Builder<'_> {
    /// The fields keep their names, since a param may have one of them. Few have a nil or a gap, so that most rounds get
    /// past the operator's own checks.
    pub fn prepare_for<'a>(&mut self, lesson: &'a Lesson) -> Plan<'a> {
        let (like, mut inputs) = (&lesson.uses[self.dice.below(lesson.uses.len())], Vec::new());
        for input in config::Field::all(&like.operator, "input") {
            if like.operator["skip"].as_array().is_some_and(|guards| guards.contains(&json!(input.name))) {
                continue;
            }
            let (seen, has_holes) = (&like.values[&input], self.dice.chance(20));
            let field = Field {
                name: input.name,
                side: input.side,
                kind: kind_of(seen),
                may_be_nil: has_holes,
                may_be_missing: has_holes && self.dice.chance(30),
            };
            let mut data = self.sample["data"].take();
            let rows = match field.side {
                Side::Common => std::slice::from_mut(&mut data["common"]),
                Side::Item => data["items"].as_array_mut().expect("the request has rows"),
            };
            for row in rows {
                match self.dice.below(4) {
                    0 if field.may_be_missing => {}
                    0 | 1 if field.may_be_nil => row[&field.name] = Value::Null,
                    _ => row[&field.name] = self.like_one_of(seen, 50),
                }
            }
            self.sample["data"] = data;
            self.fields.push(field.clone());
            inputs.push(field);
        }
        Plan { lesson, like, inputs }
    }

    pub fn taught(&mut self, Plan { lesson, like, inputs }: &Plan) {
        self.start(&lesson.type_name);
        for (key, value) in like.operator.as_object().into_iter().flatten() {
            if !ENGINE_KEYS.contains(&key.as_str()) || key == "recall" || key.ends_with("_row_set") {
                self.operator[key] = value.clone();
            }
        }
        let odd_one = self.dice.below(2 * lesson.params.len().max(1));
        for (position, (param, seen)) in lesson.params.iter().enumerate() {
            let seen = seen.as_array().expect("each param has a list of values");
            if position == odd_one && self.dice.chance(15) {
                self.operator.as_object_mut().map(|keys| keys.shift_remove(param));
            } else if position == odd_one || self.dice.chance(40) {
                self.operator[param] = self.like_one_of(seen, if position == odd_one { 100 } else { 0 });
            }
        }
        for input in inputs {
            // A Recall may have added rows that lack it.
            let field = self.fields.iter().find(|field| (&field.name, field.side) == (&input.name, input.side));
            self.read(field.unwrap_or(input).clone(), true);
            let defaults = input.side.key("defaults");
            if !self.operator[&defaults][&input.name].is_null() {
                self.operator[&defaults][&input.name] =
                    self.like_one_of(&like.values[&input.side.field(&input.name)], 50);
            }
        }
        self.row_count = None;
        let adds_rows = config::kind(&self.operator) == pine_reference::OperatorType::Recall;
        if adds_rows {
            self.fields.iter_mut().for_each(|field| field.may_be_missing |= field.side == Side::Item);
        }
        for output in config::Field::all(&like.operator, "output") {
            let (side, kind) = (output.side, kind_of(&like.values[&output]));
            self.declare(side, "output", &output.name);
            self.fields.retain(|field| (&field.name, field.side) != (&output.name, side));
            self.fields.push(Field { name: output.name, side, kind, may_be_nil: true, may_be_missing: true });
        }
    }

    /// One of the values, or in `percent` of draws another of its type.
    fn like_one_of(&mut self, seen: &[Value], percent: usize) -> Value {
        let usual = if seen.is_empty() { json!(3) } else { self.dice.pick(seen) };
        match usual {
            _ if !self.dice.chance(percent) => usual,
            Value::Number(number) => {
                let near = number.as_f64().unwrap_or_default();
                // A float of 32 bits cannot hold the last three.
                let others = [1.0, 0.0, 2.0, -1.0, 0.5, 2.5, -2.5, 100.0, 0.7, 123_456.789, 16_777_217.0];
                let other = self.dice.pick(&[&others[..], &[near + 1.0, near + 0.5, -near]].concat());
                if other.fract() == 0.0 && other.abs() < 1e15 { json!(other as i64) } else { json!(other) }
            }
            Value::String(text) => {
                json!(self.dice.pick(&["", "other", "é中", &text.to_uppercase(), &format!(" {text}")]))
            }
            Value::Bool(flag) => json!(!flag),
            Value::Array(list) => (0..self.dice.below(5)).map(|_| self.like_one_of(&list, 50)).collect(),
            Value::Object(map) => map.into_iter().filter(|_| self.dice.chance(70)).collect(),
            Value::Null => Value::Null,
        }
    }
}

/// What the built-in operators may do with such values.
fn kind_of(values: &[Value]) -> Kind {
    match values {
        _ if values.iter().all(|value| value.as_f64().is_some_and(|number| number.abs() < 1e15)) => Kind::Number,
        _ if values.iter().all(Value::is_string) => Kind::Text,
        _ => Kind::Sealed,
    }
}
