//! What a team's cases teach of an operator that the reference lacks: its params, its fields and their values.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::model::config::{ENGINE_KEYS, Field, Side, is_all_built_in, operators};
use crate::model::needs::is_probe;
use crate::model::{Alternative, Case, Feature, Suite};

/// One type of a team's own, or a built-in one with a param of theirs.
pub(crate) struct Lesson {
    pub type_name: String,
    /// A case in which it gives a result.
    pub case: Case,
    /// Its entry in each such case.
    pub(super) uses: Vec<Use>,
    /// The values that those give each param.
    pub(super) params: Map<String, Value>,
}

pub(super) struct Use {
    pub operator: Value,
    /// What each of its fields holds, in the case's request or else in its result. No value is nil.
    pub values: BTreeMap<Field, Vec<Value>>,
}

impl Lesson {
    /// One for each such type in the cases that come from files and expect a result.
    pub fn all(suite: &Suite) -> Vec<Self> {
        let mut lessons: Vec<Self> = Vec::new();
        // Generated pipelines have no Redis or downstream that a team's operator could count on.
        let is_plain = |case: &&Case| !case.needs.contains(&Feature::Redis) && case.downstream.is_none();
        for case in suite.cases.values().filter(|case| case.path.is_some()).filter(is_plain) {
            let Alternative::Output(output) = &case.expect.outcomes[0] else { continue };
            let [config, data] = [&case.config, &case.data].map(|part| serde_json::from_str::<Value>(part.get()));
            let (Ok(config), Ok(data)) = (config, data) else { continue };
            for (_, operator) in operators(&config).filter(|(_, operator)| !is_all_built_in(operator)) {
                let Some(type_name) = operator["type_name"].as_str().filter(|name| !is_probe(name)) else { continue };
                if lessons.iter().all(|lesson| lesson.type_name != type_name) {
                    let (type_name, case) = (type_name.to_owned(), case.clone());
                    lessons.push(Self { type_name, case, uses: Vec::new(), params: Map::new() });
                }
                let lesson =
                    lessons.iter_mut().find(|lesson| lesson.type_name == type_name).expect("it was just added");
                lesson.learn(operator, [&data, &json!(output)]);
            }
        }
        lessons
    }

    fn learn(&mut self, operator: &Value, frames: [&Value; 2]) {
        for (param, value) in operator.as_object().into_iter().flatten() {
            if !ENGINE_KEYS.contains(&param.as_str())
                && let Value::Array(values) = self.params.entry(param).or_insert(json!([]))
                && !values.contains(value)
            {
                values.push(value.clone());
            }
        }
        let mut values = BTreeMap::new();
        for field in [Field::all(operator, "input"), Field::all(operator, "output")].concat() {
            let held = frames.map(|frame| cells(frame, &field)).into_iter().find(|cells| !cells.is_empty());
            values.insert(field, held.unwrap_or_default());
        }
        self.uses.push(Use { operator: operator.clone(), values });
    }
}

fn cells(frame: &Value, field: &Field) -> Vec<Value> {
    let rows = match field.side {
        Side::Common => std::slice::from_ref(&frame["common"]),
        Side::Item => frame["items"].as_array().map_or(&[][..], Vec::as_slice),
    };
    rows.iter().map(|row| row[&field.name].clone()).filter(|cell| !cell.is_null()).collect()
}
