//! The requests that an operator is given: plain ones, and the variations that the laws need.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::model::config::{Field, Side};
use crate::pipeline::{Guess, guess};

/// A field that numbers the rows of each request, so that they can be told apart after a Filter or a Reorder.
pub(super) const MARK: &str = "audit_row";
/// The rows of a plain request. A short column is repeated, and a long one is cut.
const FEWEST_ROWS: usize = 6;
pub(super) const MOST_ROWS: usize = 100;
const MANY_ROWS: usize = 300;

/// The values of some fields in one request. A common field has one, and an item field one for each row.
pub(super) type Frame = BTreeMap<Field, Vec<Value>>;

/// A field that is nil everywhere is left out, since that says nothing of its type.
pub(super) fn frame_of(common: &Value, rows: &[Value]) -> Frame {
    let mut frame = Frame::new();
    for (side, rows) in [(Side::Common, std::slice::from_ref(common)), (Side::Item, &rows[..rows.len().min(MOST_ROWS)])]
    {
        for (name, _) in rows.iter().filter_map(Value::as_object).flatten().filter(|(_, value)| !value.is_null()) {
            frame.entry(side.field(name)).or_insert_with(|| rows.iter().map(|row| row[name].clone()).collect());
        }
    }
    frame
}

pub(super) fn rows(request: &Value) -> &[Value] {
    request["items"].as_array().map_or(&[], Vec::as_slice)
}

/// All that a request or a result has, nil or not.
pub(super) fn fields(frame: &Value) -> BTreeSet<Field> {
    let names = BTreeSet::from_iter(rows(frame).iter().filter_map(Value::as_object).flat_map(Map::keys));
    let common = frame["common"].as_object().into_iter().flat_map(Map::keys).map(|name| Side::Common.field(name));
    names.into_iter().map(|name| Side::Item.field(name)).chain(common).collect()
}

pub(super) fn request(frame: &Frame) -> Value {
    with_rows(frame, frame.values().map(Vec::len).fold(FEWEST_ROWS, usize::max))
}

pub(super) fn with_rows(frame: &Frame, count: usize) -> Value {
    let cells = |side: Side, row: usize| {
        let columns = frame.iter().filter(|(field, _)| field.side == side);
        Map::from_iter(columns.map(|(field, column)| (field.name.clone(), column[row % column.len()].clone())))
    };
    let mut items = Vec::from_iter((0..count).map(|row| Value::from(cells(Side::Item, row))));
    for (number, row) in items.iter_mut().enumerate() {
        row[MARK] = number.into();
    }
    json!({"common": cells(Side::Common, 0), "items": items})
}

/// A request whose rows have the least and the greatest number of each field, in every combination for up to six fields.
pub(super) fn corners(frames: &[Frame]) -> Value {
    let (mut corners, mut bit) = (Base::new(&frames[0]).0, 0);
    for (field, column) in corners.iter_mut().filter(|(field, _)| field.side == Side::Item) {
        let mut numbers = Vec::from_iter(
            frames.iter().filter_map(|frame| frame.get(field)).flatten().filter(|cell| cell.is_number()),
        );
        numbers.sort_by(|a, b| a.as_f64().partial_cmp(&b.as_f64()).expect("JSON has no NaN"));
        if let (Some(&least), Some(&greatest)) = (numbers.first(), numbers.last()) {
            *column = [vec![least.clone(); 1 << bit], vec![greatest.clone(); 1 << bit]].concat();
            bit = (bit + 1) % 6;
        }
    }
    request(&corners)
}

/// A column of each type that a field might have.
pub(super) fn kinds() -> [Vec<Value>; 7] {
    let column = |value: fn(u32) -> Value| [7, 3, 10, 1, 8, 5].map(value).to_vec();
    [
        column(|n| json!(n)),
        column(|n| json!(format!("text{n}"))),
        column(|n| json!([n + 2, 1, n + 1])),
        column(|n| json!(n % 2 == 1)),
        column(|n| json!({"text7": n, "text3": 0.5})),
        column(|n| json!(f64::from(n) / 16.0)),
        column(|n| json!(["text7", format!("text{n}"), "text3"])),
    ]
}

/// The kind that a field's name or default suggests.
pub(super) fn first_guess(field: &Field, config: &Value) -> Vec<Value> {
    let position = match guess(field, config) {
        Guess::Number | Guess::Page => 0,
        Guess::Text => 1,
        Guess::List => 2,
        Guess::Flag => 3,
        Guess::Map => 4,
    };
    kinds()[position].clone()
}

/// Another value of the same type and shape. A `step` of 0 gives the same.
fn changed(value: &Value, step: u32) -> Value {
    match value {
        _ if step == 0 => value.clone(),
        Value::Null => Value::Null,
        Value::Bool(flag) => json!(flag ^ (step % 2 == 1)),
        Value::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Some(whole), _) => json!(whole.saturating_add(step.into())),
            // A share stays one.
            (None, float) => json!((float + 0.125) / f64::from(step + 1)),
        },
        Value::String(text) => json!(shifted(text, step)),
        Value::Array(list) => {
            list.iter().rev().zip(0..).map(|(entry, at)| changed(entry, step * u32::from(at == 0))).collect()
        }
        Value::Object(map) => map.iter().map(|(key, entry)| (key, changed(entry, step))).collect(),
    }
}

