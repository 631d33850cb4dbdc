//! Short recipes for the cases that are too large to keep on disk. docs/cases.md describes the format.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::portion::Portion;
use super::table::{self, Table};

/// On both sides of the sizes at which engines tend to change their ways: 12, 64, 256, 1,024 and 4,096 rows.
const SIZES: [usize; 7] = [13, 64, 65, 257, 1024, 1025, 5000];
/// The rows of the request that a repeated case is about.
const REPEATED_SIZE: usize = 70;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    title: String,
    covers: Vec<String>,
    /// In pipeline order.
    operators: Value,
    /// The fields of the table that the request has, which are outputs too.
    fields: Vec<String>,
    #[serde(default)]
    outputs: Value,
    #[serde(default)]
    shape: table::Shape,
    sizes: Option<Vec<usize>>,
    /// How often the repeated case runs its request. Races need many tries.
    repeat: Option<u32>,
    /// In place of a case for each size, one for each of these, at the first size. `$each` stands for its value.
    each: Option<Map<String, Value>>,
    /// More common fields for the request.
    #[serde(default)]
    common: Map<String, Value>,
    /// The one mode to run in, where the question is about something else.
    storage_mode: Option<String>,
    resources: Option<Value>,
    resource_config: Option<Value>,
    downstream: Option<Value>,
}

/// One case that a recipe stands for.
struct RecipeCase {
    recipe: Arc<Recipe>,
    /// `None` for the case of several requests.
    size: Option<usize>,
    /// Its key in the recipe's `each`.
    entry: Option<String>,
}

/// The cases of all recipes, each with its id.
pub(super) fn cases() -> Vec<(String, Portion)> {
    let mut all = Vec::new();
    for (name, text) in pine_spec_cases::recipes() {
        let recipe: Arc<Recipe> = Arc::new(serde_json::from_str(text).expect("a test reads every recipe"));
        let sizes = recipe.sizes.as_deref().unwrap_or(&SIZES);
        let mut add = |id: String, size, entry| {
            let case = RecipeCase { recipe: recipe.clone(), size, entry };
            all.push((id, Portion::new(case.title(), case.covers(), move || case.inputs())));
        };
        if let Some(each) = &recipe.each {
            for key in each.keys() {
                add(format!("{name}/{key}"), Some(sizes[0]), Some(key.clone()));
            }
        } else {
            for &size in sizes {
                add(format!("large/{name}-{size}"), Some(size), None);
            }
            add(format!("repeated/{name}"), None, None);
        }
    }
    all
}

impl RecipeCase {
    fn title(&self) -> String {
        match (&self.entry, self.size) {
            (Some(entry), _) => format!("{}: {entry}", self.recipe.title),
            (None, Some(size)) => format!("{}, at a size of {size}", self.recipe.title),
            (None, None) => format!("{}, in several requests to one engine", self.recipe.title),
        }
    }

    fn covers(&self) -> Vec<String> {
        let more = match self.size {
            Some(_) if self.entry.is_some() => [].as_slice(),
            Some(_) => &["STORAGE-2"],
            None => &["STORAGE-9", "FAIL-9", "LIFE-15"],
        };
        self.recipe.covers.iter().map(String::as_str).chain(more.iter().copied()).map(str::to_owned).collect()
    }

    /// All that an engine is given.
    fn inputs(&self) -> Value {
        let (recipe, size) = (&self.recipe, self.size.unwrap_or(REPEATED_SIZE));
        let table = self.table(size, 0);
        let mut operators = table.fill(&recipe.operators);
        let mut case = json!({"data": table.request()});
        for (field, value) in &recipe.common {
            case["data"]["common"][field] = table.fill(value);
        }
        if recipe.shape == table::Shape::Requests {
            let mut requests = table.request_for_each_row();
            case["data"] = requests.pop().unwrap_or_default();
            case["session"] = json!({"before": requests});
        }
        if self.size.is_none() {
            // It makes a request without `ok` fail after all the others have run.
            let others: Vec<String> = operators.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
            operators["last"] =
                json!({"type_name": "observe_log", "sources": others, "$metadata": {"common_input": ["ok"]}});
            case["session"] = self.session();
        }

        let mut contract = json!({"common_output": [], "item_output": table.names()});
        for (list, fields) in table.fill(&recipe.outputs).as_object().into_iter().flatten() {
            let listed = contract[format!("{list}_output")].as_array_mut().expect("outputs has common and item");
            listed.extend(fields.as_array().into_iter().flatten().cloned());
        }
        let pipeline: Vec<&String> = operators.as_object().into_iter().flat_map(|all| all.keys()).collect();
        case["config"] = json!({
            "pipeline_config": {"operators": operators},
            "pipeline_group": {"main": {"pipeline": pipeline}},
            "flow_contract": contract,
        });
        if let Some(entries) = &recipe.resource_config {
            case["config"]["resource_config"] = entries.clone();
        }
        if let Some(mode) = &recipe.storage_mode {
            case["config"]["storage_mode"] = json!(mode);
        }
        for (key, part) in [("resources", &recipe.resources), ("downstream", &recipe.downstream)] {
            part.iter().for_each(|part| case[key] = table.fill(part));
        }
        case
    }

    /// First a large request, a failing one and a small one. Then the case's own, again and again, with two others
    /// beside it. Whatever a pool or a cache keeps from one of them shows in the next.
    fn session(&self) -> Value {
        // Calls that name rows by their index fit one size only.
        let is_resizable = !self.table(REPEATED_SIZE, 0).names_rows(&self.recipe.operators);
        let other = |size, seed| self.table(if is_resizable { size } else { REPEATED_SIZE }, seed);
        json!({
            "before": [other(300, 1).request(), other(90, 2).spoilt_request(), other(5, 3).request()],
            "repeat": self.recipe.repeat.unwrap_or(3),
            "beside": [other(REPEATED_SIZE, 4).request(), other(40, 5).request()],
        })
    }

    fn table(&self, size: usize, seed: u64) -> Table<'_> {
        let each = self.recipe.each.as_ref().zip(self.entry.as_ref()).map_or(&Value::Null, |(each, key)| &each[key]);
        Table { size, seed, shape: self.recipe.shape, fields: &self.recipe.fields, each }
    }
}
