//! Works out what each operator reads: from the samples, from what the operators before it write, or else by guessing.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::answer::{Answer, mark};
use super::data::{self, Base, Frame, MOST_ROWS, first_guess, frame_of, kinds, rows};
use super::operator::Setup;
use super::runs::{Breach, Checked, Runs, Stop};
use crate::model::config::{Field, Side};
use crate::support::text::digest;

/// About how many bytes of results one job may have. Its reply holds each several times.
const JOB_BYTES: usize = 3 << 20;
/// How many mixtures of types are tried for guessed fields, if no simple guess gives a result.
const MIXTURES: usize = 60;
/// The most guesses that are kept.
const GUESSES: usize = 8;

/// What one operator is given.
#[derive(Default)]
pub(super) struct Inputs {
    /// Variations are made of the first.
    pub frames: Vec<Frame>,
    /// The inputs that no sample has and no operator wrote.
    pub guessed: Vec<Field>,
    /// Whether an earlier operator wrote one. It then comes as JSON, and may have lost the type that it had in the engine.
    pub is_learnt: bool,
    /// Whether it panics at the edges of the likeliest guess, and not at those of another.
    pub is_ambiguous: bool,
    pub batch: usize,
    /// A crash or a hang that was seen on the way.
    pub breach: Option<Breach>,
    /// Why the operator could not be run, if it could not.
    pub unfit: Option<String>,
}

/// All the fields that the pipeline has so far, in each sample.
pub(super) struct Known {
    pub frames: Vec<Frame>,
    written: BTreeSet<Field>,
}

impl Known {
    pub fn new(samples: &[Value]) -> Self {
        let mut frames = Vec::from_iter(samples.iter().map(|sample| frame_of(&sample["common"], rows(sample))));
        frames.resize(frames.len().max(1), Frame::new());
        Self { frames, written: BTreeSet::new() }
    }

    pub fn column(&self, field: &Field) -> Option<&Vec<Value>> {
        self.frames.iter().find_map(|frame| frame.get(field))
    }

    /// Runs the next operator of the pipeline on each frame, and adds what it writes.
    pub fn advance(&mut self, runs: &Runs, config: &Value) -> Result<Inputs> {
        let fields = &runs.operator.inputs;
        let column = |frame: &Frame, field: &Field| {
            frame.get(field).or_else(|| self.column(field)).cloned().unwrap_or_else(|| first_guess(field, config))
        };
        let frame = |frame| fields.iter().map(|field| (field.clone(), column(frame, field))).collect();
        let mut inputs = Inputs {
            frames: self.frames.iter().map(frame).collect(),
            guessed: fields.iter().filter(|field| self.column(field).is_none()).cloned().collect(),
            is_learnt: fields.iter().any(|field| self.written.contains(field)),
            batch: usize::MAX,
            ..Inputs::default()
        };
        match self.learn(runs, &mut inputs) {
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Broken(breach)) => inputs.breach = Some(*breach),
            Err(Stop::NotJudged(reason) | Stop::Skipped(reason)) => inputs.unfit = Some(reason),
            Ok(()) => {}
        }
        Ok(inputs)
    }

    fn learn(&mut self, runs: &Runs, inputs: &mut Inputs) -> Checked {
        let guesses = if inputs.guessed.is_empty() { Vec::new() } else { guesses(runs, inputs)? };
        for (frame, best) in inputs.frames.iter_mut().zip(guesses.iter().take(1).cycle()) {
            frame.extend(inputs.guessed.iter().map(|field| (field.clone(), best[field].clone())));
        }
        let seen = runs.play(&Setup::new("on plain requests", inputs.frames.iter().map(data::request).collect()))?;
        for (answer, frame) in seen.answers.iter().zip(&mut self.frames) {
            let added = Vec::from_iter(rows(&answer.result).iter().filter(|row| mark(row).is_none()).cloned());
            let mut written =
                frame_of(&answer.result["common"], if added.is_empty() { rows(&answer.result) } else { &added });
            written.retain(|field, _| runs.operator.outputs.contains(field));
            // JSON spells 1.0 as 1, and some engines would read that as another type than its neighbours have.
            for column in written.values_mut().filter(|column| column.iter().any(Value::is_f64)) {
                column.iter_mut().for_each(|cell| *cell = cell.as_f64().map_or(cell.take(), Value::from));
            }
            for (field, column) in written {
                match frame.get_mut(&field).filter(|_| field.side == Side::Item && !added.is_empty()) {
                    // A Recall's rows come after those that there were.
                    Some(earlier) => earlier.extend(column.into_iter().take(MOST_ROWS.saturating_sub(earlier.len()))),
                    None => {
                        self.written.insert(field.clone());
                        frame.insert(field, column);
                    }
                }
            }
            inputs.batch = inputs.batch.min(JOB_BYTES / answer.result.to_string().len()).max(2);
        }
        inputs.frames.swap(0, seen.answers.iter().position(Answer::is_result).unwrap_or(0));
        inputs.frames.extend(guesses.into_iter().skip(1));
        Ok(())
    }
}

