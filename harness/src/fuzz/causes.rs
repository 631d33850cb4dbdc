//! The causes that one engine is known to have before a campaign starts, and the evidence that a failure has one.

use std::sync::OnceLock;

use anyhow::Result;
use pine_reference::frame::StorageMode;

use super::bench::{Bench, Failure};
use super::departure::Departure;
use super::generate::Sample;
use super::traits::{self, Traits};
use crate::engine::{Target, play};
use crate::judge::{Baseline, Entry, Oracle, compare, shipped};
use crate::model::{Case, Defect, Suite, Symptom, Trigger, skip_reason, suite};
use crate::support::parallel;

/// How many of a defect's cases in each shipped baseline are tried. Another bug may change how one of them fails.
const TRIES: usize = 3;

pub(super) struct Causes {
    /// The project's defects that the engine has been seen to have. Those that a baseline holds come first.
    pub defects: Vec<Present>,
    /// A baseline's cases that fail for a reason that the project does not know, such as a team's own findings.
    cases: Vec<KnownCase>,
    departures: Vec<Departure>,
}

#[derive(Clone, Copy)]
pub(super) struct Present {
    pub defect: &'static Defect,
    /// Whether a baseline holds it, so that it is no finding.
    pub is_known: bool,
}

struct KnownCase {
    id: String,
    sample: Sample,
    storage: StorageMode,
    symptom: Symptom,
    /// It is shrunk when a failure first has its symptom. `None` if it does not fail as a sample.
    form: OnceLock<Option<Form>>,
}

/// What is left of a failure once it is shrunk. Each trait is one that it cannot do without.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub symptom: Symptom,
    /// The gist of the engine's error.
    pub outline: String,
    pub traits: Traits,
}

impl Form {
    pub fn of(shrunk: &Failure) -> Self {
        Self { symptom: shrunk.mismatch.symptom, outline: shrunk.outline(), traits: shrunk.traits() }
    }

    /// `None` if the engine does not fail the sample.
    pub fn of_sample(sample: &Sample, bench: &Bench) -> Result<Option<Self>> {
        let Some(failure) = bench.fails(sample)? else { return Ok(None) };
        Ok(Some(Self::of(&bench.shrink(&bench.earliest(failure)?, |_| true)?)))
    }

    /// Whether another failure shows in the same way and needs all that this one does. Where that is no more than an
    /// operator, it says too little, and the other must need nothing else.
    pub fn explains(&self, other: &Form) -> bool {
        let has_trigger = self.traits.iter().any(|name| !traits::is_operator(name));
        self.resembles(other) && (has_trigger || self.traits == other.traits)
    }

    /// As [`explains`](Self::explains), for a failure that has not been shrunk. This is no evidence.
    pub fn resembles(&self, other: &Form) -> bool {
        self.symptom == other.symptom && self.outline == other.outline && self.traits.is_subset(&other.traits)
    }
}

impl Trigger {
    /// Whether a failure that has these traits looks like this.
    pub(super) fn fits(&self, failure: &Failure, traits: &Traits) -> bool {
        let mismatch = &failure.mismatch;
        self.shows.contains(&mismatch.symptom)
            && self.needs.is_subset(traits)
            && mismatch.engine_message().unwrap_or_default().contains(&self.says)
            && mismatch.differences.iter().all(|difference| difference.path.ends_with(&self.at))
            && mismatch.differences.iter().all(|difference| difference.got.starts_with(&self.gives))
    }
}

/// A case that is run to learn whether the engine fails it as an entry says.
struct Sighting<'a> {
    case: Case,
    entry: &'a Entry,
    is_known: bool,
}

