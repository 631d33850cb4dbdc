//! The rules that the Apple compiler enforces. Engines load configs that break them.

use std::collections::BTreeSet;

use crate::base::error::CompileError;
use crate::config::Config;
use crate::operator::interface::Metadata;

/// Every breach, with the one that Apple reports first.
pub fn check(config: &Config) -> Vec<CompileError> {
    let mut errors = Vec::new();
    for (list, field) in reserved_outputs(&config.contract) {
        errors.push(CompileError::ReservedFlowOutput { list, field: field.clone() });
    }
    for operator in &config.operators {
        for (list, field) in reserved_outputs(&operator.metadata) {
            if !(operator.for_branch_control && is_branch_field(field)) {
                errors.push(CompileError::ReservedOutput {
                    operator: operator.name.clone(),
                    list,
                    field: field.clone(),
                });
            }
        }
    }

    let mut common: BTreeSet<_> = config.contract.common_input.iter().collect();
    let mut item: BTreeSet<_> = config.contract.item_input.iter().collect();
    for operator in &config.operators {
        let common_reads = operator.common_reads().map(|field| ("common_input", field, &common));
        let item_reads = operator.metadata.item_input.iter().map(|field| ("item_input", field, &item));
        for (list, field, provided) in common_reads.chain(item_reads) {
            if !field.starts_with('_') && !provided.contains(field) {
                errors.push(CompileError::NotProvided { operator: operator.name.clone(), list, field: field.clone() });
            }
        }
        common.extend(&operator.metadata.common_output);
        item.extend(&operator.metadata.item_output);
    }
    errors
}

fn reserved_outputs(lists: &Metadata) -> impl Iterator<Item = (&'static str, &String)> {
    let common = lists.common_output.iter().map(|field| ("common_output", field));
    let item = lists.item_output.iter().map(|field| ("item_output", field));
    common.chain(item).filter(|(_, field)| field.starts_with('_'))
}

/// `_if_1`, or inside a sub-flow `_path::if_1`.
fn is_branch_field(field: &str) -> bool {
    let name = field.rsplit_once("::").map_or(&field[1..], |(_, name)| name);
    ["if_", "elif_", "elseif_", "else_"].iter().any(|prefix| name.starts_with(prefix))
}
