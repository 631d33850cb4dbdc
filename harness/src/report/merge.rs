//! Reports from several engines and shards, as one column for each engine.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use pine_reference::frame::StorageMode;

use super::text::answer_lines;
use crate::model::{CaseResult, Report, Shard};

/// All that is known of one engine in one profile.
pub(super) struct Column {
    /// Its results are in order of case and storage mode.
    pub report: Report,
    /// The engine's name, with its profile and command if another column has that name too.
    pub label: String,
    /// Why it may not be the whole picture.
    pub caveats: Vec<String>,
}

/// Reports with the same command, engine and profile are parts of one run. Columns keep the order of their first parts.
pub(super) fn columns(reports: Vec<(PathBuf, Report)>) -> Result<Vec<Column>> {
    let mut engines: Vec<Vec<(PathBuf, Report)>> = Vec::new();
    for (path, report) in reports {
        let is_same = |other: &Report| {
            (&other.command, &other.engine, other.profile) == (&report.command, &report.engine, report.profile)
        };
        match engines.iter_mut().find(|parts| is_same(&parts[0].1)) {
            Some(parts) => parts.push((path, report)),
            None => engines.push(vec![(path, report)]),
        }
    }
    let label = |Report { engine, profile, command, .. }: &Report| {
        let is_shared = engines.iter().filter(|parts| parts[0].1.engine == *engine).count() > 1;
        if is_shared { format!("{engine} ({command}, {profile})") } else { engine.clone() }
    };
    engines.iter().map(|parts| column(parts, label(&parts[0].1))).collect()
}

fn column(parts: &[(PathBuf, Report)], label: String) -> Result<Column> {
    check_shards(parts)?;
    let mut report = parts[0].1.clone();
    for (_, part) in &parts[1..] {
        report.features.extend(part.features.iter().cloned());
        report.incidents.extend(part.incidents.iter().cloned());
        report.sources.extend(part.sources.clone());
        report.level = report.level.max(part.level);
        report.not_run = report.not_run.saturating_add(part.not_run);
    }
    report.results = results(parts)?;

    let mut caveats = Vec::from_iter(missing_shards(parts.iter().filter_map(|(_, part)| part.shard).collect()));
    if report.not_run > 0 {
        caveats.push(format!("stopped early, with {} not run", report.not_run));
    }
    let mut note = |caveat: String| caveats.extend((!caveats.contains(&caveat)).then_some(caveat));
    for (_, part) in parts {
        let only = part.selection.as_ref().map_or("", |selection| &selection.only);
        if !only.is_empty() {
            note(format!("this {} covers only {only}", part.command));
        }
        let lacking = Vec::from_iter(report.features.difference(&part.features).map(String::as_str));
        if !lacking.is_empty() {
            note(format!("a part of it ran without the features {}", lacking.join(", ")));
        }
        part.error.iter().chain(&part.unchecked).cloned().for_each(&mut note);
        if part.command != "run" {
            let shard = part.shard.map_or(String::new(), |shard| format!("shard {}: ", shard.index));
            answer_lines(part).into_iter().for_each(|line| note(format!("{shard}{line}")));
        }
    }
    let mut suites = parts.iter().map(|(_, part)| &part.suite);
    if let Some(suite) = suites.find(|suite| !suite.is_empty() && *suite != pine_spec_cases::VERSION) {
        caveats.push(format!("ran suite {suite}, and is shown with suite {}", pine_spec_cases::VERSION));
    }
    Ok(Column { report, label, caveats })
}

impl Column {
    /// One for each storage mode that the case ran in.
    pub fn results(&self, case: &str) -> &[CaseResult] {
        let results = &self.report.results;
        let from = &results[results.partition_point(|result| result.case.as_str() < case)..];
        &from[..from.partition_point(|result| result.case == case)]
    }
}

/// Shards that chose from different lists leave some work to nobody, however complete they look.
fn check_shards(parts: &[(PathBuf, Report)]) -> Result<()> {
    let basis = |report: &Report| Some((report.shard?.count, report.selection.as_ref().map(|one| one.digest.clone())));
    let shards = Vec::from_iter(parts.iter().filter_map(|(path, report)| Some((path.display(), basis(report)?))));
    if let Some((other, _)) = shards.iter().find(|(_, basis)| *basis != shards[0].1) {
        bail!(
            "{} and {other} are shards of different runs: their cases, filters, storage mode, seed or number of shards \
             differ. Run them again with the same flags, or give each a name, as in NAME=FILE",
            shards[0].0
        );
    }
    Ok(())
}

/// Parts may overlap, as every shard does on a baseline's orphans, but only where they agree.
fn results(parts: &[(PathBuf, Report)]) -> Result<Vec<CaseResult>> {
    let mut merged: BTreeMap<(&str, StorageMode), (&Path, &CaseResult)> = BTreeMap::new();
    for (path, part) in parts {
        for result in &part.results {
            match merged.entry((&result.case, result.storage)) {
                Entry::Vacant(entry) => _ = entry.insert((path, result)),
                Entry::Occupied(entry) if entry.get().1.is_like(result) || part.command != "run" => {}
                Entry::Occupied(entry) => bail!(
                    "{} and {} are both from {:?}, and disagree on {}; give each a name, as in NAME=FILE. \
                     To compare them, use before=FILE after=FILE",
                    entry.get().0.display(),
                    path.display(),
                    part.engine,
                    result.case
                ),
            }
        }
    }
    Ok(merged.into_values().map(|(_, result)| result.clone()).collect())
}

fn missing_shards(shards: Vec<Shard>) -> Option<String> {
    const NAMED: usize = 8;
    let count = shards.iter().map(|shard| shard.count).max()?;
    let missing = (1..=count).filter(|&index| !shards.contains(&Shard { index, count }));
    let mut missing: Vec<String> = missing.take(NAMED + 1).map(|index| format!("{index}/{count}")).collect();
    if let Some(last) = missing.get_mut(NAMED) {
        *last = "and more".to_owned();
    }
    (!missing.is_empty()).then(|| format!("no report from shard {}", missing.join(", ")))
}
