//! Every sequence of up to three write-backs on a frame of three rows.
//!
//! Fields do not affect each other. So a case fixes only what happens to the rows, and has a field for each start and
//! each choice of what is written.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::parts::{config, every_list, every_way, frame};
use crate::model::portion::Portion;

/// What one write-back does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    /// Writes one cell of each field.
    Write,
    Add,
    RemoveFirst,
    RemoveMiddle,
    RemoveLast,
    /// Moves the first row to the end.
    Reorder,
}

impl Change {
    pub const ALL: [Change; 6] =
        [Self::Write, Self::Add, Self::RemoveFirst, Self::RemoveMiddle, Self::RemoveLast, Self::Reorder];

    /// Its name in an id, and the requirement that it is held to.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Write => ("write", "PRESENCE-3"),
            Self::Add => ("add", "PRESENCE-6"),
            Self::RemoveFirst => ("remove_first", "PRESENCE-4"),
            Self::RemoveMiddle => ("remove_middle", "PRESENCE-4"),
            Self::RemoveLast => ("remove_last", "PRESENCE-4"),
            Self::Reorder => ("reorder", "PRESENCE-5"),
        }
    }
}

/// A cell is spelt as a letter: `m` is missing, `x` is nil, and these are a number, text, a boolean and a list.
const KINDS: [char; 4] = ['n', 't', 'b', 'l'];
/// How a field starts. Here `=` is a value of the field's own kind, and `!` one of another.
const STARTS: [&str; 10] = ["===", "==m", "=m=", "m==", "=mm", "m=m", "mm=", "mmm", "=x=", "==!"];
const ROWS: usize = 3;
const NOTE: &str = "A field's name gives its three cells at the start, and then what each write (with its row) or addition \
                    puts in it: m is missing, x nil, n a number, t text, b a boolean and l a list. The common field of \
                    that name is what an operator reads at the end.";

pub(super) fn cases() -> Vec<(String, Portion)> {
    let mut all = Vec::new();
    for changes in (1..=3).flat_map(|length| every_list(&Change::ALL, length)) {
        let names = Vec::from_iter(changes.iter().map(|change| change.words().0));
        let title = format!("Each cell keeps its state through these write-backs: {}", names.join(", "));
        let mut covers = BTreeSet::from(["STORAGE-2"]);
        covers.extend(changes.iter().map(|change| change.words().1));
        let make = move || {
            let mut case = case(&changes, &every_way(&choices(&changes)));
            case["note"] = json!(NOTE);
            case
        };
        all.push((format!("sequence/{}", names.join("-")), Portion::new(title, covers, make)));
    }
    all
}

/// How many rows there are before each change, and after the last. A removal from no rows does nothing.
fn row_counts(changes: &[Change]) -> Vec<usize> {
    let mut counts = vec![ROWS];
    for (step, change) in changes.iter().enumerate() {
        counts.push(match change {
            Change::Write | Change::Reorder => counts[step],
            Change::Add => counts[step] + 1,
            _ => counts[step].saturating_sub(1),
        });
    }
    counts
}

/// The ways in which a field can start, and then the choices that each change has for it.
pub(crate) fn choices(changes: &[Change]) -> Vec<Vec<String>> {
    let mut choices = vec![STARTS.map(str::to_owned).to_vec()];
    for (change, rows) in changes.iter().zip(row_counts(changes)) {
        choices.push(match change {
            Change::Write if rows > 0 => {
                (0..rows).flat_map(|row| "x=!".chars().map(move |cell| format!("{cell}{row}"))).collect()
            }
            Change::Add => "mx=!".chars().map(String::from).collect(),
            _ => vec![String::new()],
        });
    }
    choices
}

