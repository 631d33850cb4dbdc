//! Patterns that are learnt from cases: those of a baseline that no known pattern covers, and those that depart on purpose.
//!
//! A case is shrunk to learn what it needs. That takes many runs, so it waits until a failure looks like it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::generate::Sample;
use super::shrinker::{Counterexample, Shrinker};
use super::traits::{self, SCRIPT};
use crate::judge::baseline::Entry;
use crate::judge::{Judge, Known, Player, Subject, compare};
use crate::model::{Case, Defect, Feature, Pattern, Relation, Suite, Symptom, Trial, skip_reason};

/// A longer case that departs takes long to shrink, and says no more than the short ones.
const LONGEST_DEPARTURE: usize = 20_000;

/// A case that one engine is known to fail, by the reference's lights.
pub(super) struct Example<'a> {
    /// The reason of its departure, the name of its defect, or else its id.
    cause: String,
    case: &'a Case,
    /// Its modes, or the one that its entry is for.
    trials: Vec<Trial>,
    /// `None` for a case that departs on purpose.
    entry: Option<Entry>,
    /// How it fails, once it has been cut at its first wrong operator, and once it has been shrunk.
    earliest: OnceLock<Option<Counterexample>>,
    pattern: OnceLock<Pattern>,
}

pub(super) fn of<'a>(suite: &'a Suite, subject: &Subject, engine: usize) -> Vec<Example<'a>> {
    let mut examples = Vec::new();
    let mut add = |cause: &String, case: &'a Case, modes: Vec<_>, entry| {
        let trials =
            modes.into_iter().map(|storage| Trial { engine, ..Trial::new(case.scenario(), storage) }).collect();
        let (earliest, pattern) = Default::default();
        // Each run of such a case takes seconds, and no sample is like it.
        let waits = [Feature::Rendezvous, Feature::Cancel].iter().any(|feature| case.needs.contains(feature))
            || case.config.get().contains("\"await_cancel\"");
        if skip_reason(case, subject.identity).is_none() && !waits {
            examples.push(Example { cause: cause.clone(), case, trials, entry, earliest, pattern });
        }
    };
    // Through a runner, the many cases of a released engine's defects would take too long.
    let is_quick = subject.identity.features.contains(&Feature::Probe);
    let has_patterns = |name: &String| Defect::named(name).is_some_and(|defect| !defect.triggers.is_empty());
    for known in &subject.known {
        let Known::Exact(entry) = known else { continue };
        let Some(case) = suite.cases.get(&entry.case).filter(|_| !entry.flaky) else { continue };
        if entry.defects.is_empty() || is_quick && !entry.defects.iter().any(has_patterns) {
            let modes = entry.storage.map_or(case.storage_modes(), |mode| vec![mode]);
            add(entry.defects.first().unwrap_or(&case.id), case, modes, Some(entry.clone()));
        }
    }
    for case in suite.cases.values().filter(|case| case.source.len() <= LONGEST_DEPARTURE) {
        case.departs.iter().for_each(|reason| add(reason, case, case.storage_modes(), None));
    }
    examples
}

/// What the examples teach of a failure like `found`, each pattern with its cause.
pub(super) fn teach(
    examples: &[Example],
    found: &Counterexample,
    judge: &dyn Judge,
    player: Player,
) -> Result<Vec<(String, Pattern)>> {
    let (mut taught, mut departures) = (Vec::new(), BTreeMap::<&String, Vec<Pattern>>::new());
    let is_orderly = |example: &Example| example.entry.as_ref().is_none_or(Entry::is_orderly);
    for example in examples.iter().filter(|example| is_orderly(example) == found.mismatch.symptom.is_orderly()) {
        let Some(pattern) = example.pattern(found, judge, Player { is_alone: player.is_alone, ..player })? else {
            continue;
        };
        taught.push((example.cause.clone(), pattern.clone()));
        if example.case.departs.is_some() {
            departures.entry(&example.cause).or_default().push(pattern.clone());
        }
    }
    for (reason, patterns) in departures {
        taught.extend(in_general(&patterns).into_iter().map(|pattern| (reason.clone(), pattern)));
    }
    Ok(taught)
}

