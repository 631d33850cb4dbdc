use std::collections::BTreeSet;
use std::sync::Mutex;

use pine_conform::engine::{Driver, Job, ReferenceDriver, play};
use pine_conform::model::{Feature, Observation, Suite};
use pine_reference::Profile;
use serde_json::{Value, json};

fn schema() -> jsonschema::Validator {
    jsonschema::validator_for(&include_str!("../../adapters/protocol.schema.json").parse().unwrap()).unwrap()
}

/// Keeps each job as the line that an adapter would get.
#[derive(Default)]
struct Listener(Mutex<String>);

impl Driver for Listener {
    fn name(&self) -> String {
        "listener".into()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        BTreeSet::new()
    }

    fn run(&self, job: &Job) -> anyhow::Result<Observation> {
        *self.0.lock().unwrap() += &format!("{}\n", json!(job));
        Ok(Observation::default())
    }
}

#[test]
fn every_job_and_every_message_of_the_worked_example_fits_the_schema() {
    let (suite, schema) = (Suite::embedded().unwrap(), schema());
    let listener = Listener::default();
    for case in suite.cases.values().filter(|case| case.downstream.is_none()) {
        play(&case.scenario(), case.storage_modes()[0], &listener).unwrap();
    }
    let jobs = listener.0.into_inner().unwrap();
    let mut answers = Vec::new();
    ReferenceDriver::new(Profile::NULLABLE).serve(jobs.as_bytes(), &mut answers).unwrap();
    let answers = String::from_utf8(answers).unwrap();
    let answers: Vec<&str> = answers.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(answers.len(), 1 + jobs.lines().count());
    for line in jobs.lines().chain(answers) {
        assert!(schema.is_valid(&line.parse().unwrap()), "{line}");
    }
}

#[test]
fn the_schema_refuses_broken_messages() {
    let broken: [Value; 6] = [
        json!({"reply": 1, "error": {"phase": "load", "text": ""}, "results": [{"output": "{}"}]}),
        json!({"pine_adapter": 2, "engine": "e", "version": "1", "features": []}),
        json!({"job": 1, "config": {}, "steps": []}),
        json!({"job": 1, "config": "{}", "steps": [{"do": "execute"}]}),
        json!({"reply": 1, "results": [{"warnings": []}]}),
        json!({"reply": 1, "error": {"phase": "later", "text": ""}}),
    ];
    for message in broken {
        assert!(!schema().is_valid(&message), "{message}");
    }
}
