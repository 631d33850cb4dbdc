//! Wide graphs: one *hub* that many *spokes* depend on, or that depends on them all.
//!
//! A lost edge shows only if the operator that it starts from is still running, so in each request that one is slow.

use serde_json::{Map, Value, json};

use super::parts::config;
use crate::model::portion::Portion;

/// Just past the bits of a word, and the ranges of a signed and an unsigned byte.
pub(crate) const SIZES: [usize; 3] = [66, 130, 260];
/// How long the slow operator of a case takes.
const PAUSE_MS: u64 = 40;

/// What ties the spokes to the hub.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    FanOut,
    /// As a fan-out, but each third spoke waits for the one before it.
    Tree,
    FanIn,
    Sources,
    Readers,
    RowReaders,
}

impl Shape {
    pub const ALL: [Shape; 6] = [Self::FanOut, Self::Tree, Self::FanIn, Self::Sources, Self::Readers, Self::RowReaders];

    /// Its name, what it shows, and the requirement for that.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::FanOut => ("fan-out", "A writer is awaited by each of its readers", "DAG-2"),
            Self::Tree => ("tree", "A writer is awaited by its readers, and some of those by others", "DAG-2"),
            Self::FanIn => ("fan-in", "A reader waits for the writer of each of its fields", "DAG-2"),
            Self::Sources => ("sources", "An operator waits for each of its sources", "DAG-9"),
            Self::Readers => ("readers", "A writer waits for each earlier reader", "DAG-3"),
            Self::RowReaders => ("row-readers", "One that may change the rows waits for each that reads them", "DAG-6"),
        }
    }

    /// Whether the hub comes first. It is then the remote operator, and otherwise all are probes.
    pub fn spreads(self) -> bool {
        matches!(self, Self::FanOut | Self::Tree)
    }
}

pub(super) fn cases() -> Vec<(String, Portion)> {
    let mut all = Vec::new();
    for shape in Shape::ALL {
        let (name, holds, requirement) = shape.words();
        for spokes in SIZES {
            // The first and the last, and those on both sides of each 64th.
            let slow =
                Vec::from_iter((0..spokes).filter(|spoke| [0, 63].contains(&(spoke % 64)) || spoke + 1 == spokes));
            let make = move || case(shape, spokes, &slow, PAUSE_MS);
            let portion = Portion::new(format!("{holds}, of {spokes}"), ["DAG-1", requirement], make);
            all.push((format!("wide/{name}-{spokes}"), portion));
        }
    }
    all
}

/// Where the hub comes last, there is a request for each of the `slow` spokes.
pub(crate) fn case(shape: Shape, spokes: usize, slow: &[usize], pause_ms: u64) -> Value {
    if shape.spreads() { spreading(shape, spokes, pause_ms) } else { gathering(shape, spokes, slow, pause_ms) }
}

/// The hub is slow, since its downstream is. A spoke that starts too soon finds no input.
fn spreading(shape: Shape, spokes: usize, pause_ms: u64) -> Value {
    let hub = json!({
        "type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": 0, "allow_private": true,
        "timeout": 600, "$metadata": {"common_output": ["x"]},
    });
    let mut operators = Map::from_iter([("hub".to_owned(), hub)]);
    let fields = Vec::from_iter((0..spokes).map(|spoke| format!("x{spoke}")));
    for (spoke, output) in fields.iter().enumerate() {
        let input = if shape == Shape::Tree && spoke % 3 == 2 { &fields[spoke - 1] } else { "x" };
        let lists = json!({"common_input": [input], "common_output": [output]});
        let copy = json!({"type_name": "transform_copy", "direction": "common_to_common", "$metadata": lists});
        operators.insert(format!("s{spoke}"), copy);
    }
    json!({
        "config": config(operators, &fields, &[]),
        "downstream": {"body": {"common": {"x": 1}, "items": []}, "delay_ms": pause_ms},
        "data": {"common": {}, "items": []},
        "expect": {"output": {"common": Value::from_iter(fields.iter().map(|field| (field, 1))), "items": []}},
    })
}

/// The request names the slow spoke, which sleeps and then writes its name to `late`. It does not declare that field, so
/// that adds no edge (WRITE-3). The hub copies it.
fn gathering(shape: Shape, spokes: usize, slow: &[usize], pause_ms: u64) -> Value {
    let mut hub = json!({
        "type_name": "transform_copy", "direction": "common_to_common",
        "$metadata": {"common_input": ["late"], "common_output": ["awaited"]},
    });
    let (mut operators, names) = (Map::new(), Vec::from_iter((0..spokes).map(|spoke| format!("s{spoke}"))));
    for (spoke, name) in names.iter().enumerate() {
        let mut probe = json!({"type_name": "transform_probe", "$metadata": {"item_input": ["slow"]}});
        if slow.contains(&spoke) {
            let calls = [json!(["sleep", pause_ms]), json!(["set_common", "late", name])];
            probe["calls"] = calls.iter().map(|call| json!(["when", "slow", name, call])).collect();
        }
        match shape {
            Shape::FanIn => probe["$metadata"]["common_output"] = json!([name]),
            Shape::Readers => probe["$metadata"]["common_input"] = json!(["awaited"]),
            _ => {}
        }
        operators.insert(name.clone(), probe);
    }
    match shape {
        Shape::FanIn => {
            let (inputs, outputs) = (names.iter().cloned(), names.iter().map(|name| format!("from_{name}")));
            hub["$metadata"]["common_input"] = ["late".to_owned()].into_iter().chain(inputs).collect();
            hub["$metadata"]["common_output"] = ["awaited".to_owned()].into_iter().chain(outputs).collect();
            hub["common_defaults"] = names.iter().map(|name| (name, 0)).collect();
        }
        Shape::Sources => hub["sources"] = json!(names),
        Shape::RowReaders => hub["mutates_row_set"] = json!(true),
        _ => {}
    }
    operators.insert("hub".to_owned(), hub);

    let common = json!({"late": "none", "awaited": "none"});
    let mut requests = slow.iter().map(|&spoke| json!({"common": common, "items": [{"slow": names[spoke]}]}));
    let mut results = slow.iter().map(|&spoke| json!({"output": {"common": {"awaited": names[spoke]}, "items": [{}]}}));
    let config = config(operators, &["awaited".to_owned()], &[]);
    let mut case = json!({"config": config, "data": requests.next_back(), "expect": results.next_back()});
    if slow.len() > 1 {
        (case["session"]["before"], case["expect"]["before"]) = (requests.collect(), results.collect());
    }
    case
}
