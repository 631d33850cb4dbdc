//! The row frame, the column frame and a naive model take the same steps, and must agree after each.

mod model;
mod script;

use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};
use pine_reference::config::OperatorConfig;
use pine_reference::frame::{Cell, Frame, InputSpec, StorageMode, new_frame, to_result};
use pine_reference::{OperatorInput, OperatorOutput, Profile, Response, Row, Value};

use self::model::{Model, Record, State};
use self::script::{Field, Made, Reader, Script, Step};

/// Gives the error of each step that failed on all three alike, so that a test can see what its inputs reach.
pub fn check(bytes: &[u8]) -> Vec<String> {
    let Ok(script) = Script::arbitrary_take_rest(Unstructured::new(bytes)) else { return Vec::new() };
    let mut trio = Trio::new(&script);
    let mut errors = Vec::new();
    let mut take = |step: Option<&Step>| {
        errors.extend(step.map(|step| trio.take(step)).transpose()?.flatten());
        trio.compare_cells()?;
        trio.project(&Field::ALL, &Field::ALL)
    };
    for (taken, step) in std::iter::once(None).chain(script.steps.iter().map(Some)).enumerate() {
        if let Err(difference) = take(step) {
            let steps: String = script.steps[..taken].iter().map(|step| format!("\n  {step:?}")).collect();
            let items: Vec<Row> = script.items.iter().map(|cells| cells.to_row()).collect();
            panic!("{difference}\nfrom common {:?} and items {items:?}, after:{steps}", script.common.to_row());
        }
    }
    errors
}

/// How a frame differs from the model.
type Difference = String;

struct Trio {
    model: Model,
    frames: [(StorageMode, Box<dyn Frame>); 2],
}

impl Trio {
    fn new(script: &Script) -> Self {
        let items = || script.items.iter().map(|cells| cells.to_row()).collect();
        let frames = StorageMode::ALL.map(|mode| (mode, new_frame(mode, script.common.to_row(), items())));
        Self { model: Model::new(&script.common, &script.items), frames }
    }

    /// Gives the step's own error, if it has one.
    fn take(&mut self, step: &Step) -> Result<Option<String>, Difference> {
        match step {
            Step::WriteBack { by_recall, first, more } => {
                let calls = script::make(std::iter::once(first).chain(more), self.model.items.len());
                self.write_back(&calls, by_recall.then_some("recall"))
            }
            Step::BuildInput(reader) => self.build_input(reader),
            Step::Project { common, item } => self.project(common, item).map(|()| None),
        }
    }

    fn write_back(&mut self, calls: &[Made], source: Option<&str>) -> Result<Option<String>, Difference> {
        let mut output = OperatorOutput::default();
        for call in calls {
            match call {
                Made::SetCommon(field, value) => output.set_common(field.name(), value.clone()),
                Made::SetItem(index, field, value) => output.set_item(*index, field.name(), value.clone()),
                Made::AddItem(cells) => output.add_item(cells.to_row()),
                Made::RemoveItem(index) => output.remove_item(*index),
                Made::SetItemOrder(order) => output.set_item_order(order.iter().copied()),
            }
        }
        let expected = self.model.write_back(calls, source);
        for (mode, frame) in &mut self.frames {
            let actual = output.clone().apply_output(frame.as_mut(), source).map_err(|error| error.to_string());
            agree(*mode, "the write-back", &expected, &actual)?;
        }
        Ok(expected.err())
    }

    fn build_input(&self, reader: &Reader) -> Result<Option<String>, Difference> {
        let (spec, expected) = (input_spec(reader), self.model.input(reader));
        for (mode, frame) in &self.frames {
            let input = spec.build_input(frame.as_ref());
            let actual = input.as_ref().map(listed).map_err(ToString::to_string);
            agree(*mode, "the input", &expected, &actual)?;
            if let Ok(input) = &input {
                agree(*mode, "what is not in the input", &Vec::new(), &unlisted(input))?;
            }
        }
        Ok(expected.err())
    }

    fn project(&self, common: &[Field], item: &[Field]) -> Result<(), Difference> {
        let items = self.model.items.iter().map(|record| record.project(item)).collect();
        let expected = Response { common: self.model.common.project(common), items };
        let (common, item) = (names(common), names(item));
        let compare = |(mode, frame): &(_, Box<dyn Frame>)| {
            agree(*mode, "the result", &expected, &to_result(frame.as_ref(), &common, &item))
        };
        self.frames.iter().try_for_each(compare)
    }

    fn compare_cells(&self) -> Result<(), Difference> {
        let state = |cell: Cell| match cell {
            Cell::Missing => State::Missing,
            Cell::Nil => State::Nil,
            Cell::Value(value) => State::Holds(value.clone()),
        };
        let states = |record: &Record| Field::ALL.map(|field| (field, record.get(field).clone()));
        for (mode, frame) in &self.frames {
            agree(*mode, "the row count", &self.model.items.len(), &frame.item_count())?;
            let common = Field::ALL.map(|field| (field, state(frame.common(field.name()))));
            agree(*mode, "common", &states(&self.model.common), &common)?;
            for (index, record) in self.model.items.iter().enumerate() {
                let item = Field::ALL.map(|field| (field, state(frame.item(index, field.name()))));
                agree(*mode, "an item", &(index, states(record)), &(index, item))?;
            }
        }
        Ok(())
    }
}

/// `plant-bugs` looks for these words.
fn agree<T: Debug + PartialEq>(mode: StorageMode, part: &str, expected: &T, actual: &T) -> Result<(), Difference> {
    if expected == actual {
        return Ok(());
    }
    Err(format!("the {} frame differs from the model in {part}\nmodel: {expected:?}\nframe: {actual:?}", mode.name()))
}

fn names(fields: &[Field]) -> Vec<String> {
    fields.iter().map(|field| field.name().to_owned()).collect()
}

fn input_spec(reader: &Reader) -> InputSpec {
    let mut operator = OperatorConfig::default();
    operator.metadata.common_input = names(&reader.common.declared);
    operator.metadata.item_input = names(&reader.item.declared);
    operator.common_defaults = reader.common.defaults.to_row();
    operator.item_defaults = reader.item.defaults.to_row();
    operator.strict_common = names(&reader.common.strict);
    operator.strict_item = names(&reader.item.strict);
    operator.skip = names(reader.skip.as_slice());
    InputSpec::new(&operator, if reader.nullable_profile { Profile::NULLABLE } else { Profile::STRICT })
}

/// The key lists of an input, each key with what it reads as.
fn listed(input: &OperatorInput) -> (Row, Vec<Row>) {
    let common = input.common_keys().into_iter().map(|key| (key.to_owned(), input.common(key).clone()));
    let item =
        |row| input.item_keys(row).into_iter().map(|key| (key.to_owned(), input.item(row, key).clone())).collect();
    (common.collect(), (0..input.item_count()).map(item).collect())
}

/// Whatever an input shows beyond its key lists and its rows, which must be nothing (READ-4, READ-6, READ-10).
fn unlisted(input: &OperatorInput) -> Vec<String> {
    let count = input.item_count() as i64;
    let mut shown: Vec<String> = [-1, count].into_iter().flat_map(|row| input.item_keys(row)).map(Into::into).collect();
    for field in Field::ALL.map(Field::name) {
        if *input.common(field) != Value::Nil && !input.common_keys().contains(&field) {
            shown.push(format!("common.{field}"));
        }
        let leaks = |&row: &i64| *input.item(row, field) != Value::Nil && !input.item_keys(row).contains(&field);
        shown.extend((-1..=count).filter(leaks).map(|row| format!("item[{row}].{field}")));
    }
    shown
}
