//! Which operators wait for which, from the fields that they declare and their row-set markers.
//!
//! The operators that touch one thing fall, in pipeline order, into groups: a run of readers, a run of appenders, or
//! one writer. Each operator waits for the group before its own. Waiting for groups instead of for single operators
//! keeps the graph as small as the config.

use std::collections::BTreeMap;

use crate::config::OperatorConfig;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thing<'a> {
    CommonField(&'a str),
    ItemField(&'a str),
    RowSet,
    /// An operator writes this by finishing, and those that name it in `sources` read it.
    Operator(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Append,
    Write,
}

fn accesses(operator: &OperatorConfig) -> BTreeMap<Thing<'_>, Access> {
    let (lists, markers) = (&operator.metadata, operator.row_set);
    let item_write = if markers.additive { Access::Append } else { Access::Write };
    let has_item_fields = !lists.item_input.is_empty() || !lists.item_output.is_empty();

    let mut accesses = BTreeMap::new();
    let mut add = |thing, access| {
        // Two kinds of access to one thing conflict with everything that a write does.
        let known = accesses.entry(thing).or_insert(access);
        if *known != access {
            *known = Access::Write;
        }
    };
    operator.common_reads().for_each(|field| add(Thing::CommonField(field), Access::Read));
    lists.common_output.iter().for_each(|field| add(Thing::CommonField(field), Access::Write));
    lists.item_input.iter().for_each(|field| add(Thing::ItemField(field), Access::Read));
    lists.item_output.iter().for_each(|field| add(Thing::ItemField(field), item_write));
    operator.sources.iter().for_each(|source| add(Thing::Operator(source), Access::Read));
    add(Thing::Operator(&operator.name), Access::Write);
    if markers.consumes || has_item_fields && !markers.additive {
        add(Thing::RowSet, Access::Read);
    }
    if markers.additive {
        add(Thing::RowSet, Access::Append);
    }
    if markers.mutates {
        add(Thing::RowSet, Access::Write);
    }
    accesses
}

/// Operators are named by their position in the pipeline.
pub(crate) struct Dag {
    /// For each operator, the groups that it is in.
    member_of: Vec<Vec<usize>>,
    /// For each group, the operators that wait for it.
    waiters: Vec<Vec<usize>>,
    start: Progress,
}

/// How far one request has come.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// For each group, its members that have not finished.
    unfinished: Vec<usize>,
    /// For each operator, the groups that it still waits for.
    awaited: Vec<usize>,
}

impl Dag {
    pub fn new<'a>(operators: impl Iterator<Item = &'a OperatorConfig>) -> Self {
        let mut dag = Dag { member_of: Vec::new(), waiters: Vec::new(), start: Progress::default() };
        // For each thing: the access of its newest group, that group, and the one before it.
        let mut newest: BTreeMap<Thing, (Access, usize, Option<usize>)> = BTreeMap::new();
        for (position, operator) in operators.enumerate() {
            dag.member_of.push(Vec::new());
            dag.start.awaited.push(0);
            for (thing, access) in accesses(operator) {
                let (group, before) = match newest.get(&thing) {
                    Some(&(same, group, before)) if same == access && access != Access::Write => (group, before),
                    other => (dag.new_group(), other.map(|&(_, group, _)| group)),
                };
                newest.insert(thing, (access, group, before));
                dag.member_of[position].push(group);
                dag.start.unfinished[group] += 1;
                if let Some(before) = before {
                    dag.waiters[before].push(position);
                    dag.start.awaited[position] += 1;
                }
            }
        }
        dag
    }

    fn new_group(&mut self) -> usize {
        let group = self.waiters.len();
        self.waiters.push(Vec::new());
        self.start.unfinished.push(0);
        group
    }

    pub fn groups_of(&self, operator: usize) -> &[usize] {
        &self.member_of[operator]
    }

    /// In pipeline order.
    pub fn waiters_of(&self, group: usize) -> &[usize] {
        &self.waiters[group]
    }

    /// The progress of a new request, and the operators that wait for nothing.
    pub fn start(&self) -> (Progress, Vec<usize>) {
        let ready = (0..self.member_of.len()).filter(|&operator| self.start.awaited[operator] == 0);
        (self.start.clone(), ready.collect())
    }

    /// Records that an operator's write-back is complete, and gives those that may now start.
    pub fn finish(&self, progress: &mut Progress, operator: usize) -> Vec<usize> {
        let mut ready = Vec::new();
        for &group in &self.member_of[operator] {
            progress.unfinished[group] -= 1;
            if progress.unfinished[group] > 0 {
                continue;
            }
            for &waiter in &self.waiters[group] {
                progress.awaited[waiter] -= 1;
                if progress.awaited[waiter] == 0 {
                    ready.push(waiter);
                }
            }
        }
        ready
    }
}
