//! Which operators wait for which, from the fields that they declare and their row-set markers (DAG-1 to DAG-9).
//!
//! The operators that touch one thing fall, in pipeline order, into groups: a run of readers, a run of appenders, or
//! one writer. Each operator waits for the group before its own. Waiting for groups instead of for single operators
//! keeps the graph as small as the config.

use std::collections::BTreeMap;

use crate::config::operator_config::OperatorConfig;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thing<'a> {
    CommonField(&'a str),
    ItemField(&'a str),
    RowSet,
    /// An operator writes this by finishing, and those that name it in `sources` read it (DAG-9).
    Operator(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Append,
    Write,
}

/// What an operator does to each thing: the first table of the specification's chapter on order.
fn accesses(operator: &OperatorConfig) -> BTreeMap<Thing<'_>, Access> {
    let (lists, markers) = (&operator.metadata, operator.row_set);
    let mut accesses = BTreeMap::new();
    let mut add = |thing, access| {
        // Two kinds of access to one thing conflict with everything that a write does.
        let known = accesses.entry(thing).or_insert(access);
        if *known != access {
            *known = Access::Write;
        }
    };

    // DAG-2, DAG-3.
    for field in operator.common_reads() {
        add(Thing::CommonField(field), Access::Read);
    }
    for field in &lists.common_output {
        add(Thing::CommonField(field), Access::Write);
    }
    for field in &lists.item_input {
        add(Thing::ItemField(field), Access::Read);
    }
    for field in &lists.item_output {
        add(Thing::ItemField(field), if markers.additive { Access::Append } else { Access::Write });
    }

    // DAG-5 to DAG-7.
    let has_item_fields = !lists.item_input.is_empty() || !lists.item_output.is_empty();
    if markers.consumes || (has_item_fields && !markers.additive) {
        add(Thing::RowSet, Access::Read);
    }
    if markers.additive {
        add(Thing::RowSet, Access::Append);
    }
    if markers.mutates {
        add(Thing::RowSet, Access::Write);
    }

    for source in &operator.sources {
        add(Thing::Operator(source), Access::Read);
    }
    add(Thing::Operator(&operator.name), Access::Write);
    accesses
}

/// The newest group of the operators that touch one thing.
#[derive(Clone, Copy)]
struct Newest {
    access: Access,
    group: usize,
    group_before: Option<usize>,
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
        let mut newest_by_thing: BTreeMap<Thing, Newest> = BTreeMap::new();
        for (position, operator) in operators.enumerate() {
            dag.member_of.push(Vec::new());
            dag.start.awaited.push(0);
            for (thing, access) in accesses(operator) {
                let newest = match newest_by_thing.get(&thing) {
                    // Readers do not wait for each other, and nor do appenders (DAG-8).
                    Some(&newest) if newest.access == access && access != Access::Write => newest,
                    Some(older) => Newest { access, group: dag.new_group(), group_before: Some(older.group) },
                    None => Newest { access, group: dag.new_group(), group_before: None },
                };
                newest_by_thing.insert(thing, newest);
                dag.member_of[position].push(newest.group);
                dag.start.unfinished[newest.group] += 1;
                if let Some(group_before) = newest.group_before {
                    dag.waiters[group_before].push(position);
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
