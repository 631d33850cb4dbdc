//! The parts of a session that only an HTTP server can play.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::support::exact::optional_integer;

/// The largest body that a session may ask for.
pub(super) const MAX_PADDING: usize = 32 << 20;

/// How the judged request is sent, where that is not `POST /execute` with the request as its body.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct Sending {
    /// In place of `POST`.
    pub method: Option<String>,
    /// In place of `/execute`.
    pub path: Option<String>,
    /// The body, in place of the request. It need not be JSON.
    pub text: Option<String>,
    /// Spaces are put before the body, until it has this many bytes.
    #[serde(deserialize_with = "optional_integer")]
    pub pad_to: Option<usize>,
    /// The body is sent in chunks, with no `Content-Length`.
    pub chunked: bool,
    /// The head has `Expect: 100-continue`, and the body waits for a while for the server's word.
    pub expect_continue: bool,
}

/// Something that happens to a server once it has answered the judged request. Each request of a step is that one again.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with do")]
#[non_exhaustive]
pub struct ServerStep {
    /// What happens.
    #[serde(rename = "do")]
    pub action: Action,
    /// The config file is replaced with this.
    pub config: Option<Box<RawValue>>,
    /// The config file is replaced with this text, which need not be JSON.
    pub text: Option<String>,
    /// Meanwhile one request is in flight, because the stand-in downstream holds back its answer.
    #[serde(default)]
    pub in_flight: bool,
    /// The new config file is dated half a second after the old one. Otherwise that is at least two seconds.
    #[serde(default)]
    pub same_second: bool,
    /// The request that is sent while Redis is out, in place of the judged one.
    pub data: Option<Box<RawValue>>,
}

/// What a [`ServerStep`] does.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Replaces the config file, under steady traffic.
    Reload,
    /// Sends SIGTERM, after replacing the config file if the step has a config.
    Shutdown,
    /// A client hangs up: with its request in flight, or else halfway through sending it.
    Abandon,
    /// Redis stands still for as long as one request takes.
    StallRedis,
    /// Redis is down for as long as one request takes, and comes back with the same keys.
    RestartRedis,
    /// Several requests reach Redis at one moment, again and again.
    Contend,
}

impl Action {
    pub(super) fn needs_redis(self) -> bool {
        matches!(self, Self::StallRedis | Self::RestartRedis | Self::Contend)
    }
}

impl Sending {
    /// Whether it makes a well-formed first line of a request.
    pub(super) fn is_sound(&self) -> bool {
        let is_word = |text: &String| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        self.method.iter().all(is_word) && self.path.iter().all(|path| is_word(path) && path.starts_with('/'))
    }
}

impl ServerStep {
    /// What the config file is replaced with, if it is.
    pub(crate) fn new_config(&self) -> Option<&str> {
        self.config.as_deref().map(RawValue::get).or(self.text.as_deref())
    }

    pub(super) fn is_sound(&self) -> bool {
        let configs = usize::from(self.config.is_some()) + usize::from(self.text.is_some());
        match self.action {
            Action::Reload => configs == 1,
            Action::Shutdown => configs <= 1,
            _ => configs == 0,
        }
    }
}
