//! One cell of what a script wrote.

use crate::data::value::Value;
use crate::tools::script::Cells;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub field: String,
    pub row: usize,
}

impl Place {
    pub fn all(cells: &Cells) -> impl Iterator<Item = Self> {
        cells.iter().flat_map(|(field, column)| (0..column.len()).map(|row| Self { field: field.clone(), row }))
    }

    pub fn of<'a>(&self, cells: &'a Cells) -> &'a Value {
        &cells[&self.field][self.row]
    }
}
