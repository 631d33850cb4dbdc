//! Samples of a team's own pipeline. The operators stay as they are, and the data varies around their requests.

use std::collections::{BTreeMap, BTreeSet};

use pine_reference::OperatorType;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;
use serde_json::{Value, json};

use super::generate::Sample;
use crate::model::config::{Field, Side};
use crate::model::script::Script;
use crate::pipeline::Pipeline;

/// Numbers of rows on both sides of the usual thresholds. One round in `RARELY` has one of the large ones.
const SMALL: [usize; 12] = [0, 1, 2, 3, 10, 12, 13, 30, 63, 64, 65, 130];
const LARGE: [usize; 6] = [256, 257, 1024, 1025, 3000, 4097];
const RARELY: usize = 16;

/// A pipeline, and what can be varied in it.
pub(crate) struct Variations<'a> {
    pub pipeline: &'a Pipeline,
    samples: &'a [Value],
    /// Each field that comes from outside, with the values that it can take.
    fields: BTreeMap<Field, Vec<Value>>,
    /// Those of them that a branch's condition reads.
    steering: Vec<Field>,
}

/// What is done to a field.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Change {
    pub field: Field,
    /// `None` takes the field away.
    pub value: Option<Value>,
    rows: Rows,
}

/// The rows that a change is made in.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Rows {
    First,
    Last,
    /// The one at this position, counting round and round.
    One(usize),
    Every(usize),
}

/// The data of one round.
#[derive(Clone)]
pub(super) struct Variation {
    sample: usize,
    /// How many rows there are, if not as many as usual.
    rows: Option<usize>,
    /// The last is the one that the round is about.
    pub changes: Vec<Change>,
}

fn below(random: &mut ChaCha8Rng, count: usize) -> usize {
    random.next_u32() as usize % count
}

fn pick<'a, T>(random: &mut ChaCha8Rng, options: &'a [T]) -> Option<&'a T> {
    options.get(below(random, options.len().max(1)))
}

impl<'a> Variations<'a> {
    pub fn new(pipeline: &'a Pipeline, samples: &'a [Value]) -> Self {
        let (mut fields, mut steering, mut computed) = (BTreeMap::new(), Vec::new(), BTreeSet::new());
        for (field, known) in &pipeline.values.of {
            let mut values = [known.clone(), extremes(&known[0])].concat();
            values.extend(known[0].is_string().then(|| json!("a😀")));
            fields.insert(field.clone(), values);
        }
        for (_, operator) in pipeline.operators() {
            for field in Field::all(operator, "input") {
                // The samples lack it, and no operator has written it. Its default shows its type.
                if !fields.contains_key(&field) && !computed.contains(&field) {
                    let default = &operator[format!("{}_defaults", field.side)][&field.name];
                    fields
                        .insert(field.clone(), extremes(if default.is_null() { &Value::Bool(true) } else { default }));
                }
                let Some(values) = fields.get_mut(&field) else { continue };
                let kind = std::mem::discriminant(&values[0]);
                values.extend(literals(operator).into_iter().filter(|value| std::mem::discriminant(value) == kind));
                steering.extend((operator["for_branch_control"] == true).then_some(field));
            }
            computed.extend(Field::all(operator, "output"));
        }
        Self { pipeline, samples, fields, steering }
    }

    /// Round after round, each field in turn is missing, then nil, then at some extreme. All else is left to chance.
    pub(super) fn choose(&self, round: u64, random: &mut ChaCha8Rng, max_rows: usize) -> Variation {
        let sizes: &[usize] = if below(random, RARELY) == 0 { &LARGE } else { &SMALL };
        let rows = pick(random, sizes).map(|&rows| rows.min(max_rows)).filter(|_| below(random, 3) > 0);
        let mut variation = Variation { sample: below(random, self.samples.len()), rows, changes: Vec::new() };
        let fields = Vec::from_iter(self.fields.keys());
        if round == 0 || fields.is_empty() {
            return variation;
        }
        let mut others = Vec::new();
        for _ in 0..below(random, 4) {
            others.extend(pick(random, &self.steering));
        }
        others.extend(pick(random, &fields).filter(|_| below(random, 3) == 0));
        for field in others {
            let value = pick(random, &self.fields[field]).cloned();
            variation.changes.push(Change { field: field.clone(), value, rows: some_rows(random) });
        }

        let turn = (round - 1) as usize;
        let field = fields[turn % fields.len()];
        let value = match turn / fields.len() % 4 {
            0 if self.can_be_missing(field) => None,
            0 | 1 => Some(Value::Null),
            _ => pick(random, &self.fields[field]).cloned(),
        };
        variation.changes.push(Change { field: field.clone(), value, rows: some_rows(random) });
        variation
    }

