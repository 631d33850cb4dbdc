//! Runs a script in one other way after another, until each cell in which an engine differs is explained.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;

use crate::base::error::Error;
use crate::base::run_error::ExecuteError;
use crate::base::shortfall::Shortfall;
use crate::base::unspecified::{CORNERS, DRAWS_IN_A_CORNER, Ground, WAYS_NEAR_CORNERS};
use crate::builtin::transform_by_lua::chance;
use crate::builtin::transform_by_lua::choices::{Meetings, Notes, Way};
use crate::builtin::transform_by_lua::syntax::Syntax;
use crate::data::value::Value;
use crate::tools::script::{Attempt, Cells, ScriptTurn};
use crate::tools::witness::digits::{self, Fit};
use crate::tools::witness::evidence::Evidence;
use crate::tools::witness::place::Place;
use crate::tools::witness::reach::Reach;
use crate::tools::witness::stock::Stock;

pub struct Settled {
    pub cells: Cells,
    pub on_trust: Vec<Place>,
}

/// A run that the others are held against: the usual one, or else the first that gives a result.
struct Base {
    ways: Vec<Way>,
    cells: Cells,
    notes: Notes,
}

struct Inquiry<'a> {
    turn: &'a ScriptTurn<'a>,
    seen: &'a Cells,
    unexplained: Vec<Place>,
    settled: Settled,
}

/// The reference's `own` cells, with those of `seen` that open ground explains. `None` if the script fails in every
/// way. An error is a shortfall.
pub fn settle(turn: &ScriptTurn, own: Option<Cells>, seen: &Cells) -> Result<Option<Settled>, Vec<Error>> {
    let base = match find_base(turn) {
        Ok(Some(base)) => base,
        Ok(None) if own.is_none() => return Ok(None),
        Ok(None) => return Ok(on_trust(turn, seen).or(own.map(|cells| Settled { cells, on_trust: Vec::new() }))),
        Err(errors) if is_anyones_guess(&errors) => return on_trust(turn, seen).map(Some).ok_or(errors),
        Err(errors) => return Err(errors),
    };
    let cells = own.unwrap_or_else(|| base.cells.clone());
    let unexplained = Place::all(seen).filter(|place| place.of(seen) != place.of(&cells)).collect();
    let mut inquiry = Inquiry { turn, seen, unexplained, settled: Settled { cells, on_trust: Vec::new() } };
    // The reference's own run drew other random numbers than the base did.
    inquiry.adopt(|place, value| Fit::trusted_if(value == place.of(&base.cells)));
    inquiry.try_other_ways(&base)?;
    Ok(Some(inquiry.settled))
}

fn find_base(turn: &ScriptTurn) -> Result<Option<Base>, Vec<Error>> {
    let mut untried = vec![Vec::new()];
    while let Some(ways) = untried.pop() {
        let Attempt { result, notes } = turn.attempt(ways.clone(), false);
        match result {
            Ok(output) => return Ok(Some(Base { ways, cells: turn.cells(&output), notes })),
            Err(errors) if errors[0].shortfall().is_some() => return Err(errors),
            Err(_) if ways.is_empty() => {
                untried.extend(other_ways(turn, &notes).into_iter().rev().map(|way| vec![way]))
            }
            Err(_) => {}
        }
    }
    Ok(None)
}

/// The first way of each ground, then the second of each, and so on. The early ones explain most.
fn other_ways(turn: &ScriptTurn, notes: &Notes) -> Vec<Way> {
    let mut ways = Vec::new();
    for &ground in notes.met.keys() {
        ways.extend((1..=ground.other_ways(turn.input.row_count)).map(|number| Way { ground, number, line: None }));
    }
    ways.sort_by_key(|way| way.number);
    ways
}

fn is_anyones_guess(errors: &[Error]) -> bool {
    matches!(errors[0].shortfall(), Some(Shortfall::Unspecified(_)))
}

/// All that the engine wrote, if the witness has it all.
fn on_trust(turn: &ScriptTurn, seen: &Cells) -> Option<Settled> {
    let is_whole = turn.outputs().iter().all(|field| seen.contains_key(field));
    is_whole.then(|| Settled { cells: seen.clone(), on_trust: Place::all(seen).collect() })
}

