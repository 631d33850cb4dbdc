//! Names the cause of a failure, where a released engine fails the same case in the same way.

use std::sync::LazyLock;

use super::baseline::{Baseline, Entry};
use crate::model::{CaseResult, Defect, Failure};

macro_rules! files {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../../baselines/", $name)))),*] };
}

/// The name and the text of each released engine's baseline.
pub(crate) const FILES: &[(&str, &str)] = files![
    "go-0.10.15.json",
    "go-0.10.15-gopher-lua.json",
    "java-0.10.15.json",
    "cpp-0.10.15.json",
    "python-0.9.7.json",
    "python-0.8.0.json",
    "go-0.10.15-server.json",
    "java-0.10.15-server.json",
    "cpp-0.10.15-server.json",
    "python-0.9.7-server.json",
];

pub(crate) fn baselines() -> &'static [Baseline] {
    static ALL: LazyLock<Vec<Baseline>> =
        LazyLock::new(|| FILES.iter().map(|(_, text)| serde_json::from_str(text).expect("a test reads it")).collect());
    &ALL
}

/// The defects that an entry's reason starts with.
pub(crate) fn causes(entry: &Entry) -> Vec<String> {
    let names = entry.reason.split(": ").next().unwrap_or_default().split(", ");
    names.filter(|name| Defect::named(name).is_some()).map(str::to_owned).collect()
}

/// The causes that each shipped baseline gives for this very failure.
fn explanations<'a>(case: &'a str, failure: &'a Failure) -> impl Iterator<Item = Option<&'static Entry>> + 'a {
    baselines().iter().map(move |baseline| baseline.entries(case).find(|entry| failure.is(&entry.fails)))
}

/// The causes of each of one engine's failures. Two released engines can fail a case alike for different reasons, and
/// then the one that shares the most failures with this engine is believed.
pub(crate) fn name_all(failures: &[(&str, &Failure)]) -> Vec<Vec<String>> {
    let mut shared = vec![0; baselines().len()];
    for (case, failure) in failures {
        for (count, entry) in shared.iter_mut().zip(explanations(case, failure)) {
            *count += usize::from(entry.is_some());
        }
    }
    let name = |&(case, failure): &(&str, &Failure)| {
        let candidates = explanations(case, failure).zip(&shared).filter_map(|(entry, count)| Some((entry?, count)));
        candidates.max_by_key(|(_, count)| **count).map(|(entry, _)| causes(entry)).unwrap_or_default()
    };
    failures.iter().map(name).collect()
}

/// Fills in the causes of a run's failures.
pub(super) fn name_causes(results: &mut [CaseResult]) {
    let failures: Vec<_> =
        results.iter().filter_map(|result| Some((&*result.case, result.failure.as_ref()?))).collect();
    let names = name_all(&failures);
    for (result, causes) in results.iter_mut().filter(|result| result.failure.is_some()).zip(names) {
        result.causes = causes;
    }
}
