//! The faults that one answer can show on its own. Each comes with what there is to see of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::answer::Answer;
use super::data::{fields, rows};
use super::operator::Operator;
use crate::judge::Difference;
use crate::model::config::{Field, Side};

type Fault = Option<(Difference, String)>;

fn fault(path: &str, expected: &str, got: &str, shown: String) -> Fault {
    Some((Difference::new(path, expected, without_numbers(got)), shown))
}

/// An index or an address changes with the data.
pub(super) fn without_numbers(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    let plain = |word: &str| match word.starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("N{}", word.trim_start_matches(|c: char| c.is_ascii_alphanumeric())),
        false => word.to_owned(),
    };
    words.map(plain).collect()
}

fn gives(answer: &Answer) -> String {
    format!("gives {}", answer.in_words())
}

fn path(Field { side, name }: &Field) -> String {
    format!("{side}.{name}")
}

/// LAW-7.
pub(super) fn panic(answer: &Answer) -> Fault {
    fault("", "a result or an error of its own", &format!("a panic: {}", answer.panic()?), gives(answer))
}

/// What the operator wrote, by the engine's snapshot. Null if the driver shows none.
pub(super) fn snapshot(operator: &Operator, answer: &Answer) -> Value {
    json!(answer.run.snapshots.get(&operator.name).map(|sides| sides.get("output")))
}

fn written(snapshot: &Value) -> BTreeSet<Field> {
    let keys = |row: &Value| Vec::from_iter(row.as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    let rows = snapshot["item_writes"].as_object().into_iter().flat_map(|rows| rows.values()).flat_map(keys);
    // The engine stamps a Recall's rows.
    let added =
        snapshot["added_items"].as_array().into_iter().flatten().flat_map(keys).filter(|name| name != "_source");
    let common = keys(&snapshot["common_writes"]).into_iter().map(|name| Side::Common.field(&name));
    rows.chain(added).map(|name| Side::Item.field(&name)).chain(common).collect()
}

/// The first of some fields that is no longer as the request had it.
fn touched<'a>(answer: &Answer, result: &Value, fields: impl IntoIterator<Item = &'a Field>) -> Option<&'a Field> {
    let is_touched =
        |field: &&Field| answer.cells(result, field).iter().any(|cell| cell.given.is_some() && !cell.is_untouched());
    fields.into_iter().find(is_touched).filter(|_| !result.is_null())
}

/// LAW-5.
pub(super) fn bad_write(operator: &Operator, answer: &Answer) -> Fault {
    if let Some(error) = answer.refused_write() {
        return fault("", "writes that the engine takes", error, gives(answer));
    }
    let snapshot = snapshot(operator, answer);
    let mut undeclared = written(&snapshot);
    if snapshot.is_null() {
        let given = fields(&answer.request);
        undeclared.extend(
            touched(
                answer,
                &answer.result,
                given.iter().filter(|field| !operator.inputs.contains(field) && !operator.outputs.contains(field)),
            )
            .cloned(),
        );
    }
    if let Some(field) = undeclared.iter().find(|field| !operator.outputs.contains(field)) {
        let shown = if snapshot.is_null() { gives(answer) } else { format!("writes {snapshot}") };
        return fault(&path(field), "no write, since it is no declared output", "one", shown);
    }
    // Python's engine drops such a write without a word.
    let set = snapshot["item_writes"].as_object().into_iter().flatten().filter_map(|(index, _)| index.parse().ok());
    let mut indices = set.chain(snapshot["removed_items"].as_array().into_iter().flatten().filter_map(Value::as_f64));
    if answer.is_result() && indices.any(|index| index < 0.0 || index >= rows(&answer.request).len() as f64) {
        return fault("", "writes to rows that exist", "an index out of range", format!("writes {snapshot}"));
    }
    None
}

/// LAW-5. Lua makes no difference between an empty list and an empty map.
pub(super) fn mixed_types(operator: &Operator, answer: &Answer) -> Fault {
    let kind = |value: &Value| [value.is_boolean(), value.is_number(), value.is_string()];
    let is_mixed = |result: &Value, field: &Field| {
        let values =
            answer.cells(result, field).into_iter().filter_map(|cell| cell.left).filter(|value| !value.is_null());
        BTreeSet::from_iter(values.map(kind)).len() > 1
    };
    let field = operator.outputs.iter().find(|field| is_mixed(&answer.result, field))?;
    if operator.inputs.iter().any(|input| is_mixed(&answer.request, input)) {
        return None;
    }
    fault(&path(field), "one type in all rows", "several", gives(answer))
}

/// LAW-6.
pub(super) fn mutation(operator: &Operator, answer: &Answer) -> Fault {
    let (after, written) = (json!(answer.run.request_after), written(&snapshot(operator, answer)));
    let only_read =
        operator.inputs.iter().filter(|field| !operator.outputs.contains(field) && !written.contains(field));
    if let Some(field) = touched(answer, &answer.result, only_read) {
        return fault(&path(field), "an input as it was", "it changed in place", gives(answer));
    }
    if let Some(field) = touched(answer, &after, &operator.inputs) {
        return fault(
            &path(field),
            "an input as it was",
            "it changed in place",
            format!("leaves the request as {after}"),
        );
    }
    let later = answer.run.changed_later.as_ref()?;
    let later = serde_json::from_str::<Value>(later).map_or(later.clone(), |result| result.to_string());
    let shown = format!("request {} {}\nwhich later becomes {later}", answer.position + 1, gives(answer));
    fault("", "a result that stays as it was handed over", "one that changed later", shown)
}
