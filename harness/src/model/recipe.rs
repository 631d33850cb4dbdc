//! Short recipes for the cases that are too large to keep on disk. docs/large.md describes the format.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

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
    resources: Option<Value>,
    downstream: Option<Value>,
}

/// One case that a recipe stands for.
struct RecipeCase {
    recipe: Arc<Recipe>,
    /// `None` for the case of several requests.
    size: Option<usize>,
}

/// The cases of all recipes, each with its id.
pub(super) fn cases() -> Vec<(String, Portion)> {
    let mut all = Vec::new();
    for (name, text) in pine_spec_cases::recipes() {
        let recipe: Arc<Recipe> = Arc::new(serde_json::from_str(text).expect("a test reads every recipe"));
        let sizes = recipe.sizes.as_deref().unwrap_or(&SIZES).iter().copied();
        for size in sizes.map(Some).chain([None]) {
            let id = size.map_or(format!("repeated/{name}"), |size| format!("large/{name}-{size}"));
            let case = RecipeCase { recipe: recipe.clone(), size };
            all.push((id, Portion::new(case.title(), case.covers(), move || case.inputs())));
        }
    }
    all
}

impl RecipeCase {
    fn title(&self) -> String {
        match self.size {
            Some(size) => format!("{}, at a size of {size}", self.recipe.title),
            None => format!("{}, in several requests to one engine", self.recipe.title),
        }
    }

    fn covers(&self) -> Vec<String> {
        let more = if self.size.is_some() { ["STORAGE-2"].as_slice() } else { &["STORAGE-9", "FAIL-9", "LIFE-15"] };
        self.recipe.covers.iter().map(String::as_str).chain(more.iter().copied()).map(str::to_owned).collect()
    }

    /// All that an engine is given.
    fn inputs(&self) -> Value {
        let (recipe, size) = (&self.recipe, self.size.unwrap_or(REPEATED_SIZE));
        let table = self.table(size, 0);
        let mut operators = table.fill(&recipe.operators);
        let mut case = json!({"data": table.request()});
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
        Table { size, seed, shape: self.recipe.shape, fields: &self.recipe.fields }
    }
}
