//! A case that is not kept on disk, and is made when it is needed.

use std::sync::Arc;

use serde_json::{Value, json};

/// It can be listed and picked without being made.
#[derive(Clone)]
pub(crate) struct Portion {
    pub title: String,
    pub covers: Vec<String>,
    make: Arc<dyn Fn() -> Value + Send + Sync>,
}

impl Portion {
    /// `make` gives the other keys of a case file. It may leave `expect` to the oracle.
    pub fn new(
        title: String,
        covers: impl IntoIterator<Item = impl Into<String>>,
        make: impl Fn() -> Value + Send + Sync + 'static,
    ) -> Self {
        Self { title, covers: covers.into_iter().map(Into::into).collect(), make: Arc::new(make) }
    }

    /// As the JSON of a case file.
    pub fn make(&self) -> Value {
        let mut case = (self.make)();
        (case["title"], case["covers"]) = (json!(self.title), json!(self.covers));
        if case.get("note").is_none() {
            case["note"] = json!("Written out from a recipe.");
        }
        case
    }
}
