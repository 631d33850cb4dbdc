//! The reduced search allows exactly what the exhaustive one does, on small pipelines that declare little.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use pine_reference::{Context, Engine, Execution, Profile, Request, SearchEnd};
use serde_json::{Value, json};

use crate::{config, with_probes};

const FIELDS: [&str; 3] = ["a", "b", "c"];
const WORDS: [&str; 2] = ["x", "y"];

struct Dice(Rng);

impl Dice {
    fn one_in(&mut self, odds: u32) -> bool {
        self.0.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    /// Some of these are equal as numbers, and must not be taken for each other.
    fn value(&mut self) -> Value {
        self.pick(&[json!("x"), json!("y"), json!(1), json!(1.0), json!(0.0), json!(-0.0), json!(null)])
    }

    fn row(&mut self) -> Value {
        let mut row = json!({});
        for field in FIELDS {
            if !self.one_in(12) {
                row[field] = self.value();
            }
        }
        row
    }

    /// A probe that makes one call, which may depend on its input.
    fn probe(&mut self, type_name: &str, call: Value) -> Value {
        if !self.one_in(4) {
            return json!({"type_name": type_name, "calls": [call]});
        }
        let field = self.pick(&FIELDS);
        let call = json!(["when", field, self.pick(&WORDS), call]);
        json!({"type_name": type_name, "calls": [call], "$metadata": {"item_input": [field]}})
    }

    fn action(&mut self) -> Value {
        let (from, to, value, index) = (self.pick(&FIELDS), self.pick(&FIELDS), self.value(), self.0.usize(..3));
        let (type_name, call) = match self.0.u32(..17) {
            0 | 1 => ("transform_probe", json!(["set_item", index, to, value])),
            2 | 3 => ("transform_probe", json!(["set_common", to, value])),
            4 => ("transform_probe", json!(["set_common", "_guard", self.0.bool()])),
            5 | 6 => ("recall_probe", json!(["add_item", self.row()])),
            7 => ("observe_probe", json!([self.pick(&["fail", "set_warning"]), from])),
            8 => ("filter_probe", json!(["remove_item", index])),
            9 => ("unmarked_filter", json!(["remove_item", index])),
            10 => ("unmarked_reorder", json!(["set_item_order", [1, 0]])),
            11 => return json!({"type_name": "unmarked_size", "$metadata": {"common_output": [to]}}),
            12 => return json!({"type_name": "filter_truncate", "top_n": format!("{{{{{from}}}}}")}),
            13 => {
                return json!({"type_name": "transform_copy", "direction": "common_to_common",
                    "$metadata": {"common_input": [from], "common_output": [to]}});
            }
            14 => ("transform_probe", json!(["set_column", to, [self.pick(&["0.0", "-0.0"]), "1"]])),
            _ => {
                let calls = [json!(["copy_item", from, to]), json!(["when", from, "y", ["fail", "a shard"]])];
                return json!({"type_name": "transform_probe", "calls": calls[..self.0.usize(1..3)],
                    "data_parallel": self.0.usize(..3), "$metadata": {"item_input": [from]}});
            }
        };
        self.probe(type_name, call)
    }

    fn operator(&mut self, position: usize) -> Value {
        let mut operator = self.action();
        if self.one_in(5) {
            operator["$metadata"]["item_output"] = json!([self.pick(&FIELDS)]);
        }
        if self.one_in(5) {
            operator["skip"] = json!(["_guard"]);
            operator["$metadata"]["common_input_skip"] = json!(["_guard"]);
        }
        if position > 0 && self.one_in(4) {
            operator["sources"] = json!([format!("op{}", self.0.usize(..position))]);
        }
        operator["debug"] = self.one_in(8).into();
        operator
    }
}

/// `Debug` shows the sign of a zero and the type of a number, and `==` would not.
fn spelt(executions: &[Execution]) -> BTreeSet<String> {
    let spellings: BTreeSet<_> = executions.iter().map(|execution| format!("{execution:?}")).collect();
    assert_eq!(spellings.len(), executions.len(), "an outcome is listed twice");
    spellings
}

#[test]
fn the_reduced_search_allows_exactly_what_the_exhaustive_one_does() {
    let (registry, context) = (with_probes(), Context::new());
    let (mut several_results, mut several_errors, mut both) = (0, 0, 0);
    for seed in 0..1500 {
        let mut dice = Dice(Rng::with_seed(seed));
        let count = dice.0.usize(2..6);
        let mut config = config((0..count).map(|position| dice.operator(position)));
        config["storage_mode"] = dice.pick(&["row", "column"]).into();
        let data = json!({"common": {"a": 1, "b": 2, "c": 3}, "items": [dice.row(), dice.row()]});
        let request = || Request::parse(&data.to_string()).unwrap();
        let engine = Engine::load(&config.to_string(), &registry, Profile::NULLABLE).unwrap();

        let exhaustive = engine.exhaustive_outcomes(request(), &context, usize::MAX).allowed;
        let reduced = engine.allowed_outcomes(request(), &context, usize::MAX).allowed;
        assert_eq!(spelt(&reduced), spelt(&exhaustive), "seed {seed}: {config} {data}");
        assert_eq!(reduced[0].result, engine.execute_in_order(request(), &context).result, "seed {seed}");

        let mut prefer: Vec<_> = (0..count).map(|position| format!("op{position}")).collect();
        dice.0.shuffle(&mut prefer);
        let mut preferred = Vec::new();
        let end = engine.search(request(), &context, &prefer[1..], usize::MAX, &mut |execution| {
            preferred.push(execution);
            ControlFlow::Continue(())
        });
        assert_eq!((end, spelt(&preferred)), (SearchEnd::Complete, spelt(&exhaustive)), "seed {seed}: {prefer:?}");

        let results = exhaustive.iter().filter(|execution| execution.result.is_ok()).count();
        several_results += usize::from(results > 1);
        several_errors += usize::from(exhaustive.len() - results > 1);
        both += usize::from(0 < results && results < exhaustive.len());
    }
    let reached = [several_results, several_errors, both];
    assert!(reached.iter().all(|&pipelines| pipelines >= 50), "too few pipelines have races: {reached:?}");
}