/// Moves the last digit on, or else the last letter, so that the text keeps its form.
fn shifted(text: &str, step: u32) -> String {
    for (first, count) in [(b'0', 10), (b'a', 26), (b'A', 26)] {
        if let Some(at) = text.bytes().rposition(|byte| (first..first + count).contains(&byte)) {
            let next = first + ((u32::from(text.as_bytes()[at] - first) + step) % u32::from(count)) as u8;
            return format!("{}{}{}", &text[..at], char::from(next), &text[at + 1..]);
        }
    }
    format!("{text}{step}")
}

/// The zero of a value's type.
fn zero(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => json!(false),
        Value::Number(number) if number.is_f64() => json!(0.0),
        Value::Number(_) => json!(0),
        Value::String(_) => json!(""),
        Value::Array(_) => json!([]),
        Value::Object(_) => json!({}),
    }
}

/// A few rows of a frame, from which variations are made.
pub(super) struct Base(pub Frame);

impl Base {
    pub fn new(frame: &Frame) -> Self {
        let cut = |field: &Field, column: &Vec<Value>| {
            column.iter().cycle().take(if field.side == Side::Item { FEWEST_ROWS } else { 1 }).cloned().collect()
        };
        Self(frame.iter().map(|(field, column)| (field.clone(), cut(field, column))).collect())
    }

    /// The frame in which each cell of one field, or else of all, is what `new` makes of it and its row.
    pub fn with(&self, only: Option<&Field>, new: impl Fn(&Value, usize) -> Value) -> Frame {
        let mut frame = self.0.clone();
        for (_, column) in frame.iter_mut().filter(|(field, _)| only.is_none_or(|only| only == *field)) {
            *column = column.iter().enumerate().map(|(row, value)| new(value, row)).collect();
        }
        frame
    }

    /// Every field has other values, which differ from row to row.
    pub fn spread(&self, step: u32) -> Frame {
        self.with(None, |value, row| changed(value, step + row as u32))
    }

    /// As unlike itself as it can be for the whole request, with the same rows.
    pub fn with_common_zeros(&self) -> Frame {
        let mut frame = self.0.clone();
        for (_, column) in frame.iter_mut().filter(|(field, _)| field.side == Side::Common) {
            column[0] = zero(&column[0]);
        }
        frame
    }

    /// For each field, a request that differs only in that one. A cache whose key forgets the field takes it for the base.
    /// Values are swapped where they can be, since the operator may know only those.
    pub fn neighbours(&self, others: &[Frame]) -> Vec<Value> {
        let neighbour = |(field, column): (&Field, &Vec<Value>)| {
            let known = column.iter().chain(others.iter().filter_map(|other| other.get(field)).flatten());
            let swapped = |value: &Value, row: usize| {
                let mut later = known.clone().skip(row).chain(known.clone());
                later.find(|other| *other != value && !other.is_null()).cloned().unwrap_or_else(|| changed(value, 1))
            };
            request(&self.with(Some(field), swapped))
        };
        self.0.iter().map(neighbour).chain([request(&self.spread(1))]).collect()
    }

    /// Few rows, many, and ties; and for each field nil, the zero of its type and a list of one, in one row and in all.
    pub fn edges(&self) -> Vec<Value> {
        let first =
            |value: &Value| value.as_array().map_or(value.clone(), |list| list.iter().take(1).cloned().collect());
        let ties = self.0.iter().map(|(field, column)| (field.clone(), vec![column[0].clone()])).collect();
        let mut requests = Vec::from_iter([0, 1, 2, MANY_ROWS].map(|count| with_rows(&self.0, count)));
        requests.extend([request(&ties), request(&self.with(None, |value, _| zero(value)))]);
        for field in self.0.keys() {
            for edge in [&zero as &dyn Fn(&Value) -> Value, &|_| Value::Null, &first] {
                let in_one_row =
                    self.with(Some(field), |value, row| if row == 2 { edge(value) } else { value.clone() });
                requests.extend([request(&in_one_row), request(&self.with(Some(field), |value, _| edge(value)))]);
            }
        }
        requests
    }

    /// Requests that should fail half-way, as their last row has a negative number or the wrong type. No pipeline need
    /// give an operator these, so only what comes after them is judged.
    pub fn spoilt(&self) -> Vec<Value> {
        let negative = |value: &Value| if value.is_f64() { json!(-1.0) } else { json!(-1) };
        let other_type = |value: &Value| if value.is_string() { json!([1]) } else { json!("text") };
        let mut requests = Vec::new();
        for (field, column) in &self.0 {
            for spoil in [&negative as &dyn Fn(&Value) -> Value, &other_type] {
                let new = |value: &Value, row| if row + 1 == column.len() { spoil(value) } else { changed(value, 1) };
                requests.push(request(&self.with(Some(field), new)));
            }
        }
        requests
    }
}

/// Takes a field out of a request.
pub(super) fn remove(request: &mut Value, field: &Field) {
    let rows = match field.side {
        Side::Common => std::slice::from_mut(&mut request["common"]),
        Side::Item => request["items"].as_array_mut().map_or(&mut [][..], Vec::as_mut_slice),
    };
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.shift_remove(&field.name);
    }
}
