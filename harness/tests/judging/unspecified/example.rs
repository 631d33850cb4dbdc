//! A scenario and an answer to it, all as text, since much of the open ground is in how JSON is spelt.

use pine_conform::model::Scenario;
use serde_json::json;

#[derive(Clone, Default)]
pub struct Example {
    pub config: String,
    pub request: String,
    pub resources: Option<String>,
    pub downstream: Option<String>,
    pub redis: Option<String>,
    pub session: Option<String>,
    /// As an adapter would give it.
    pub answer: String,
    /// The text that puts the example on open ground.
    pub open: &'static str,
    /// What takes its place in the neighbour.
    pub specified: &'static str,
}

/// `fields` is like `item_input=a,b item_output=c`.
pub fn operator(type_name: &str, params: &str, fields: &str) -> String {
    let lists = fields.split_whitespace().map(|list| list.split_once('=').unwrap());
    let lists = serde_json::Value::from_iter(lists.map(|(list, names)| (list, Vec::from_iter(names.split(',')))));
    let comma = if params.is_empty() { "" } else { ", " };
    format!(r#"{{"type_name": "{type_name}", "$metadata": {lists}{comma}{params}}}"#)
}

/// Operators named `op0`, `op1` and so on. The result shows `a` and `b` of `common`, and `a` and `_source` of rows.
pub fn pipeline(operators: &[String]) -> Example {
    let names = Vec::from_iter((0..operators.len()).map(|position| format!("op{position}")));
    let entries = Vec::from_iter(names.iter().zip(operators).map(|(name, keys)| format!(r#""{name}": {keys}"#)));
    let config = format!(
        r#"{{"pipeline_config": {{"operators": {{{}}}}}, "pipeline_group": {{"main": {{"pipeline": {names:?}}}}},
        "flow_contract": {{"common_output": ["a", "b"], "item_output": ["a", "_source"]}}}}"#,
        entries.join(", ")
    );
    Example { config, ..Example::default() }.on("{}", "[]")
}

impl Example {
    pub fn on(self, common: &str, items: &str) -> Self {
        self.on_text(&format!(r#"{{"common": {common}, "items": {items}}}"#))
    }

    pub fn on_text(self, request: &str) -> Self {
        Self { request: request.into(), ..self }
    }

    /// With more keys at the top of the config.
    pub fn with(self, keys: &str) -> Self {
        Self { config: format!("{{{keys}, {}", &self.config[1..]), ..self }
    }

    pub fn gives(self, common: &str, items: &str) -> Self {
        self.answers(json!({"output": format!(r#"{{"common": {common}, "items": {items}}}"#)}))
    }

    pub fn warns(self, warning: &str) -> Self {
        let mut answer: serde_json::Value = self.answer.parse().unwrap();
        answer["warnings"] = json!([warning]);
        self.answers(answer)
    }

    pub fn refuses(self, text: &str) -> Self {
        self.answers(json!({"error": {"phase": "load", "text": text}}))
    }

    /// `operator` is the name as an error quotes it.
    pub fn fails(self, operator: &str, words: &str) -> Self {
        let text = format!("pine: execution error in operator \"{operator}\": {words}");
        self.answers(json!({"error": {"phase": "execute", "text": text}}))
    }

    pub fn answers(self, answer: serde_json::Value) -> Self {
        Self { answer: answer.to_string(), ..self }
    }

    /// The answer is wrong once `open` is replaced by `specified`, wherever it stands.
    pub fn unlike(self, open: &'static str, specified: &'static str) -> Self {
        Self { open, specified, ..self }
    }

    pub fn neighbour(&self) -> Self {
        let mut neighbour = self.clone();
        let Self { config, request, resources, downstream, redis, session, answer, .. } = &mut neighbour;
        let optional = [resources, downstream, redis, session].into_iter().flatten();
        for text in [config, request, answer].into_iter().chain(optional) {
            *text = text.replace(self.open, self.specified);
        }
        neighbour
    }

    pub fn scenario(&self) -> Scenario {
        let mut scenario = Scenario::new(&self.config, &self.request);
        scenario.resources = self.resources.as_deref().map(Into::into);
        scenario.downstream = self.downstream.as_deref().map(|text| serde_json::from_str(text).unwrap());
        scenario.redis = self.redis.as_deref().map(|text| serde_json::from_str(text).unwrap());
        scenario.session = serde_json::from_str(self.session.as_deref().unwrap_or("{}")).unwrap();
        scenario.fixed_storage = self.config.contains("storage_mode").then(Default::default);
        scenario
    }
}
