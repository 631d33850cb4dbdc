//! The values that each field of a pipeline takes: those of the samples, and those that stand-ins write.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::foreign::Foreign;
use crate::model::config::{Field, Side, operators};
use crate::model::script::{Script, children};
use crate::support::files;

/// The most values that are kept for a field. It is prime, so that no pattern of rows lines up with a power of two.
const MOST: usize = 11;

#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    /// No list is empty. The stand-in for a common field writes the first.
    pub of: BTreeMap<Field, Vec<Value>>,
    /// The fields that stand-ins write.
    pub written: BTreeSet<Field>,
    /// Those of them for which neither the user nor a sample gave a value.
    pub guessed: BTreeSet<Field>,
    /// With no samples: the fields that a request must bring. They are guessed too.
    asked: BTreeSet<Field>,
    /// The fields by which a Merge tells a stand-in's rows apart, unless the user gave their values.
    merged_by: BTreeSet<Field>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guess {
    Number,
    /// A number that leaves some rows on a page.
    Page,
    Text,
    List,
    Flag,
    Map,
}

impl Values {
    pub(super) fn new(
        config: &Value,
        replaced: &[&Foreign],
        samples: &[Value],
        given: &Map<String, Value>,
    ) -> Result<Self> {
        let mut values = Self::default();
        for sample in samples {
            values.note(Side::Common, &sample["common"]);
            sample["items"].as_array().into_iter().flatten().for_each(|row| values.note(Side::Item, row));
        }
        for (_, operator) in operators(config).filter(|(_, operator)| operator["type_name"] == "recall_static") {
            operator["items"].as_array().into_iter().flatten().for_each(|row| values.note(Side::Item, row));
        }
        if samples.is_empty() {
            values.asked = asked(config);
            for field in &values.asked {
                values.of.entry(field.clone()).or_insert_with(|| guess(field, config).values());
            }
            values.guessed.clone_from(&values.asked);
        }
        for foreign in replaced {
            let operator = &config["pipeline_config"]["operators"][&foreign.name];
            for (position, field) in Field::all(operator, "output").into_iter().enumerate() {
                match given.get(&field.name).map(Value::as_array) {
                    Some(Some(list)) if !list.is_empty() => _ = values.of.insert(field.clone(), list.clone()),
                    Some(_) => bail!("the stand-in values for {:?} must be a list of at least one value", field.name),
                    None if values.of.contains_key(&field) => {}
                    None => {
                        let guess = of_redis(operator, position).unwrap_or_else(|| guess(&field, config));
                        values.of.insert(field.clone(), guess.values());
                        values.guessed.insert(field.clone());
                    }
                }
                values.written.insert(field);
            }
        }
        for (_, merge) in operators(config).filter(|(_, operator)| operator["type_name"] == "merge_dedup") {
            let key = Side::Item.fields(merge, "input").next();
            values.merged_by.extend(key.filter(|key| values.written.contains(key) && !given.contains_key(&key.name)));
        }
        let written = || values.written.iter().map(|field| field.name.as_str());
        if let Some(name) = given.keys().find(|name| written().all(|field| field != *name)) {
            let like =
                files::closest(name, written()).map_or(String::new(), |like| format!("; did you mean {like:?}?"));
            bail!("there are stand-in values for {name:?}, which no stand-in writes{like}");
        }
        Ok(values)
    }

    fn note(&mut self, side: Side, row: &Value) {
        for (name, value) in row.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let known = self.of.entry(side.field(name)).or_default();
            if known.len() < MOST && !known.contains(value) {
                known.push(value.clone());
            }
        }
    }

    /// What a Recall's stand-in gives a field in the row of this number. A guessed id is unlike that of any other row.
    pub(super) fn in_row(&self, field: &Field, row: usize) -> Value {
        let known = &self.of[field];
        // With only the few known ids, a Merge would leave nothing of the Recall. New ids come in runs, since in every
        // other row they would keep step with a field that has two values.
        let is_new = self.merged_by.contains(field) && row % 13 >= 6;
        match &known[0] {
            Value::Number(_) if self.is_unique(field) || is_new => json!(row + 1),
            Value::String(_) if self.is_unique(field) => json!(format!("id{}", row + 1)),
            Value::String(first) if is_new => json!(format!("{first}{row}")),
            // Fields that moved in step would hide a row that has been mixed up with another.
            _ => known[(row + row / known.len() * field.name.len()) % known.len()].clone(),
        }
    }

    /// Requests for a pipeline that has no samples. Each has other values, and another number of rows.
    pub(super) fn made_up_requests(&self) -> Vec<Value> {
        let row = |side: Side, number: usize| {
            let fields = self.asked.iter().filter(|field| field.side == side);
            Value::from_iter(fields.map(|field| (&field.name, self.in_row(field, number))))
        };
        let has_rows = self.asked.iter().any(|field| field.side == Side::Item);
        let request = |(number, rows): (usize, usize)| {
            let rows = (number..).take(if has_rows { rows } else { 0 });
            json!({"common": row(Side::Common, number), "items": Value::from_iter(rows.map(|at| row(Side::Item, at)))})
        };
        [12, 30, 5, 0, 1, 70].into_iter().enumerate().map(request).collect()
    }

    fn is_unique(&self, field: &Field) -> bool {
        (field.name == "id" || field.name.ends_with("_id")) && self.guessed.contains(field)
    }

    /// Each way to guess another type for one of an operator's inputs.
    pub(super) fn other_guesses(&self, operator: &Value) -> Vec<Self> {
        let mut others = Vec::new();
        for field in Field::all(operator, "input").into_iter().filter(|field| self.guessed.contains(field)) {
            for guess in [Guess::Number, Guess::Text, Guess::List, Guess::Flag, Guess::Map] {
                let mut other = self.clone();
                if other.of.insert(field.clone(), guess.values()) != Some(guess.values()) {
                    others.push(other);
                }
            }
        }
        others
    }
}

