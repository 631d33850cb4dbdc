//! Keeps engines away from a user's services, and a user's secrets out of what is saved.

mod places;
mod signs;

use std::sync::{PoisonError, RwLock};

use pine_reference::{Value, json};

use self::places::{Kind, Place};
use crate::model::{Case, Scenario};
use crate::support::layout::Node;

/// What engines may reach beside the harness's own Redis and stand-in server. By default that is nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Allowance {
    /// Each `HOST` or `HOST:PORT` that the remote operator may call.
    pub hosts: Vec<String>,
    /// Whether operators and resources of a team's own types may have addresses and secrets in their params.
    pub real_operators: bool,
}

static GRANTED: RwLock<Allowance> = RwLock::new(Allowance { hosts: Vec::new(), real_operators: false });

impl Allowance {
    /// From now on it holds for every job of this process.
    pub fn grant(self) {
        *GRANTED.write().unwrap_or_else(PoisonError::into_inner) = self;
    }

    fn granted() -> Self {
        GRANTED.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn has_host(&self, host: &str, port: &str) -> bool {
        let names = [host.to_owned(), format!("{host}:{port}")];
        self.hosts.iter().any(|allowed| names.iter().any(|name| name.eq_ignore_ascii_case(allowed)))
    }
}

/// The error of a config that no engine was given, since it would reach a service of the user's. Its text names the
/// place and the cure, and has no value from the config in it.
#[derive(Clone, Debug)]
pub struct Refused(String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

/// Refuses a scenario that would reach more than is allowed, even once its configs are [redirected](redirect).
pub(super) fn check(scenario: &Scenario) -> Result<(), Refused> {
    let allowance = Allowance::granted();
    scenario.configs().flat_map(places::find).try_for_each(|place| admit(&place, &allowance))
}

/// Refuses a config with a key such as `Resource_Config`. It is for whoever edits a config before it is played.
pub(crate) fn check_spelling(config: &str) -> Result<(), Refused> {
    let misspelt = places::find(config).into_iter().find(|place| matches!(place.kind, Kind::Misspelt(_)));
    misspelt.map_or(Ok(()), |place| admit(&place, &Allowance::default()))
}

fn admit(place: &Place, allowance: &Allowance) -> Result<(), Refused> {
    let fault = match &place.kind {
        Kind::Redis => return Ok(()),
        Kind::OwnParam if allowance.real_operators => return Ok(()),
        Kind::Remote { host, port } if allowance.has_host(host, port) => return Ok(()),
        Kind::Unreadable => "may name a service, and cannot be checked; make it JSON that has no key twice",
        Kind::Misspelt(key) => &format!("is read as {key:?} by Go, and ignored by other engines; spell it that way"),
        Kind::Remote { .. } => {
            "would call a server; allow that with --allow-host HOST[:PORT], or call a stand-in, with \"host\": \
             \"127.0.0.1\", \"port\": 0 and a downstream"
        }
        Kind::Endpoint => "could change the address that is called; start it with /",
        Kind::UnknownParam => {
            "looks like an address or a secret, and the specification has no such param; take it out. For Redis, name \
             a redis_connection resource"
        }
        Kind::OwnParam => "looks like an address or a secret; --real-operators lets the engine use it",
    };
    Err(Refused(format!("no engine was given the config: {} {fault}", name(place))))
}

fn name(place: &Place) -> String {
    if place.path.is_empty() { "it".to_owned() } else { place.path.join(".") }
}

/// Points every Redis connection at `redis_port` on 127.0.0.1, or at none, and every `"port": 0` at the stand-in.
pub(super) fn redirect(config: &str, stand_in_port: Option<u16>, redis_port: Option<u16>) -> String {
    let Ok(mut root) = Node::parse(config) else { return config.to_owned() };
    let port = stand_in_port.map(|port| port.to_string());
    let operators = root.entry("pipeline_config").and_then(|part| part.entry("operators"));
    if let (Some(port), Some(Node::Object(operators))) = (&port, operators) {
        for (_, operator) in operators {
            if let Some(node @ Node::Scalar("0")) = operator.entry("port") {
                *node = Node::Scalar(port);
            }
        }
    }
    let address = format!("\"127.0.0.1:{}\"", redis_port.unwrap_or(0));
    for place in places::find(config) {
        if let Kind::Redis = place.kind {
            point_redis(at(&mut root, &place), &address);
        }
    }
    root.inline()
}

/// A config that is fit to be saved or reported, and the name of each place that was changed to make it so. It has no
/// secret, and no address but those of hosts that are allowed. If there was none, it is the same text.
pub(crate) fn without_secrets(config: &str) -> (String, Vec<String>) {
    const REMOVED: &str = "\"(removed)\"";
    let places = places::find(config);
    let Ok(mut root) = Node::parse(config) else {
        return (if places.is_empty() { config } else { REMOVED }.to_owned(), places.iter().map(name).collect());
    };
    let mut changed = Vec::new();
    for place in &places {
        let node = at(&mut root, place);
        let before = node.inline();
        match &place.kind {
            Kind::Redis => point_redis(node, "\"127.0.0.1:0\""),
            Kind::Remote { host, port } => {
                if !Allowance::granted().has_host(host, port) {
                    replace(node, "host", "\"127.0.0.1\"");
                    replace(node, "port", "0");
                }
                if node.entry("endpoint").is_some_and(|path| path.inline().contains('?')) {
                    replace(node, "endpoint", "\"/(removed)\"");
                }
            }
            Kind::Endpoint | Kind::UnknownParam | Kind::OwnParam => *node = Node::Scalar(REMOVED),
            Kind::Unreadable | Kind::Misspelt(_) => {}
        }
        if node.inline() != before {
            changed.push(name(place));
        }
    }
    (if changed.is_empty() { config.to_owned() } else { root.inline() }, changed)
}

/// The text of a case, with each of its configs [without secrets](without_secrets).
pub(crate) fn case_without_secrets(case: &Case) -> String {
    let mut source = case.source.clone();
    for config in case.scenario().configs() {
        let (clean, changed) = without_secrets(config);
        if !changed.is_empty() {
            // A step may hold its config as a string.
            let quoted = |text: &str| Value::from(text).to_string();
            source = source.replace(&quoted(config), &quoted(&clean)).replace(config, &clean);
        }
    }
    source
}

fn at<'n, 'a>(root: &'n mut Node<'a>, place: &Place) -> &'n mut Node<'a> {
    place.path.iter().fold(root, |node, key| node.entry(key).expect("the place was found in the same text"))
}

fn replace<'a>(object: &mut Node<'a>, key: &str, json: &'a str) {
    if let Some(node) = object.entry(key) {
        *node = Node::Scalar(json);
    }
}

/// Gives a connection this address, whatever it had, and nothing with which to log in.
fn point_redis<'a>(params: &mut Node<'a>, address: &'a str) {
    let Node::Object(entries) = params else { return };
    let is_kept = |key: &str, node: &Node| {
        let value: Value = json::parse(&node.inline()).unwrap_or_default();
        key == "addr" || !["password", "db"].contains(&key) && !signs::is_sensitive(key, &value)
    };
    entries.retain(|(key, node)| is_kept(key, node));
    match params.entry("addr") {
        Some(node) => *node = Node::Scalar(address),
        None => params.push("addr", Node::Scalar(address)),
    }
}
