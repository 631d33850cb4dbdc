//! One HTTP call of `transform_by_remote_pineapple`, and the ways in which it fails.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use crate::base::limits::{self, Limit};
use crate::base::operator_error::OperatorError;
use crate::base::quoted::Quoted;
use crate::base::shortfall::Shortfall;
use crate::builtin::support::Outcome;
use crate::data::json::{self, JsonError};
use crate::data::request::Request;
use crate::data::value::Value;

/// How much of a failed response's body an error shows.
const SHOWN_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Service {
    pub url: String,
    pub timeout: Duration,
    pub max_response_size: u64,
}

/// REMOTE-1. Names are not resolved here, since only a host that the sandbox lists is ever contacted.
pub fn refuse_private(host: &str) -> Outcome {
    // An IPv4 address that is spelt as IPv6, such as ::ffff:127.0.0.1, counts as itself.
    let is_private = match host.parse().map(|address: IpAddr| address.to_canonical()) {
        Ok(IpAddr::V4(address)) => address.is_loopback() || address.is_private() || address.is_link_local(),
        Ok(IpAddr::V6(address)) => {
            address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local()
        }
        Err(_) => host.is_empty() || host == "localhost",
    };
    if is_private {
        return Err(OperatorError::unspecified(format!("host {} is not allowed (private/loopback)", Quoted(host))));
    }
    Ok(())
}

impl Service {
    /// Gives the answer, which is an object whose `common` and `items` have the right types.
    pub fn call(&self, request: &Request) -> Result<Value, OperatorError> {
        let (status, body) = self.post(request)?;
        if [301, 302, 303, 307, 308].contains(&status) {
            return Err(Shortfall::Unspecified(format!("HTTP {status}, which is a redirect")).into());
        }
        if body.len() as u64 > self.max_response_size {
            return Err(format!("response body exceeds {} bytes limit", self.max_response_size).into()); // REMOTE-10
        }
        Limit::check(body.len(), limits::FILE_BYTES as usize, "bytes in an answer")?;
        if status != 200 {
            return Err(format!("HTTP {status}: {}", excerpt(&body)).into()); // REMOTE-11
        }
        let answer = parse_answer(&body).map_err(|error| error.prefixed("unmarshal response"))?;
        match answer.get("error").as_str() {
            None | Some("") => Ok(answer),
            Some(error) => Err(format!("downstream error: {error}").into()), // REMOTE-14
        }
    }

    /// The status, and the body as far as one byte past its limit.
    fn post(&self, request: &Request) -> Result<(u16, Vec<u8>), OperatorError> {
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = config.timeout_global(Some(self.timeout)).build().new_agent();
        let text = serde_json::to_string(request).map_err(failed)?;
        let response = agent.post(&self.url).content_type("application/json").send(text).map_err(failed)?;
        let status = response.status().as_u16();
        let most = self.max_response_size.min(limits::FILE_BYTES) + 1;
        let mut body = Vec::new();
        response.into_body().into_reader().take(most).read_to_end(&mut body).map_err(failed)?;
        Ok((status, body))
    }
}

fn failed(cause: impl std::fmt::Display) -> OperatorError {
    OperatorError::unspecified(format!("request failed: {cause}"))
}

fn excerpt(body: &[u8]) -> String {
    if body.len() <= SHOWN_BYTES {
        return String::from_utf8_lossy(body).into_owned();
    }
    format!("{}...(truncated, total {} bytes)", String::from_utf8_lossy(&body[..SHOWN_BYTES]), body.len())
}

/// REMOTE-9, REMOTE-12, REMOTE-13.
fn parse_answer(body: &[u8]) -> Result<Value, OperatorError> {
    let answer = match json::parse_value(&String::from_utf8_lossy(body), limits::CONFIG_MEMORY) {
        Ok(answer) => answer,
        Err(JsonError::Malformed(cause)) => return Err(OperatorError::unspecified(cause)),
        Err(JsonError::Unspecified(cause)) => return Err(Shortfall::Unspecified(cause).into()),
        Err(JsonError::Limit(limit)) => return Err(limit.into()),
    };
    let is_row = |value: &Value| matches!(value, Value::Nil | Value::Map(_));
    let has_rows = match answer.get("items") {
        Value::Nil => true,
        Value::List(items) => items.iter().all(is_row),
        _ => false,
    };
    let has_text = matches!(answer.get("error"), Value::Nil | Value::Str(_));
    if is_row(&answer) && is_row(answer.get("common")) && has_rows && has_text {
        Ok(answer)
    } else {
        Err(OperatorError::unspecified("expected an object with common and items"))
    }
}
