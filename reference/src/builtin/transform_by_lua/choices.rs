//! Notes the open choices that one operator's script meets, and has some of them made in another way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use crate::base::panics::NO_PANIC;
use crate::base::unspecified::Ground;

/// One of the other ways to make a choice.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub ground: Ground,
    /// From 1 to [`Ground::other_ways`].
    pub number: usize,
    /// The only line at which the choice is made so. `None` stands for every line.
    pub line: Option<usize>,
}

/// Goes into the context of one operator's turn. Its shards must run in order.
pub struct Choices {
    pub operator: String,
    /// Of two ways for one ground, the later counts.
    ways: Vec<Way>,
    /// Knowing the line slows every call in a script.
    pub with_lines: bool,
    notes: Mutex<Notes>,
}

/// What a script has done so far.
#[derive(Clone, Default)]
pub struct Notes {
    pub met: BTreeMap<Ground, Meetings>,
    /// The lines at which it may be said to have failed.
    pub failed_at: BTreeSet<usize>,
    /// Calls of its function, in all shards together. In item mode that is one a row.
    pub calls: usize,
    is_at_top_level: bool,
}

/// Where and when a script met one ground.
#[derive(Clone, Default)]
pub struct Meetings {
    /// 0 stands for no line.
    pub lines: BTreeSet<usize>,
    pub at_top_level: bool,
    /// The calls of the function, counted from 0, and how often each met it.
    pub calls: BTreeMap<usize, usize>,
}

impl Choices {
    pub fn new(operator: &str, ways: Vec<Way>, with_lines: bool) -> Self {
        let notes = Mutex::new(Notes { is_at_top_level: true, ..Notes::default() });
        Self { operator: operator.to_owned(), ways, with_lines, notes }
    }

    /// The number of the way in which to make this choice. 0 is the usual one.
    pub fn meet(&self, ground: Ground, line: usize) -> usize {
        let mut notes = self.notes();
        let call = if notes.is_at_top_level { None } else { Some(notes.calls - 1) };
        let meetings = notes.met.entry(ground).or_default();
        meetings.lines.insert(line);
        match call {
            Some(call) => *meetings.calls.entry(call).or_default() += 1,
            None => meetings.at_top_level = true,
        }

        let way = self.ways.iter().rfind(|way| way.ground == ground && way.line.is_none_or(|only| only == line));
        way.map_or(0, |way| way.number)
    }

    pub fn enter_top_level(&self) {
        self.notes().is_at_top_level = true;
    }

    /// Gives the number of this call, counted from 1.
    pub fn enter_function(&self) -> usize {
        let mut notes = self.notes();
        notes.is_at_top_level = false;
        notes.calls += 1;
        notes.calls
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().expect(NO_PANIC)
    }
}
