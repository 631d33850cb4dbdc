//! Finds mistakes in cases, configs and requests.

mod case;
mod config;
mod keys;
mod lua;
mod types;

use std::collections::HashMap;

use anyhow::Result;
use pine_reference::{Profile, Request, Value, json};

pub(crate) use self::keys::OPERATOR as ENGINE_KEYS;
use crate::judge::Oracle;
use crate::model::{Case, Spec};
use crate::support::{files, interrupt, parallel};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The file cannot do what it is for.
    Error,
    /// It works, and may not do what its author meant.
    Warning,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
}

impl Finding {
    fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into() }
    }

    fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, message: message.into() }
    }
}

/// A file's name, with its text or why it has none.
pub type File = (String, Result<String, String>);

/// What files are held to.
pub struct Rules<'a> {
    pub spec: &'a Spec,
    /// With this, other profiles are of no concern.
    pub only: Option<Profile>,
    pub oracle: &'a Oracle,
    /// Operator types that are a team's own, however like a built-in one they look.
    pub own_types: &'a [String],
}

/// The findings for each file, errors first.
pub fn check(files: &[File], rules: &Rules, jobs: usize) -> Result<Vec<Vec<Finding>>> {
    let checked = parallel::map(files, jobs, |(_, text)| match text {
        Ok(text) => check_text(text, rules),
        Err(cause) => Ok((vec![Finding::error(cause)], None)),
    })?;
    interrupt::check()?;
    let mut first_with: HashMap<(String, &str), &str> = HashMap::new();
    let mut all = Vec::new();
    for ((name, _), (mut findings, case)) in files.iter().zip(checked) {
        if let Some(case) = case.filter(|_| files.len() > 1) {
            let content = case::content(&case);
            let firsts = case.profiles.iter().map(|p| *first_with.entry((content.clone(), p.name)).or_insert(name));
            let twin = firsts.filter(|first| first != name).min();
            findings.extend(twin.map(|twin| Finding::warning(format!("this asks and expects the same as {twin}"))));
        }
        findings.sort_by_key(|finding| finding.severity);
        all.push(findings);
    }
    Ok(all)
}

fn check_text(text: &str, rules: &Rules) -> Result<(Vec<Finding>, Option<Case>)> {
    let broken = |cause: String| Ok((vec![Finding::error(cause)], None));
    let whole: Value = match json::parse(text) {
        Ok(whole) => whole,
        Err(cause) => return broken(cause),
    };
    let has = |names: &[&str]| names.iter().any(|name| whole.as_map().is_some_and(|keys| keys.contains_key(*name)));
    match () {
        () if has(&["cases", "expected_error"]) && !has(&["expect"]) => {
            broken("this is one of Pineapple's fixtures, which `pine-conform import` converts".to_owned())
        }
        () if has(&["title", "config", "data", "expect"]) && !has(&["pipeline_config"]) => {
            match Case::parse("", text) {
                Ok(case) => Ok((case::check(&case, &whole, rules)?, Some(case))),
                Err(cause) => broken(cause),
            }
        }
        () if has(&keys::ROOT) => Ok((config::check(text, &whole, rules), None)),
        () if has(&["common", "items"]) => match Request::parse(text) {
            Ok(_) => Ok(([keys::in_request(&whole), types::mixed(&Value::Nil, &[("", &whole)])].concat(), None)),
            Err(error) => broken(error.to_string()),
        },
        () => {
            broken("this is no case, config or request: it has none of expect, pipeline_config and common".to_owned())
        }
    }
}

/// A warning for each key of a request that engines ignore.
pub(crate) fn ignored_in_request(request: &Value) -> Vec<String> {
    keys::in_request(request).into_iter().map(|finding| finding.message).collect()
}

/// The end of a message about a name that is not known.
fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    files::closest(name, known).map_or(String::new(), |known| format!("; did you mean {known:?}?"))
}

/// The entries of an object; none if it is something else.
fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_map().into_iter().flatten()
}

fn operators(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(config.get("pipeline_config").get("operators"))
}
