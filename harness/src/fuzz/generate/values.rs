//! Choices, and the values made from them.

use serde_json::{Value, json};

/// A stream of choices. A zero byte, or none, makes the simplest one.
pub(super) struct Dice<'a>(pub &'a [u8]);

impl Dice<'_> {
    pub fn below(&mut self, bound: usize) -> usize {
        let mut byte = || usize::from(self.0.split_off_first().copied().unwrap_or(0));
        (if bound > 256 { byte() << 8 | byte() } else { byte() }) % bound
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        255 - self.below(256) < percent * 256 / 100
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

/// What a field may hold, beside nil.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number,
    Text,
    /// Numbers, strings and booleans together.
    Scalar,
    /// Lists and maps with no nil in a list, so that Lua can hold them.
    Table,
    /// Anything but a large integer. Not for Lua.
    Mixed,
    /// Integers that a double may not hold. Their text forms are unspecified, and their order only intended.
    Id,
    /// Anything at all, so only for copying.
    Sealed,
    /// A list with an entry for each row of a large or long sample. Nothing reads it: copied to every row, it would grow
    /// with the square of their number.
    Gathered,
}

impl Kind {
    pub const ALL: &[Kind] =
        &[Kind::Number, Kind::Text, Kind::Scalar, Kind::Table, Kind::Mixed, Kind::Id, Kind::Sealed];
    pub const WITH_TEXT_FORM: &[Kind] = &[Kind::Number, Kind::Text, Kind::Scalar, Kind::Table, Kind::Mixed];
}

/// The awkward values that one sample may use. Each is off in most samples, so that an engine's trouble with one does
/// not hide its trouble with another.
#[derive(Clone, Copy, Default)]
pub(super) struct Spices {
    pub large_ids: bool,
    pub odd_names: bool,
    negative_zero: bool,
    edge_numbers: bool,
    non_ascii: bool,
    lookalikes: bool,
}

impl Spices {
    pub fn choose(dice: &mut Dice) -> Self {
        Self {
            large_ids: dice.chance(5),
            odd_names: dice.chance(6),
            negative_zero: dice.chance(8),
            edge_numbers: dice.chance(20),
            non_ascii: dice.chance(20),
            lookalikes: dice.chance(20),
        }
    }

    pub fn value(self, dice: &mut Dice, kind: Kind) -> Value {
        match kind {
            Kind::Number => self.number(dice),
            Kind::Text => self.text(dice),
            Kind::Scalar => match dice.below(5) {
                0 | 1 => self.number(dice),
                2 | 3 => self.text(dice),
                _ => json!(dice.chance(50)),
            },
            Kind::Table => self.table(dice, false),
            Kind::Mixed | Kind::Sealed | Kind::Gathered if dice.chance(35) => self.table(dice, true),
            Kind::Mixed | Kind::Sealed | Kind::Gathered => self.value(dice, Kind::Scalar),
            Kind::Id => json!(dice.pick(&[
                7,
                (1 << 53) + 1,
                1 << 53,
                -(1 << 53) - 3,
                1_234_567_890_123_456_789,
                i64::MAX,
                i64::MIN
            ])),
        }
    }

    fn number(self, dice: &mut Dice) -> Value {
        const WHOLE: &[i64] =
            &[999_999, 1_000_000, 1_234_567, -2_500_000, 1 << 31, -(1 << 31) - 1, 1 << 32, (1 << 53) - 1];
        const FLOATS: &[f64] = &[
            0.1,
            1e-4,
            1.5e-5,
            1e-7,
            5e-324,
            123_456.789,
            1e15,
            1e17,
            1e20,
            1e21,
            1.0 / 3.0,
            1.7e308,
            -1.7e308,
            2.0,
            1e6,
        ];
        match dice.below(8) {
            4 => json!(dice.pick(&[0.5, -1.5, 2.25, 1.0])),
            5 if self.negative_zero => json!(-0.0),
            6 if self.edge_numbers => json!(dice.pick(WHOLE)),
            7 if self.edge_numbers => json!(dice.pick(FLOATS)),
            _ => json!(dice.pick(&[1, 2, 0, 3, -1, 5, 10])),
        }
    }

    fn text(self, dice: &mut Dice) -> Value {
        const NON_ASCII: &[&str] = &["é", "菠萝", "🍍", "ß", "a\u{2028}", "\u{fffd}", "\u{ff5e}"];
        const LOOKALIKES: &[&str] =
            &["1", "007", "1e3", "0.5", "true", "null", "<nil>", "[1]", "1e+06", "<a&b>", "a\"\\", "a\nb", "\0", " 2"];
        json!(match dice.below(4) {
            2 if self.non_ascii => dice.pick(NON_ASCII),
            3 if self.lookalikes => dice.pick(LOOKALIKES),
            _ => dice.pick(&["a", "b", "c", "", "ab"]),
        })
    }

    fn table(self, dice: &mut Dice, holes: bool) -> Value {
        let (is_map, length) = (dice.chance(40), dice.below(3));
        let mut element = |nil_allowed: bool| match dice.below(8) {
            6 if nil_allowed => Value::Null,
            7 => dice.pick(&[json!([]), json!({}), json!([1]), json!({"k": 1})]),
            _ => self.value(dice, Kind::Scalar),
        };
        let elements: Vec<Value> = (0..length).map(|_| element(holes || is_map)).collect();
        let keys = dice.pick(&[["k", "m"], ["m", "k"], if self.non_ascii { ["🍍", "\u{ff5e}"] } else { ["k", ""] }]);
        if is_map { keys.into_iter().zip(elements).collect() } else { elements.into() }
    }
}
