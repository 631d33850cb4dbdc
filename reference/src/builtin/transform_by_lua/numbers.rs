//! The numbers that another right engine could give: other last digits, and other random numbers.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::unspecified::{CORNERS, DRAWS_IN_A_CORNER, WAYS_NEAR_CORNERS};

/// The most units in the last place by which a result is moved.
const NUDGE: i64 = 6;
/// How many draws in a row a way may give one number. More would hang a script that draws until it has a new one.
const REPEATS: u64 = 8;

/// The same for the same key, and otherwise as good as random.
fn scatter(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// An inexact function's result with other last digits. Each even way undoes the way before it, and as much again.
///
/// Ways 1 and 2 move every result as far as they may. That cancels in `exp(a) - exp(b)`, so the later ways move each
/// by an amount of its own. Equal calls still give equal results, as they do on any engine.
pub fn nudge(result: f64, argument: f64, way: usize) -> f64 {
    if way == 0 || result == 0.0 || !result.is_finite() {
        return result;
    }
    let mut units = NUDGE;
    if way > 2 {
        let scattered = scatter((way.div_ceil(2), argument.to_bits(), result.to_bits()));
        units = (scattered as i64).rem_euclid(2 * NUDGE + 1) - NUDGE;
    }
    if way.is_multiple_of(2) {
        units = -units;
    }
    let size = result.abs().to_bits().saturating_add_signed(units).min(f64::MAX.to_bits());
    f64::from_bits(size).copysign(result)
}

/// Stands in for `math.random`, with numbers that every run repeats.
///
/// Fair draws would seldom find what `math.random(1000) == 42` leads to. So after the corners, most ways favour the ends
/// of the range and the numerals of the script, or go through the range step by step.
pub struct Dice {
    numerals: Vec<f64>,
    operator: u64,
    /// Tells this sequence from others.
    stream: u64,
    is_seeded: bool,
    drawn: u64,
    /// Since the call started, or the seed was set.
    drawn_in_call: usize,
}

/// The whole numbers from one to the other. Without one, a draw is a fraction.
pub type Range = Option<(f64, f64)>;

impl Dice {
    pub fn new(script: &str, operator: &str) -> Self {
        let words = script.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        let mut numerals: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        numerals.sort_by(f64::total_cmp);
        numerals.dedup();
        let operator = scatter(operator);
        Self { numerals, operator, stream: operator, is_seeded: false, drawn: 0, drawn_in_call: 0 }
    }

    /// Equal seeds give equal sequences, in every way (LUA-34).
    pub fn seed(&mut self, seed: f64) {
        (self.stream, self.is_seeded, self.drawn, self.drawn_in_call) = (seed.to_bits(), true, 0, 0);
    }

    /// Gives each row a sequence of its own, whichever shard it is in, unless a seed has fixed one.
    pub fn start_call(&mut self, call: usize) {
        self.drawn_in_call = 0;
        if !self.is_seeded {
            (self.stream, self.drawn) = (scatter((self.operator, call)), 0);
        }
    }

    pub fn draw(&mut self, range: Range, way: usize) -> f64 {
        let position = self.drawn_in_call;
        (self.drawn, self.drawn_in_call) = (self.drawn + 1, position + 1);
        if (1..=WAYS_NEAR_CORNERS).contains(&way) && position < DRAWS_IN_A_CORNER {
            return at_fraction(range, near_a_corner(way - 1, position));
        }
        let way = way.saturating_sub(WAYS_NEAR_CORNERS);
        let luck = |purpose: &str| scatter((purpose, self.stream, self.drawn, way));
        let fair = at_fraction(range, (luck("fair") >> 11) as f64 / (1u64 << 53) as f64);
        let favourites = self.favourites(range);
        let (turn, may_repeat) = (way / 3, self.drawn <= REPEATS);
        match way % 3 {
            0 => fair,
            1 if may_repeat && turn < favourites.len() => favourites[turn],
            // 0, 1/2, 1/4, 3/4 and so on.
            2 if may_repeat => at_fraction(range, f64::from((turn as u16).reverse_bits()) / 65536.0),
            _ if luck("whether").is_multiple_of(4) => fair,
            _ => favourites[luck("which") as usize % favourites.len()],
        }
    }

    fn favourites(&self, range: Range) -> Vec<f64> {
        let (least, greatest) = (at_fraction(range, 0.0), at_fraction(range, 1f64.next_down()));
        let mut favourites = vec![greatest, least];
        for &numeral in &self.numerals {
            // A fraction is compared with `<` or `>`, and a whole number also with `==`.
            let number = if range.is_some() { numeral.floor() } else { numeral.next_up() };
            if least < number && number < greatest {
                favourites.push(number);
            }
        }
        favourites
    }
}

/// Where in its range one draw of a call falls. Both numbers count from 0.
fn near_a_corner(way: usize, position: usize) -> f64 {
    // Each odd corner is opposite to the one before it.
    let ends = if way.is_multiple_of(2) { way } else { !(way - 1) };
    if way / CORNERS == position + 1 {
        0.5
    } else if ends >> position & 1 == 0 {
        1f64.next_down()
    } else {
        // Not 0, which has no logarithm.
        f64::EPSILON / 2.0
    }
}

fn at_fraction(range: Range, fraction: f64) -> f64 {
    match range {
        Some((low, high)) => (low + (fraction * (high - low + 1.0)).floor()).min(high),
        None => fraction,
    }
}
