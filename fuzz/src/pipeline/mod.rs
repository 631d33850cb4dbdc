//! Properties of generated pipelines.

mod nil;
mod subject;

use std::fmt::Debug;
use std::panic::catch_unwind;

use pine_conform::fuzz::expectation;
use pine_conform::model::{Alternative, Expect, ExpectedError, ExpectedPhase};
use pine_reference::frame::StorageMode;
use pine_reference::{Execution, limits};

use self::subject::Subject;

/// Whether the property had anything to say about the sample, or else how it is broken.
type Verdict = Result<bool, String>;
/// It gets the sample's execution in row mode and in pipeline order.
type Property = fn(&Subject, &Execution) -> Verdict;

const PROPERTIES: [(&str, Property); 5] = [
    ("row mode equals column mode", row_equals_column),
    ("data_parallel changes no successful result", sharding_changes_no_success),
    ("a default treats missing and nil alike", nil::a_default_treats_missing_and_nil_alike),
    ("the result keeps missing and nil apart", nil::the_result_keeps_missing_and_nil_apart),
    ("threads give an allowed outcome", threads_give_an_allowed_outcome),
];

/// A search of this many states nearly always has the outcome already. The full one runs only if it does not.
const FIRST_STATES: usize = 64;

/// Gives the properties that applied to the sample, so that a test can see that none is idle.
pub fn check(bytes: &[u8]) -> Vec<&'static str> {
    let subject = Subject::new(bytes);
    verify(&subject)
        .unwrap_or_else(|broken| panic!("{broken}\nin the {} profile: {}", subject.profile, subject.sample.json))
}

/// The text of a case file for an input of [`check`], whose note says which property is broken.
///
/// It expects what the reference gives in row mode, or any error if the reference panics.
pub fn to_case_file(bytes: &[u8]) -> String {
    let subject = Subject::new(bytes);
    let finding = match catch_unwind(|| verify(&subject)) {
        Ok(Ok(_)) => "Every property held when this file was made.".to_owned(),
        Ok(Err(broken)) => format!("{}.", broken.lines().next().unwrap_or_default()),
        Err(_) => "The reference panics.".to_owned(),
    };
    let (expect, origin) = match catch_unwind(|| expectation(&subject.sample, subject.profile)) {
        Ok(Ok(expect)) => (expect, "The expectation is the reference's answer in row mode"),
        _ => (any_error(), "The reference has no answer, so the expectation is a placeholder"),
    };
    let note = format!("{finding} {origin}: check it against the specification.");
    subject.sample.to_case_file("A pipeline from the fuzz target", &note, subject.profile, &expect)
}

fn any_error() -> Expect {
    Expect::any_of(vec![Alternative::Error(ExpectedError::new(ExpectedPhase::Any))])
}

fn verify(subject: &Subject) -> Result<Vec<&'static str>, String> {
    let execution = subject.load(StorageMode::Row)?.in_order();
    let mut applied = Vec::new();
    for (name, property) in PROPERTIES {
        if property(subject, &execution).map_err(|how| format!("Broken: {name}\n{how}"))? {
            applied.push(name);
        }
    }
    Ok(applied)
}

/// Compares debug forms, since `==` would take the two zeros for one.
fn same<T: Debug + PartialEq>(a: &T, b: &T) -> bool {
    a == b && format!("{a:?}") == format!("{b:?}")
}

fn alike<T: Debug + PartialEq>((a_is, a): (&str, &T), (b_is, b): (&str, &T)) -> Verdict {
    if same(a, b) { Ok(true) } else { Err(format!("{a_is}: {a:?}\n{b_is}: {b:?}")) }
}

/// Errors, warnings and snapshots included.
fn row_equals_column(subject: &Subject, execution: &Execution) -> Verdict {
    alike(("row", execution), ("column", &subject.load(StorageMode::Column)?.in_order()))
}

/// Both succeed alike, or both fail. The errors may differ, as an index in a shard's error is local to the shard.
fn sharding_changes_no_success(subject: &Subject, execution: &Execution) -> Verdict {
    let Some(unsharded) = subject.unsharded() else { return Ok(false) };
    let whole = unsharded.load(StorageMode::Row)?.in_order();
    if execution.result.is_err() && whole.result.is_err() {
        return Ok(false);
    }
    alike(("sharded", execution), ("unsharded", &whole))
}

/// The search runs in row mode, and the threads in both.
fn threads_give_an_allowed_outcome(subject: &Subject, execution: &Execution) -> Verdict {
    // The search keeps no trace of a failure.
    let is = |a: &Execution, b: &Execution| if a.result.is_ok() { same(a, b) } else { a.result == b.result };
    let (row, column) = (subject.load(StorageMode::Row)?, subject.load(StorageMode::Column)?);
    let mut outcomes = row.outcomes(FIRST_STATES);
    if !outcomes.allowed.first().is_some_and(|first| is(first, execution)) {
        return Err(format!("the first outcome is not that of pipeline order: {:?}", outcomes.allowed));
    }
    for threaded in [row.threaded(), column.threaded()] {
        if !outcomes.complete && !outcomes.allowed.iter().any(|allowed| is(allowed, &threaded)) {
            outcomes = row.outcomes(limits::SCHEDULE_STATES);
        }
        if !outcomes.allowed.iter().any(|allowed| is(allowed, &threaded)) {
            let outside = format!("threads: {threaded:?}\nallowed: {:?}", outcomes.allowed);
            return if outcomes.complete { Err(outside) } else { Ok(false) };
        }
    }
    Ok(true)
}