impl Example<'_> {
    /// `None` if it does not fail as a sample, or is too unlike `other` to be worth shrinking.
    fn pattern(&self, other: &Counterexample, judge: &dyn Judge, player: Player) -> Result<Option<&Pattern>> {
        let sample = Sample::of_case(self.case)?;
        let is_departure = self.case.departs.is_some();
        if !is_departure && traits::telling(&sample).is_disjoint(&other.traits()) {
            return Ok(None);
        }
        let mut trials = self.trials.iter();
        while self.earliest.get().is_none() {
            let Some(trial) = trials.next() else { return Ok(self.earliest.get_or_init(|| None).as_ref().and(None)) };
            if !self.fails_as_recorded(trial, player)? {
                continue;
            }
            let shrinker = Shrinker::new(judge, player, trial);
            if let Some(whole) = shrinker.fails(&sample)? {
                let earliest = shrinker.earliest(&whole)?;
                self.earliest.get_or_init(|| Some(earliest));
            }
        }
        let Some(Some(earliest)) = self.earliest.get() else { return Ok(None) };
        let is_alike = Pattern::like(&earliest.mismatch, [].into()).fits(&other.mismatch, &[].into());
        if self.pattern.get().is_none() && (is_departure || is_alike) {
            let shrunk = Shrinker::new(judge, player, &earliest.record.trial).shrink(earliest, |_| true)?;
            self.pattern.get_or_init(|| Pattern::like(&shrunk.mismatch, shrunk.traits()));
        }
        // No released defect spoils every use of an operator, or of `*` or `==` in a script. Shrinking gives such a
        // pattern when it slides into a new bug, or when the defect lies in values that have no trait.
        let is_plain = |name: &String| {
            traits::is_operator(name) || ["order:", "direction:", SCRIPT].iter().any(|kind| name.starts_with(kind))
        };
        let is_too_wide = |pattern: &Pattern| {
            let is_released = self.entry.as_ref().is_some_and(|entry| !entry.defects.is_empty());
            is_released && pattern.shows == [Symptom::WrongResult] && pattern.needs.iter().all(is_plain)
        };
        Ok(self.pattern.get().filter(|pattern| !is_too_wide(pattern)))
    }

    /// A case that fails in a new way would teach the new bug, under the name of the old one.
    fn fails_as_recorded(&self, trial: &Trial, player: Player) -> Result<bool> {
        let Some(entry) = self.entry.as_ref().filter(|entry| entry.is_orderly()) else { return Ok(true) };
        let seen = player.play(&Arc::new(trial.clone()))?;
        Ok(compare::judge(self.case, &seen).is_some_and(|mismatch| entry.explains(&mismatch.in_short(), false)))
    }
}

/// What the cases of one change need in common, if that is more than an operator. A change to an operator, or to the words
/// of errors, shows only as those cases do. One in the engine's core shows in whatever an operator can then do.
fn in_general(patterns: &[Pattern]) -> Vec<Pattern> {
    let needs = patterns.iter().fold(patterns[0].needs.clone(), |needs, pattern| &needs & &pattern.needs);
    let is_wording = patterns.iter().all(|pattern| pattern.shows == [Symptom::WrongError]);
    if is_wording || needs.iter().any(|name| traits::is_operator(name)) {
        return patterns.iter().map(|pattern| Pattern { needs: needs.clone(), ..pattern.clone() }).collect();
    }
    use Symptom::*;
    let shows = vec![WrongResult, ErrorForResult, ResultForError, WrongError, WrongInputSnapshot, WrongOutputSnapshot];
    Vec::from_iter((!needs.is_empty()).then(|| Pattern {
        needs,
        shows,
        relation: Relation::WithinOperator,
        ..Pattern::default()
    }))
}
