//! What the project knows of released engines. It only advises, and only on the engine that it is about.

use std::sync::LazyLock;

use super::baseline::{Baseline, Entry};
use super::compare;
use crate::engine::{Driver, Target, play};
use crate::model::defect::BASELINES;
use crate::model::{Case, CaseResult, Identity, skip_reason, suite};

/// The first word of an engine's name, as its adapter says it.
const FAMILIES: [&str; 4] = ["go", "java", "cpp", "python"];
/// How many cases are tried, to learn whether an engine fails as a released one does.
const TRIES: usize = 3;

fn baselines(family: &str) -> impl Iterator<Item = &'static Baseline> {
    static ALL: LazyLock<Vec<Baseline>> = LazyLock::new(|| {
        BASELINES.iter().map(|(_, text)| serde_json::from_str(text).expect("a test reads it")).collect()
    });
    ALL.iter().filter(move |baseline| family_named(&baseline.engine) == Some(family))
}

fn entries(family: &str) -> impl Iterator<Item = &'static Entry> {
    baselines(family).flat_map(|baseline| &baseline.known)
}

/// The released engine that a name such as `go 0.10.15` is about.
pub(crate) fn family_named(engine: &str) -> Option<&'static str> {
    FAMILIES.into_iter().find(|family| engine.split(' ').next() == Some(family))
}

/// An adapter says which engine it is. A runner or a server shows it, by failing as only that engine does.
pub(crate) fn family(driver: &dyn Driver, identity: &Identity) -> Option<&'static str> {
    if !["runner", "server"].contains(&driver.family().as_str()) {
        return family_named(&driver.family());
    }
    FAMILIES.into_iter().find(|family| {
        let others = || FAMILIES.into_iter().filter(|other| other != family).flat_map(entries);
        let own = entries(family)
            .filter(|entry| others().all(|other| (&other.case, &other.fails) != (&entry.case, &entry.fails)));
        failed_alike(own, driver, identity).take(2 * TRIES).filter(|&is_alike| is_alike).take(2).count() == 2
    })
}

/// Whether an engine shows a defect of its family, which this release or build of it may lack.
pub(crate) fn has_defect(driver: &dyn Driver, identity: &Identity, family: &str, defect: &str) -> bool {
    baselines(family).any(|baseline| {
        let own = baseline.known.iter().filter(|entry| entry.defects.iter().any(|name| name == defect));
        failed_alike(own, driver, identity).take(TRIES).any(|is_alike| is_alike)
    })
}

/// Runs the case of each entry, but for those that end in a crash or a time-out.
fn failed_alike<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    driver: &dyn Driver,
    identity: &Identity,
) -> impl Iterator<Item = bool> {
    entries.filter(|entry| entry.is_orderly()).filter_map(move |entry| {
        let case = Case::parse(&entry.case, suite::embedded_source(&entry.case)?).ok()?;
        if skip_reason(&case, identity).is_some() {
            return None;
        }
        let observation = play(&case.scenario(), entry.storage.unwrap_or(case.storage_modes()[0]), driver).ok()?;
        Some(compare::judge(&case, &observation).is_some_and(|mismatch| mismatch.in_short().is(&entry.fails)))
    })
}

/// The defects of an entry that names none: those of the released engine that fails just so.
pub(super) fn defects_of(entry: &Entry, family: impl Fn() -> Option<&'static str>) -> Vec<String> {
    let twin_in = |family| entries(family).find(|twin| twin.case == entry.case && twin.fails == entry.fails);
    // Finding the family may take some runs.
    let has_twin = FAMILIES.into_iter().any(|family| twin_in(family).is_some());
    has_twin.then(family).flatten().and_then(twin_in).map(|twin| twin.defects.clone()).unwrap_or_default()
}

/// Fills in the causes of a run's failures. Two builds of one engine can fail a case alike for different reasons, and
/// then the one that shares the most failures with this run is believed.
pub(super) fn name_causes(results: &mut [CaseResult], family: impl Fn() -> Option<&'static str>) {
    let twin = |baseline: &'static Baseline, result: &CaseResult| {
        let failure = result.failure.as_ref()?;
        baseline.entries(&result.case).find(|entry| failure.is(&entry.fails))
    };
    let shared =
        |baseline: &&'static Baseline| results.iter().filter(|result| twin(baseline, result).is_some()).count();
    if FAMILIES.into_iter().flat_map(baselines).all(|baseline| shared(&baseline) == 0) {
        return;
    }
    let mut own = Vec::from_iter(family().into_iter().flat_map(baselines));
    own.sort_by_cached_key(|baseline| std::cmp::Reverse(shared(baseline)));
    for result in results {
        if let Some(entry) = own.iter().find_map(|baseline| twin(baseline, result)) {
            result.causes.clone_from(&entry.defects);
        }
    }
}

/// For each engine, the baselines that are its own. One that fits no engine is an error.
pub(crate) fn own_baselines<'a>(
    baselines: &'a [Baseline],
    targets: &[Target],
) -> anyhow::Result<Vec<Vec<&'a Baseline>>> {
    let engines = Vec::from_iter(targets.iter().map(|target| (&*target.driver, &target.identity)));
    let mut own = vec![Vec::new(); engines.len()];
    for (position, baseline) in baselines.iter().enumerate() {
        let (name, all) = (&baseline.engine, 0..engines.len());
        let mut owners = Vec::from_iter(all.clone().filter(|&at| engines[at].0.name() == *name));
        if let ([], [(only, _)]) = (&owners[..], &engines[..]) {
            let is_another = family_named(name).zip(family_named(&only.family())).is_some_and(|(its, own)| its != own);
            owners.extend((!is_another).then_some(0));
        } else if let ([], Some(its)) = (&owners[..], family_named(name)) {
            let has_none = |at: &usize| baselines.iter().all(|other| other.engine != engines[*at].0.name());
            owners.extend(all.filter(has_none).filter(|&at| family(engines[at].0, engines[at].1) == Some(its)));
        }
        if owners.is_empty() {
            let names = Vec::from_iter(engines.iter().map(|(driver, _)| format!("{:?}", driver.name()))).join(" or ");
            anyhow::bail!(
                "a baseline is for the engine {name:?}, and this is {names}; if it fits, change its \"engine\""
            );
        }
        // As many baselines of one name as there are engines of it go to them in turn.
        let namesakes = Vec::from_iter((0..baselines.len()).filter(|&other| baselines[other].engine == *name));
        if namesakes.len() == owners.len() {
            owners = vec![owners[namesakes.partition_point(|&other| other < position)]];
        }
        for owner in owners {
            own[owner].push(baseline);
        }
    }
    Ok(own)
}