impl Causes {
    /// Runs the cases of `known`, and a case of each defect that a campaign can meet, to learn which the engine has.
    pub fn of(target: &Target, oracle: &Oracle, known: Option<(&Suite, &[Baseline])>, jobs: usize) -> Result<Self> {
        let sightings = sightings(target, known);
        let mismatches = parallel::map(&sightings, jobs, |Sighting { case, entry, .. }| {
            let storage = entry.storage.unwrap_or(case.storage_modes()[0]);
            let mismatch = compare::judge(case, &play(&case.scenario(), storage, &*target.driver)?);
            Ok(mismatch.map(|mismatch| (mismatch.to_failure(), mismatch.symptom, storage)))
        })?;
        let failed =
            sightings.iter().zip(&mismatches).filter_map(|(sighting, found)| Some((sighting, found.as_ref()?)));
        // A case that a new bug makes fail in another way still says that its defect is known.
        let held = failed.clone().filter(|(sighting, _)| sighting.is_known);
        let held: Vec<String> = held.flat_map(|(sighting, _)| shipped_causes(sighting.entry)).collect();
        let seen: Vec<_> =
            failed.filter(|(Sighting { entry, .. }, found)| entry.flaky || found.0.is(&entry.fails)).collect();
        let failures: Vec<_> = seen.iter().map(|(sighting, (failure, ..))| (&*sighting.case.id, failure)).collect();

        let departures = known.map(|(suite, _)| Departure::all(suite, target, oracle, jobs)).transpose()?;
        let mut causes = Self { defects: Vec::new(), cases: Vec::new(), departures: departures.unwrap_or_default() };
        for ((sighting, &(_, symptom, storage)), names) in seen.into_iter().zip(shipped::name_all(&failures)) {
            for defect in names.iter().filter_map(|name| Defect::named(name)) {
                if causes.defects.iter().all(|present| present.defect.name != defect.name) {
                    causes.defects.push(Present { defect, is_known: held.contains(&defect.name) });
                }
            }
            if names.is_empty() && sighting.is_known {
                let (id, sample) = (sighting.case.id.clone(), Sample::of_case(&sighting.case)?);
                causes.cases.push(KnownCase { id, sample, storage, symptom, form: OnceLock::new() });
            }
        }
        causes.defects.sort_by_key(|present| !present.is_known);
        Ok(causes)
    }

    /// The id of a baseline's case that shrinks to a form which explains this one, or the reason of a departure that does.
    pub fn known_case(&self, form: &Form, target: &Target, oracle: &Oracle) -> Result<Option<&str>> {
        if let Some(departure) = self.departures.iter().find(|departure| departure.explains(form)) {
            return Ok(Some(&departure.reason));
        }
        for case in self.cases.iter().filter(|case| case.symptom == form.symptom) {
            if case.form.get().is_none() {
                let pooled = Bench::new(target, oracle, case.storage);
                let bench = if case.symptom == Symptom::Crash { pooled.alone() } else { pooled };
                let form = Form::of_sample(&case.sample, &bench)?;
                case.form.get_or_init(|| form);
            }
            if case.form.get().and_then(Option::as_ref).is_some_and(|known| known.explains(form)) {
                return Ok(Some(&case.id));
            }
        }
        Ok(None)
    }
}

/// The defects that make a released engine fail just as an entry says.
fn shipped_causes(entry: &Entry) -> Vec<String> {
    let shipped = shipped::baselines().iter().flat_map(|baseline| &baseline.known);
    shipped.filter(|twin| twin.case == entry.case && twin.fails == entry.fails).flat_map(shipped::causes).collect()
}

/// A case of a defect that no sample can meet is left out: it may take a time-out.
fn sightings<'a>(target: &Target, known: Option<(&Suite, &'a [Baseline])>) -> Vec<Sighting<'a>> {
    let can_be_met = |name: &String| Defect::named(name).is_some_and(|defect| !defect.triggers.is_empty());
    let mut sightings = Vec::new();
    if let Some((suite, baselines)) = known {
        for entry in baselines.iter().flat_map(|baseline| &baseline.known) {
            let names = shipped_causes(entry);
            let case = suite.cases.get(&entry.case).filter(|_| names.is_empty() || names.iter().any(can_be_met));
            sightings.extend(case.map(|case| Sighting { case: case.clone(), entry, is_known: true }));
        }
    }
    sightings.retain(|sighting| skip_reason(&sighting.case, &target.identity).is_none());
    for baseline in shipped::baselines() {
        let mut tried: Vec<String> = Vec::new();
        for entry in &baseline.known {
            let names = shipped::causes(entry);
            if names.iter().any(|name| can_be_met(name) && tried.iter().filter(|other| *other == name).count() < TRIES)
                && let Some(Ok(case)) = suite::embedded_source(&entry.case).map(|text| Case::parse(&entry.case, text))
                && skip_reason(&case, &target.identity).is_none()
            {
                tried.extend(names);
                if sightings.iter().all(|other| other.entry != entry) {
                    sightings.push(Sighting { case, entry, is_known: false });
                }
            }
        }
    }
    sightings
}
