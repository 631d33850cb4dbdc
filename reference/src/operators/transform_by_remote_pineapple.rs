//! Sends its input to another Pineapple server, and writes that server's result to its outputs.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use super::{Outcome, Sandbox};
use crate::base::error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::data::json;
use crate::data::text::Quoted;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator, OperatorType, Params};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};

const NAME: &str = "transform_by_remote_pineapple";
/// How much of a failed response's body an error shows.
const SHOWN_BYTES: usize = 1024;
/// The params that give the downstream's names for the four field lists.
const RENAMES: [&str; 4] = ["common_request", "item_request", "common_response", "item_response"];

struct Remote {
    url: String,
    timeout: Duration,
    max_response_size: u64,
    fail_on_error: bool,
    renames: [Vec<String>; 4],
    fields: MetadataHolder,
}

pub(super) fn register(registry: &mut Registry, sandbox: Sandbox) {
    let schema = Schema::new(NAME, OperatorType::Transform).concurrent_safe().consumes_row_set();
    let optional = ["endpoint", "timeout", "fail_on_error", "max_response_size", "allow_private"];
    let schema = optional.into_iter().chain(RENAMES).fold(schema.required("host").required("port"), Schema::optional);
    registry.register(schema, move |params| init(params, &sandbox).map_err(|error| error.prefixed(NAME)));
}

fn init(params: &Params, sandbox: &Sandbox) -> Result<Remote, OperatorError> {
    let host = params.string("host", "")?;
    if *params.get("allow_private") != Value::Bool(true) {
        refuse_private(host)?;
    }
    let address = format!("{host}:{}", params.get("port").as_i64().unwrap_or(0));
    if !sandbox.allowed_hosts.iter().any(|allowed| allowed == host || *allowed == address) {
        return Err(
            Shortfall::Unsupported(format!("the reference engine is not allowed to contact {address:?}")).into()
        );
    }
    // Anything but a path here could change the host that the URL names.
    let endpoint = Some(params.string("endpoint", "")?).filter(|path| !path.is_empty()).unwrap_or("/execute");
    if !endpoint.starts_with('/') {
        return Err(OperatorError::unspecified(format!("endpoint {endpoint:?} must start with /")));
    }
    let timeout = Duration::try_from_secs_f64(params.get("timeout").as_f64().unwrap_or(5.0).min(86_400.0));
    let names = |param| params.get(param).as_list().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned);
    Ok(Remote {
        url: format!("http://{address}{endpoint}"),
        timeout: timeout.map_err(|_| OperatorError::unspecified("timeout must not be negative"))?,
        max_response_size: params.get("max_response_size").as_i64().map_or(10 << 20, |size| size.max(0) as u64),
        fail_on_error: *params.get("fail_on_error") != Value::Bool(false),
        renames: RENAMES.map(|param| names(param).collect()),
        fields: MetadataHolder::default(),
    })
}

/// Names are not resolved here, since only a host that the sandbox lists is ever contacted.
fn refuse_private(host: &str) -> Outcome {
    let private = match host.parse() {
        Ok(IpAddr::V4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_link_local(),
        Ok(IpAddr::V6(ip)) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
        Err(_) if ["", "localhost"].contains(&host) => {
            return Err(format!("host {} is not allowed (private/loopback)", Quoted(host)).into());
        }
        Err(_) => false,
    };
    if private { Err(format!("host {} resolves to private address {host}", Quoted(host)).into()) } else { Ok(()) }
}

/// Each local field with the downstream's name for it. Those beyond a list of names are left out.
fn pairs<'a>(local: &'a [String], renamed: &'a [String]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let remote = if renamed.is_empty() { local } else { renamed };
    local.iter().map(String::as_str).zip(remote.iter().map(String::as_str))
}

impl Remote {
    fn call(&self, request: &Value) -> Result<Value, OperatorError> {
        let failed = |error: &dyn std::fmt::Display| OperatorError::unspecified(format!("request failed: {error}"));
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = config.timeout_global(Some(self.timeout)).build().new_agent();
        let response = agent.post(&self.url).content_type("application/json").send(request.to_string());
        let (head, body) = response.map_err(|error| failed(&error))?.into_parts();
        let mut bytes = Vec::new();
        body.into_reader().take(self.max_response_size + 1).read_to_end(&mut bytes).map_err(|error| failed(&error))?;

        if bytes.len() as u64 > self.max_response_size {
            return Err(format!("response body exceeds {} bytes limit", self.max_response_size).into());
        }
        if head.status != 200 {
            let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]);
            let cut = if bytes.len() > SHOWN_BYTES {
                format!("...(truncated, total {} bytes)", bytes.len())
            } else {
                String::new()
            };
            return Err(format!("HTTP {}: {shown}{cut}", head.status.as_u16()).into());
        }
        let reply = json::parse(&String::from_utf8_lossy(&bytes)).and_then(check_shape);
        let reply = reply.map_err(|cause| OperatorError::unspecified(format!("unmarshal response: {cause}")))?;
        match reply.get("error").as_str() {
            None | Some("") => Ok(reply),
            Some(error) => Err(format!("downstream error: {error}").into()),
        }
    }
}

fn check_shape(reply: Value) -> Result<Value, String> {
    let is_row = |value: &Value| matches!(value, Value::Nil | Value::Map(_));
    let items = reply.get("items");
    let has_rows = items.as_list().map_or(*items == Value::Nil, |items| items.iter().all(is_row));
    let has_text = matches!(reply.get("error"), Value::Nil | Value::Str(_));
    let fits = [is_row(&reply), is_row(reply.get("common")), has_rows, has_text].iter().all(|&fits| fits);
    if fits { Ok(reply) } else { Err("expected an object with common and items".into()) }
}

impl Operator for Remote {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.fields)
    }

    fn execute(&self, _: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let (fields, [common_request, item_request, common_response, item_response]) = (&self.fields, &self.renames);
        let common = pairs(&fields.common_input, common_request).map(|(from, to)| (to, input.common(from).clone()));
        let item = |row| {
            Value::map(pairs(&fields.item_input, item_request).map(|(from, to)| (to, input.item(row, from).clone())))
        };
        let request =
            Value::map([("common", Value::map(common)), ("items", (0..input.item_count()).map(item).collect())]);

        let reply = match self.call(&request).map_err(|error| error.prefixed(NAME)) {
            Ok(reply) => reply,
            Err(error) if self.fail_on_error => return Err(error),
            Err(error) => {
                output.set_warning(error.to_string());
                return Ok(());
            }
        };
        // A field that the reply leaves out is not written, so missing stays apart from nil.
        let present = |row: &Value, field: &str| row.as_map()?.get(field).cloned();
        for (local, remote) in pairs(&fields.common_output, common_response) {
            present(reply.get("common"), remote).into_iter().for_each(|value| output.set_common(local, value));
        }
        for (row, item) in (0..input.item_count()).zip(reply.get("items").as_list().unwrap_or_default()) {
            for (local, remote) in pairs(&fields.item_output, item_response) {
                present(item, remote).into_iter().for_each(|value| output.set_item(row, local, value));
            }
        }
        Ok(())
    }
}
