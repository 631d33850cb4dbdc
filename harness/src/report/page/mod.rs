//! One HTML page that needs nothing else. The table is markup; what a cell opens to is JSON, shown on demand.

use std::collections::HashMap;

use anyhow::Result;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use serde_json::{Value, json};

use super::causes;
use super::matrix::{Matrix, Row};
use super::merge::Column;
use super::text::evidence_lines;
use crate::model::verdict::modes;
use crate::model::{CaseResult, Defect, Status};
use crate::support::text::{printable, printable_lines, shortened};

/// Templates whose values are escaped, for HTML and XML alike.
pub(super) fn templates() -> Environment<'static> {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates
}

impl Matrix<'_> {
    /// A page that opens on what fails, and loads nothing else.
    pub fn to_html(&self) -> Result<String> {
        let area = |row: &Row| printable(row.id.rsplit_once('-').map_or(&row.id, |(area, _)| area));
        let areas = self.rows.chunk_by(|a, b| area(a) == area(b));
        let areas = areas
            .map(|rows| json!({"name": area(&rows[0]), "rows": Vec::from_iter(rows.iter().map(|row| self.row(row)))}));
        let page = context! {
            suite => pine_spec_cases::VERSION,
            cases => self.cases.len(),
            requirements => self.rows.len(),
            engines => Vec::from_iter(self.columns.iter().map(engine)),
            areas => Vec::from_iter(areas),
            // With no `<` in it, nothing in the JSON can end its element.
            details => self.details().to_string().replace('<', "\\u003c"),
            style => include_str!("page.css"),
            script => include_str!("page.js"),
        };
        Ok(templates().render_str(include_str!("page.html"), page)? + "\n")
    }

    fn row(&self, row: &Row) -> Value {
        let cells = self.columns.iter().map(|column| self.cell(row, column));
        let cells = cells.map(|cell| json!({"status": cell.worst, "failing": cell.failing, "ran": cell.ran}));
        json!({
            "id": printable(&row.id),
            "level": row.level,
            // Every second part is code.
            "parts": Vec::from_iter(row.text.split('`').map(printable)),
            "cells": Vec::from_iter(cells),
        })
    }

    /// For each case and engine, `results` and `sources` give a position in `pool`.
    fn details(&self) -> Value {
        let mut pool = Pool::default();
        let mut cases = Vec::new();
        for case in &self.cases {
            let (mut results, mut sources) = (Vec::new(), Vec::new());
            for column in &self.columns {
                results.push(pool.add(column.results(&case.id).chunk_by(CaseResult::is_like).map(result).collect()));
                let source = column.report.sources.get(&case.id).cloned();
                let source = source.or_else(|| {
                    self.suite.cases.get(&case.id).map(|case| shortened(&crate::engine::case_without_secrets(case)))
                });
                sources.push(pool.add(source.map(|source| printable_lines(&source)).into()));
            }
            let (id, title) = (printable(&case.id), printable(&case.title));
            cases.push(json!({"id": id, "title": title, "level": case.level, "results": results, "sources": sources}));
        }
        json!({"rows": Vec::from_iter(self.rows.iter().map(|row| &row.cases)), "cases": cases, "pool": pool.values})
    }
}

fn engine(Column { report, caveats }: &Column) -> Value {
    let statuses = [Status::Pass, Status::Fail, Status::Stale, Status::Known, Status::Skip];
    let counts = statuses.map(|status| (status, report.count(status)));
    json!({
        "name": printable(&report.engine),
        "profile": report.profile,
        "features": Vec::from_iter(report.features.iter().map(|feature| printable(feature))),
        "counts": Vec::from_iter(counts.iter().filter(|(_, count)| *count > 0)),
        "causes": Vec::from_iter(causes::of(report).iter().map(cause)),
        "incidents": Vec::from_iter(report.incidents.iter().map(|incident| {
            let evidence = printable_lines(&evidence_lines(&incident.evidence).join("\n"));
            json!({"summary": printable(&incident.summary), "evidence": evidence})
        })),
        "caveats": Vec::from_iter(caveats.iter().map(|caveat| printable(caveat))),
    })
}

fn cause(cause: &causes::Cause) -> Value {
    let (name, explanation) = (printable(cause.name), printable(&cause.explanation()));
    json!({"level": cause.level, "name": name, "cases": cause.cases.len(), "explanation": explanation})
}

fn result(alike: &[CaseResult]) -> Value {
    let result = &alike[0];
    json!({
        "status": result.status,
        "modes": modes(alike),
        "reason": result.reason.as_deref().map(printable),
        "summary": result.failure.as_ref().map(|failure| printable(&failure.summary)),
        "diff": result.failure.as_ref().map(|failure| printable_lines(&failure.diff)),
        "cause": (!result.causes.is_empty()).then(|| printable(&Defect::reason(&result.causes))),
        "evidence": result.intermittent.as_ref().map(|evidence| printable_lines(&evidence_lines(evidence).join("\n"))),
        "reproduce": result.reproduce.as_deref().map(printable),
    })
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
