//! Expands the main group and its sub-flows into one sequence of operators.

use std::collections::BTreeMap;

use super::OperatorConfig;
use crate::base::error::{ConfigError, Limit};
use crate::base::limits;

type Flows = BTreeMap<String, Vec<String>>;

pub(super) fn expand(
    operators: BTreeMap<String, OperatorConfig>,
    sub_flows: &Flows,
    groups: &Flows,
) -> Result<Vec<OperatorConfig>, ConfigError> {
    if let Some(name) = operators.keys().find(|name| sub_flows.contains_key(*name)) {
        return Err(ConfigError::AmbiguousName(name.clone()));
    }
    let only_group = groups.values().next().filter(|_| groups.len() == 1);
    let main = groups.get("main").or(only_group).ok_or(ConfigError::NoMainGroup)?;
    let unplaced = operators.into_iter().map(|(name, operator)| (name, Some(operator))).collect();
    let mut expansion = Expansion { unplaced, sub_flows, open: Vec::new(), entries: 0, sequence: Vec::new() };
    expansion.visit(main)?;
    Ok(expansion.sequence)
}

struct Expansion<'a> {
    /// An operator leaves `None` here when it joins the sequence.
    unplaced: BTreeMap<String, Option<OperatorConfig>>,
    sub_flows: &'a Flows,
    open: Vec<&'a String>,
    entries: usize,
    sequence: Vec<OperatorConfig>,
}

impl<'a> Expansion<'a> {
    fn visit(&mut self, entries: &'a [String]) -> Result<(), ConfigError> {
        self.count(entries.len())?;
        for entry in entries {
            if let Some(operator) = self.unplaced.get_mut(entry) {
                self.sequence.push(operator.take().ok_or_else(|| ConfigError::RepeatedOperator(entry.clone()))?);
                continue;
            }
            let sub_flow = self.sub_flows.get(entry).ok_or_else(|| ConfigError::UnknownEntry(entry.clone()))?;
            if self.open.contains(&entry) {
                return Err(ConfigError::SubFlowCycle(entry.clone()));
            }
            self.open.push(entry);
            self.visit(sub_flow)?;
            self.open.pop();
        }
        Ok(())
    }

    /// Empty sub-flows may repeat, so a small config can describe a vast expansion.
    fn count(&mut self, entries: usize) -> Result<(), Limit> {
        self.entries += entries;
        Limit::check(self.open.len(), limits::SUB_FLOW_DEPTH, "levels of sub-flow")?;
        Limit::check(self.entries, limits::OPERATORS, "pipeline entries")
    }
}
