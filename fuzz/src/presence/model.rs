//! A naive frame, written from the specification. It calls none of the reference's logic, and words its own errors.

use pine_reference::{Row, Value};

use super::script::{Cells, Field, Inputs, Made, Reader};

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Missing,
    Nil,
    Holds(Value),
}

impl State {
    fn written(value: &Value) -> Self {
        if *value == Value::Nil { State::Nil } else { State::Holds(value.clone()) }
    }
}

/// Every field always has a state, so there is no key or bit that could be lost.
#[derive(Clone, Debug)]
pub struct Record([State; 4]);

impl Record {
    fn new(cells: &Cells) -> Self {
        let mut record = Record([const { State::Missing }; 4]);
        for field in Field::ALL {
            if let Some(content) = cells.get(field) {
                record.set(field, &content.into());
            }
        }
        record
    }

    pub fn get(&self, field: Field) -> &State {
        &self.0[field as usize]
    }

    fn set(&mut self, field: Field, value: &Value) {
        self.0[field as usize] = State::written(value);
    }

    /// RESULT-2.
    pub fn project(&self, fields: &[Field]) -> Row {
        let mut row = Row::new();
        for &field in fields {
            match self.get(field) {
                State::Missing => None,
                State::Nil => row.insert(field.name().into(), Value::Nil),
                State::Holds(value) => row.insert(field.name().into(), value.clone()),
            };
        }
        row
    }

    /// INPUT-1 to INPUT-17, for one row.
    fn read(&self, inputs: &Inputs, hidden: Option<Field>, nullable: bool, place: &str) -> Result<Row, String> {
        let (mut row, mut strict_faults, mut nullable_faults) = (Row::new(), Vec::new(), Vec::new());
        for &field in inputs.declared.iter().filter(|&&field| Some(field) != hidden) {
            let (name, state) = (field.name(), self.get(field));
            if let State::Holds(value) = state {
                row.insert(name.into(), value.clone());
            } else if let Some(default) = inputs.defaults.get(field) {
                row.insert(name.into(), default.into());
            } else if !nullable || inputs.strict.contains(&field) {
                strict_faults.push(format!("required field \"{name}\" is nil {place}"));
            } else if *state == State::Missing {
                nullable_faults.push(format!("required field \"{name}\" is missing {place}"));
            } else {
                row.insert(name.into(), Value::Nil);
            }
        }
        strict_faults.into_iter().chain(nullable_faults).next().map_or(Ok(row), Err)
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub common: Record,
    pub items: Vec<Record>,
}

impl Model {
    pub fn new(common: &Cells, items: &[Cells]) -> Self {
        Self { common: Record::new(common), items: items.iter().map(Record::new).collect() }
    }

    /// What an operator sees of `common`, and of each item.
    pub fn input(&self, reader: &Reader) -> Result<(Row, Vec<Row>), String> {
        let common = self.common.read(&reader.common, reader.skip, reader.nullable_profile, "in common")?;
        let mut items = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            items.push(item.read(&reader.item, None, reader.nullable_profile, &format!("on item[{index}]"))?);
        }
        Ok((common, items))
    }

    /// WRITE-1 to WRITE-15. It works on a copy, so a failure changes nothing.
    pub fn write_back(&mut self, calls: &[Made], source: Option<&str>) -> Result<(), String> {
        let mut next = self.clone();
        next.write_common(calls)?;
        next.write_items(calls)?;
        next.remove(calls)?;
        next.reorder(calls)?;
        for call in calls {
            if let Made::AddItem(cells) = call {
                let mut item = Record::new(cells);
                if let Some(source) = source {
                    item.set(Field::Source, &source.into());
                }
                next.items.push(item);
            }
        }
        *self = next;
        Ok(())
    }

    fn write_common(&mut self, calls: &[Made]) -> Result<(), String> {
        for call in calls {
            if let Made::SetCommon(field, value) = call {
                self.common.set(*field, value);
            }
        }
        Field::ALL.into_iter().try_for_each(|field| finite(&self.common, field, "common"))
    }

    fn write_items(&mut self, calls: &[Made]) -> Result<(), String> {
        for call in calls {
            if let Made::SetItem(index, field, value) = call {
                let row = self.row("SetItem", *index)?;
                self.items[row].set(*field, value);
                finite(&self.items[row], *field, &format!("item[{row}]"))?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, calls: &[Made]) -> Result<(), String> {
        let marked =
            calls.iter().filter_map(|call| if let Made::RemoveItem(index) = call { Some(*index) } else { None });
        // Which of several bad indexes is reported is unspecified. The reference takes the lowest.
        let mut marked: Vec<i64> = marked.collect();
        marked.sort_unstable();
        marked.dedup();
        let rows: Vec<usize> =
            marked.into_iter().map(|index| self.row("RemoveItem", index)).collect::<Result<_, _>>()?;
        for row in rows.into_iter().rev() {
            self.items.remove(row);
        }
        Ok(())
    }

    fn reorder(&mut self, calls: &[Made]) -> Result<(), String> {
        let Some(Made::SetItemOrder(order)) = calls.iter().rfind(|call| matches!(call, Made::SetItemOrder(_))) else {
            return Ok(());
        };
        if order.len() != self.items.len() {
            return Err(format!("SetItemOrder length {} does not match item count {}", order.len(), self.items.len()));
        }
        let mut items = Vec::new();
        for (position, &index) in order.iter().enumerate() {
            items.push(self.items[self.row("SetItemOrder", index)?].clone());
            if order[..position].contains(&index) {
                return Err(format!("SetItemOrder duplicate index {index} (order must be a permutation)"));
            }
        }
        self.items = items;
        Ok(())
    }

    fn row(&self, method: &str, index: i64) -> Result<usize, String> {
        let count = self.items.len();
        if index < 0 || index >= count as i64 {
            return Err(format!("{method} index {index} out of range [0, {count})"));
        }
        Ok(index as usize)
    }
}

fn finite(record: &Record, field: Field, target: &str) -> Result<(), String> {
    if *record.get(field) == State::Holds(Value::Float(f64::INFINITY)) {
        return Err(format!("{target} write: field \"{}\": NaN/Inf is not a valid JSON value", field.name()));
    }
    Ok(())
}
