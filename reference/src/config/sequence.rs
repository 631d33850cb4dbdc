//! Expands the main group and its sub-flows into one sequence of operators (CONFIG-10).

use std::collections::{BTreeMap, BTreeSet};

use crate::base::limits::{self, Limit};
use crate::base::load_error::ConfigError;
use crate::config::operator_config::OperatorConfig;

/// The entries of each group or sub-flow, by name.
pub type Flows = BTreeMap<String, Vec<String>>;

pub fn expand(
    operators: BTreeMap<String, OperatorConfig>,
    sub_flows: &Flows,
    groups: &Flows,
) -> Result<Vec<OperatorConfig>, ConfigError> {
    for name in operators.keys() {
        if sub_flows.contains_key(name) {
            return Err(ConfigError::AmbiguousName(name.clone())); // CONFIG-15
        }
    }
    // CONFIG-9.
    let main = if groups.len() == 1 { groups.values().next() } else { groups.get("main") };
    let main = main.ok_or(ConfigError::NoMainGroup)?;

    let mut expansion = Expansion {
        sub_flows,
        unplaced: operators,
        placed: BTreeSet::new(),
        open_sub_flows: Vec::new(),
        entries_met: 0,
        sequence: Vec::new(),
    };
    expansion.visit(main)?;
    Ok(expansion.sequence)
}

struct Expansion<'a> {
    sub_flows: &'a Flows,
    unplaced: BTreeMap<String, OperatorConfig>,
    placed: BTreeSet<&'a String>,
    open_sub_flows: Vec<&'a String>,
    entries_met: usize,
    sequence: Vec<OperatorConfig>,
}

impl<'a> Expansion<'a> {
    fn visit(&mut self, entries: &'a [String]) -> Result<(), ConfigError> {
        self.check_limits(entries.len())?;
        for entry in entries {
            if let Some(operator) = self.unplaced.remove(entry) {
                self.placed.insert(entry);
                self.sequence.push(operator);
            } else if self.placed.contains(entry) {
                return Err(ConfigError::RepeatedOperator(entry.clone())); // CONFIG-13
            } else if self.open_sub_flows.contains(&entry) {
                return Err(ConfigError::SubFlowCycle(entry.clone())); // CONFIG-14
            } else if let Some(sub_flow) = self.sub_flows.get(entry) {
                self.open_sub_flows.push(entry);
                self.visit(sub_flow)?;
                self.open_sub_flows.pop();
            } else {
                return Err(ConfigError::UnknownEntry(entry.clone())); // CONFIG-12
            }
        }
        Ok(())
    }

    /// Empty sub-flows may repeat, so a small config can describe a vast expansion.
    fn check_limits(&mut self, entries: usize) -> Result<(), Limit> {
        self.entries_met += entries;
        Limit::check(self.open_sub_flows.len(), limits::SUB_FLOW_DEPTH, "levels of sub-flow")?;
        Limit::check(self.entries_met, limits::OPERATORS, "pipeline entries")
    }
}
