//! Any bytes, as a case file, give a clean error, or a case that can be laid out, run and judged.

use pine_conform::engine::{ReferenceDriver, play};
use pine_conform::judge::judge;
use pine_conform::model::{Case, canonical};
use pine_reference::{Value, json};

use crate::config::sandbox;

/// A longer session only repeats the same code.
const MAX_REQUESTS: usize = 8;

/// How far an input came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reached {
    Refused,
    /// It is a case, but one that would wait or start a server.
    Parsed,
    Failed,
    Passed,
}

pub fn check(bytes: &[u8]) -> Reached {
    let parsed = json::decode(bytes.to_vec()).and_then(|text| {
        let case = Case::parse("fuzz", &text);
        check_layout(&text, case.is_ok());
        case
    });
    match parsed {
        Ok(case) if is_quick_and_local(&case) => run(&case),
        Ok(_) => Reached::Parsed,
        Err(cause) => {
            assert!(!cause.is_empty(), "a case is refused without a cause");
            Reached::Refused
        }
    }
}

/// Formatting a file keeps its meaning, and a second time changes nothing.
fn check_layout(text: &str, is_case: bool) {
    let Ok(laid_out) = canonical(text) else { return assert!(!is_case, "a case cannot be laid out") };
    assert_eq!(canonical(&laid_out).as_ref(), Ok(&laid_out), "the layout is not stable");
    assert_eq!(json::parse::<Value>(&laid_out), json::parse(text), "the layout changed the content");
    assert_eq!(Case::parse("fuzz", &laid_out).is_ok(), is_case, "the layout changed whether it is a case");
}

fn is_quick_and_local(case: &Case) -> bool {
    let session = case.session.clone().unwrap_or_default();
    let requests = session.before.len() + session.repeat.unwrap_or(1) as usize * (1 + session.beside.len());
    // Writing the config out again undoes any escapes in the names of the calls.
    let config = json::parse::<Value>(case.config.get()).expect("it was parsed with the case").to_string();
    let waits = [r#"["sleep""#, r#"["await_cancel""#].iter().any(|call| config.contains(call));
    case.downstream.is_none() && !waits && requests <= MAX_REQUESTS
}

fn run(case: &Case) -> Reached {
    let driver = ReferenceDriver::in_sandbox(case.profiles[0], sandbox());
    let mut reached = Reached::Passed;
    for storage in case.storage_modes() {
        let observation = play(&case.scenario(), storage, &driver).expect("the reference can run any case");
        assert!(observation.runs.iter().all(|run| run.outcome.is_orderly()), "no result or error: {observation:?}");
        if let Some(mismatch) = judge(case, &observation) {
            assert!(!mismatch.to_failure().summary.is_empty(), "a case fails without a reason");
            reached = Reached::Failed;
        }
    }
    reached
}
