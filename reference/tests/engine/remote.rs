//! Which addresses the remote operator accepts. Only a server of the test's own is ever contacted.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use pine_reference::{Context, Engine, Error, Registry, Sandbox, Shortfall};
use serde_json::{Value, json};

use crate::{config, load, request};

/// Loads the operator in a sandbox that allows one address.
fn remote(mut params: Value, allowed: &str) -> Result<Engine, Error> {
    let mut sandbox = Sandbox::default();
    sandbox.allowed_hosts.push(allowed.into());
    params["type_name"] = "transform_by_remote_pineapple".into();
    load(&Registry::builtin_in(&sandbox), &config([params]))
}

#[test]
fn an_address_that_the_sandbox_does_not_list_is_not_supported() {
    let shortfall = |port: u16, endpoint: &str| {
        let params = json!({"host": "127.0.0.1", "port": port, "endpoint": endpoint, "allow_private": true});
        remote(params, "127.0.0.1:1").err().map(|error| error.shortfall().unwrap())
    };
    let unsupported = |words: &str| Some(Shortfall::Unsupported(words.into()));
    assert_eq!(shortfall(1, "/execute"), None);
    assert_eq!(shortfall(2, "/execute"), unsupported("the reference engine is not allowed to contact \"127.0.0.1:2\""));
    assert_eq!(shortfall(1, "0/execute"), unsupported("endpoint \"0/execute\" must start with /, ? or #"));
}

#[test]
fn loopback_in_any_spelling_is_refused_at_load_in_words_that_are_unspecified() {
    for host in ["127.0.0.1", "localhost", "::1", "::ffff:127.0.0.1"] {
        let error = remote(json!({"host": host, "port": 1}), host).err().unwrap();
        assert_eq!((error.shortfall(), error.wording_is_specified()), (None, false), "{host}");
    }
}

#[test]
fn an_endpoint_may_be_a_query_alone() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let params = json!({"host": "127.0.0.1", "port": address.port(), "endpoint": "?a=1", "allow_private": true});
    let engine = remote(params, &address.to_string()).unwrap();
    let serving = std::thread::spawn(move || {
        let (mut connection, _) = server.accept().unwrap();
        let mut reader = BufReader::new(connection.try_clone().unwrap());
        let head: Vec<String> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        reader.read_exact(&mut [0; r#"{"common":{},"items":[]}"#.len()]).unwrap();
        connection.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").unwrap();
        head
    });
    engine.execute(request(json!([])), &Context::new()).result.unwrap();
    assert_eq!(serving.join().unwrap()[0], "POST /?a=1 HTTP/1.1");
}