/// The contract's inputs, and each field that is read before any operator writes it.
fn asked(config: &Value) -> BTreeSet<Field> {
    let contract = json!({"$metadata": config["flow_contract"]});
    let (mut asked, mut written) = (BTreeSet::from_iter(Field::all(&contract, "input")), BTreeSet::new());
    for (_, operator) in operators(config) {
        let read = [Field::all(operator, "input"), Field::all(operator, "input_template")].concat();
        asked.extend(read.into_iter().filter(|field| !written.contains(field)));
        written.extend(Field::all(operator, "output"));
    }
    asked
}

/// `transform_redis_get` writes what it read, and then whether it was a hit.
fn of_redis(operator: &Value, position: usize) -> Option<Guess> {
    let is_text = operator["data_type"].as_str().is_none_or(|kind| kind == "string");
    let guess = match position {
        0 if is_text => Guess::Text,
        0 => Guess::List,
        _ => Guess::Flag,
    };
    (operator["type_name"] == "transform_redis_get").then_some(guess)
}

/// By the default that some operator has for the field, by what a script does with it, or else by its name.
pub(crate) fn guess(field: &Field, config: &Value) -> Guess {
    let key = format!("{}_defaults", field.side);
    let by_default = operators(config).find_map(|(_, operator)| match &operator[&key][&field.name] {
        Value::Null => None,
        Value::Bool(_) => Some(Guess::Flag),
        Value::Number(_) => Some(Guess::Number),
        Value::String(_) => Some(Guess::Text),
        Value::Array(_) => Some(Guess::List),
        // Lua makes no difference between an empty map and an empty list, so authors do not either.
        Value::Object(map) => Some(Guess::Map).filter(|_| !map.is_empty()),
    });
    let words = Vec::from_iter(field.name.split('_'));
    by_default.unwrap_or(match words[..] {
        _ if meets_text(field, config) => Guess::Text,
        ["is" | "has", ..] | [.., "hit" | "ok" | "flag" | "enabled"] => Guess::Flag,
        ["page" | "offset"] => Guess::Page,
        [.., "ids" | "list" | "tags"] => Guess::List,
        [.., "name" | "title" | "code" | "key" | "salt"] => Guess::Text,
        [.., "id"] if field.side == Side::Common => Guess::Text,
        _ => Guess::Number,
    })
}

/// Whether a script has it on one side of an operator and a string on the other, as in `bucket == 'B'`.
fn meets_text(field: &Field, config: &Value) -> bool {
    let readers = operators(config).filter(|(_, operator)| Field::all(operator, "input").contains(field));
    readers.filter_map(|(_, operator)| Script::parse(operator["lua_script"].as_str()?, Default::default())).any(
        |script| {
            let operations = script.nodes().into_iter().filter(|node| node.kind() == "binary_expression");
            operations.map(children).any(|sides| {
                sides.iter().any(|side| side.kind() == "string")
                    && sides.iter().any(|side| script.text(*side) == field.name)
            })
        },
    )
}

impl Guess {
    fn values(self) -> Vec<Value> {
        let numbers = [7, 3, 10, 1, 8, 5, 2, 11, 6, 9, 4];
        match self {
            Guess::Number => numbers.map(|number| json!(number)).into(),
            Guess::Page => vec![json!(0), json!(1)],
            Guess::Text => numbers.map(|number| json!(format!("text{number}"))).into(),
            Guess::List => vec![json!([3, 1, 2]), json!([5]), json!([4, 6])],
            Guess::Flag => vec![json!(true), json!(false)],
            Guess::Map => vec![json!({"a": 1, "b": 2}), json!({"c": 3})],
        }
    }
}
