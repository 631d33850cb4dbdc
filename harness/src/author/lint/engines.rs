//! What a config has, outside its scripts, that a released engine refuses or gets wrong.

use pine_reference::Value;

use super::finding::{Finding, listed};
use super::walk::{entries, operators};

/// What is wrong, and the test of an operator or a resource that has it.
type Trap = (&'static str, fn(&Value) -> bool);

const OF_OPERATORS: [Trap; 2] = [
    ("C++ refuses a top_n of more than 32 bits (row-counts-32-bit)", |one| is_wide(one.get("top_n"))),
    ("Java and C++ refuse a data_parallel of more than 32 bits (data-parallel-32-bit)", |one| {
        is_wide(one.get("data_parallel"))
    }),
];

const OF_RESOURCES: [Trap; 2] = [
    ("the servers of Go and Python have no resource type \"static\", and do not start", |one| {
        one.get("type").as_str() == Some("static")
    }),
    ("Go refuses an interval that is spelt with a decimal point", |one| matches!(one.get("interval"), Value::Float(_))),
];

fn is_wide(number: &Value) -> bool {
    number.as_f64().is_some_and(|number| number >= 2f64.powi(31))
}

/// One warning for each cause.
pub(super) fn traps(config: &Value) -> Vec<Finding> {
    let parts = [
        ("operator", &OF_OPERATORS[..], Vec::from_iter(operators(config))),
        ("resource", &OF_RESOURCES[..], Vec::from_iter(entries(config.get("resource_config")))),
    ];
    let mut findings = Vec::new();
    for (noun, traps, named) in parts {
        for (what, has_it) in traps {
            let places = named.iter().filter(|(_, one)| has_it(one)).map(|(name, _)| format!("{noun} {name:?}"));
            findings.extend(listed(what, places.collect()));
        }
    }
    findings
}
