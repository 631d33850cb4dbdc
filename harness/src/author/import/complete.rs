//! From what a fixture claims to an exact expectation.

use anyhow::Result;
use pine_reference::{Error, Phase, Value, json};

use crate::author::record::{Draft, spelling};
use crate::engine::{ReferenceDriver, play};
use crate::judge::compare::differences;
use crate::judge::{Allowed, CannotTell, Oracle};
use crate::model::{Alternative, Expect, ExpectedPhase};
use crate::support::layout::Node;

/// Each `text` is a case file.
#[derive(Clone, Debug)]
pub enum Conversion {
    /// The case asks all that the fixture does, and the reference passes it.
    Exact {
        text: String,
    },
    /// The case asks less than the fixture, or the reference does not pass it.
    Doubtful {
        text: String,
        reason: String,
    },
    Impossible {
        reason: String,
    },
}

pub(super) enum Claim {
    /// `result` is JSON. Its rows may leave fields out, and its floats may be off in the last place.
    Output {
        result: String,
        strict_order: Option<bool>,
        /// A key that Redis holds afterwards.
        redis_key: Option<String>,
    },
    AnyResult,
    Error(ErrorClaim),
}

#[derive(Default)]
pub(super) struct ErrorClaim {
    /// Such as `ConfigError`.
    pub class: Option<String>,
    /// Part of the runner's line, in either case.
    pub part: Option<String>,
    /// Part of the runner's line, letter for letter.
    pub exact_part: Option<String>,
}

/// An expectation as JSON with any doubt about it, or why there is none.
type Completed = Result<(String, Option<String>), String>;

pub(super) fn convert(draft: &Draft, claim: &Claim, oracle: &Oracle) -> Result<Conversion> {
    let (scenario, parts) = match draft.scenario() {
        Ok(parsed) => parsed,
        Err(reason) => return Ok(Conversion::Impossible { reason }),
    };
    let mut oracle = oracle.clone();
    // A fixture that is about an unknown type says so.
    oracle.knows_every_type = matches!(claim, Claim::Error(claim) if claim.class.as_deref() != Some("ExecutionError"));
    let allowed = oracle.allowed(&scenario, scenario.storage_modes()[0])?;
    let completed = match claim {
        Claim::AnyResult => any_result(&allowed),
        Claim::Output { result, strict_order, .. } => output(parts.get("config"), result, *strict_order, &allowed),
        Claim::Error(claim) => error(claim, &allowed),
    };
    let (mut expect, mut doubt) = match completed {
        Ok(completed) => completed,
        Err(reason) => return Ok(Conversion::Impossible { reason }),
    };
    if let Claim::Output { redis_key: Some(key), .. } = claim {
        let reference = ReferenceDriver::new(oracle.profile).with_timeout(oracle.timeout);
        let keys = play(&scenario, scenario.storage_modes()[0], &reference)?.redis;
        if keys.contains_key(key) {
            expect = format!("{{\"redis\": {}, {}", serde_json::to_string(&keys)?, &expect[1..]);
        } else {
            doubt = Some(format!("the reference leaves no key {key:?} in Redis, so the case does not ask for one"));
        }
    }
    Ok(match (draft.finish(&scenario, &parts, &expect, &oracle, false)?, doubt) {
        (Err(reason), _) => Conversion::Impossible { reason },
        (Ok(finished), Some(reason)) => Conversion::Doubtful { text: finished.case.source, reason },
        (Ok(finished), None) => Conversion::Exact { text: finished.case.source },
    })
}

fn any_result(allowed: &Result<Allowed, CannotTell>) -> Completed {
    let allowed = allowed.as_ref().map_err(|cause| format!("the reference cannot run it: {cause}"))?;
    match allowed.executions.iter().find_map(|execution| execution.result.as_ref().err()) {
        Some(error) => Err(format!("it expects some result, and the reference gives the error `{error}`")),
        None => Ok((to_json(allowed.alternatives())?, None)),
    }
}

fn error(claim: &ErrorClaim, allowed: &Result<Allowed, CannotTell>) -> Completed {
    let parts: Vec<&str> = claim.part.iter().chain(&claim.exact_part).map(String::as_str).collect();
    let part = parts.first().copied().unwrap_or_default();
    let agrees = |error: &Error| {
        let line = error.runner_line();
        claim.part.iter().all(|part| line.to_lowercase().contains(&part.to_lowercase()))
            && claim.exact_part.iter().all(|part| line.contains(part))
    };
    let refusal = |instead: String| {
        format!("it has only part of an error, `{}`, and the reference {instead}", parts.join("`, `"))
    };
    let allowed = allowed.as_ref().map_err(|cause| refusal(format!("cannot run it: {cause}")))?;
    let mut doubt = None;
    for execution in &allowed.executions {
        let error = match &execution.result {
            Err(error) if agrees(error) => error,
            Err(error) => return Err(refusal(format!("gives `{}`", error.runner_line()))),
            Ok(_) => return Err(refusal("gives a result".to_owned())),
        };
        if !error.wording_is_specified() {
            doubt = Some(format!("the wording of this error is unspecified, so the case does not ask for `{part}`"));
        } else if let Some(class) = claim.class.as_ref().filter(|class| !is_of_phase(class, error.phase())) {
            let phase = ExpectedPhase::from(error.phase()).name();
            doubt = Some(format!("the fixture says {class}, and the case has the reference's phase, {phase}"));
        }
    }
    Ok((to_json(allowed.alternatives())?, doubt))
}

