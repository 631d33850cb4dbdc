//! A 128-bit hash stands for a state, an input or an outcome, so that the search need not keep them.
//!
//! It tells apart all that an operator can: the two zeros, an int64 from a float64, and missing from nil.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::data::value::{Row, Value};
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::trace::Trace;

pub type Digest = [u64; 2];

pub struct Digester([DefaultHasher; 2]);

impl Digester {
    pub fn new() -> Self {
        let mut halves = [DefaultHasher::new(), DefaultHasher::new()];
        halves[1].write_u8(1);
        Self(halves)
    }

    pub fn finish(&self) -> Digest {
        [self.0[0].finish(), self.0[1].finish()]
    }

    pub fn add(&mut self, part: impl Hash) {
        for half in &mut self.0 {
            part.hash(half);
        }
    }

    pub fn value(&mut self, value: &Value) {
        self.add(std::mem::discriminant(value));
        match value {
            Value::Nil => {}
            Value::Bool(flag) => self.add(flag),
            Value::Int(int) => self.add(int),
            Value::Float(float) => self.add(float.to_bits()),
            Value::Str(text) => self.add(text),
            Value::List(list) => self.values(list),
            Value::Map(map) => self.row(map),
        }
    }

    fn values(&mut self, values: &[Value]) {
        self.add(values.len());
        for value in values {
            self.value(value);
        }
    }

    pub fn optional(&mut self, value: Option<&Value>) {
        self.add(value.is_some());
        if let Some(value) = value {
            self.value(value);
        }
    }

    pub fn row(&mut self, row: &Row) {
        self.add(row.len());
        for (field, value) in row {
            self.add(field);
            self.value(value);
        }
    }

    pub fn rows(&mut self, rows: &[Row]) {
        self.add(rows.len());
        for row in rows {
            self.row(row);
        }
    }

    /// One operator's inputs all have the same fields, so the names of the columns are left out.
    pub fn input(&mut self, input: &OperatorInput) {
        self.add(input.row_count);
        self.row(&input.common);
        self.row(&input.templated);
        for column in input.columns.values() {
            self.values(column);
        }
    }

    pub fn output(&mut self, output: &OperatorOutput) {
        self.row(&output.common_writes);
        self.add(output.item_writes.len());
        for write in &output.item_writes {
            self.add((write.index, &write.field));
            self.value(&write.value);
        }
        self.add(output.column_writes.len());
        for column in &output.column_writes {
            self.add((&column.field, column.values.len()));
            for value in &column.values {
                self.add(value.to_bits());
            }
        }
        self.rows(&output.added_items);
        self.add((&output.removed_items, &output.item_order));
    }

    pub fn trace(&mut self, trace: &Trace) {
        self.add((&trace.operator, trace.skipped, &trace.warning, &trace.unspecified));
        self.optional(trace.input_snapshot.as_ref());
        self.optional(trace.output_snapshot.as_ref());
    }
}
