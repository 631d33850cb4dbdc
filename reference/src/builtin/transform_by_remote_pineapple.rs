//! Sends its input to another Pineapple server, and writes that server's result to its outputs.

use std::time::Duration;

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::shortfall::Shortfall;
use crate::builtin::remote_service::{Service, refuse_private};
use crate::builtin::sandbox::Sandbox;
use crate::builtin::support::Outcome;
use crate::builtin::watch::run_watched;
use crate::config::declarations::{Metadata, Params};
use crate::data::request::Request;
use crate::data::value::{Row, Value};
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::interface::{MetadataHolder, Operator};
use crate::operator::output::OperatorOutput;
use crate::operator::registry::{Registry, Schema};
use crate::operator::snapshot;

const NAME: &str = "transform_by_remote_pineapple";
const DEFAULT_TIMEOUT_SECONDS: f64 = 5.0;
const LONGEST_TIMEOUT_SECONDS: f64 = 86_400.0;
const DEFAULT_MAX_RESPONSE_SIZE: i64 = 10 << 20;

struct Remote {
    service: Service,
    fail_on_error: bool,
    fields: MetadataHolder,
    /// The service's names for those fields, by position.
    names: Metadata,
}

pub(super) fn register(registry: &mut Registry, sandbox: Sandbox) {
    let schema = Schema::new(NAME, OperatorType::Transform)
        .concurrent_safe()
        .consumes_row_set()
        .required("host")
        .required("port")
        .optional("endpoint")
        .optional("timeout")
        .optional("fail_on_error")
        .optional("max_response_size")
        .optional("allow_private")
        .optional("common_request")
        .optional("item_request")
        .optional("common_response")
        .optional("item_response");
    registry.register(schema, move |params| init(params, &sandbox).map_err(|error| error.prefixed(NAME)));
}

fn init(params: &Params, sandbox: &Sandbox) -> Result<Remote, OperatorError> {
    let url = url(params, sandbox)?;
    let seconds = params.get("timeout").as_f64().unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let Ok(timeout) = Duration::try_from_secs_f64(seconds.min(LONGEST_TIMEOUT_SECONDS)) else {
        return Err(Shortfall::Unspecified("timeout must not be negative".into()).into());
    };
    let max_response_size = params.get("max_response_size").as_i64().unwrap_or(DEFAULT_MAX_RESPONSE_SIZE);
    Ok(Remote {
        service: Service { url, timeout, max_response_size: max_response_size.max(0) as u64 },
        fail_on_error: *params.get("fail_on_error") != Value::Bool(false),
        fields: MetadataHolder::default(),
        names: Metadata {
            common_input: strings(params.get("common_request")),
            item_input: strings(params.get("item_request")),
            common_output: strings(params.get("common_response")),
            item_output: strings(params.get("item_response")),
        },
    })
}

/// REMOTE-1, REMOTE-2.
fn url(params: &Params, sandbox: &Sandbox) -> Result<String, OperatorError> {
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
    match params.string("endpoint", "")? {
        "" => Ok(format!("http://{address}/execute")),
        path if path.starts_with('/') => Ok(format!("http://{address}{path}")),
        query if query.starts_with(['?', '#']) => Ok(format!("http://{address}/{query}")),
        // Anything else could change the host or the port that the URL names.
        other => Err(Shortfall::Unsupported(format!("endpoint {other:?} must start with /, ? or #")).into()),
    }
}

fn strings(list: &Value) -> Vec<String> {
    list.as_list().unwrap_or_default().iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Each local field with the service's name for it. Those beyond a list of names are left out (REMOTE-5, REMOTE-7).
fn pairs<'a>(fields: &'a [String], names: &'a [String]) -> impl Iterator<Item = (&'a String, &'a String)> {
    fields.iter().zip(if names.is_empty() { fields } else { names })
}

impl Remote {
    /// The declared inputs as the operator reads them (REMOTE-3).
    fn request(&self, input: &OperatorInput) -> Request {
        let mut request = Request::default();
        for (field, name) in pairs(&self.fields.common_input, &self.names.common_input) {
            request.common.insert(name.clone(), input.common(field).clone());
        }
        for row in 0..input.item_count() {
            let mut item = Row::new();
            for (field, name) in pairs(&self.fields.item_input, &self.names.item_input) {
                item.insert(name.clone(), input.item(row, field).clone());
            }
            request.items.push(item);
        }
        request
    }

    /// A field that the answer leaves out is not written, so missing stays apart from nil (REMOTE-6, REMOTE-8).
    fn write(&self, answer: &Value, rows: usize, output: &mut OperatorOutput) {
        if let Some(common) = answer.get("common").as_map() {
            for (field, name) in pairs(&self.fields.common_output, &self.names.common_output) {
                if let Some(value) = common.get(name) {
                    output.set_common(field, value.clone());
                }
            }
        }
        let items = answer.get("items").as_list().unwrap_or_default();
        for (row, item) in items.iter().take(rows).enumerate() {
            let Some(item) = item.as_map() else { continue };
            for (field, name) in pairs(&self.fields.item_output, &self.names.item_output) {
                if let Some(value) = item.get(name) {
                    output.set_item(row, field, value.clone());
                }
            }
        }
    }
}

impl Operator for Remote {
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        Some(&mut self.fields)
    }

    fn execute(&self, context: &Context, input: &OperatorInput, output: &mut OperatorOutput) -> Outcome {
        let _memory = context.budget.memory.lease(snapshot::size_of_input(input))?;
        let (service, request) = (self.service.clone(), self.request(input));
        let reason_to_stop = || context.is_stopped().then(|| Shortfall::OutOfTime.into());
        match run_watched(move || service.call(&request), reason_to_stop).map_err(|error| error.prefixed(NAME)) {
            Ok(Value::Nil) => output.depends_on("an answer that is null"),
            Ok(answer) => self.write(&answer, input.item_count(), output),
            Err(error) if self.fail_on_error || error.shortfall.is_some() => return Err(error),
            Err(error) => output.warn_of(error), // REMOTE-15
        }
        Ok(())
    }
}