/// The first frame, with each choice of types for the guessed fields that gives a result. The likeliest comes first.
fn guesses(runs: &Runs, inputs: &mut Inputs) -> Checked<Vec<Frame>> {
    let (fields, first, kinds) = (inputs.guessed.clone(), inputs.frames[0].clone(), kinds());
    let choice = |kind: &dyn Fn(usize) -> Option<usize>| {
        let mut frame = first.clone();
        frame.extend(
            (0..fields.len()).filter_map(|at| Some((fields[at].clone(), kinds[kind(at)? % kinds.len()].clone()))),
        );
        frame
    };
    let mut simple = vec![choice(&|_| None)];
    for field in [None].into_iter().chain((0..fields.len()).map(Some)) {
        for frame in (0..kinds.len()).map(|kind| choice(&|at| field.is_none_or(|field| field == at).then_some(kind))) {
            simple.extend((!simple.contains(&frame)).then_some(frame));
        }
    }
    let mixed = (0..MIXTURES).map(|number| choice(&|at| Some((digest(&format!("{number} {at}")) >> 40) as usize)));

    for frames in [simple, mixed.collect()].into_iter().take(fields.len()) {
        let seen = runs.play(&Setup::new("on guessed types", frames.iter().map(data::request).collect()))?;
        let ran = seen
            .answers
            .iter()
            .zip(frames)
            .filter(|(answer, _)| answer.is_result() || answer.refused_write().is_some());
        let mut ran = Vec::from_iter(ran.map(|(answer, frame)| (variety(answer, &runs.operator.outputs), frame)));
        ran.sort_by_key(|(variety, _)| std::cmp::Reverse(*variety));
        ran.truncate(GUESSES);
        // An operator may take several types alike, and be made for only one. Then it panics at the edges of the others.
        let alike = ran.iter().take_while(|(variety, _)| *variety == ran[0].0).count();
        for at in (0..alike).filter(|_| alike > 1) {
            let seen = runs.play(&Setup::new("on guessed types", Base::new(&ran[at].1).edges()))?;
            if seen.answers.iter().all(|answer| answer.panic().is_none()) {
                ran.swap(0, at);
                inputs.is_ambiguous = at > 0;
                break;
            }
        }
        if !ran.is_empty() {
            return Ok(ran.into_iter().map(|(_, frame)| frame).collect());
        }
    }
    Ok(Vec::new())
}

/// How much an operator made of a request. One that passes over a value of the wrong type writes the same in each row.
fn variety(answer: &Answer, outputs: &[Field]) -> usize {
    let values = |field| {
        BTreeSet::from_iter(answer.cells(&answer.result, field).iter().filter_map(|cell| Some(cell.left?.to_string())))
    };
    let [given, left] = [&answer.request, &answer.result].map(|frame| Vec::from_iter(rows(frame).iter().map(mark)));
    outputs.iter().map(|field| values(field).len()).sum::<usize>() + usize::from(given != left && !left.is_empty())
}
