//! Finds the unspecified ground that lies in how a config or a request is written.
//!
//! The reference reads such text in one of the ways that are allowed, and goes on. So its answer is a right one, but
//! may not be the only one.

mod faults;
mod keys;
mod operators;
mod spelling;

use crate::base::error::{Error, Phase};
use crate::base::limits;
use crate::base::load_error::{ConfigError, OperatorConfigError};
use crate::base::profile::Profile;
use crate::base::shortfall::Shortfall;
use crate::config::document::Config;
use crate::data::json::{self, JsonError};
use crate::data::request::Request;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::registry::Registry;
use crate::run::engine::Engine;
use crate::run::trace::Execution;

/// A bound for the searches that compare two readings.
const STATES: usize = 64;

/// All that an engine is made from.
pub struct Setup {
    /// The config, as it was written.
    pub config: String,
    /// The static resources, as they were written.
    pub resources: Option<String>,
    /// The types that the config may name.
    pub registry: Registry,
    /// The profile that it is read under.
    pub profile: Profile,
    /// Says when to stop.
    pub context: Context,
}

impl Setup {
    /// The error that the config was refused with, but in no fixed words if an engine may report another fault first.
    pub fn refusal(&self, first: Error) -> Error {
        let is_worded = first.phase() == Phase::Load && first.wording_is_specified() && first.shortfall().is_none();
        if is_worded && faults::another_may_come_first(&first, &self.config, &self.registry, self.profile) {
            return ConfigError::OneOfSeveral { message: first.to_string(), wrapped: first.wrapped() }.into();
        }
        first
    }

    /// Why a right engine may answer this request as the reference never does. `refusal` is the reference's error for
    /// the config, if it has one.
    pub fn doubt(&self, request: &str, refusal: Option<&Error>) -> Option<Shortfall> {
        let open = self
            .in_config()
            .or_else(|| self.in_resources())
            .or_else(|| match refusal {
                None => self.in_request(request),
                Some(refusal) => self.in_refusal(refusal, request),
            })
            .or_else(|| self.in_spelling(request));
        if self.context.is_stopped() { Some(Shortfall::OutOfTime) } else { open.map(Shortfall::Unspecified) }
    }

    fn in_config(&self) -> Option<String> {
        let whole = json::parse(&self.config).ok()?;
        keys::in_config(&whole).or_else(|| {
            let config = Config::parse(&self.config, self.profile).ok()?;
            operators::in_params(&config)
                .or_else(|| operators::in_markers(&config, &whole, &self.registry))
                .or_else(|| operators::in_redis(&config, self.resources.as_deref(), || self.load(&self.config).ok()))
        })
    }

    fn in_resources(&self) -> Option<String> {
        match json::parse_value(self.resources.as_deref()?, limits::CONFIG_MEMORY) {
            Ok(Value::Map(_)) | Err(JsonError::Malformed(_) | JsonError::Limit(_)) => None,
            Ok(_) => Some("static resources that are not an object".to_owned()),
            Err(JsonError::Unspecified(cause)) => Some(format!("static resources: {cause}")),
        }
    }

    fn in_request(&self, request: &str) -> Option<String> {
        let mut values = serde_json::Deserializer::from_str(request).into_iter::<Value>();
        let whole = values.next()?.ok()?;
        if !request[values.byte_offset()..].trim().is_empty() {
            return Some("whether text may follow a request".to_owned());
        }
        keys::in_request(&whole, &self.config)
    }

    fn in_refusal(&self, refusal: &Error, request: &str) -> Option<String> {
        let Error::Config(ConfigError::Operator { operator, cause: OperatorConfigError::Metadata(_) }) = refusal else {
            return None;
        };
        let (config, request) = (Config::parse(&self.config, self.profile).ok()?, Request::parse(request).ok()?);
        operators::too_few_fields(operator, &config, &request, &self.registry)
    }

    fn in_spelling(&self, request: &str) -> Option<String> {
        let texts = [&self.config, self.resources.as_deref().unwrap_or("null"), request];
        if let Some(open) = spelling::numbers_of_one_double(texts) {
            return Some(open);
        }
        let unsigned = texts.map(spelling::without_integer_minus_zero);
        if unsigned != texts {
            let other = self.outcomes(unsigned.each_ref().map(String::as_str));
            // An outcome does not show what was written to Redis.
            if self.config.contains(operators::REDIS_SET) || shown(&self.outcomes(texts)) != shown(&other) {
                return Some("whether -0 is negative zero; write 0 or -0.0".to_owned());
            }
        }
        let recent = spelling::recent_code_points(texts);
        if recent.is_empty() {
            return None;
        }
        self.outcomes(texts).iter().find_map(|outcome| spelling::in_messages(&recent, outcome))
    }

    fn load(&self, config: &str) -> Result<Engine, Error> {
        Engine::load(config, &self.registry, self.profile)
    }

    fn outcomes(&self, [config, resources, request]: [&str; 3]) -> Vec<Execution> {
        let mut context = self.context.clone();
        if let Ok(Value::Map(resources)) = json::parse(resources) {
            context.resources = Some(resources);
        }
        match (self.load(config), Request::parse(request)) {
            (Ok(engine), Ok(request)) => engine.allowed_outcomes(request, &context, STATES).allowed,
            (Err(refusal), _) | (_, Err(refusal)) => vec![refusal.into()],
        }
    }
}

/// As text, since `==` takes the two zeros for one.
fn shown(outcomes: &[Execution]) -> Vec<String> {
    let mut shown = Vec::new();
    for outcome in outcomes {
        shown.push(outcome.result.as_ref().map_or_else(Error::to_string, ToString::to_string));
        for step in &outcome.trace {
            shown.extend(step.input_snapshot.iter().chain(&step.output_snapshot).map(Value::to_string));
        }
    }
    shown
}
