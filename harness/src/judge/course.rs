//! The one loop under every command that judges: source, play, judge, settle, ledger.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::ledger::Ledger;
use super::player::{Judge, Player, Subject};
use super::record::Record;
use super::settle::Settler;
use crate::engine::Refused;
use crate::model::Trial;
use crate::support::in_order::in_order;
use crate::support::interrupt::{self, Interrupted};

/// Where trials come from. Each item of its input, such as a case or the number of a round, makes a few.
pub(crate) trait Source: Sync {
    type Item;
    /// What the command wants to know of an item, beside its records.
    type Note: Send;
    /// How many items may be done and waiting, while an earlier one takes long.
    const AHEAD: usize;

    fn trials(&self, item: Self::Item) -> Result<(Self::Note, Vec<Trial>)>;

    /// Whether no more items should start.
    fn is_last(&self, _: &Record) -> bool {
        false
    }
}

pub(crate) struct Course<'a> {
    /// The command's name.
    pub command: &'static str,
    pub subjects: &'a [Subject<'a>],
    pub judge: &'a dyn Judge,
    pub jobs: usize,
}

impl Course<'_> {
    /// Items run in parallel, and `hear` gets their records in order. So what is found does not depend on the number of
    /// jobs. The records of a death come with no note. After Ctrl-C or an error, the ledger has all that was seen.
    pub fn run<S: Source>(
        &self,
        source: &S,
        items: impl Iterator<Item = S::Item> + Send,
        mut hear: impl FnMut(Option<S::Note>, &[Record], &mut Ledger) -> Result<()>,
    ) -> Ledger {
        let (settler, is_over) =
            (Settler::new(self.judge, Player::new(self.subjects), self.jobs), AtomicBool::new(false));
        let (mut ledger, mut cleared) = (Ledger::new(self.command, self.subjects), BTreeSet::new());
        let mut enter = |ledger: &mut Ledger, done: Result<(Option<S::Note>, Vec<Record>)>| {
            let heard = done.and_then(|(note, records)| {
                for record in &records {
                    ledger.add(record, self.judge.result(record));
                }
                hear(note, &records, ledger)
            });
            if let Err(error) = heard {
                is_over.store(true, Ordering::Relaxed);
                if !error.is::<Interrupted>() {
                    ledger.add_error(&error);
                }
            }
        };

        let items = items.take_while(|_| !is_over.load(Ordering::Relaxed) && !interrupt::requested());
        let work = |item| {
            let (note, trials) = source.trials(item)?;
            let records = self.judge_and_settle(trials, &settler)?;
            is_over.fetch_or(records.iter().any(|record| source.is_last(record)), Ordering::Relaxed);
            Ok((Some(note), records))
        };
        in_order(items, self.jobs, S::AHEAD * self.jobs, work, |done| {
            enter(&mut ledger, done);
            match self.deaths(&settler, &mut cleared) {
                Ok(records) if records.is_empty() => {}
                records => enter(&mut ledger, records.map(|records| (None, records))),
            }
        });
        if !interrupt::requested() {
            enter(&mut ledger, self.finish(&settler, &mut cleared).map(|records| (None, records)));
        }
        ledger.is_interrupted = interrupt::requested();
        ledger
    }

    fn judge_and_settle(&self, trials: Vec<Trial>, settler: &Settler) -> Result<Vec<Record>> {
        let trials = Vec::from_iter(trials.into_iter().map(Arc::new));
        let judged = match self.judge.judge(&trials, Player::new(self.subjects)) {
            Err(error) if error.is::<Refused>() => {
                return Ok(trials.iter().map(|trial| Record::not_judged(trial, error.to_string())).collect());
            }
            judged => judged?,
        };
        let mut records = Vec::new();
        for record in judged {
            records.extend(settler.settle(record)?);
        }
        Ok(records)
    }

    fn deaths(&self, settler: &Settler, cleared: &mut BTreeSet<u64>) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for (engine, subject) in self.subjects.iter().enumerate() {
            for death in subject.driver.deaths() {
                records.extend(settler.death(engine, &death, cleared)?);
            }
        }
        Ok(records)
    }

    /// A process may die after its last answer, or on its way out.
    fn finish(&self, settler: &Settler, cleared: &mut BTreeSet<u64>) -> Result<Vec<Record>> {
        let mut suspects = BTreeSet::new();
        for subject in self.subjects {
            suspects.extend(subject.driver.finish()?);
        }
        let mut records = self.deaths(settler, cleared)?;
        let others = suspects.difference(cleared).filter_map(|&number| self.judge.trial(number));
        records.extend(settler.blame(&Vec::from_iter(others))?);
        Ok(records)
    }
}
