//! Whether one operator waits for another.

use std::collections::BTreeSet;

use crate::run::dag::Dag;

/// Whether the later of two operators depends on the earlier, directly or through others.
pub fn is_fixed(dag: &Dag, one: usize, other: usize) -> bool {
    let (earlier, later) = (one.min(other), one.max(other));
    let mut seen_groups = BTreeSet::new();
    let mut reached = BTreeSet::from([earlier]);
    while let Some(operator) = reached.pop_last() {
        let groups = dag.groups_of(operator);
        // Most questions are about a direct dependency, and this answers those without a walk.
        if groups.iter().any(|&group| dag.waiters_of(group).binary_search(&later).is_ok()) {
            return true;
        }
        for &group in groups {
            if seen_groups.insert(group) {
                reached.extend(dag.waiters_of(group).iter().take_while(|&&waiter| waiter < later));
            }
        }
    }
    false
}