/// Each of `fields` has one of each of the [`choices`]. A last operator reads them all.
pub(crate) fn case(changes: &[Change], fields: &[Vec<String>]) -> Value {
    let mut fields = Vec::from_iter(fields.iter().enumerate().map(|(position, choices)| Field::new(position, choices)));
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    fields.dedup_by(|a, b| a.name == b.name);
    let row = |part: usize, at: usize| -> Map<String, Value> {
        fields.iter().filter_map(|field| Some((field.name.clone(), field.cell(part, at)?))).collect()
    };
    let mut rows = Vec::from_iter((0..ROWS).map(|at| row(0, at)));
    let (data, mut operators) = (frame(Map::new(), rows.clone()), Map::new());
    for (change, part) in changes.iter().zip(1..) {
        let (mut calls, count) = (Vec::new(), rows.len());
        let kind = match change {
            Change::Add => {
                rows.push(row(part, 0));
                calls.push(json!(["add_item", rows[count]]));
                "recall"
            }
            _ if count == 0 => "transform",
            Change::Write => {
                for field in &fields {
                    let (at, value) = (field.parts[part][1..].parse::<usize>().expect("a row"), field.cell(part, 0));
                    calls.push(json!(["set_item", at, field.name, value]));
                    rows[at].insert(field.name.clone(), value.unwrap_or_default());
                }
                "transform"
            }
            Change::Reorder => {
                calls.push(json!(["set_item_order", Vec::from_iter((1..count).chain([0]))]));
                rows.rotate_left(1);
                "reorder"
            }
            Change::RemoveFirst | Change::RemoveMiddle | Change::RemoveLast => {
                let at = [0, count / 2, count - 1][*change as usize - Change::RemoveFirst as usize];
                calls.push(json!(["remove_item", at]));
                rows.remove(at);
                "filter"
            }
        };
        let mut probe = json!({"type_name": format!("{kind}_probe"), "$metadata": {}});
        probe["calls"] = calls.into();
        append(&mut operators, probe);
    }

    let names = Vec::from_iter(fields.iter().map(|field| field.name.clone()));
    let mut reader = json!({"type_name": "transform_copy", "direction": "item_to_common"});
    reader["$metadata"] = json!({"item_input": names, "common_output": names});
    reader["item_defaults"] = names.iter().map(|name| (name, DEFAULT)).collect();
    append(&mut operators, reader);
    let read = |name: &String| {
        let cells = rows.iter().map(|row| row.get(name).filter(|cell| !cell.is_null()).cloned());
        (name.clone(), cells.map(|cell| cell.unwrap_or(json!(DEFAULT))).collect())
    };
    let expect = Value::from_iter([("output", frame(names.iter().map(read).collect(), rows))]);
    Value::from_iter([("config", config(operators, &names, &names)), ("data", data), ("expect", expect)])
}

/// What the last operator reads for a cell that is missing or nil.
const DEFAULT: i64 = -1;

/// Adds an operator that waits for the one before.
fn append(operators: &mut Map<String, Value>, mut operator: Value) {
    if let Some(last) = operators.keys().next_back() {
        operator["sources"] = json!([last]);
    }
    operators.insert(format!("op{}", operators.len()), operator);
}

struct Field {
    name: String,
    /// Its start, and then its choice for each change, with kinds in place of `=` and `!`.
    parts: Vec<String>,
}

impl Field {
    /// The fields of a case take the twelve pairs of an own and another kind in turn, and each thirteenth repeats one, so
    /// that the turn does not keep step with the choices.
    fn new(position: usize, choices: &[String]) -> Self {
        let pair = position % 13;
        let (own, other) = (KINDS[pair % 4].to_string(), KINDS[(pair + 1 + pair % 3) % 4].to_string());
        let parts = Vec::from_iter(choices.iter().map(|choice| choice.replace('=', &own).replace('!', &other)));
        let spelt = Vec::from_iter(parts.iter().filter(|part| !part.is_empty()).map(String::as_str));
        Self { name: spelt.join("_"), parts }
    }

    /// The value that a letter of one part stands for. Those of one field differ, as far as their kind allows.
    fn cell(&self, part: usize, at: usize) -> Option<Value> {
        let number = ROWS * part + at + 1;
        Some(match self.parts[part].as_bytes()[at] {
            b'm' => return None,
            b'n' => json!(number),
            b't' => json!(format!("t{number}")),
            b'b' => json!(number % 2 == 1),
            b'l' => json!([number]),
            _ => Value::Null,
        })
    }
}