fn is_of_phase(class: &str, phase: Phase) -> bool {
    match class {
        "ConfigError" | "RegistryError" => phase == Phase::Load,
        "ValidationError" => matches!(phase, Phase::Load | Phase::Request),
        "ExecutionError" | "PanicError" => phase == Phase::Execute,
        _ => true,
    }
}

fn output(
    config: &Value,
    result: &str,
    strict_order: Option<bool>,
    allowed: &Result<Allowed, CannotTell>,
) -> Completed {
    let (claimed, as_given): (Value, _) = (json::parse(result)?, format!("{{\"output\": {result}}}"));
    let alternatives = allowed.as_ref().map(Allowed::alternatives).unwrap_or_default();
    let agreeing = |any_order, same: Same| {
        let agrees = |found: &&Alternative| match found {
            Alternative::Output(actual) => agrees(&claimed, actual, any_order, same),
            Alternative::Error(_) => false,
        };
        alternatives.iter().filter(agrees).count()
    };
    // A fixture that is silent on order has that of some schedule, and its authors saw no other.
    let any_order = strict_order.map_or_else(|| agreeing(false, close) > 0, |strict| !strict);
    let all = alternatives.len();
    match agreeing(any_order, close) {
        0 => {}
        count if count == all => {
            let rounded = agreeing(any_order, equal) < all;
            let doubt =
                rounded.then(|| "a number is right only within rounding, so the case has the reference's".to_owned());
            let completed = to_json(alternatives)?;
            return Ok((spelling::keep(Node::parse(&as_given)?, Node::parse(&completed)?).inline(), doubt));
        }
        count => return Err(format!("the outcome depends on the schedule, and it allows {count} of {all}")),
    }

    let opinion = match allowed.as_ref().map(|allowed| &allowed.executions[0].result) {
        Err(cause) => format!("the reference cannot run it: {cause}"),
        Ok(Err(error)) => format!("the reference gives the error `{error}`"),
        Ok(Ok(response)) => {
            let found = differences("", &claimed, &response.clone().into());
            let first = found.iter().find(|difference| !difference.is_surplus).or(found.first());
            format!("the reference disagrees: {}", first.map_or(String::new(), ToString::to_string))
        }
    };
    match unnamed_output(config, &claimed) {
        Some(field) => Err(format!("it says nothing of the output {field:?}, and {opinion}")),
        None if strict_order == Some(false) => Err(format!("its items may come in any order, and {opinion}")),
        None => Ok((as_given, Some(opinion))),
    }
}

fn to_json(alternatives: Vec<Alternative>) -> Result<String, String> {
    serde_json::to_string(&Expect::any_of(alternatives)).map_err(|error| error.to_string())
}

/// An output of the flow that some row of `claimed` leaves out, so that it may or may not be in the result.
fn unnamed_output(config: &Value, claimed: &Value) -> Option<String> {
    let unnamed = |list: &str, rows: &[Value]| {
        let mut fields = config.get("flow_contract").get(list).as_list()?.iter().filter_map(Value::as_str);
        fields.find(|field| rows.iter().filter_map(Value::as_map).any(|row| !row.contains_key(*field))).map(Into::into)
    };
    unnamed("common_output", std::slice::from_ref(claimed.get("common"))).or(unnamed("item_output", items(claimed)))
}

fn items(result: &Value) -> &[Value] {
    result.get("items").as_list().unwrap_or_default()
}

type Same = fn(&Value, &Value) -> bool;

/// Whether `actual` has as many rows as `claimed`, and in them every field that it names.
fn agrees(claimed: &Value, actual: &Value, any_order: bool, same: Same) -> bool {
    let (mut claimed_rows, mut rows) = (items(claimed).to_vec(), items(actual).to_vec());
    if any_order {
        claimed_rows.sort_by_cached_key(Value::to_string);
        rows.sort_by_cached_key(Value::to_string);
    }
    let row_agrees = |claimed: &Value, actual: &Value| {
        let in_actual = |field| actual.as_map().and_then(|row| row.get(field));
        claimed
            .as_map()
            .into_iter()
            .flatten()
            .all(|(field, value)| in_actual(field).is_some_and(|got| same(value, got)))
    };
    claimed_rows.len() == rows.len()
        && row_agrees(claimed.get("common"), actual.get("common"))
        && claimed_rows.iter().zip(&rows).all(|(claimed, actual)| row_agrees(claimed, actual))
}

fn equal(claimed: &Value, actual: &Value) -> bool {
    differences("", claimed, actual).is_empty()
}

/// With the tolerance of Pineapple's own tests.
fn close(claimed: &Value, actual: &Value) -> bool {
    match (claimed.as_f64(), actual.as_f64()) {
        (Some(a), Some(b)) if !matches!((claimed, actual), (Value::Int(_), Value::Int(_))) => {
            (a - b).abs() <= f64::EPSILON * a.abs().max(b.abs()).max(1.0)
        }
        _ => equal(claimed, actual),
    }
}
