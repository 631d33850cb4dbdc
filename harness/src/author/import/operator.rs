//! Operator fixtures, which give one operator's input and the output calls that it makes.
//!
//! The case is a pipeline of that operator alone, and expects the input with those calls applied.

use std::collections::BTreeSet;

use serde_json::json;

use super::complete::Claim;
use super::fixture::{Object, Question, frame};
use crate::author::record::Draft;
use crate::support::layout::Node;

/// A field that tells rows apart, where they would be alike.
const ROW_MARK: &str = "fixture_row";

type Row<'a> = Vec<(String, Node<'a>)>;

pub(super) fn question(file: Object, case: Object) -> Question {
    file.only(&["operator", "cases"])?;
    case.only(&["params", "metadata", "input", "expected"])?;
    let input = case.object("input")?.only(&["common", "items"])?;
    let calls = ["common", "items", "added_items", "removed_indices", "item_order", "warnings"];
    let expected = case.object("expected")?.only(&calls)?;
    if !expected.list("warnings")?.is_empty() {
        return Err("it gives part of a warning, and a case compares warnings whole".to_owned());
    }

    let common: Row = input.object("common")?.0.to_vec();
    let mut items: Vec<Row> = input.rows("items")?.into_iter().map(|row| row.0.to_vec()).collect();
    let numbers: Vec<String> = (0..items.len()).map(|number| number.to_string()).collect();
    let distinct: BTreeSet<String> = items.iter().map(|row| Node::Object(row.clone()).inline()).collect();
    if distinct.len() < items.len() && expected.get("removed_indices").or(expected.get("item_order")).is_some() {
        items.iter_mut().zip(&numbers).for_each(|(row, number)| row.push((ROW_MARK.into(), Node::Scalar(number))));
    }
    let new_common = written(common.clone(), expected.object("common")?);
    let new_items = applied(items.clone(), expected)?;

    let contract = json!({
        "common_input": fields([&common]),
        "item_input": fields(&items).into_iter().filter(|f| items.iter().all(|row| has(row, f))).collect::<Vec<_>>(),
        "common_output": fields([&new_common]),
        "item_output": fields(items.iter().chain(&new_items)),
    });
    let name = json!(file.string("operator")?);
    let operator = operator(&name.to_string(), case, &common, &items)?;
    let config = format!(
        r#"{{"pipeline_config": {{"operators": {{{name}: {operator}}}}},
            "pipeline_group": {{"main": {{"pipeline": [{name}]}}}}, "flow_contract": {contract}}}"#
    );
    let as_text = |common, items: Vec<Row>| frame(Node::Object(common), items.into_iter().map(Node::Object).collect());
    let claim = Claim::Output { result: as_text(new_common, new_items), redis_key: None, strict_order: Some(true) };
    Ok((Draft { config, data: as_text(common, items), ..Draft::default() }, claim))
}

/// The operator's entry in the config. In a fixture a missing input reads as nil; in a pipeline that takes a default.
fn operator(type_name: &str, case: Object, common: &Row, items: &[Row]) -> Result<String, String> {
    let metadata = case.object("metadata")?;
    let mut entries = vec![("type_name".to_owned(), Node::Scalar(type_name))];
    entries.extend_from_slice(case.object("params")?.0);
    let sides =
        [("common_defaults", "common_input", std::slice::from_ref(common)), ("item_defaults", "item_input", items)];
    for (key, list, rows) in sides {
        let missing = metadata.strings(list)?.into_iter().filter(|field| !rows.iter().all(|row| has(row, field)));
        let defaults: Row = missing.map(|field| (field, Node::Scalar("null"))).collect();
        entries.extend((!defaults.is_empty()).then(|| (key.to_owned(), Node::Object(defaults))));
    }
    entries.push(("$metadata".to_owned(), metadata.node()));
    Ok(Node::Object(entries).inline())
}

/// The rows after a write-back, which goes: writes, removals, the order, added rows.
fn applied<'a>(mut rows: Vec<Row<'a>>, expected: Object<'a>) -> Result<Vec<Row<'a>>, String> {
    let writes = expected.rows("items")?;
    let indexes = |key| expected.typed::<Vec<usize>>(key, "a list of row numbers");
    let removed: BTreeSet<usize> = indexes("removed_indices")?.into_iter().flatten().collect();
    if writes.len() > rows.len() || removed.last().is_some_and(|&last| last >= rows.len()) {
        return Err(format!("expected names a row beyond the {} of the input", rows.len()));
    }
    for (row, writes) in rows.iter_mut().zip(writes) {
        *row = written(std::mem::take(row), writes);
    }
    rows = rows.into_iter().zip(0..).filter(|(_, index)| !removed.contains(index)).map(|(row, _)| row).collect();
    // An operator with nothing to reorder may set no order, which a fixture gives as an empty one.
    if let Some(order) = indexes("item_order")?.filter(|order| !order.is_empty()) {
        let positions: BTreeSet<usize> = order.iter().copied().collect();
        if order.len() != rows.len() || !positions.into_iter().eq(0..rows.len()) {
            return Err(format!("item_order is no permutation of {} rows", rows.len()));
        }
        rows = order.into_iter().map(|old| std::mem::take(&mut rows[old])).collect();
    }
    rows.extend(expected.rows("added_items")?.into_iter().map(|row| row.0.to_vec()));
    Ok(rows)
}

fn written<'a>(mut row: Row<'a>, writes: Object<'a>) -> Row<'a> {
    row.retain(|(field, _)| !has(writes.0, field));
    row.extend_from_slice(writes.0);
    row
}

fn has(row: &[(String, Node)], field: &str) -> bool {
    row.iter().any(|(name, _)| name == field)
}

fn fields<'a, 'b: 'a>(rows: impl IntoIterator<Item = &'a Row<'b>>) -> BTreeSet<String> {
    rows.into_iter().flatten().map(|(field, _)| field.clone()).collect()
}
