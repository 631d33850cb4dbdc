//! Finding each place in a config that would lead an engine to a service, or that holds a secret.

use std::net::IpAddr;
use std::sync::LazyLock;

use pine_reference::{ProbeLog, Registry, Value, json};

use super::signs::{is_sensitive, is_sensitive_key, is_sensitive_text};

const REMOTE: &str = "transform_by_remote_pineapple";
const REDIS: &str = "redis_connection";
/// The keys of an operator that hold fields, operators and data. Those that start with `$` do too.
const NOT_PARAMS: [&str; 7] =
    ["type_name", "skip", "sources", "common_defaults", "item_defaults", "strict_common", "strict_item"];

static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::builtin();
    pine_reference::redis::register(&mut registry, Default::default());
    ProbeLog::default().register(&mut registry);
    registry
});

pub(super) struct Place {
    /// The keys that lead to it, as the config spells them.
    pub path: Vec<String>,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// The text is not strict JSON, and there is a sign of a service in it. An engine may still read it.
    Unreadable,
    /// A key that Go reads as this one, and that the other engines ignore.
    Misspelt(&'static str),
    /// The params of a Redis connection.
    Redis,
    /// A remote operator that does not call the stand-in.
    Remote { host: String, port: String },
    /// A remote operator's `endpoint` that is no path. It is joined to the port, so it can change the address.
    Endpoint,
    /// A param that the specification does not give a built-in operator, such as Python's `redis_addr`.
    UnknownParam,
    /// A param of an operator or resource of a team's own type.
    OwnParam,
}

pub(super) fn find(config: &str) -> Vec<Place> {
    let mut search = Search(Vec::new());
    match json::parse::<Value>(config) {
        Ok(config) => search.config(&Part { path: Vec::new(), value: &config }),
        Err(_) if may_name_a_service(config) => search.0.push(Place { path: Vec::new(), kind: Kind::Unreadable }),
        Err(_) => {}
    }
    search.0
}

/// An escape can hide any word, and so can the zero bytes of UTF-16, which Java and Python read.
fn may_name_a_service(text: &str) -> bool {
    let is_sign = |piece: &str| [REMOTE, REDIS].contains(&piece) || is_sensitive_key(piece) || is_sensitive_text(piece);
    text.contains("\\u") || text.contains('\0') || text.split('"').any(is_sign)
}

/// A value in a config.
struct Part<'a> {
    path: Vec<&'a str>,
    value: &'a Value,
}

impl<'a> Part<'a> {
    fn entries(&self) -> impl Iterator<Item = (&'a str, Part<'a>)> {
        let entries = self.value.as_map().into_iter().flatten();
        entries.map(|(key, value)| (key.as_str(), Part { path: [&self.path[..], &[key]].concat(), value }))
    }
}

struct Search(Vec<Place>);

impl Search {
    fn found(&mut self, part: &Part, kind: Kind) {
        self.0.push(Place { path: part.path.iter().map(|&key| key.to_owned()).collect(), kind });
    }

    /// The values that Go would read for `key`. It ignores case, and takes `ſ` for `s` and the Kelvin sign for `k`.
    fn under<'a>(&mut self, object: &Part<'a>, key: &'static str) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        for (spelling, part) in object.entries() {
            if spelling.to_uppercase().to_lowercase() == key {
                if spelling != key {
                    self.found(&part, Kind::Misspelt(key));
                }
                parts.push(part);
            }
        }
        parts
    }

    fn config(&mut self, config: &Part) {
        for resources in self.under(config, "resource_config") {
            for (_, resource) in resources.entries() {
                self.resource(&resource);
            }
        }
        for pipeline in self.under(config, "pipeline_config") {
            for operators in self.under(&pipeline, "operators") {
                for (_, operator) in operators.entries() {
                    self.operator(&operator);
                }
            }
        }
    }

    /// The type of a resource or an operator, unless it has none or several.
    fn type_of<'a>(&mut self, object: &Part<'a>, key: &'static str) -> Option<&'a str> {
        match &self.under(object, key)[..] {
            [name] => name.value.as_str(),
            _ => None,
        }
    }

    fn resource(&mut self, resource: &Part) {
        let type_name = self.type_of(resource, "type");
        for params in self.under(resource, "params") {
            if type_name == Some(REDIS) {
                self.found(&params, Kind::Redis);
                continue;
            }
            for (key, param) in params.entries() {
                let is_data = type_name == Some("static") && key == "value";
                if !is_data && is_sensitive(key, param.value) {
                    self.found(&param, Kind::OwnParam);
                }
            }
        }
    }

    fn operator(&mut self, operator: &Part) {
        let type_name = self.type_of(operator, "type_name");
        let schema = BUILT_IN.schemas().find(|schema| Some(schema.type_name()) == type_name);
        for (key, param) in operator.entries() {
            let is_known = schema.is_some_and(|schema| schema.params().any(|known| known == key));
            if !is_known && !key.starts_with('$') && !NOT_PARAMS.contains(&key) && is_sensitive(key, param.value) {
                self.found(&param, if schema.is_some() { Kind::UnknownParam } else { Kind::OwnParam });
            }
            let is_path = param.value.as_str().is_none_or(|path| path.is_empty() || path.starts_with('/'));
            if type_name == Some(REMOTE) && key == "endpoint" && !is_path {
                self.found(&param, Kind::Endpoint);
            }
        }
        if type_name == Some(REMOTE) {
            let (host, port) = (operator.value.get("host"), operator.value.get("port"));
            let is_loopback = |host: &str| host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
            // An engine refuses at load an operator that lacks either.
            let is_here = *host == Value::Nil || host.as_str().is_some_and(is_loopback);
            if !is_here || !matches!(port, Value::Nil | Value::Int(0)) {
                let host = host.as_str().unwrap_or_default().to_owned();
                self.found(operator, Kind::Remote { host, port: port.to_string() });
            }
        }
    }
}