/// Whether a run with other random numbers leaves it true that the corners show how far those can move a cell.
fn shows_reach(way: Way, attempt: &Attempt, base: &Base) -> bool {
    let is_covered = |(ground, meetings): (&Ground, &Meetings)| match ground {
        Ground::Random => !meetings.at_top_level && meetings.calls.values().all(|&draws| draws <= DRAWS_IN_A_CORNER),
        Ground::LastDigits => true,
        // No other way is tried of a choice that only some draws lead to.
        other => base.notes.met.contains_key(other),
    };
    (attempt.result.is_ok() || way.number > WAYS_NEAR_CORNERS) && attempt.notes.met.iter().all(is_covered)
}

impl Inquiry<'_> {
    fn try_other_ways(&mut self, base: &Base) -> Result<(), Vec<Error>> {
        let (turn, mut nudged) = (self.turn, Vec::new());
        let (syntax, stock) = (LazyCell::new(|| Syntax::parse(turn.source())), OnceCell::new());
        let mut evidence = BTreeMap::<Ground, Evidence>::new();
        let is_plain = base.notes.met.contains_key(&Ground::Random) && chance::is_plain(&syntax);
        let mut reach = if is_plain { Reach::of(&self.unexplained) } else { Reach::default() };
        for way in other_ways(turn, &base.notes) {
            if self.unexplained.is_empty() {
                break;
            }
            let attempt = turn.attempt([&base.ways[..], &[way]].concat(), false);
            if turn.context.is_stopped() {
                return Err(vec![turn.step.error(ExecuteError::OutOfTime)]);
            }
            if way.ground == Ground::Random && !shows_reach(way, &attempt, base) {
                reach = Reach::default();
            }
            let meetings = &base.notes.met[&way.ground];
            let cells = match &attempt.result {
                Ok(output) => turn.cells(output),
                // Nothing tells what this way gives, nor what it leaves in a global for later rows.
                Err(errors) if errors[0].shortfall().is_some() => {
                    let first = if meetings.at_top_level { None } else { meetings.calls.keys().next() };
                    self.adopt(|place, _| Fit::trusted_if(first.is_none_or(|&first| place.row >= first)));
                    continue;
                }
                // The engine did not fail, so it did not go this way.
                Err(_) => base.cells.clone(),
            };
            if way.ground == Ground::Random {
                reach.add(&cells, way.number <= CORNERS);
                // The first two corners are opposite, so most values that lie between them are soon explained.
                if way.number == 2 {
                    reach.add(&base.cells, false);
                }
            } else {
                reach.let_go(&base.cells, &cells);
            }
            let is_last = way.number == way.ground.other_ways(turn.input.row_count);
            if way.ground == Ground::LastDigits {
                nudged.push(cells);
                self.adopt(|place, value| {
                    let others: Vec<&Value> = nudged.iter().map(|cells| place.of(cells)).collect();
                    match digits::fit(value, place.of(&base.cells), &others) {
                        // A later way may yet check it.
                        Fit::Trusted if !is_last => Fit::Unexplained,
                        fit => fit,
                    }
                });
            } else {
                let stock = stock.get_or_init(|| Stock::of(&syntax, turn.input));
                let evidence = evidence.entry(way.ground).or_insert_with(|| Evidence::new(way.ground, meetings, stock));
                evidence.add(&base.cells, &cells);
                self.adopt(|place, value| match way.ground {
                    Ground::Random if reach.rules_out(place, value, is_last) => Fit::Unexplained,
                    _ => evidence.fit(place, value, place.of(&base.cells)),
                });
            }
        }
        Ok(())
    }

    /// Takes the engine's value for each unexplained cell that it fits.
    fn adopt(&mut self, fit: impl Fn(&Place, &Value) -> Fit) {
        for place in std::mem::take(&mut self.unexplained) {
            let value = place.of(self.seen);
            let fit = fit(&place, value);
            if fit == Fit::Unexplained {
                self.unexplained.push(place);
                continue;
            }
            if let Some(column) = self.settled.cells.get_mut(&place.field) {
                column[place.row] = value.clone();
            }
            if fit == Fit::Trusted {
                self.settled.on_trust.push(place);
            }
        }
    }
}
