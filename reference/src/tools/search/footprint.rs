//! What each operator really touches, which can be more than it declares (WRITE-3, READ-2, TEMPLATE-2).

use std::collections::BTreeSet;

use crate::builtin::redis;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;
use crate::run::step::Step;

/// A part of the frame.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    CommonField(String),
    ItemField(String),
    /// Which rows there are, and their order. Whoever touches an item field reads this too.
    Rows,
    /// No part of the frame, but operators race for it in the same way.
    Redis,
}

/// It starts from the config, and grows as the operator is seen to do more.
#[derive(Clone, Default, PartialEq)]
pub struct Footprint {
    pub input_reads: BTreeSet<Part>,
    pub write_back_reads: BTreeSet<Part>,
    pub write_back_writes: BTreeSet<Part>,
}

impl Footprint {
    pub fn new(step: &Step) -> Self {
        let (config, mut footprint) = (&step.config, Self::default());
        for field in config.common_reads().chain(step.templates.fields()) {
            footprint.input_reads.insert(Part::CommonField(field.clone()));
        }
        for field in &config.metadata.item_input {
            footprint.input_reads.extend([Part::ItemField(field.clone()), Part::Rows]);
        }

        // Declared writes count even if they never happen. Then operators that touch one part in turn are neighbours in
        // the DAG, where their order is quick to confirm.
        for field in &config.metadata.common_output {
            footprint.write_back_writes.insert(Part::CommonField(field.clone()));
        }
        if !config.row_set.additive {
            for field in &config.metadata.item_output {
                footprint.write_back_writes.insert(Part::ItemField(field.clone()));
            }
        }
        if config.row_set.mutates {
            footprint.write_back_writes.insert(Part::Rows);
        }
        if redis::read_by(&*step.operator).is_some() {
            footprint.input_reads.insert(Part::Redis);
        }
        if redis::written_by(&*step.operator).is_some() {
            footprint.write_back_writes.insert(Part::Redis);
        }
        footprint
    }

    /// Takes an input on which the operator has run.
    pub fn learn_from_input(&mut self, input: &OperatorInput) {
        if input.rows_were_counted.is_set() {
            self.input_reads.insert(Part::Rows);
        }
    }

    pub fn learn_from_output(&mut self, output: &OperatorOutput) {
        for field in output.common_writes.keys() {
            self.write_back_writes.insert(Part::CommonField(field.clone()));
        }
        if output.writes_items() {
            self.write_back_reads.insert(Part::Rows);
            self.write_back_writes.extend(output.item_fields().into_iter().map(|field| Part::ItemField(field.into())));
        }
        if !output.added_items.is_empty() || !output.removed_items.is_empty() || output.item_order.is_some() {
            self.write_back_writes.insert(Part::Rows);
        }
    }
}
