//! Turns Pineapple's own fixtures into cases.
//!
//! A fixture is looser than a case: it may leave fields out, round numbers, or give part of an error. The reference
//! fills in the rest, but only where it agrees with what the fixture does say.

mod complete;
mod fixture;
mod operator;
mod pipeline;

use anyhow::Result;

pub use self::complete::Conversion;
use self::fixture::{Object, Question};
use crate::author::record::Draft;
use crate::judge::Oracle;
use crate::support::layout::Node;

/// What became of one case of a fixture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// Its name in the fixture. `None` for an error fixture, which is one case.
    pub name: Option<String>,
    pub conversion: Conversion,
}

/// The cases of a fixture of any kind. `origin` names it in their notes. The inner error says why it is no fixture.
pub fn convert(text: &str, origin: &str, oracle: &Oracle) -> Result<Result<Vec<Imported>, String>> {
    let questions = match questions(text, origin) {
        Ok(questions) => questions,
        Err(cause) => return Ok(Err(cause)),
    };
    let mut imported = Vec::new();
    for (name, question) in questions {
        let conversion = match question {
            Ok((draft, claim)) => {
                complete::convert(&Draft { note: Some(format!("Imported from {origin}.")), ..draft }, &claim, oracle)?
            }
            Err(reason) => Conversion::Impossible { reason },
        };
        imported.push(Imported { name, conversion });
    }
    Ok(Ok(imported))
}

fn questions(text: &str, origin: &str) -> Result<Vec<(Option<String>, Question)>, String> {
    let root = Node::parse(text)?;
    let file = Object::new(&root, "a fixture")?;
    let title = file.string("name")?.or(file.string("operator")?).filter(|name| !name.trim().is_empty());
    let title = title.unwrap_or(origin.to_owned());
    let titled = |question: Question, title| question.map(|(draft, claim)| (Draft { title, ..draft }, claim));
    let read = match () {
        () if file.get("expected_error").is_some() => return Ok(vec![(None, titled(pipeline::error(file), title))]),
        () if file.get("operator").is_some() => operator::question,
        () if file.get("config").is_some() && file.get("cases").is_some() => pipeline::question,
        () => return Err("this is no fixture: it needs config and cases, operator and cases, or expected_error".into()),
    };
    let cases = file.list("cases")?;
    if cases.is_empty() {
        return Err("the fixture has no cases".to_owned());
    }
    let question = |(case, number): (&Node, usize)| {
        let case = Object::new(case, "a case");
        let name = case.as_ref().ok().and_then(|case| case.string("name").ok()?).unwrap_or(format!("case {number}"));
        let question = titled(case.and_then(|case| read(file, case)), format!("{title}: {name}"));
        (Some(name), question)
    };
    Ok(cases.iter().zip(1..).map(question).collect())
}