    /// The stand-in for a Transform writes all its outputs, and so does that for a Recall on the common side.
    fn can_be_missing(&self, field: &Field) -> bool {
        let is_recalled = |name: &String| self.is_recall(name) && field.side == Side::Item;
        let writes =
            |(name, operator): (&String, &Value)| !is_recalled(name) && Field::all(operator, "output").contains(field);
        !self.pipeline.values.written.contains(field) || !self.pipeline.operators().any(writes)
    }

    fn is_recall(&self, name: &String) -> bool {
        self.pipeline.replaced().iter().any(|foreign| foreign.name == *name && foreign.kind == OperatorType::Recall)
    }

    pub(super) fn sample(&self, variation: &Variation, max_rows: usize) -> Sample {
        let (mut values, mut request) = (self.pipeline.values.clone(), self.samples[variation.sample].clone());
        if let Some(rows) = request.get_mut("items").and_then(Value::as_array_mut) {
            *rows = rows.iter().cycle().take(variation.rows.unwrap_or(rows.len().min(max_rows))).cloned().collect();
        }
        for Change { field, value, rows } in &variation.changes {
            let is_written_whole = values.written.contains(field) && !self.can_be_missing(field);
            if let (true, Some(value), Some(known)) = (is_written_whole, value, values.of.get_mut(field)) {
                known.truncate(if *rows == Rows::Every(1) { 1 } else { known.len() });
                known[0] = value.clone();
            }
        }
        let recall_rows = variation.rows.unwrap_or(self.pipeline.recall_rows.min(max_rows));
        let mut json = self.pipeline.inputs(&values, recall_rows, &request);

        for change in variation.changes.iter().filter(|change| self.can_be_missing(&change.field)) {
            if change.field.side == Side::Common {
                json["data"].get_mut("common").into_iter().for_each(|common| change.make_in(common));
                continue;
            }
            change.make_in_rows(json["data"].get_mut("items"));
            for (name, operator) in self.pipeline.operators() {
                let is_recall = self.is_recall(name) || operator["type_name"] == "recall_static";
                if is_recall && Field::all(operator, "output").contains(&change.field) {
                    change.make_in_rows(json["config"]["pipeline_config"]["operators"][name].get_mut("items"));
                }
            }
        }
        Sample { json }
    }
}

impl Change {
    fn make_in_rows(&self, rows: Option<&mut Value>) {
        let Some(rows) = rows.and_then(Value::as_array_mut).filter(|rows| !rows.is_empty()) else { return };
        let (first, step) = match self.rows {
            Rows::First => (0, rows.len()),
            Rows::Last => (rows.len() - 1, rows.len()),
            Rows::One(position) => (position % rows.len(), rows.len()),
            Rows::Every(step) => (0, step),
        };
        rows.iter_mut().skip(first).step_by(step).for_each(|row| self.make_in(row));
    }

    fn make_in(&self, row: &mut Value) {
        let Some(row) = row.as_object_mut() else { return };
        match &self.value {
            Some(value) => row.insert(self.field.name.clone(), value.clone()),
            None => row.shift_remove(&self.field.name),
        };
    }
}

fn some_rows(random: &mut ChaCha8Rng) -> Rows {
    let options =
        [Rows::First, Rows::Last, Rows::One(below(random, 5000)), Rows::Every(1), Rows::Every(2), Rows::Every(7)];
    options[below(random, options.len())]
}

/// Values of the same type. Each is one of which the specification says what every built-in operator makes.
fn extremes(usual: &Value) -> Vec<Value> {
    match usual {
        Value::Null | Value::Bool(_) => vec![json!(true), json!(false)],
        Value::Number(_) => {
            vec![json!(0), json!(1), json!(-1), json!(0.5), json!(1e-7), json!(65536), json!(1u64 << 31), json!(-1e9)]
        }
        Value::String(_) => vec![json!(""), json!("0"), json!(" a\t\"b\"\\"), json!("é中"), json!("x".repeat(300))],
        Value::Array(list) => vec![json!([]), list.iter().cycle().take(300).cloned().collect()],
        Value::Object(_) => vec![json!({})],
    }
}

/// The constants that an operator compares its inputs with, and the numbers next to those.
fn literals(operator: &Value) -> Vec<Value> {
    let mut found = Vec::from_iter(operator.get("value").cloned());
    let script = operator["lua_script"].as_str().and_then(|source| Script::parse(source, BTreeMap::new()));
    for (script, node) in script.iter().flat_map(|script| script.nodes().into_iter().map(move |node| (script, node))) {
        match (node.kind(), script.text(node).parse::<i32>(), script.text(node).parse::<f64>()) {
            ("string_content", ..) => found.push(json!(script.text(node))),
            ("number", Ok(whole), _) => found.extend([-1, 0, 1].map(|step| json!(i64::from(whole) + step))),
            ("number", _, Ok(number)) if number.abs() < 1e9 => {
                found.extend([0.5, 1.0, 1.5].map(|share| json!(number * share)));
            }
            _ => {}
        }
    }
    found
}
