//! Pipeline fixtures and error fixtures, which both hold a whole config.

use serde_json::{Value, json};

use super::complete::{Claim, ErrorClaim};
use super::fixture::{Object, Question, frame};
use crate::author::record::Draft;
use crate::support::layout::Node;

pub(super) fn question(file: Object, case: Object) -> Question {
    let draft = draft(file, case)?;
    file.only(&["config", "cases", "static_resources", "strict_order", "requires"])?;
    case.only(&["request", "expected", "expect_error", "prepopulate", "expected_redis_key"])?;
    let claim = match (case.string("expect_error")?.filter(|part| !part.is_empty()), case.get("expected")) {
        (Some(part), _) => Claim::Error(ErrorClaim { exact_part: Some(part), ..ErrorClaim::default() }),
        (None, Some(_)) => {
            let expected = case.object("expected")?.only(&["common", "items"])?;
            let items = expected.rows("items")?.into_iter().map(Object::node).collect();
            let strict_order = file.typed("strict_order", "true or false")?;
            let redis_key = case.string("expected_redis_key")?;
            Claim::Output { result: frame(expected.object("common")?.node(), items), strict_order, redis_key }
        }
        // Such a fixture asks only that the request does not fail.
        (None, None) if draft.redis.is_some() => Claim::AnyResult,
        (None, None) => return Err("it has neither expected nor expect_error".to_owned()),
    };
    Ok((draft, claim))
}

pub(super) fn error(file: Object) -> Question {
    let draft = draft(file, file)?;
    file.only(&["config", "request", "expected_error", "static_resources", "requires"])?;
    let keys = ["type", "message_contains", "wrapping_exact", "wrapping_exact_engines"];
    let expected = file.object("expected_error")?.only(&keys)?;
    let claim = ErrorClaim {
        class: expected.string("type")?,
        part: expected.string("message_contains")?,
        exact_part: expected.string("wrapping_exact")?,
    };
    Ok((draft, Claim::Error(claim)))
}

/// What Redis holds after the commands of `prepopulate`.
fn redis_keys(case: Object) -> Result<Value, String> {
    let mut redis = json!({});
    for command in case.typed::<Vec<Vec<String>>>("prepopulate", "a list of Redis commands")?.unwrap_or_default() {
        match &command[..] {
            [name, key, value] if name.eq_ignore_ascii_case("SET") => redis["keys"][key] = json!({"string": value}),
            _ => return Err(format!("a case cannot run the Redis command {}", command.join(" "))),
        }
    }
    Ok(redis)
}

fn draft(file: Object, case: Object) -> Result<Draft, String> {
    let redis = match &file.strings("requires")?[..] {
        [] if case.get("prepopulate").is_none() => None,
        [] => Some(redis_keys(case)?),
        [one] if one == "redis" => Some(redis_keys(case)?),
        [one] if one == "redis-unavailable" => Some(json!({"unreachable": true})),
        required => return Err(format!("it requires {}, which a case cannot set up", required.join(" and "))),
    };
    let resources = Some(file.object("static_resources")?).filter(|resources| !resources.0.is_empty());
    Ok(Draft {
        config: file.get("config").ok_or("it has no config")?.inline(),
        resources: resources.map(|resources| resources.node().inline()),
        redis: redis.map(|redis| redis.to_string()),
        data: case.get("request").map_or_else(|| frame(Node::Object(vec![]), vec![]), Node::inline),
        ..Draft::default()
    })
}
