//! A moment in a request, and the moves that lead on from it.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Error;
use crate::data::frame::Frame;
use crate::data::request_frame::RequestFrame;
use crate::run::dag::Progress;
use crate::run::plan::Plan;
use crate::run::step::Pending;
use crate::run::trace::Trace;
use crate::tools::search::digest::{Digest, Digester};
use crate::tools::search::footprint::Part;
use crate::tools::search::listing::{Listing, SearchEnd, Searching};
use crate::tools::search::redis::RedisWrites;
use crate::tools::search::runs::Runs;

/// How far one operator has come.
#[derive(Clone, Copy, PartialEq, PartialOrd, Hash)]
pub enum Stage {
    ToRead,
    ToWriteBack,
    Finished,
    Failed,
}

/// An operator that can make a move. Those of lower rank are tried first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mover {
    rank: usize,
    pub position: usize,
}

#[derive(Clone)]
pub struct State<'a> {
    frame: RequestFrame,
    progress: Progress,
    ranks: &'a [usize],
    pub movers: BTreeSet<Mover>,
    pub stages: Vec<Stage>,
    pending: BTreeMap<usize, Pending>,
    trace: Vec<Option<Trace>>,
    redis: RedisWrites,
}

impl<'a> State<'a> {
    /// `ranks` has an entry for each operator.
    pub fn new(plan: &Plan, frame: RequestFrame, ranks: &'a [usize]) -> Self {
        let (progress, ready) = plan.dag.start();
        let mut state = Self {
            frame,
            progress,
            ranks,
            movers: BTreeSet::new(),
            stages: vec![Stage::ToRead; plan.steps.len()],
            pending: BTreeMap::new(),
            trace: vec![None; plan.steps.len()],
            redis: RedisWrites::default(),
        };
        state.add_movers(ready);
        state
    }

    fn add_movers(&mut self, positions: Vec<usize>) {
        for position in positions {
            self.movers.insert(Mover { rank: self.ranks[position], position });
        }
    }

    /// Makes an operator's next move, and lists its errors if it fails. A failed move leaves the frame as it was.
    pub fn advance(&mut self, mover: Mover, runs: &mut Runs, listing: &mut Listing) -> Searching {
        let moved = match self.pending.remove(&mover.position) {
            Some(pending) => self.write_back(mover, pending, runs),
            None => self.read(mover, runs),
        };
        if runs.context.is_stopped() {
            return Err(SearchEnd::OutOfBudget);
        }
        let Err(errors) = moved else { return Ok(()) };
        self.movers.remove(&mover);
        self.stages[mover.position] = Stage::Failed;
        // The failure may follow from what an earlier operator was free to do otherwise.
        let doubtful = self.trace.iter().flatten().filter(|step| step.unspecified.is_some());
        let trace: Vec<Option<Trace>> = doubtful.cloned().map(Some).collect();
        errors.into_iter().try_for_each(|error| listing.add_failure(error, trace.clone()))
    }

    fn read(&mut self, mover: Mover, runs: &mut Runs) -> Result<(), Vec<Error>> {
        let step = &runs.plan.steps[mover.position];
        match step.build_input(runs.context, &self.frame).map_err(|error| vec![error])? {
            None => self.finish(mover, step.skipped().trace, runs.plan),
            Some(input) => {
                let pending =
                    self.redis.around(mover.position, &*step.operator, || runs.run(mover.position, &input))?;
                self.pending.insert(mover.position, pending);
                self.stages[mover.position] = Stage::ToWriteBack;
            }
        }
        Ok(())
    }

    fn write_back(&mut self, mover: Mover, pending: Pending, runs: &Runs) -> Result<(), Vec<Error>> {
        let step = &runs.plan.steps[mover.position];
        let turn = step.write_back(&mut self.frame, pending);
        turn.result.map_err(|error| vec![error])?;
        self.redis.write_back(mover.position);
        self.finish(mover, turn.trace, runs.plan);
        Ok(())
    }

    fn finish(&mut self, mover: Mover, trace: Option<Trace>, plan: &Plan) {
        self.movers.remove(&mover);
        self.stages[mover.position] = Stage::Finished;
        self.trace[mover.position] = trace;
        let ready = plan.dag.finish(&mut self.progress, mover.position);
        self.add_movers(ready);
    }

    pub fn has_failed(&self) -> bool {
        self.stages.contains(&Stage::Failed)
    }

    /// Lists the result of a state in which no move is left, unless an operator failed on the way to it.
    pub fn conclude(self, plan: &Plan, listing: &mut Listing) -> Searching {
        if self.has_failed() {
            return Ok(());
        }
        listing.add_success(plan.to_result(&self.frame), self.trace)
    }

    /// Two states with one digest lead to the same outcomes. `visible` comes from [`visible_parts`].
    pub fn digest(&self, visible: &BTreeSet<Part>) -> Digest {
        let mut digester = Digester::new();
        digester.add((&self.stages, self.frame.item_count()));
        for part in visible {
            match part {
                Part::CommonField(field) => digester.optional(self.frame.common(field).present()),
                Part::ItemField(field) => {
                    for index in 0..self.frame.item_count() {
                        digester.optional(self.frame.item(index, field).present());
                    }
                }
                Part::Rows => {}
                Part::Redis => digester.add(&self.redis),
            }
        }
        for pending in self.pending.values() {
            digester.output(&pending.output);
            digester.trace(&pending.trace);
        }
        for trace in self.trace.iter().flatten() {
            digester.trace(trace);
        }
        digester.finish()
    }
}

/// The parts of the frame that an operator reads or the result shows. No other can change an outcome.
pub fn visible_parts(runs: &Runs) -> BTreeSet<Part> {
    let mut visible = BTreeSet::new();
    visible.extend(runs.plan.contract.common_output.iter().cloned().map(Part::CommonField));
    visible.extend(runs.plan.contract.item_output.iter().cloned().map(Part::ItemField));
    for footprint in &runs.footprints {
        visible.extend(footprint.input_reads.iter().cloned());
    }
    visible
}
