//! The rules that the Apple compiler enforces. Engines load configs that break them (COMPILE-9).

use std::collections::BTreeSet;

use crate::base::load_error::CompileError;
use crate::config::declarations::Metadata;
use crate::config::document::Config;

/// Every breach, in the order of COMPILE-8. Apple reports the first.
pub fn check(config: &Config) -> Vec<CompileError> {
    let mut errors = Vec::new();
    check_outputs(config, &mut errors);
    check_inputs(config, &mut errors);
    errors
}

/// COMPILE-1 to COMPILE-4.
fn check_outputs(config: &Config, errors: &mut Vec<CompileError>) {
    for (list, field) in reserved_outputs(&config.contract) {
        errors.push(CompileError::ReservedFlowOutput { list, field });
    }
    for operator in &config.operators {
        for (list, field) in reserved_outputs(&operator.metadata) {
            let is_allowed = operator.for_branch_control && is_control_field(&field);
            if !is_allowed {
                errors.push(CompileError::ReservedOutput { operator: operator.name.clone(), list, field });
            }
        }
    }
}

/// COMPILE-5 to COMPILE-7.
fn check_inputs(config: &Config, errors: &mut Vec<CompileError>) {
    let mut provided_common: BTreeSet<&String> = config.contract.common_input.iter().collect();
    let mut provided_item: BTreeSet<&String> = config.contract.item_input.iter().collect();
    for operator in &config.operators {
        let mut require = |list, field: &String, provided: &BTreeSet<&String>| {
            if !field.starts_with('_') && !provided.contains(field) {
                errors.push(CompileError::NotProvided { operator: operator.name.clone(), list, field: field.clone() });
            }
        };
        for field in operator.common_reads() {
            require("common_input", field, &provided_common);
        }
        for field in &operator.metadata.item_input {
            require("item_input", field, &provided_item);
        }
        provided_common.extend(&operator.metadata.common_output);
        provided_item.extend(&operator.metadata.item_output);
    }
}

/// Each output that starts with `_`, after the name of its list.
fn reserved_outputs(lists: &Metadata) -> Vec<(&'static str, String)> {
    let mut reserved = Vec::new();
    for (list, fields) in [("common_output", &lists.common_output), ("item_output", &lists.item_output)] {
        for field in fields {
            if field.starts_with('_') {
                reserved.push((list, field.clone()));
            }
        }
    }
    reserved
}

/// `_if_1`, or inside a sub-flow `_path::if_1`.
fn is_control_field(field: &str) -> bool {
    let name = match field.rsplit_once("::") {
        Some((_sub_flow, name)) => name,
        None => &field["_".len()..],
    };
    ["if_", "elif_", "elseif_", "else_"].iter().any(|prefix| name.starts_with(prefix))
}
