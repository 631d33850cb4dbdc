//! The laws of an operator.

use std::str::FromStr;

/// In the order of their requirements, from LAW-1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Law {
    State,
    Reentrant,
    Shards,
    Reads,
    Writes,
    Mutation,
    Survives,
    Storage,
    Close,
}

/// Each law, its name, and what an operator that keeps it does.
const LAWS: [(Law, &str, &str); 9] = [
    (Law::State, "state", "keeps no state from a request"),
    (Law::Reentrant, "reentrant", "is re-entrant"),
    (Law::Shards, "shards", "gives the same answer in shards"),
    (Law::Reads, "reads", "reads only what it declares"),
    (Law::Writes, "writes", "writes only what it declares, and validly"),
    (Law::Mutation, "mutation", "changes nothing that it read or handed over"),
    (Law::Survives, "survives", "survives what its accessors can give it"),
    (Law::Storage, "storage", "is blind to storage and defaults"),
    (Law::Close, "close", "can be closed twice, and lets go"),
];

impl Law {
    pub fn all() -> Vec<Law> {
        LAWS.iter().map(|(law, ..)| *law).collect()
    }

    pub fn name(self) -> &'static str {
        LAWS[self as usize].1
    }

    /// The rest of a sentence that starts with an operator.
    pub fn in_words(self) -> &'static str {
        LAWS[self as usize].2
    }

    pub fn requirement(self) -> String {
        format!("LAW-{}", self as usize + 1)
    }

    /// Whether it holds one answer to another, which takes an operator whose answers repeat.
    pub fn compares_answers(self) -> bool {
        matches!(self, Law::State | Law::Reentrant | Law::Shards | Law::Reads | Law::Storage)
    }
}

impl FromStr for Law {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Law::all().into_iter().find(|law| law.name() == name || law.requirement() == name);
        found.ok_or_else(|| format!("expected one of {}", LAWS.map(|(_, name, _)| name).join(", ")))
    }
}
