//! Telling an address or a secret by its look, where nothing says what a param means.

use std::net::Ipv4Addr;

use pine_reference::Value;

/// The last word of a key that holds one, as in `db_host` and `apiToken`.
const WORDS: [&str; 17] = [
    "host", "hosts", "port", "ip", "uri", "uris", "server", "servers", "broker", "brokers", "socket", "auth", "pass",
    "pw", "pwd", "url", "urls",
];
/// The end of such a key, however its words are joined. No harmless word ends in one of these.
const ENDINGS: [&str; 20] = [
    "hostname",
    "addr",
    "addrs",
    "address",
    "addresses",
    "endpoint",
    "endpoints",
    "dsn",
    "connectionstring",
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "credentials",
    "authorization",
    "apikey",
    "accesskey",
    "secretkey",
];

/// Whether a param, or any part of it, holds an address or a secret.
pub(super) fn is_sensitive(key: &str, value: &Value) -> bool {
    match value {
        Value::Str(text) => !text.is_empty() && is_sensitive_key(key) || is_sensitive_text(text),
        Value::List(list) => list.iter().any(|element| is_sensitive(key, element)),
        Value::Map(map) => map.iter().any(|(inner, part)| is_sensitive(inner, part) || is_sensitive(key, part)),
        // A number is a count or a weight, as in `max_per_host`, unless it is a port or a password. Port 0 is no port.
        number => number.as_f64().is_some_and(|n| n != 0.0) && ["port", "password"].contains(&&*last_word(key)),
    }
}

pub(super) fn is_sensitive_key(key: &str) -> bool {
    let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    WORDS.contains(&&*last_word(key)) || ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// A URL, `host:port`, an IP address, or a setting such as `password=...`.
pub(super) fn is_sensitive_text(text: &str) -> bool {
    let is_address = |word: &str| match word.rsplit_once(':') {
        // `16:9` and `user:42` are none.
        Some((host, port)) => {
            let is_host = host.contains(|c: char| c.is_alphabetic() || c == ']') || host.parse::<Ipv4Addr>().is_ok();
            is_host && port.parse::<u16>().is_ok_and(|port| port >= 80)
        }
        None => word.parse::<Ipv4Addr>().is_ok(),
    };
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !".-_:[]".contains(c));
    let mut settings = text.split([' ', ';', '&', '?']).filter_map(|setting| setting.split_once('='));
    text.contains("://") || words.any(is_address) || settings.any(|(key, _)| is_sensitive_key(key))
}

/// In lower case. A word ends at a capital after a small letter, and at anything that is no letter.
fn last_word(key: &str) -> String {
    let word = key.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    word[hump.map_or(0, |at| at + 1)..].to_lowercase()
}
