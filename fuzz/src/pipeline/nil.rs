//! Missing and nil, through a whole pipeline: alike under a default, and apart in the result.

use pine_reference::frame::StorageMode;
use pine_reference::{Execution, Response, Row, Value};

use super::subject::{SIDES, Side, Subject, TAG, fields};
use super::{Verdict, alike};

/// These write each declared output on every row, be it nil.
const ALWAYS_WRITE: [&str; 5] =
    ["transform_by_lua", "transform_copy", "transform_dispatch", "transform_normalize", "transform_size"];

/// Where every reader of a field has a default, swapping its nil and missing cells changes nothing but those cells.
pub fn a_default_treats_missing_and_nil_alike(subject: &Subject, execution: &Execution) -> Verdict {
    let (mut swapped, mut any) = (subject.clone(), false);
    let defaulted = SIDES.map(|side| always_defaulted(subject, side));
    for (side, fields) in SIDES.into_iter().zip(&defaulted) {
        for row in swapped.rows(side) {
            for &field in fields {
                match row.get(field) {
                    None => row.insert(field.to_owned(), serde_json::Value::Null),
                    Some(serde_json::Value::Null) => row.remove(field),
                    Some(_) => continue,
                };
                any = true;
            }
        }
    }
    if !any {
        return Ok(false);
    }
    let blurred = |mut execution: Execution| {
        if let Ok(Response { common, items }) = &mut execution.result {
            let blur = |row: &mut Row, fields: &[&str]| {
                row.retain(|field, value| *value != Value::Nil || !fields.contains(&field.as_str()));
            };
            blur(common, &defaulted[0]);
            items.iter_mut().for_each(|item| blur(item, &defaulted[1]));
        }
        // A Recall's snapshot shows the swapped rows themselves.
        execution.trace.iter_mut().for_each(|step| step.output_snapshot = None);
        execution
    };
    let other = swapped.load(StorageMode::Column)?.in_order();
    alike(("as given", &blurred(execution.clone())), ("with nil and missing swapped", &blurred(other)))
}

fn always_defaulted(subject: &Subject, side: Side) -> Vec<&str> {
    let is_defaulted = |field: &&str| {
        let reads = |operator: &&serde_json::Value| {
            ["input", "input_template"].iter().any(|list| fields(&operator["$metadata"], side, list).contains(field))
        };
        let mut readers = subject.sample.operators().filter(reads).peekable();
        readers.peek().is_some()
            && readers.all(|operator| operator[format!("{side}_defaults")].get(field).is_some())
            && !subject.contract(side, "input").contains(field)
    };
    subject.contract(side, "output").into_iter().filter(is_defaulted).collect()
}

/// A cell that nothing wrote is as it was given, and one that was given or written is present.
pub fn the_result_keeps_missing_and_nil_apart(subject: &Subject, execution: &Execution) -> Verdict {
    let Ok(response) = &execution.result else { return Ok(false) };
    let ran = |name: &String| execution.trace.iter().any(|step| step.operator == *name && !step.skipped);
    let operators = subject.sample.json["config"]["pipeline_config"]["operators"].as_object().into_iter().flatten();
    let operators: Vec<_> = operators.filter(|(name, _)| ran(name)).map(|(_, operator)| operator).collect();
    let request_rows = subject.sample.json["data"]["items"].as_array().map_or(0, Vec::len);
    let mut origins = subject.clone();

    for (side, rows) in SIDES.into_iter().zip([std::slice::from_ref(&response.common), &response.items]) {
        let origins = origins.rows(side);
        for field in subject.contract(side, "output") {
            // A Recall's item outputs are the fields of its own rows.
            let writers =
                operators.iter().filter(|operator| fields(&operator["$metadata"], side, "output").contains(&field));
            let writers = writers.filter_map(|operator| operator["type_name"].as_str());
            let writers: Vec<_> = writers.filter(|name| side == "common" || !name.starts_with("recall")).collect();
            for row in rows {
                let tag = if side == "common" { Some(0) } else { row.get(TAG).and_then(Value::as_i64) };
                let tag = tag.ok_or_else(|| format!("the row {row:?} has lost its tag"))? as usize;
                let from_request = side == "common" || tag < request_rows;
                let given = origins[tag].get(field).map(|value| serde_json::from_value::<Value>(value.clone()));
                let given = given.transpose().map_err(|error| error.to_string())?;
                let shown = row.get(field);

                let holds = if field == "_source" {
                    if from_request { shown.is_none() } else { shown.is_some_and(|name| name.as_str().is_some()) }
                } else if writers.is_empty() {
                    shown == given.as_ref()
                } else {
                    let written = from_request && writers.iter().any(|name| ALWAYS_WRITE.contains(name));
                    shown.is_some() || given.is_none() && !written
                };
                if !holds {
                    return Err(format!(
                        "{side} field {field:?} of row {tag} was given as {given:?}, has the writers {writers:?}, and \
                         shows as {shown:?}"
                    ));
                }
            }
        }
    }
    Ok(true)
}
