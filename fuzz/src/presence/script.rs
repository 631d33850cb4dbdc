//! What the fuzzer chooses: a first frame, and steps to take on it. Few names and values, so that they often meet.

use arbitrary::Arbitrary;
use pine_reference::{Row, Value};

#[derive(Arbitrary, Debug)]
pub struct Script {
    pub common: Cells,
    pub items: Vec<Cells>,
    pub steps: Vec<Step>,
}

#[derive(Arbitrary, Debug)]
pub enum Step {
    /// One output may mix calls as no single type of operator can, since the frame does not know the types.
    WriteBack {
        by_recall: bool,
        first: Call,
        more: Vec<Call>,
    },
    BuildInput(Reader),
    Project {
        common: Vec<Field>,
        item: Vec<Field>,
    },
}

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq)]
pub enum Field {
    A,
    B,
    C,
    Source,
}

impl Field {
    /// In the order of their names, which is that of a key list.
    pub const ALL: [Field; 4] = [Field::Source, Field::A, Field::B, Field::C];

    pub fn name(self) -> &'static str {
        ["a", "b", "c", "_source"][self as usize]
    }
}

/// A value to write. Most of these look like nil to careless code.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Content {
    Nil,
    Number(u8),
    LikeNil(LikeNil),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum LikeNil {
    False,
    Zero,
    EmptyText,
    EmptyList,
    EmptyMap,
    ListOfNil,
    MapOfNil,
}

impl From<Content> for Value {
    fn from(content: Content) -> Value {
        match content {
            Content::Nil => Value::Nil,
            Content::Number(number) => i64::from(number).into(),
            Content::LikeNil(LikeNil::False) => false.into(),
            Content::LikeNil(LikeNil::Zero) => 0.into(),
            Content::LikeNil(LikeNil::EmptyText) => "".into(),
            Content::LikeNil(LikeNil::EmptyList) => Vec::new().into(),
            Content::LikeNil(LikeNil::EmptyMap) => Row::new().into(),
            Content::LikeNil(LikeNil::ListOfNil) => vec![Value::Nil].into(),
            Content::LikeNil(LikeNil::MapOfNil) => Value::map([("a", Value::Nil)]),
        }
    }
}

/// A sparse row, by [`Field`].
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Cells([Option<Content>; 4]);

impl Cells {
    pub fn get(&self, field: Field) -> Option<Content> {
        self.0[field as usize]
    }

    pub fn to_row(self) -> Row {
        Field::ALL.into_iter().filter_map(|field| Some((field.name().to_owned(), self.get(field)?.into()))).collect()
    }
}

/// An output call, with indexes that fit a frame of any size.
#[derive(Arbitrary, Debug)]
pub enum Call {
    SetCommon(Field, Content),
    SetItem(Position, Field, Content),
    AddItem(Cells),
    RemoveItem(Position),
    /// A permutation of the rows that the calls before it leave.
    Shuffle(u64),
    Risky(Risky),
}

/// A call that is likely to fail. These are kept apart so that most write-backs succeed.
#[derive(Arbitrary, Debug)]
pub enum Risky {
    Order(Vec<Position>),
    /// A permutation with its last entry replaced.
    Spoil(u64, Position),
    Infinite(Option<Position>, Field),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Position(u8);

impl Position {
    fn among(self, rows: usize) -> i64 {
        match self.0 {
            255 => i64::MAX,
            254 => i64::MIN,
            250.. => -1,
            240.. => rows as i64,
            row => i64::from(row) % rows.max(1) as i64,
        }
    }
}

/// An output call as an operator makes it.
#[derive(Debug)]
pub enum Made {
    SetCommon(Field, Value),
    SetItem(i64, Field, Value),
    AddItem(Cells),
    RemoveItem(i64),
    SetItemOrder(Vec<i64>),
}

/// The calls as they are made on a frame with this many rows.
pub fn make<'a>(calls: impl Iterator<Item = &'a Call>, rows: usize) -> Vec<Made> {
    let mut removed = std::collections::BTreeSet::new();
    let make = |call: &Call| {
        let left = rows.saturating_sub(removed.len());
        match *call {
            Call::SetCommon(field, content) => Made::SetCommon(field, content.into()),
            Call::SetItem(row, field, content) => Made::SetItem(row.among(rows), field, content.into()),
            Call::AddItem(cells) => Made::AddItem(cells),
            Call::RemoveItem(row) => {
                removed.insert(row.among(rows));
                Made::RemoveItem(row.among(rows))
            }
            Call::Shuffle(number) => Made::SetItemOrder(permutation(number, left)),
            Call::Risky(Risky::Order(ref order)) => {
                Made::SetItemOrder(order.iter().map(|row| row.among(left)).collect())
            }
            Call::Risky(Risky::Spoil(number, row)) => {
                let mut order = permutation(number, left);
                order.pop();
                order.push(row.among(left));
                Made::SetItemOrder(order)
            }
            Call::Risky(Risky::Infinite(None, field)) => Made::SetCommon(field, f64::INFINITY.into()),
            Call::Risky(Risky::Infinite(Some(row), field)) => {
                Made::SetItem(row.among(rows), field, f64::INFINITY.into())
            }
        }
    };
    calls.map(make).collect()
}

/// Reads `number` in the factorial base, which reaches every order of up to 20 rows.
fn permutation(mut number: u64, rows: usize) -> Vec<i64> {
    let mut order: Vec<i64> = (0..rows as i64).collect();
    for length in 2..=rows {
        order.swap(length - 1, (number % length as u64) as usize);
        number /= length as u64;
    }
    order
}

/// An operator, as far as building its input goes.
#[derive(Arbitrary, Debug)]
pub struct Reader {
    pub nullable_profile: bool,
    pub common: Inputs,
    pub item: Inputs,
    /// A common field that the engine reads for itself.
    pub skip: Option<Field>,
}

/// `defaults` and `strict` may well name fields that are not declared.
#[derive(Arbitrary, Debug)]
pub struct Inputs {
    pub declared: Vec<Field>,
    pub defaults: Cells,
    pub strict: Vec<Field>,
}
