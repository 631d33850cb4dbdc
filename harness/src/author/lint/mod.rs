//! Finds mistakes in cases, configs and requests.

mod case;
mod config;
mod engines;
mod finding;
mod keys;
mod lua;
mod races;
mod types;
mod walk;

use std::collections::HashMap;

use anyhow::Result;
use pine_reference::{Request, Value, json};

pub(crate) use self::config::{race_warnings, refusal};
pub use self::finding::{Finding, Rules, Severity};
use crate::model::Case;
use crate::support::{interrupt, parallel};

/// A file's name, with its text or why it has none.
pub type File = (String, Result<String, String>);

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
        () if has(&["common", "items"]) => Ok((check_request(text), None)),
        () => broken(
            "this is no case, config or request: it has none of expect, pipeline_config and common. \
 If it is a log record, give --request-key"
                .to_owned(),
        ),
    }
}

pub(crate) fn check_request(text: &str) -> Vec<Finding> {
    if let Err(error) = Request::parse(text) {
        return vec![Finding::error(error.to_string())];
    }
    let whole = json::parse(text).unwrap_or_default();
    [keys::in_request(&whole), types::mixed(&Value::Nil, &[("", &whole)])].concat()
}

/// A warning for each key of a request that engines ignore.
pub(crate) fn ignored_in_request(request: &Value) -> Vec<String> {
    keys::in_request(request).into_iter().map(|finding| finding.message).collect()
}
