//! One HTML page that needs nothing else. Its script draws it from JSON, so that every count follows the filters.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::causes::{self, Cause};
use super::changes::{self, Section};
use super::matrix::Matrix;
use super::merge::Column;
use super::text::evidence_lines;
use crate::engine::case_without_secrets;
use crate::model::suite::{embedded_source, is_embedded};
use crate::model::verdict::modes;
use crate::model::{CaseResult, Defect, Status};
use crate::support::text::{printable_lines, shortened};

impl Matrix<'_> {
    /// A page that opens on the causes of what fails, and loads nothing else.
    pub fn to_html(&self) -> Result<String> {
        let mut data = self.data();
        make_printable(&mut data);
        let page = include_str!("page.html").replace("STYLE", include_str!("page.css"));
        // With no `<` in it, nothing in the JSON can end its element.
        let data = data.to_string().replace('<', "\\u003c");
        Ok(page.replace("SCRIPT", include_str!("page.js")).replacen("{DATA}", &data, 1))
    }

    /// For each case and engine, `results` and `sources` give a position in `pool`.
    fn data(&self) -> Value {
        let (mut pool, mut cases) = (Pool::default(), Vec::new());
        for case in &self.cases {
            let (mut results, mut sources) = (Vec::new(), Vec::new());
            for column in &self.columns {
                results.push(pool.add(results_of(column.results(&case.id))));
                let shipped = || self.suite.cases.get(&case.id).map(|case| shortened(&case_without_secrets(case)));
                sources.push(pool.add(column.report.sources.get(&case.id).cloned().or_else(shipped).into()));
            }
            cases.push(json!({"id": case.id, "title": case.title, "level": case.level, "results": results,
                "sources": sources, "generated": is_embedded(&case.id) && embedded_source(&case.id).is_none()}));
        }
        let (sentence, changes) = changes::between(&self.columns).map(|it| (it.sentence, it.sections)).unzip();
        let changes = changes.into_iter().flatten().map(|it| section(&it, true));
        let own = self.columns.iter().enumerate().flat_map(sections_of).map(|it| section(&it, false));
        let rows =
            self.rows.iter().map(|row| json!({"id": row.id, "level": row.level, "text": row.text, "cases": row.cases}));
        json!({
            "suite": pine_spec_cases::VERSION,
            "engines": Vec::from_iter(self.columns.iter().map(engine)),
            "changes": sentence,
            "sections": Vec::from_iter(changes.chain(own)),
            "requirements": Vec::from_iter(rows),
            "cases": cases,
            "pool": pool.values,
        })
    }
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable_lines(text),
        Value::Array(list) => list.iter_mut().for_each(make_printable),
        Value::Object(map) => map.values_mut().for_each(make_printable),
        _ => {}
    }
}

fn engine(Column { report, label, caveats }: &Column) -> Value {
    let incidents = report.incidents.iter();
    let incidents =
        incidents.map(|it| json!({"summary": it.summary, "evidence": evidence_lines(&it.evidence).join("\n")}));
    json!({"name": label, "profile": report.profile, "caveats": caveats, "incidents": Vec::from_iter(incidents)})
}

fn sections_of((column, Column { report, .. }): (usize, &Column)) -> [Section<'_>; 3] {
    let section = |title, status| {
        let cases = causes::cases(report).into_iter().filter(|result| result.status == status).collect();
        Section { title, column, causes: causes::group(report, cases) }
    };
    [
        section("Failures", Status::Fail),
        section("Stale baseline entries", Status::Stale),
        section("Known failures", Status::Known),
    ]
}

fn section(Section { title, column, causes }: &Section, is_change: bool) -> Value {
    let cause = |cause: &Cause| {
        let cases = Vec::from_iter(cause.cases.iter().map(|result| &result.case));
        json!({"level": cause.level, "name": cause.name, "explanation": cause.explanation(), "cases": cases})
    };
    json!({"title": title, "engine": column, "isChange": is_change, "causes": Vec::from_iter(causes.iter().map(cause))})
}

/// One case on one engine. The result that stands for it comes first.
fn results_of(results: &[CaseResult]) -> Value {
    let mut groups = Vec::from_iter(results.chunk_by(CaseResult::is_like));
    groups.sort_by_key(|alike| causes::worst(results).is_some_and(|worst| !worst.is_like(&alike[0])));
    let result = |alike: &[CaseResult]| {
        let result = &alike[0];
        json!({
            "status": result.status,
            "modes": modes(alike),
            "reason": result.reason,
            "failure": result.failure,
            "causes": result.causes,
            "cause": (!result.causes.is_empty()).then(|| Defect::reason(&result.causes)),
            "evidence": result.intermittent.as_ref().map(|evidence| evidence_lines(evidence).join("\n")),
            "reproduce": result.reproduce,
        })
    };
    groups.into_iter().map(result).collect()
}

/// Keeps each value once, since engines mostly agree.
#[derive(Default)]
struct Pool {
    values: Vec<Value>,
    positions: HashMap<Value, usize>,
}

impl Pool {
    fn add(&mut self, value: Value) -> usize {
        *self.positions.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}
