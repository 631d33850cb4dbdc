//! Requirements by engines: what the Markdown summary and the HTML page both show.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::merge::{self, Column};
use crate::model::{Level, Report, Suite};

/// Reports side by side.
pub struct Matrix<'a> {
    pub(super) suite: &'a Suite,
    pub(super) columns: Vec<Column>,
    /// Each case that any engine has a result for, by id.
    pub(super) cases: Vec<ListedCase>,
    /// In the order of the specification.
    pub(super) rows: Vec<Row>,
}

pub(super) struct ListedCase {
    pub id: String,
    pub title: String,
    pub level: Level,
    covers: Vec<String>,
}

pub(super) struct Row {
    pub id: String,
    pub level: Level,
    pub text: String,
    /// Positions in [`Matrix::cases`].
    pub cases: Vec<usize>,
}

/// The row of cases that cover no requirement.
const OTHER: &str = "OTHER";

impl<'a> Matrix<'a> {
    /// Each report comes with its file, for errors to name. `suite` supplies what reports leave out.
    pub fn new(reports: Vec<(PathBuf, Report)>, suite: &'a Suite) -> Result<Self> {
        let columns = merge::columns(reports)?;
        let cases = list_cases(&columns, suite);
        Ok(Self { suite, rows: rows(&cases, suite), columns, cases })
    }

    /// A line for each way in which an engine's column may not be the whole picture.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        self.columns.iter().flat_map(|column| column.caveats.iter().map(|it| format!("{}: {it}", column.label)))
    }
}

fn list_cases(columns: &[Column], suite: &Suite) -> Vec<ListedCase> {
    let mut cases: BTreeMap<&str, ListedCase> = BTreeMap::new();
    for result in columns.iter().flat_map(|column| &column.report.results) {
        let (title, covers) = match suite.cases.get(&result.case) {
            Some(case) if result.title.is_empty() && result.covers.is_empty() => (&case.title, &case.covers),
            _ => (&result.title, &result.covers),
        };
        cases.entry(&result.case).or_insert_with(|| ListedCase {
            id: result.case.clone(),
            title: title.clone(),
            level: result.level,
            covers: covers.clone(),
        });
    }
    cases.into_values().collect()
}

fn rows(cases: &[ListedCase], suite: &Suite) -> Vec<Row> {
    let mut covered: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, case) in cases.iter().enumerate() {
        for id in case.covers.iter().map(String::as_str).chain(case.covers.is_empty().then_some(OTHER)) {
            covered.entry(id).or_default().push(position);
        }
    }
    covered.values_mut().for_each(Vec::dedup);

    let known = suite.spec.requirements.iter().filter_map(|found| {
        let cases = covered.remove(&*found.id)?;
        Some(Row { id: found.id.clone(), level: found.level, text: found.text.clone(), cases })
    });
    let mut rows: Vec<Row> = known.collect();
    rows.extend(covered.into_iter().map(|(id, positions)| {
        let text = if id == OTHER { "Cases that cover no requirement." } else { "Not in this specification." };
        let level = positions.iter().map(|&position| cases[position].level).min().unwrap_or(Level::Must);
        Row { id: id.to_owned(), level, text: text.to_owned(), cases: positions }
    }));
    rows
}
